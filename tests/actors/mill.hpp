// Actors that use every feature, with totals that do not depend on timing. version-1.checkpoint
// holds them, so their names and layouts must stay.
#pragma once

#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>
#include <string_view>

namespace mill {

struct Grain {
  std::uint32_t number;
};
struct Hop {
  std::uint32_t left;
};
struct Sack {
  std::uint32_t weights[200];
};
struct Letter {
  std::string_view text;
  RINGLET_FIELDS(text);
};
struct Gust {};
struct News {
  std::uint32_t number;
};
struct Tick {
  std::uint32_t number;
};
struct Weigh {
  std::uint32_t number;
};
struct Leave {};
struct Begin {};

struct Scale {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::uint64_t total = 0;

  std::uint32_t on(Weigh weigh) {
    total += weigh.number;
    return 2 * weigh.number;
  }
};
RINGLET_ACTOR(Scale, Weigh);

struct Hand {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  ringlet::Recipient<News> employer{};
  std::uint32_t number = 0;

  void on(ringlet::Context<Hand>& ctx, Leave /*leave*/) const {
    ctx.tell(employer, News{number});
    ctx.stop();
  }
};
RINGLET_ACTOR(Hand, Leave);

struct Totals {
  std::uint64_t sum = 0;
  std::uint32_t next_grain = 0;
  std::uint32_t mistakes = 0;
  std::uint32_t open = 0;  ///< Timers, requests, hands and waits that have yet to come back.

  friend bool operator==(const Totals&, const Totals&) = default;
};

/// Grain n goes to stone n modulo their number.
struct Stone {
  static constexpr ringlet::Traits traits{.timers = true, .phases = true};
  using Weighed = ringlet::Answer<std::uint32_t, std::uint32_t>;

  ringlet::Recipient<Grain> output;
  ringlet::Recipient<Weigh, std::uint32_t> service;
  ringlet::Keyed<Scale> scales;
  ringlet::Pool<Hand> hands;
  ringlet::Topic<News> topic;
  ringlet::Buffer<std::uint32_t> counts;
  Totals totals{};

  void on(ringlet::Context<Stone>& ctx, Grain grain) {
    const std::uint32_t n = grain.number;
    if (n / ctx.group().size() != totals.next_grain++) ++totals.mistakes;
    if (counts) ++ctx.view(counts)[ctx.index()];
    ctx.tell(output, grain);
    on(ctx, Hop{n % 40});
    if (n % 97 == 0) ctx.broadcast(ctx.group(), Gust{});
    if (n % 101 == 0) ctx.publish(topic, News{n});
    if (n % 13 == 0) {
      Sack sack{};
      sack.weights[199] = n;
      ctx.tell(neighbour(ctx), sack);
    }
    if (n % 5 == 0) opened(ctx.after(std::chrono::microseconds{n % 3000}, Tick{n}));
    if (n % 7 == 0) opened(ctx.ask(scales[n % 50], Weigh{n}, ringlet::forever, n));
    if (n % 17 == 0) opened(ctx.ask(service, Weigh{n}, ringlet::forever, n));
    if (n % 11 == 0) {
      const ringlet::Ref<Hand> hand = ctx.spawn(hands, Hand{ctx.self(), n});
      opened(hand);
      ctx.monitor(hand);
      ctx.tell(hand, Leave{});
    }
  }

  void on(ringlet::Context<Stone>& ctx, Hop hop) {
    ++totals.sum;
    if (hop.left != 0) ctx.tell(neighbour(ctx), Hop{hop.left - 1});
  }
  void on(const Sack& sack) { totals.sum += sack.weights[199]; }
  void on(const Letter& letter) {
    totals.sum += letter.text.size() * static_cast<unsigned char>(letter.text.back());
  }
  void on(Gust /*gust*/) { totals.sum += 1000; }
  void on(News news) { totals.sum += news.number; }
  void on(Tick tick) { closed(tick.number); }
  void on(const Weighed& weighed) { closed(weighed.value == 2 * weighed.tag ? 3 : 0); }
  void on(const ringlet::Ended& ended) {
    closed(ended.cause == ringlet::EndCause::stopped ? 5 : 0);
  }
  void on(ringlet::Quiet /*quiet*/) { closed(7); }
  void on(ringlet::Context<Stone>& ctx, Begin /*begin*/) const { ctx.subscribe(topic); }
  void on(ringlet::Context<Stone>& ctx, ringlet::Phase phase) {
    ctx.when_quiet(phase);
    opened(true);
  }

 private:
  static ringlet::Ref<Stone> neighbour(ringlet::Context<Stone>& ctx) {
    return ctx.group()[(ctx.index() * 7 + 1) % ctx.group().size()];
  }
  void opened(auto handle) { ++(handle ? totals.open : totals.mistakes); }
  void closed(std::uint32_t worth) {
    totals.sum += worth;
    --totals.open;
  }
};
RINGLET_ACTOR(Stone, Grain, Hop, Sack, Letter, Gust, News, Tick, Stone::Weighed, ringlet::Ended,
              ringlet::Quiet, Begin, ringlet::Phase);

}  // namespace mill
