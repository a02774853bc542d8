#pragma once

#include <atomic>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <ringlet/detail/wire/bodies.hpp>
#include <vector>

#include "support/memory.hpp"

namespace ringlet::detail {

/// The host's view of the rings in pinned memory that hold the bodies of long packed messages.
class Bodies {
 public:
  /// Call it once, between leases. The host's ring is the first in `memory`.
  void open(Memory memory, u32 units) {
    memory_ = std::move(memory);
    to_node_ = {as<BodyHeader>(memory_), &cursors_, units, 0};
    opened_ = true;
  }

  /// Gives the host's ring, which has no capacity before `open`. A body in any of the other rings
  /// can be read and released through it too.
  BodyRing to_node() const { return opened_ ? to_node_ : BodyRing{}; }

 private:
  Memory memory_;
  BodyCursors cursors_{1, 0, 0};
  BodyRing to_node_{};
  std::atomic<bool> opened_ = false;
};

}  // namespace ringlet::detail
