// Making ids that other systems and other processes do not use.
#pragma once

#include <atomic>
#include <cstdint>
#include <random>

namespace ringlet::detail {

/// Returns a random number below 2^61. Ids that count up from it do not collide with those that a
/// restored state has kept from another process.
inline std::uint64_t random_id_base() {
  std::random_device random;
  return (std::uint64_t{random()} << 32 | random()) >> 3;
}

/// Allocates ids from 1 to `last`, wrapping around. One instance serves the whole process, so that
/// a handle from one System names nothing in another.
class IdAllocator {
 public:
  constexpr explicit IdAllocator(std::uint32_t last, std::uint64_t dealt = 0)
      : last_(last), dealt_(dealt) {}

  std::uint64_t dealt() const { return dealt_; }
  void skip_to(std::uint64_t dealt) {
    for (std::uint64_t now = dealt_; now < dealt && !dealt_.compare_exchange_weak(now, dealt);) {
    }
  }

  /// Returns the next id for which `in_use` is false. The caller makes sure that there is one.
  template <class InUse>
  std::uint32_t next(InUse in_use) {
    for (;;) {
      const auto id = static_cast<std::uint32_t>(1 + dealt_.fetch_add(1) % last_);
      if (!in_use(id)) return id;
    }
  }

 private:
  std::uint32_t last_;
  std::atomic<std::uint64_t> dealt_;
};

}  // namespace ringlet::detail
