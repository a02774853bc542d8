#include "mailbox/reply/watches.hpp"

namespace ringlet::detail {

bool Watches::sweep(bool fully) {
  if (newest_.empty() && promised_.empty() && polled_.empty()) return false;
  const Deadline now = status_.event_count.now();
  const bool promised = sweep_promised(now);
  const bool polled = sweep_polled(now, fully);
  return sweep_newest(now) || promised || polled;
}

Deadline Watches::next_deadline() const {
  Deadline next = polled_.empty() ? never : polled_deadline_;
  if (!promised_deadlines_.empty()) next = std::min(next, promised_deadlines_.begin()->first);
  for (const Watch& watch : newest_) next = std::min(next, deadline_of(watch));
  return next;
}

bool Watches::settle(Watch& watch, Deadline now) {
  if (watch.abandoned) return watch.ask->answered() || status_.finished();
  return watch.ask->ended(now) && run_(watch.callback);
}

bool Watches::sweep_newest(Deadline now) {
  constexpr std::size_t most_newest = 256;
  bool any = std::erase_if(newest_, [&](Watch& watch) { return settle(watch, now); }) != 0;
  for (; newest_.size() > most_newest; newest_.pop_front()) {
    Watch& watch = newest_.front();
    Ask* const ask = watch.ask;
    if (watch.abandoned || !ask->has_only_promises()) {
      polled_deadline_ = std::min(polled_deadline_, deadline_of(watch));
      polled_.push_back(std::move(watch));
      round_epoch_.reset();
      continue;
    }
    replies_.report_fills(*ask);
    promised_deadlines_.emplace(ask->deadline(), ask);
    promised_.emplace(ask, std::move(watch));
    // The answer may have come just before `report_fills`.
    any |= settle_promised(ask, now);
  }
  return any;
}

bool Watches::settle_promised(Ask* ask, Deadline now) {
  const auto found = promised_.find(ask);
  if (found == promised_.end()) return false;
  // The callback may destroy the ask at once.
  const std::pair due{ask->deadline(), ask};
  if (!settle(found->second, now)) return false;
  promised_deadlines_.erase(due);
  promised_.erase(found);
  return true;
}

bool Watches::sweep_promised(Deadline now) {
  if (promised_.empty()) return false;
  bool any = false;
  for (Ask* ask : replies_.take_filled()) any |= settle_promised(ask, now);
  while (!promised_deadlines_.empty() && settle_promised(promised_deadlines_.begin()->second, now))
    any = true;
  return any;
}

bool Watches::sweep_polled(Deadline now, bool fully) {
  constexpr std::size_t slice = 256;
  if (polled_.empty()) return false;
  const u64 epoch = status_.event_count.epoch();
  if (fully || (left_in_round_ == 0 && (round_epoch_ != epoch || now >= polled_deadline_))) {
    left_in_round_ = polled_.size();
    round_epoch_ = status_.event_count.node_running() ? std::nullopt : std::optional{epoch};
    polled_deadline_ = never;
  }
  bool any = false;
  for (std::size_t i = 0; left_in_round_ != 0 && (fully || i < slice); ++i, --left_in_round_) {
    Watch watch = std::move(polled_.front());
    polled_.pop_front();
    if (settle(watch, now)) {
      any = true;
      continue;
    }
    polled_deadline_ = std::min(polled_deadline_, deadline_of(watch));
    polled_.push_back(std::move(watch));
  }
  return any || left_in_round_ != 0;
}

}  // namespace ringlet::detail
