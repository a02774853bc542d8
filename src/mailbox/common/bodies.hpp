#pragma once

#include <atomic>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/detail/wire/bodies.hpp>
#include <vector>

#include "support/memory.hpp"

namespace ringlet::detail {

/// The host's view of the rings of bodies that lie in pinned memory.
class Bodies {
 public:
  /// Once, between leases. The host's ring is the first in that memory.
  void open(Memory memory, u32 units) {
    memory_ = std::move(memory);
    to_node_ = {as<BodyLabel>(memory_), &cursors_, units, 0};
    opened_ = true;
  }

  /// Empty until it is opened. It also reads and releases a body in any of the other rings.
  BodyRing to_node() const { return opened_ ? to_node_ : BodyRing{}; }

 private:
  Memory memory_;
  BodyCursors cursors_{1, 0, 0};
  BodyRing to_node_{};
  std::atomic<bool> opened_ = false;
};

}  // namespace ringlet::detail
