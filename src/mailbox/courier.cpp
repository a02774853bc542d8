#include "mailbox/courier.hpp"

#include "mailbox/mailbox.hpp"

namespace ringlet::detail {

void Courier::start() {
  callbacks_.emplace(mailbox_.shared_status());
  Simulator* simulator = mailbox_.status.pulse.simulator();
  if (simulator == nullptr) {
    thread_ = std::thread{[this] { run(); }};
    return;
  }
  simulator->add({[this] { return mailbox_.status.finished() ? leave() : collect(false); },
                  [this] { return next_deadline_.load(); }});
}

void Courier::join() {
  if (thread_.joinable()) thread_.join();
  leave();
  // The callback thread holds the mailbox, so it must not be left to the mailbox's destructor.
  callbacks_.reset();
}

void Courier::run() {
  Status& status = mailbox_.status;
  while (!status.finished()) {
    const Deadline deadline = next_deadline_;
    status.pulse.wait(deadline, [&] {
      return collect(false) || status.finished() || next_deadline_.load() != deadline;
    });
  }
  leave();
}

bool Courier::leave() {
  {
    const std::lock_guard lock{arrivals_mutex_};
    if (std::exchange(gone_, true)) return false;
  }
  collect(true);
  mailbox_.replies.stop_keeping();
  callbacks_->close();
  return true;
}

bool Courier::add(Watch& watch) {
  {
    const std::lock_guard lock{arrivals_mutex_};
    if (gone_) return false;
    arrivals_.push_back(std::move(watch));
  }
  mailbox_.status.pulse.notify();
  return true;
}

void Courier::call_when_ended(Ask& ask, Task<> callback) {
  Watch watch{&ask, std::move(callback), nullptr};
  if (!add(watch)) run_logged(watch.callback);
}

void Courier::free_when_answered(std::unique_ptr<Ask> ask) {
  Watch watch{ask.get(), {}, std::move(ask)};
  add(watch);
}

bool Courier::collect(bool fully) {
  const bool drained = mailbox_.outlets.drain_all(fully);
  const bool reported = mailbox_.relay.report_dead_letters();
  return sweep() || drained || reported;
}

bool Courier::sweep() {
  const std::lock_guard lock{watches_mutex_};
  const std::size_t known = watches_.size();
  {
    const std::lock_guard arrivals_lock{arrivals_mutex_};
    std::move(arrivals_.begin(), arrivals_.end(), std::back_inserter(watches_));
    arrivals_.clear();
  }
  if (watches_.empty()) return false;
  const bool arrived = watches_.size() != known;

  const Deadline now = mailbox_.status.pulse.now();
  Deadline next = never;
  const std::size_t ended = std::erase_if(watches_, [&](Watch& watch) {
    if (watch.abandoned) return watch.ask->answered() || mailbox_.status.finished();
    if (watch.ask->ended(now)) return callbacks_->push(watch.callback);
    next = std::min(next, watch.ask->deadline());
    return false;
  });
  if (next_deadline_.exchange(next) > next) mailbox_.status.pulse.notify();
  return arrived || ended != 0;
}

}  // namespace ringlet::detail
