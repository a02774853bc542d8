#include "backend/cuda/node_clock.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

/// A lower bound on the gap between two leases.
constexpr std::int64_t changeover_nanoseconds = 1000;
/// This exceeds the drift between the two clocks during the default `Options::ask_timeout`.
constexpr std::int64_t fallback_lag_nanoseconds = 2'000'000;

}  // namespace

NodeClock::NodeClock(const cuda::ContextRef& context, CUfunction kernel)
    : probe_(context, kernel), in_use_(probe_.offset()) {}

u64 NodeClock::offset_for_lease(bool was_idle) {
  const std::int64_t measured = probe_.offset();
  const std::int64_t gap = was_idle ? (Clock::now() - idle_since_).count() / 2 : 0;
  return static_cast<u64>(in_use_ =
                              std::max(measured, in_use_ - std::max(gap, changeover_nanoseconds)));
}

u64 NodeClock::offset_for_fallback() {
  return static_cast<u64>(probe_.offset() - fallback_lag_nanoseconds);
}

}  // namespace ringlet::detail
