#pragma once

#include <atomic>
#include <ringlet/bodies.cuh>
#include <ringlet/detail/mailbox.hpp>
#include <vector>

#include "support/memory.hpp"

namespace ringlet::detail {

/// The two rings of bodies that lie in pinned memory.
class Bodies {
 public:
  /// Once, between leases. `to_host_cursors` is node memory.
  void open(const Allocator& allocate, u32 units, BodyCursors* to_host_cursors);

  /// Empty until they are opened.
  BodyRing to_node() const { return opened_ ? to_node_ : BodyRing{}; }
  BodyRing to_host() const { return opened_ ? to_host_ : BodyRing{}; }

 private:
  Memory memory_;
  BodyCursors cursors_{1, 0, 0};
  BodyRing to_node_{};
  BodyRing to_host_{};
  std::atomic<bool> opened_ = false;
};

inline void Bodies::open(const Allocator& allocate, u32 units, BodyCursors* to_host_cursors) {
  memory_ = allocate(2 * sizeof(BodyLabel) * units, "Options::body_bytes");
  to_node_ = {as<BodyLabel>(memory_), &cursors_, units};
  to_host_ = {as<BodyLabel>(memory_) + units, to_host_cursors, units};
  opened_ = true;
}

}  // namespace ringlet::detail
