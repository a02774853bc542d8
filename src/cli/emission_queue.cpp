#include "cli/emission_queue.hpp"

#include "support/deadline.hpp"

namespace ringlet::cli {

bool EmissionQueue::push(const EmissionPort& port, detail::Bytes messages, std::size_t count,
                         std::size_t most_bytes) {
  if (count == 0) return true;
  const std::lock_guard lock{mutex_};
  if (footprint_ >= most_bytes) return false;
  runs_.push_back({&port, {messages.begin(), messages.end()}, count});
  footprint_ += runs_.back().footprint();
  pushed_ += count;
  grown_.notify_one();
  return true;
}

std::vector<EmissionQueue::Emission> EmissionQueue::await_oldest(std::size_t most) {
  std::unique_lock lock{mutex_};
  grown_.wait(lock, [&] { return !runs_.empty() || closed_; });
  std::vector<Emission> oldest;
  if (closed_) return oldest;
  for (const Run& run : runs_) {
    for (std::size_t i = run.popped; i < run.count; ++i) {
      if (oldest.size() == most) return oldest;
      oldest.push_back({run.port, run.message(i)});
    }
  }
  return oldest;
}

void EmissionQueue::pop(std::size_t count) {
  const std::lock_guard lock{mutex_};
  popped_ += count;
  for (; count != 0; --count) {
    Run& run = runs_.front();
    if (++run.popped != run.count) continue;
    footprint_ -= run.footprint();
    runs_.pop_front();
  }
  shrunk_.notify_all();
}

void EmissionQueue::close() {
  const std::lock_guard lock{mutex_};
  closed_ = true;
  grown_.notify_one();
}

bool EmissionQueue::await_room(Duration timeout) {
  std::unique_lock lock{mutex_};
  return shrunk_.wait_until(lock, detail::deadline_after(timeout),
                            [&] { return footprint_ < full_bytes; });
}

bool EmissionQueue::await_popped(std::size_t count, Duration timeout) {
  std::unique_lock lock{mutex_};
  return shrunk_.wait_until(lock, detail::deadline_after(timeout),
                            [&] { return popped_ >= count; });
}

detail::PortCut EmissionQueue::cut(const EmissionPort& port, bool packed) const {
  const std::lock_guard lock{mutex_};
  detail::PortCut cut;
  for (const Run& run : runs_) {
    for (std::size_t i = run.popped; run.port == &port && i < run.count; ++i) {
      const detail::Bytes message = run.message(i);
      cut.bytes.insert(cut.bytes.end(), message.begin(), message.end());
      if (packed) cut.sizes.push_back(message.size());
      ++cut.unread;
    }
  }
  cut.offset = cut.unread;
  return cut;
}

}  // namespace ringlet::cli
