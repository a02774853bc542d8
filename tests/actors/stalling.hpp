#pragma once

#include <cstdint>

#ifndef __CUDACC_RTC__
#include <chrono>
#endif

namespace test {

inline std::uint64_t now_nanoseconds() {
#ifdef __CUDACC_RTC__
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

inline void stall_for(std::uint32_t milliseconds) {
  const std::uint64_t end = now_nanoseconds() + milliseconds * std::uint64_t{1'000'000};
  while (now_nanoseconds() < end) {
  }
}

}  // namespace test
