// Small actors for the tests of timelines.
#pragma once

#include <cmath>
#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>
#include <ringlet/random.hpp>

namespace test {

using ringlet::Tick;

struct Mark {
  std::uint64_t value;
};
struct Marked {
  Tick tick;
  std::uint64_t value;

  friend bool operator==(const Marked&, const Marked&) = default;
};
/// Schedules a Mark for that tick.
struct Appoint {
  ringlet::Recipient<Mark> to;
  Tick at;
  std::uint64_t value = 0;
};
/// Comes again after each period, for ever.
struct Beat {
  Tick period;
};
/// Schedules that many Marks for the actor itself, latest first, and cancels every `cancelled`th.
struct Plan {
  std::uint32_t count;
  std::uint32_t cancelled = 0;
};
/// Comes that many times, and each time replaces a far-off Mark with a new one.
struct Postpone {
  std::uint32_t times;
};
struct Diarist;
/// Schedules that many Marks for each of the diarists.
struct Flood {
  ringlet::Group<Diarist> to;
  std::uint32_t count;
};
struct Fail {};
struct GetTick {};
struct Caption {
  std::string_view text;
  RINGLET_FIELDS(text);
};
struct SendCaption {
  ringlet::Recipient<Caption> to;
};

struct Diarist {
  static constexpr ringlet::Traits traits{.timeline = true};

  ringlet::Vector<Marked> marks{};
  ringlet::Scheduled postponed{};
  std::uint64_t beats = 0;

  void on(ringlet::Context<Diarist>& ctx, Mark mark) { marks.push_back({ctx.tick(), mark.value}); }
  void on(ringlet::Context<Diarist>& ctx, Appoint appoint) {
    ctx.schedule(appoint.to, Mark{appoint.value}, appoint.at);
  }
  void on(ringlet::Context<Diarist>& ctx, Beat beat) {
    ++beats;
    ctx.schedule(beat, ctx.tick() + beat.period);
  }
  void on(ringlet::Context<Diarist>& ctx, Plan plan) {
    for (std::uint32_t i = plan.count; i != 0; --i) {
      const ringlet::Scheduled mark = ctx.schedule(Mark{i}, ctx.tick() + i);
      if (plan.cancelled != 0 && i % plan.cancelled == 0) ctx.cancel(mark);
    }
  }
  void on(ringlet::Context<Diarist>& ctx, Postpone postpone) {
    ctx.cancel(postponed);
    postponed = ctx.schedule(Mark{postpone.times}, ctx.tick() + 1'000'000);
    if (postpone.times > 1) ctx.schedule(Postpone{postpone.times - 1}, ctx.tick() + 1);
  }
  void on(ringlet::Context<Diarist>& ctx, Flood flood) {
    for (std::uint32_t i = 0; i < flood.count; ++i)
      ctx.schedule_all(flood.to, Mark{i}, ctx.tick() + 100);
  }
  void on(ringlet::Context<Diarist>& ctx, Fail /*fail*/) { ctx.fail(7, "on purpose"); }
  Tick on(ringlet::Context<Diarist>& ctx, GetTick /*question*/) { return ctx.tick(); }
  void on(ringlet::Context<Diarist>& ctx, SendCaption send) {
    ctx.tell(send.to, Caption{std::string_view{"abcdefgh"}.substr(0, ctx.index() + 1)});
  }
  void on(Caption /*caption*/) {}
};
RINGLET_ACTOR(Diarist, Mark, Appoint, Beat, Plan, Postpone, Flood, Fail, GetTick, SendCaption,
              Caption);

/// It is on no timeline.
struct Bystander {
  void on(Mark /*mark*/) {}
};
RINGLET_ACTOR(Bystander, Mark);

struct Quitter {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timeline = true};

  void on(ringlet::Context<Quitter>& ctx, Mark /*mark*/) { ctx.stop(); }
};
RINGLET_ACTOR(Quitter, Mark);

/// Reports one Mark of its key and ends, before the timeout that it may have set.
struct Reporter {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer, .timeline = true};

  ringlet::Recipient<Marked> reports;

  void on(ringlet::Context<Reporter>& ctx, Mark mark) {
    ctx.tell(reports, Marked{ctx.tick(), mark.value});
    if (ctx.tick() != 0) ctx.schedule(Mark{}, ctx.tick() + 3);
    ctx.stop();
  }
};
RINGLET_ACTOR(Reporter, Mark);

struct WindowEnd {};
struct WindowSum {
  ringlet::TextKey key;
  Tick end;
  std::uint64_t digest;

  friend bool operator==(const WindowSum&, const WindowSum&) = default;
};

/// Lives for one tumbling window of its key, and digests that window's Marks in their order.
struct Tumbler {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::text, .timeline = true};
  static constexpr Tick width = 100;

  ringlet::Recipient<WindowSum> sums;
  std::uint64_t digest = 0;

  void on_start(ringlet::Context<Tumbler>& ctx) {
    ctx.schedule(WindowEnd{}, ctx.tick() / width * width + width - 1);
  }
  void on(Mark mark) { digest = digest * 31 + mark.value; }
  void on(ringlet::Context<Tumbler>& ctx, WindowEnd /*end*/) {
    ctx.tell(sums, WindowSum{ctx.key(), ctx.tick() + 1, digest});
    ctx.stop();
  }
};
RINGLET_ACTOR(Tumbler, Mark, WindowEnd);

struct Customer {
  bool is_new;  ///< Whether it comes from outside the network.
};
struct Served {};

/// One server of a Jackson network. Each network is a ring of `ring` stations.
struct Station {
  static constexpr ringlet::Traits traits{.timeline = true};
  static constexpr std::uint32_t ring = 3;
  static constexpr Tick travel = 10'000;

  double mean_gap = 0;  ///< Between customers from outside.
  double mean_service = 0;
  double goes_on = 0;  ///< The probability that a customer goes to the next station.
  ringlet::Random random{};
  std::uint32_t customers = 0;
  Tick changed = 0;
  std::uint64_t customer_ticks = 0;  ///< The integral of `customers` up to `changed`.
  std::uint64_t served = 0;

  Tick after(Tick now, double mean) {
    return now + static_cast<Tick>(std::round(random.exponential(1 / mean)));
  }
  void settle(Tick now) {
    customer_ticks += customers * (now - changed);
    changed = now;
  }

  void on_start(ringlet::Context<Station>& ctx) {
    ctx.schedule(Customer{true}, after(0, mean_gap));
  }
  void on(ringlet::Context<Station>& ctx, Customer customer) {
    settle(ctx.tick());
    if (customer.is_new) ctx.schedule(customer, after(ctx.tick(), mean_gap));
    if (customers++ == 0) ctx.schedule(Served{}, after(ctx.tick(), mean_service));
  }
  void on(ringlet::Context<Station>& ctx, Served /*served*/) {
    settle(ctx.tick());
    ++served;
    if (--customers != 0) ctx.schedule(Served{}, after(ctx.tick(), mean_service));
    const std::uint32_t next = ctx.index() / ring * ring + (ctx.index() + 1) % ring;
    if (random.chance(goes_on)) ctx.tell(ctx.group()[next], Customer{false});
  }
};
RINGLET_ACTOR(Station, Customer, Served);

}  // namespace test
