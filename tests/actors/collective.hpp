// Actors for the tests of steps, reductions, combining and columns.
#pragma once

#include <cstdint>
#include <ringlet/actor.hpp>

namespace test {

/// A function `x -> scale * x + shift`. Composing two is associative, and not commutative.
struct Affine {
  std::uint32_t scale = 1;
  std::uint32_t shift = 0;

  friend Affine ringlet_combine(Affine first, Affine second) {
    return {second.scale * first.scale, second.scale * first.shift + second.shift};
  }
  bool operator==(const Affine&) const = default;
};

/// Floats that are added naively, so that the result shows the order of the additions.
struct Moments {
  float sum = 0;
  float squares = 0;
  std::uint32_t count = 0;
  std::uint32_t padding[9]{};

  friend Moments ringlet_combine(const Moments& a, const Moments& b) {
    return {a.sum + b.sum, a.squares + b.squares, a.count + b.count};
  }
  bool operator==(const Moments&) const = default;
};

struct Hold {
  double value;
};
struct AsDouble {};
struct AsFloat {};
struct AsInt {};
struct AsByte {};
struct IsAbove {
  double bound;
  std::uint32_t padding[120]{};  ///< It makes the question a long message.
};
struct AsAffine {};
struct AsMoments {};
/// Fails if the actor holds that value. The others answer with how often they have been asked.
struct FailAt {
  double value;
};
struct Leave {};

struct Holding {
  double value = 0;
  std::uint32_t asked = 0;

  void on(Hold hold) { value = hold.value; }
  double on(AsDouble /*question*/) const { return value; }
  float on(AsFloat /*question*/) const { return static_cast<float>(value); }
  std::int32_t on(AsInt /*question*/) const { return static_cast<std::int32_t>(value); }
  std::uint8_t on(AsByte /*question*/) const {
    return static_cast<std::uint8_t>(static_cast<std::int32_t>(value));
  }
  bool on(const IsAbove& question) const { return value > question.bound; }
  Affine on(AsAffine /*question*/) const {
    const auto number = static_cast<std::uint32_t>(static_cast<std::int32_t>(value));
    return {2 * number + 1, number};
  }
  Moments on(AsMoments /*question*/) const {
    const auto narrow = static_cast<float>(value);
    return {narrow, narrow * narrow, 1};
  }
};

/// Holds a number, in a group or a pool.
struct Holder : Holding {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  using Holding::on;

  std::uint32_t on(ringlet::Context<Holder>& ctx, FailAt question) {
    if (value == question.value) ctx.fail(7, "it holds that value");
    return ++asked;
  }
  static void on(ringlet::Context<Holder>& ctx, Leave /*leave*/) { ctx.stop(); }
};
RINGLET_ACTOR(Holder, Hold, AsDouble, AsFloat, AsInt, AsByte, IsAbove, AsAffine, AsMoments, FailAt,
              Leave);

struct KeyedHolder : Holding {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  using Holding::on;

  std::uint32_t on(FailAt /*question*/) { return ++asked; }
  static void on(ringlet::Context<KeyedHolder>& ctx, Leave /*leave*/) { ctx.stop(); }
};
RINGLET_ACTOR(KeyedHolder, Hold, AsDouble, AsInt, AsAffine, AsMoments, FailAt, Leave);

struct NamedHolder : Holding {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text};
};
RINGLET_ACTOR(NamedHolder, Hold, AsInt, AsMoments);

/// Answers with the sum of the numbers below 100, which its team works out.
template <ringlet::TeamSize Size>
struct TeamHolder {
  static constexpr ringlet::Traits traits{.team = Size};

  std::uint32_t on(ringlet::Team<TeamHolder>& team, AsInt /*question*/) const {
    return team.sum(100, [](std::size_t i) { return static_cast<std::uint32_t>(i); });
  }
};
RINGLET_ACTOR(TeamHolder<ringlet::TeamSize::warp>, AsInt);
RINGLET_ACTOR(TeamHolder<ringlet::TeamSize::dedicated>, AsInt);

struct Poll {
  ringlet::Group<Holder> group;
  ringlet::Keyed<KeyedHolder> keyed;
  std::uint32_t rounds;
};
struct PollFailing {
  ringlet::Group<Holder> group;
  double value;
};
/// Fills the queues with messages for itself, and starts that many reductions among them.
struct PollInFlood {
  ringlet::Group<Holder> group;
  std::uint32_t reductions;
  std::uint32_t flood;
};
struct InFlood {};
struct OfGroup {};
struct OfKeyed {};

