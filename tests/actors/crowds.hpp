// Actors for topics and phases.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

struct News {
  std::uint32_t source;
  std::uint32_t sequence;
};
struct Follow {
  ringlet::Topic<News> topic;
  bool wanted = true;
};
struct Announce {
  ringlet::Topic<News> topic;
  std::uint32_t count;
};

struct Reader {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  std::uint32_t count = 0;
  std::uint32_t out_of_order = 0;
  std::uint32_t next[4] = {};
  std::uint64_t digest = 0;  ///< It depends on the order.

  static void on(ringlet::Context<Reader>& ctx, Follow follow) {
    follow.wanted ? ctx.subscribe(follow.topic) : ctx.unsubscribe(follow.topic);
  }
  static void on(ringlet::Context<Reader>& ctx, Announce announce) {
    for (std::uint32_t i = 0; i < announce.count; ++i) {
      ctx.publish(announce.topic, News{ctx.index(), i});
    }
  }
  void on(News news) {
    ++count;
    if (news.sequence != next[news.source]++) ++out_of_order;
    digest = digest * 1'000'003 + news.source;
  }
};
RINGLET_ACTOR(Reader, Follow, Announce, News);

struct Rambler;

/// Goes on between the two groups, and splits in two every so often.
struct Ramble {
  ringlet::Group<Rambler> other;
  std::uint32_t round;
  std::uint32_t hops;
};

struct Rambler {
  static constexpr ringlet::Traits traits{.phases = true};

  std::uint32_t visits = 0;
  std::uint32_t round = 0;
  std::uint32_t stragglers = 0;  ///< Messages of a round that came after one of a later round.

  void on(ringlet::Context<Rambler>& ctx, const Ramble& ramble) {
    ++visits;
    if (ramble.round < round) ++stragglers;
    round = ramble.round;
    if (ramble.hops == 0) return;
    for (std::uint32_t copy = 0; copy < (ramble.hops % 16 == 0 ? 2U : 1U); ++copy) {
      const std::uint32_t next = (ctx.index() * 31 + visits * 7 + copy) % ramble.other.size();
      ctx.tell(ramble.other[next], Ramble{ctx.group(), ramble.round, ramble.hops - 1});
    }
  }
};
RINGLET_ACTOR(Rambler, Ramble);

struct Conduct {};

/// Starts each round when the last has gone quiet.
struct Conductor {
  ringlet::Phase phase{};
  ringlet::Group<Rambler> left{};
  ringlet::Group<Rambler> right{};
  std::uint32_t rounds = 0;
  std::uint32_t hops = 0;
  std::uint32_t round = 0;
  ringlet::Promise<std::uint32_t> done{};

  void on(ringlet::Context<Conductor>& ctx, Conduct /*go*/,
          ringlet::Promise<std::uint32_t> promise) {
    done = promise;
    on(ctx, ringlet::Quiet{phase});
  }

  void on(ringlet::Context<Conductor>& ctx, ringlet::Quiet quiet) {
    if (round == rounds) return ctx.answer(done, round);
    ctx.broadcast(left, Ramble{right, ++round, hops});
    ctx.when_quiet(quiet.phase);
  }
};
RINGLET_ACTOR(Conductor, Conduct, ringlet::Quiet);

struct SetCell {
  ringlet::Buffer<std::uint32_t> cells;
  std::uint32_t value;
};

/// Writes its own element of a buffer, and tells nobody.
struct Filler {
  static constexpr ringlet::Traits traits{.phases = true};

  static void on(ringlet::Context<Filler>& ctx, SetCell set) {
    ctx.view(set.cells)[ctx.index()] = set.value;
  }
};
RINGLET_ACTOR(Filler, SetCell);

/// Has the fillers write each round's number, and reads the whole buffer at each Quiet. It answers
/// with how many elements had that round's number.
struct Inspector {
  ringlet::Phase phase{};
  ringlet::Group<Filler> fillers{};
  ringlet::Buffer<std::uint32_t> cells{};
  std::uint32_t rounds = 0;
  std::uint32_t round = 0;
  std::uint32_t current = 0;
  ringlet::Promise<std::uint32_t> done{};

  void on(ringlet::Context<Inspector>& ctx, Conduct /*go*/,
          ringlet::Promise<std::uint32_t> promise) {
    done = promise;
    start_round(ctx);
  }

  void on(ringlet::Context<Inspector>& ctx, ringlet::Quiet /*quiet*/) {
    for (const std::uint32_t cell : ctx.view(cells)) current += cell == round ? 1 : 0;
    round == rounds ? ctx.answer(done, current) : start_round(ctx);
  }

  void start_round(ringlet::Context<Inspector>& ctx) {
    ctx.broadcast(fillers, SetCell{cells, ++round});
    ctx.when_quiet(phase);
  }
};
RINGLET_ACTOR(Inspector, Conduct, ringlet::Quiet);

struct WhichIndex {};

struct Occupant {
  static constexpr ringlet::Traits traits{.lifecycle = true};

  static std::uint32_t on(ringlet::Context<Occupant>& ctx, WhichIndex /*question*/) {
    return ctx.index();
  }
};
RINGLET_ACTOR(Occupant, WhichIndex);

struct Spin {};
struct Rest {};

/// Busy until it is told to rest.
struct Spinner {
  static constexpr ringlet::Traits traits{.phases = true};

  bool resting = false;

  void on(ringlet::Context<Spinner>& ctx, Spin spin) const {
    if (!resting) ctx.tell(ctx.self(), spin);
  }
  void on(Rest /*rest*/) { resting = true; }
};
RINGLET_ACTOR(Spinner, Spin, Rest);

}  // namespace test
