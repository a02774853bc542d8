#include "support/log_limiter.hpp"

#include <fmt/format.h>

#include <utility>

namespace ringlet::detail {

bool LogLimiter::Kind::claim_line(Deadline now) {
  constexpr int lines_at_once = 10;
  constexpr Clock::duration interval = std::chrono::seconds{5};
  if (next_allowed > now + (lines_at_once - 1) * interval) return false;
  next_allowed = std::max(next_allowed, now) + interval;
  return true;
}

void LogLimiter::submit(const std::string& kind, std::uint64_t events, Line line) {
  const std::lock_guard lock{mutex_};
  Kind& known = kinds_[kind];
  known.events += events;
  known.line = std::move(line);
  if (known.claim_line(Clock::now())) known.line(std::exchange(known.events, 0));
}

void LogLimiter::write_kept(bool all) {
  const std::lock_guard lock{mutex_};
  if (kinds_.empty()) return;
  const Deadline now = Clock::now();
  for (auto each = kinds_.begin(); each != kinds_.end();) {
    Kind& kind = each->second;
    if (kind.events != 0 && (all || kind.claim_line(now))) kind.line(std::exchange(kind.events, 0));
    each = kind.events == 0 && kind.next_allowed <= now ? kinds_.erase(each) : std::next(each);
  }
}

std::string and_others(std::uint64_t events) {
  return events <= 1 ? "" : fmt::format(" (and {} more like it)", events - 1);
}

}  // namespace ringlet::detail
