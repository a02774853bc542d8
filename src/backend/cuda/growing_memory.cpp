#include "backend/cuda/growing_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

constexpr std::chrono::milliseconds watch_interval{1};
/// Enough for the node's own tables, and for every pool and keyed group twice, as in a move.
constexpr std::size_t most_growths = 512;

}  // namespace

struct GrowingMemory::Common {
  explicit Common(const cuda::ContextRef& own)
      : context(own),
        stream(own),
        pinned(cuda::allocate_pinned(own, most_growths * sizeof(Growth), "the tables that grow")) {}

  Growth& growth(std::size_t place) const { return reinterpret_cast<Growth*>(pinned.get())[place]; }

  cuda::ContextRef context;
  cuda::Stream stream;
  Memory pinned;  ///< The Growths.
  std::mutex mutex;
  std::array<bool, most_growths> is_taken{};
  std::vector<ArrayGrower*> served;
};

class GrowingMemory::Range final : public ReservedRange {
 public:
  Range(const Common& common, std::size_t bytes) : common_(common), range_(common.context, bytes) {}

  std::byte* data() const override { return range_.data(); }

  void extend_to(std::size_t bytes, std::string_view purpose) override {
    if (bytes > range_.size()) range_.extend(bytes - range_.size(), purpose);
  }
  bool starts_cleared() const override { return false; }
  void clear(std::span<std::byte> memory) override {
    if (memory.empty()) return;
    common_.stream.zero(memory);
    common_.stream.synchronize();
  }

 private:
  const Common& common_;
  cuda::AddressRange range_;
};

/// Holds a place among the Growths, and the grower that uses it.
struct GrowingMemory::Arrays {
  explicit Arrays(std::shared_ptr<Common> own) : common(std::move(own)) {
    const std::lock_guard lock{common->mutex};
    place = static_cast<std::size_t>(std::ranges::find(common->is_taken, false) -
                                     common->is_taken.begin());
    if (place == most_growths)
      throw OutOfMemory{fmt::format("a node has at most {} tables that grow", most_growths)};
    common->is_taken[place] = true;
  }

  ~Arrays() {
    const std::lock_guard lock{common->mutex};
    std::erase(common->served, grower.get());
    common->is_taken[place] = false;
  }

  Arrays(const Arrays&) = delete;
  Arrays& operator=(const Arrays&) = delete;

  std::shared_ptr<Common> common;
  std::size_t place = 0;
  std::unique_ptr<ArrayGrower> grower;
};

GrowingMemory::GrowingMemory(const cuda::ContextRef& context)
    : common_(std::make_shared<Common>(context)),
      thread_([this](const std::stop_token& stop) { serve_requests(stop); }) {}

GrowingArrays GrowingMemory::allocate(const GrowthPlan& plan) {
  const auto made = std::make_shared<Arrays>(common_);
  made->grower = std::make_unique<ArrayGrower>(
      plan, common_->context->memory_bytes(), common_->growth(made->place),
      [&](std::size_t bytes) { return std::make_unique<Range>(*common_, bytes); });
  const std::lock_guard lock{common_->mutex};
  common_->served.push_back(made->grower.get());
  return made->grower->arrays(made);
}

void GrowingMemory::set_watched(bool watched) {
  const std::lock_guard lock{watch_mutex_};
  if (!std::exchange(watched_, watched)) watch_changed_.notify_one();
}

void GrowingMemory::serve_requests(const std::stop_token& stop) {
  const auto await_watch = [&] {
    std::unique_lock lock{watch_mutex_};
    return watch_changed_.wait(lock, stop, [&] { return watched_; }) && !stop.stop_requested();
  };
  while (await_watch()) {
    std::this_thread::sleep_for(watch_interval);
    const std::lock_guard lock{common_->mutex};
    for (ArrayGrower* grower : common_->served) grower->serve();
  }
}

}  // namespace ringlet::detail