/// Reduces again and again, and counts the results that are not those of the first round.
struct Pollster {
  static constexpr ringlet::Traits traits{.timers = true};
  Poll poll{};
  Affine composed;
  Moments moments;
  std::uint32_t finished = 0;
  std::uint32_t wrong = 0;
  std::uint64_t times_asked = 0;
  ringlet::Outcome outcome = ringlet::Outcome::answered;
  std::int32_t code = 0;

  void on(ringlet::Context<Pollster>& ctx, const Poll& wanted) {
    poll = wanted;
    ctx.reduce(poll.group, AsAffine{}, ringlet::Reduce::combine, ringlet::forever, OfGroup{});
  }
  void on(ringlet::Context<Pollster>& ctx, const ringlet::Answer<Affine, OfGroup>& answer) {
    if (finished == 0) composed = answer.value;
    wrong += answer && answer.value == composed ? 0 : 1;
    ctx.reduce(poll.keyed, AsMoments{}, ringlet::Reduce::combine, ringlet::forever, OfKeyed{});
  }
  void on(ringlet::Context<Pollster>& ctx, const ringlet::Answer<Moments, OfKeyed>& answer) {
    if (finished == 0) moments = answer.value;
    wrong += answer && answer.value == moments ? 0 : 1;
    if (++finished < poll.rounds) on(ctx, poll);
  }

  static void on(ringlet::Context<Pollster>& ctx, PollFailing wanted) {
    ctx.reduce(wanted.group, FailAt{wanted.value}, ringlet::Reduce::sum, ringlet::forever);
  }
  void on(const ringlet::Answer<std::uint64_t>& answer) {
    times_asked = answer.value;
    outcome = answer.outcome;
    code = answer.failure.code;
  }

  static void on(ringlet::Context<Pollster>& ctx, PollInFlood wanted) {
    for (std::uint32_t i = 0; i < wanted.reductions; ++i) {
      ctx.reduce(wanted.group, AsInt{}, ringlet::Reduce::sum, ringlet::forever, InFlood{});
      for (std::uint32_t sent = 0; sent < wanted.flood; ++sent) ctx.tell(wanted.group[0], Hold{0});
    }
  }
  void on(const ringlet::Answer<std::int64_t, InFlood>& answer) {
    ++finished;
    if (!answer) outcome = answer.outcome;
  }
};
RINGLET_ACTOR(Pollster, Poll, ringlet::Answer<Affine, OfGroup>, ringlet::Answer<Moments, OfKeyed>,
              PollFailing, ringlet::Answer<std::uint64_t>, PollInFlood,
              ringlet::Answer<std::int64_t, InFlood>);

inline constexpr std::uint32_t donor_classes = 8;

/// Amounts for each class of donor.
struct Gift {
  std::int32_t amounts[donor_classes];

  friend Gift ringlet_merge(Gift a, const Gift& b) {
    for (std::uint32_t i = 0; i < donor_classes; ++i) a.amounts[i] += b.amounts[i];
    return a;
  }
};
struct Bid {
  std::uint32_t price;
};
constexpr Bid ringlet_merge(Bid a, Bid b) { return a.price < b.price ? a : b; }
/// Tells a Till how much that class has given before this message.
struct Audit {
  std::uint32_t donor_class;
  std::int32_t given;
};

struct Takings {
  std::int32_t totals[donor_classes]{};
  std::uint32_t lowest = ~0U;
  std::uint32_t handled = 0;
  std::uint32_t failed_audits = 0;

  void on(const Gift& gift) {
    for (std::uint32_t i = 0; i < donor_classes; ++i) totals[i] += gift.amounts[i];
    ++handled;
  }
  void on(Bid bid) {
    lowest = bid.price < lowest ? bid.price : lowest;
    ++handled;
  }
  void on(Affine /*affine*/) { ++handled; }
  void on(Audit audit) { failed_audits += totals[audit.donor_class] == audit.given ? 0 : 1; }
};
struct Till : Takings {};
RINGLET_ACTOR(Till, Gift, Bid, Audit, Affine);
struct KeyedTill : Takings {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
};
RINGLET_ACTOR(KeyedTill, Gift, Bid, Audit);

/// Gives each of the first `keys` tills, and each of as many keys, that many gifts and bids.
struct Give {
  ringlet::Group<Till> tills;
  ringlet::Keyed<KeyedTill> keyed;
  std::uint32_t keys;
  std::uint32_t times;
};
/// Takes the steps that the bits of `steps` name, from the lowest on: a gift for 1, an audit for 0.
struct GiveAndAudit {
  ringlet::Ref<Till> till;
  std::uint8_t steps;
  std::uint8_t count;
};

struct TellAffine {
  ringlet::Ref<Till> till;
};

struct Donor {
  std::uint32_t donor_class = 0;
  std::int32_t given = 0;

