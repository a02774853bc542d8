#pragma once

#include "mailbox/common/gate.hpp"

namespace ringlet::detail {

/// While it lives, a forked child process finds the gate `closed` and `inherited`. The child cannot
/// use the system: it has none of its threads, may find its locks taken, and cannot reach pinned
/// memory.
class ForkWatch {
 public:
  explicit ForkWatch(Gate& gate);
  ~ForkWatch();
  ForkWatch(const ForkWatch&) = delete;
  ForkWatch& operator=(const ForkWatch&) = delete;

 private:
  Gate& gate_;
};

}  // namespace ringlet::detail
