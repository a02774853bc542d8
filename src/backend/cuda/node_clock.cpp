#include "backend/cuda/node_clock.hpp"

#include <limits>
#include <thread>

#include "launcher/cooperative.hpp"

namespace ringlet::detail {
namespace {

/// At a drift of 40 parts in a million, this keeps the error under 10 us.
constexpr Clock::duration fresh_for = std::chrono::milliseconds{250};
constexpr u64 shown_nanoseconds = 15'000;
/// Less than any two leases are apart.
constexpr std::int64_t changeover_nanoseconds = 1000;
constexpr Clock::duration longest_spin = std::chrono::milliseconds{1};

}  // namespace

NodeClock::NodeClock(const cuda::ContextRef& context, CUfunction kernel)
    : kernel_(kernel),
      stream_(context),
      ended_(context),
      shown_(cuda::allocate_pinned(context, sizeof(Word), "the GPU's clock")) {}

// Each reading is seen after it was taken, so the least difference is the best. One is only close
// if this thread was watching at the time, which several readings in a row show.
std::int64_t NodeClock::measure() {
  Word* shown = as<Word>(shown_);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < (in_use_ ? 4 : 50); ++attempt) {
    int readings = 0;
    u64 last = observe(shown->control);
    const Deadline start = Clock::now();
    launch(stream_, kernel_, {1, 1, 0}, shown, shown_nanoseconds);
    ended_.record(stream_);
    for (bool ended = false; !ended;) {
      ended = ended_.happened();
      for (int look = 0; look < 2000; ++look) {
        const u64 reading = observe(shown->control);
        if (reading == last) continue;
        least = std::min(
            least, Clock::now().time_since_epoch().count() - static_cast<std::int64_t>(reading));
        last = reading;
        ++readings;
      }
      if (Clock::now() - start > longest_spin) std::this_thread::yield();
    }
    if (readings >= 3) return least;
  }
  return in_use_ ? std::min(least, measured_) : least;
}

u64 NodeClock::offset_for_lease(bool resting) {
  if (!in_use_ || Clock::now() - measured_at_ > fresh_for) {
    measured_ = measure();
    measured_at_ = Clock::now();
  }
  const std::int64_t gap = resting ? (Clock::now() - rest_began_).count() / 2 : 0;
  in_use_ =
      in_use_ ? std::max(measured_, *in_use_ - std::max(gap, changeover_nanoseconds)) : measured_;
  return static_cast<u64>(*in_use_);
}

}  // namespace ringlet::detail
