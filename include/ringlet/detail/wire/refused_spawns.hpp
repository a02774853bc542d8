// Tracks whether the caller of a refused spawn has tested the null Ref that it got.
//
// A spawn into a full pool gives a null Ref, and counts as a loss unless its caller tests that Ref.
// So each thread has a flag, which a refusal sets and a test of such a Ref clears. Only the thread
// itself writes its flag. On the host the flag is atomic, since a shutdown reads those of all host
// threads.
#pragma once

#include <ringlet/detail/wire/causes.hpp>
#ifndef __CUDACC_RTC__
#include <atomic>
#endif

namespace ringlet::detail {

/// The shared memory that the flags take in each block of a kernel that uses them. It is one byte
/// for each thread of a ring kernel's largest block.
inline constexpr u32 refusal_flag_bytes = 512;

#if defined(__CUDACC_RTC__) || defined(RINGLET_DETAIL_LINT_AS_GPU)
/// Returns the calling thread's flag, which is uninitialised until the thread's first refusal.
RINGLET_DETAIL_INLINE bool& refusal_is_unchecked() {
  __shared__ bool flags[refusal_flag_bytes];
  return flags[threadIdx.x % refusal_flag_bytes];
}
#else
// A program and a shared Ringlet library must use the same flag. The code that a reload compiles
// keeps a flag of its own, since an exported one would stop it from being unloaded.
#ifndef RINGLET_DETAIL_EXPORTING
[[gnu::visibility("default")]]
#endif
inline std::atomic<bool>&
refusal_is_unchecked() {
  thread_local std::atomic<bool> flag = false;
  return flag;
}
#endif

/// Implements a user's test of a Ref or a Recipient. Testing a refused spawn's Ref clears the flag.
constexpr bool is_checked_non_null(Header address) {
  if (address.group() != null_group) return true;
  if (cause_of_null(address) == Cause::pool) refusal_is_unchecked() = false;
  return false;
}

/// Implements a user's comparison of addresses, which counts as a test of both. Null addresses are
/// equal, whatever made them null.
constexpr bool is_same_address(Header a, Header b) {
  const bool a_is_set = is_checked_non_null(a);
  const bool b_is_set = is_checked_non_null(b);
  return a == b || (!a_is_set && !b_is_set);
}

}  // namespace ringlet::detail
