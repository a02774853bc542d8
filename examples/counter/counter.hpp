#pragma once
#include <cstdint>
#include <ringlet/actor.hpp>

struct Alert {
  std::uint32_t index;
  std::int64_t total;
};
struct Watch {
  std::int64_t limit;
  ringlet::Recipient<Alert> listener;
};
struct Add {
  std::int64_t amount;
  RINGLET_FIELDS(amount);
};
struct Total {};

struct Counter {
  std::int64_t total = 0;
  Watch watch{};

  void on(Watch w) { watch = w; }
  void on(ringlet::Context<Counter>& ctx, Add add) {
    total += add.amount;
    if (watch.listener && total > watch.limit) ctx.tell(watch.listener, Alert{ctx.index(), total});
  }
  std::int64_t on(Total /*query*/) const { return total; }
};
RINGLET_ACTOR(Counter, Watch, Add, Total);
