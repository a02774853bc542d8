#include "backend/cuda/growing_memory.hpp"

#include <ringlet/error.hpp>

#include "support/log.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t least_step = std::size_t{32} << 20;
constexpr std::chrono::milliseconds watch_interval{1};

}  // namespace

GrowingMemory::GrowingMemory(cuda::ContextRef context, std::size_t least, std::size_t most)
    : most_(most),
      requests_(cuda::allocate_pinned(context, sizeof(ArenaGrowth), "the queues")),
      range_(std::move(context), most) {
  range_.extend(least, "Options::queue_bytes");
  grow_to(least);
  if (least < most)
    thread_ = std::jthread{[this](const std::stop_token& stop) { serve_requests(stop); }};
}

std::size_t GrowingMemory::grow_to(std::size_t bytes) {
  const std::lock_guard lock{range_mutex_};
  bytes = std::min(bytes, most_);
  for (std::size_t step = bytes; range_.size() < bytes;) {
    step = std::min(step, bytes - range_.size());
    try {
      range_.extend(step, "the queues");
    } catch (const OutOfMemory&) {
      if (step <= least_step) break;
      step /= 2;
    }
  }
  const std::size_t size = std::min(range_.size(), most_);
  publish<Scope::system>(requests()->words, static_cast<u32>(size / sizeof(Word)));
  return size;
}

void GrowingMemory::set_watched(bool watched) {
  const std::lock_guard lock{watch_mutex_};
  if (!std::exchange(watched_, watched)) watch_changed_.notify_one();
}

void GrowingMemory::serve_requests(const std::stop_token& stop) {
  ArenaGrowth& shared = *requests();
  const auto await_watch = [&] {
    std::unique_lock lock{watch_mutex_};
    return watch_changed_.wait(lock, stop, [&] { return watched_; }) && !stop.stop_requested();
  };
  try {
    while (await_watch()) {
      std::this_thread::sleep_for(watch_interval);
      const u32 words = observe(shared.words);
      if (take_cell(shared.outgrown) != words) continue;
      const std::size_t bytes = std::size_t{words} * sizeof(Word);
      if (grow_to(2 * bytes) == bytes) publish(shared.refused, words);
    }
  } catch (const Error& error) {
    log().warn("the queues cannot grow: {}", error.what());
    publish(shared.refused, observe(shared.words));
  }
}

}  // namespace ringlet::detail