  Gift gift() const {
    Gift one{};
    one.amounts[donor_class] = 1;
    return one;
  }
  void on(ringlet::Context<Donor>& ctx, const Give& give) const {
    for (std::uint32_t i = 0; i < give.times * give.keys; ++i) {
      const std::uint32_t key = (i + ctx.index()) % give.keys;
      ctx.tell(give.tills[key], gift());
      ctx.tell(give.keyed[key], Bid{1000 * key + 5 + ctx.index()});
    }
  }
  static void on(ringlet::Context<Donor>& ctx, TellAffine order) { ctx.tell(order.till, Affine{}); }
  void on(ringlet::Context<Donor>& ctx, GiveAndAudit plan) {
    for (std::uint32_t i = 0; i < plan.count; ++i) {
      if ((plan.steps >> i & 1) != 0) {
        ++given;
        ctx.tell(plan.till, gift());
      } else if (donor_class != 0) {
        ctx.tell(plan.till, Audit{donor_class, given});
      }
    }
  }
};
RINGLET_ACTOR(Donor, Give, GiveAndAudit, TellAffine);

inline constexpr std::uint32_t most_criers = 48;

template <std::uint32_t Padding>
struct Call {
  std::uint32_t crier;
  std::uint32_t number;
  std::uint32_t padding[Padding];  ///< Each is the number.
};

/// Counts each crier's calls, which must come in the order of their numbers.
struct Hearer {
  std::uint32_t heard[most_criers]{};
  std::uint32_t wrong = 0;

  void on(const Call<1>& call) { hear(call); }
  /// It is short as a tell, and long with the token of a published message.
  void on(const Call<92>& call) { hear(call); }
  void on(const Call<150>& call) { hear(call); }

  template <class Any>
  void hear(const Any& call) {
    wrong += heard[call.crier]++ == call.number ? 0 : 1;
    for (const std::uint32_t each : call.padding) wrong += each == call.number ? 0 : 1;
  }
};
RINGLET_ACTOR(Hearer, Call<1>, Call<92>, Call<150>);

struct CallOut {
  ringlet::Group<Hearer> hearers;
  std::uint32_t rounds;
};

/// In each round it makes a short broadcast, tells each hearer, and makes a long broadcast.
struct Crier {
  std::uint32_t calls = 0;

  template <std::uint32_t Padding>
  Call<Padding> call(std::uint32_t index) {
    Call<Padding> next{index, calls++, {}};
    for (std::uint32_t& each : next.padding) each = next.number;
    return next;
  }
  void on(ringlet::Context<Crier>& ctx, CallOut out) {
    for (std::uint32_t round = 0; round < out.rounds; ++round) {
      ctx.broadcast(out.hearers, call<1>(ctx.index()));
      const Call<1> direct = call<1>(ctx.index());
      for (std::uint32_t i = 0; i < out.hearers.size(); ++i) ctx.tell(out.hearers[i], direct);
      ctx.broadcast(out.hearers, call<150>(ctx.index()));
    }
  }
};
RINGLET_ACTOR(Crier, CallOut);

/// Goes on for that many hops. Each handler first works for a while, so that waves end meanwhile.
struct Ripple {
  std::uint32_t hops;
  std::uint32_t work;
};

struct Pond {
  static constexpr ringlet::Traits traits{.phases = true};
  std::uint32_t noise = 1;

  /// It counts the ripples that have ended.
  ringlet::Buffer<std::uint32_t> arrivals;

  void on(ringlet::Context<Pond>& ctx, Ripple ripple) {
    for (std::uint32_t i = 0; i < ripple.work; ++i) noise = (noise ^ noise >> 7) * 0x9E3779B1U + i;
    if (ripple.hops == 0) {
      ++ctx.view(arrivals)[0];
    } else {
      const std::uint32_t next = (noise + ctx.index() * 31) % ctx.group().size();
      ctx.tell(ctx.group()[next], Ripple{ripple.hops - 1, ripple.work});
    }
  }
};
RINGLET_ACTOR(Pond, Ripple);

/// Starts a ripple each time the ponds are quiet, and counts the times that the last had not ended.
struct Thrower {
  ringlet::Group<Pond> ponds;
  ringlet::Buffer<const std::uint32_t> arrivals;
  std::uint32_t throws = 0;
  std::uint32_t thrown = 0;
  std::uint32_t early = 0;

  void on(ringlet::Context<Thrower>& ctx, ringlet::Quiet quiet) {
    early += ctx.view(arrivals)[0] == thrown ? 0 : 1;
    if (thrown == throws) return;
    ++thrown;
    ctx.tell(ponds[thrown % ponds.size()], Ripple{thrown % 5, thrown % 7 * 700});
    ctx.when_quiet(quiet.phase);
  }
};
RINGLET_ACTOR(Thrower, ringlet::Quiet);

}  // namespace test
