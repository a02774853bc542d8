// Copying containers out of a node's heap and into it, and freeing them there.
//
// The node itself takes and frees the blocks, with the code that its handlers use (`HeapJob`). So
// none of this needs a Hold, as long as no handler runs on the states in question.
#pragma once

#include "runtime/checkpoint/blob.hpp"
#include "runtime/containers/flat_states.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// A node's heap, or a copy of it, to read elements from.
struct HeapSource {
  Blob bytes{};
  const std::byte* start = nullptr;  ///< Where the heap itself starts.

  static HeapSource in_place(NodeBackend& backend, const Heap& heap);
  /// Call it between leases.
  static HeapSource snapshot(NodeBackend& backend, const Heap& heap);

  void operator()(std::span<std::byte> to, std::span<const CopyRun> runs) const;
};

/// Fills in the blocks' addresses. It takes none, and throws OutOfMemory, unless it can take all.
void take_blocks(NodeMemory& node, std::span<HeapBlock> blocks, std::string_view purpose);

/// Puts the elements of a result of `flatten` into the node's heap. Returns the states as that node
/// must have them.
std::vector<std::byte> upload_containers(NodeSet& node_set, u32 node, const ContainerLayout& layout,
                                         FlatStates flat);

/// Frees the containers of some states in node memory when it is destroyed. The states must outlive
/// it. Each must then be whole, or be all zeros.
class OwnedContainers {
 public:
  /// `states()` says where they are by then.
  OwnedContainers(NodeMemory& node, ContainerLayout layout,
                  std::function<std::vector<Bytes>()> states)
      : node_(node), layout_(std::move(layout)), states_(std::move(states)) {}
  ~OwnedContainers();
  OwnedContainers(const OwnedContainers&) = delete;
  OwnedContainers& operator=(const OwnedContainers&) = delete;

  /// Leaves the containers alone, since the whole heap is about to go.
  void abandon() { states_ = nullptr; }

 private:
  NodeMemory& node_;
  ContainerLayout layout_;
  std::function<std::vector<Bytes>()> states_;
};

}  // namespace ringlet::detail
