#include "mailbox/receive/progress_thread.hpp"

#include "mailbox/jobs/queued_sends.hpp"

namespace ringlet::detail {

ProgressThread::ProgressThread(PortParts parts, EgressRings& egress_rings, SendQueue& send_queue)
    : parts_(parts),
      egress_rings_(egress_rings),
      send_queue_(send_queue),
      watches_(parts.status, parts.replies,
               [this](Task<>& callback) { return callbacks_->push(callback); }) {}

void ProgressThread::start() {
  callbacks_.emplace(parts_.status, &parts_.status.job_barrier);
  Simulator* simulator = parts_.status.event_count.simulator();
  if (simulator == nullptr) {
    thread_ = std::thread{[this] { run(); }};
    return;
  }
  simulator->add({[this] { return parts_.status.finished() ? finish() : collect(false); },
                  [this] { return next_deadline_.load(); }});
}

void ProgressThread::join() {
  if (thread_.joinable()) thread_.join();
  finish();
  // The callback thread holds the mailbox, so it must not be left to the mailbox's destructor.
  callbacks_.reset();
}

void ProgressThread::run() {
  Status& status = parts_.status;
  while (!status.finished()) {
    const Deadline deadline = next_deadline_;
    const auto has_news = [&] {
      return collect(false) || status.finished() || next_deadline_.load() != deadline;
    };
    status.event_count.wait(deadline, has_news, true);
  }
  finish();
}

bool ProgressThread::finish() {
  {
    const std::lock_guard lock{arrivals_mutex_};
    if (std::exchange(finished_, true)) return false;
  }
  collect(true);
  for (const auto& port : parts_.ports.all()) port->wake_readers();
  parts_.replies.stop_keeping();
  callbacks_->close();
  return true;
}

bool ProgressThread::add(Watch& watch) {
  {
    const std::lock_guard lock{arrivals_mutex_};
    if (finished_) return false;
    arrivals_.push_back(std::move(watch));
  }
  parts_.status.event_count.notify();
  return true;
}

void ProgressThread::call_when_ended(Ask& ask, Task<> callback) {
  Watch watch{&ask, std::move(callback), nullptr};
  if (!add(watch)) run_logged(parts_.status, watch.callback);
}

void ProgressThread::free_when_answered(std::unique_ptr<Ask> ask) {
  Watch watch{ask.get(), {}, std::move(ask)};
  add(watch);
}

bool ProgressThread::collect(bool fully) {
  const bool drained = egress_rings_.drain_all(fully);
  const bool reported = queue_dead_letter_reports(send_queue_, parts_.dead_letters);
  return sweep(fully) || drained || reported;
}

bool ProgressThread::sweep(bool fully) {
  const std::lock_guard lock{watches_mutex_};
  bool arrived = false;
  {
    const std::lock_guard arrivals_lock{arrivals_mutex_};
    arrived = !arrivals_.empty();
    for (Watch& watch : arrivals_) watches_.add(std::move(watch));
    arrivals_.clear();
  }
  const bool worked = watches_.sweep(fully);
  const Deadline next = watches_.next_deadline();
  if (next_deadline_.load() != next && next_deadline_.exchange(next) > next)
    parts_.status.event_count.notify();
  return arrived || worked;
}

std::function<bool()> ProgressThread::callbacks_catch_up() {
  auto reached = std::make_shared<std::atomic<bool>>(false);
  auto mark = Task<>::of([reached] { *reached = true; });
  if (!callbacks_->push(mark)) *reached = true;
  return [reached] { return reached->load(); };
}

}  // namespace ringlet::detail
