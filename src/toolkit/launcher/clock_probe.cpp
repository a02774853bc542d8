#include "toolkit/launcher/clock_probe.hpp"

#include <limits>
#include <ringlet/detail/wire/platform.hpp>
#include <thread>

namespace ringlet::detail {
namespace {

/// At a drift of 40 parts in a million, this keeps the error under 10 us.
constexpr Clock::duration fresh_for = std::chrono::milliseconds{250};
constexpr u64 shown_nanoseconds = 15'000;
constexpr Clock::duration longest_spin = std::chrono::milliseconds{1};

}  // namespace

ClockProbe::ClockProbe(const cuda::ContextRef& context, CUfunction kernel)
    : kernel_(kernel),
      stream_(context),
      shown_(cuda::allocate_pinned(context, sizeof(Word), "the GPU's clock")) {}

std::int64_t ClockProbe::offset() {
  const std::lock_guard lock{mutex_};
  if (!measured_ || Clock::now() - measured_at_ > fresh_for) {
    measured_ = measure();
    measured_at_ = Clock::now();
  }
  return *measured_;
}

// The host sees each reading after the GPU took it, so the least difference is the best estimate.
// It is close only if this thread was polling at the time, which several readings in a row show.
std::int64_t ClockProbe::measure() {
  u64* shown = as<u64>(shown_);
  u64 nanoseconds = shown_nanoseconds;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  const cuda::Context::Scope scope{stream_.context()};
  for (int attempt = 0; attempt < (measured_ ? 4 : 50); ++attempt) {
    int readings = 0;
    u64 last = observe(*shown);
    const Deadline start = Clock::now();
    void* arguments[] = {&shown, &nanoseconds};
    cuda::check(cuda::driver().cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, stream_.handle(),
                                              arguments, nullptr),
                "reading the GPU's clock");
    for (bool ended = false; !ended;) {
      ended = stream_.done();
      for (int look = 0; look < 2000; ++look) {
        const u64 reading = observe(*shown);
        if (reading == last) continue;
        least = std::min(
            least, Clock::now().time_since_epoch().count() - static_cast<std::int64_t>(reading));
        last = reading;
        ++readings;
      }
      if (Clock::now() - start < longest_spin) continue;
      if (measured_) return std::min(least, *measured_);
      std::this_thread::yield();
    }
    if (readings >= 3) return least;
  }
  return std::min(least, measured_.value_or(least));
}

}  // namespace ringlet::detail
