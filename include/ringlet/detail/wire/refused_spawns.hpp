// A spawn that a full pool refuses gives a null Ref. That is a loss unless its caller looks at the
// Ref, so each thread has a flag that a refusal sets and a look at such a Ref clears. Only the
// thread itself writes its flag. A shutdown reads those of all host threads.
#pragma once

#include <ringlet/detail/wire/causes.hpp>
#ifndef __CUDACC_RTC__
#include <atomic>
#endif

namespace ringlet::detail {

/// Of a block's shared memory, if its kernel uses the flags. The ring kernel's blocks have as many
/// threads.
inline constexpr u32 refusal_flag_bytes = 256;

#if defined(__CUDACC_RTC__) || defined(RINGLET_DETAIL_LINT_AS_GPU)
/// It holds anything until the thread's first refusal.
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

/// For a user's test of a Ref or a Recipient.
constexpr bool is_checked_non_null(Header address) {
  if (address.group() != null_group) return true;
  if (cause_of_null(address) == Cause::pool) refusal_is_unchecked() = false;
  return false;
}

/// For a user's comparison. Null addresses are equal whatever made them null.
constexpr bool is_same_address(Header a, Header b) {
  const bool a_is_set = is_checked_non_null(a);
  const bool b_is_set = is_checked_non_null(b);
  return a == b || (!a_is_set && !b_is_set);
}

}  // namespace ringlet::detail
