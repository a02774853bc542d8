#pragma once

#include "mailbox/common/gate.hpp"

namespace ringlet::detail {

/// While it lives, a child process that is forked finds the gate `closed` and `inherited`. The
/// child has none of the system's threads, may find its locks taken, and cannot reach pinned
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
