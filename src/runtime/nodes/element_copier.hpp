// Copying scattered elements of an array into a node's memory, from the host or from another node.
//
// A long run is one copy. Short ones are gathered where they are, cross as one block, and are
// scattered by the receiving node. So what comes from a node never passes through the caller.
#pragma once

#include <map>

#include "runtime/checkpoint/blob.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// Runs of neighbouring elements, each with its place in two arrays.
class ElementRuns {
 public:
  struct Run {
    u32 from;
    u32 to;
    u32 count;
  };

  /// Lengthens the last run if this one continues it.
  void add(u32 from, u32 to, u32 count = 1);
  std::span<const Run> runs() const { return runs_; }

 private:
  std::vector<Run> runs_;
};

/// Copies runs of a blob to the host. They lie in `to` one after another, in their order.
void gather_runs(std::span<std::byte> to, const Blob& from, std::span<const CopyRun> runs);

/// One thread uses it at a time. It keeps its staging memory until it is destroyed.
class ElementCopier {
 public:
  explicit ElementCopier(NodeSet& node_set) : node_set_(node_set) {}

  /// Copies elements of `size` bytes into the array at `to` on that node.
  void copy(u32 node, std::byte* to, const Blob& from, const ElementRuns& runs, std::size_t size);
  /// Copies runs of bytes in the same way.
  void copy(u32 node, std::byte* to, const Blob& from, std::span<const CopyRun> runs);

  /// Stores each value `stride` bytes times its index past `first`. `Values` has pairs of an index
  /// and a T.
  template <class T, class Values>
  void scatter(u32 node, T* first, const Values& values, std::size_t stride = sizeof(T)) {
    std::vector<T> packed;
    std::vector<CopyRun> runs;
    for (const auto& [index, value] : values) {
      runs.push_back({index * stride, packed.size() * sizeof(T), sizeof(T)});
      packed.push_back(value);
    }
    copy(node, reinterpret_cast<std::byte*>(first), {std::as_bytes(std::span{packed})}, runs);
  }

 private:
  struct Staging {
    Memory memory;
    std::size_t bytes = 0;
  };

  void copy_one(u32 node, std::byte* to, const Blob& from, CopyRun run);
  void copy_short(u32 node, std::byte* to, const Blob& from, std::span<const CopyRun> runs);
  /// Uploads the runs to that node, and returns them with room for `bytes` at `to`.
  RunCopy stage(u32 node, std::span<const CopyRun> runs, std::size_t bytes);

  NodeSet& node_set_;
  std::map<u32, Staging> staging_;  ///< By node.
};

}  // namespace ringlet::detail
