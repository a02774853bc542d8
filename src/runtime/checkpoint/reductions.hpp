// Taking the reductions that are under way out of the nodes' heaps, and putting them back.
#pragma once

#include <map>
#include <optional>
#include <ringlet/detail/node/answers.hpp>

#include "runtime/checkpoint/image.hpp"
#include "runtime/checkpoint/messages.hpp"

namespace ringlet::detail {

/// Copies the handlers' reductions at a cut. Every one that is open has a message in flight.
class ReductionCopy {
 public:
  explicit ReductionCopy(NodeSet& node_set) : node_set_(node_set) {}

  /// Takes note of a message in flight, and returns what to store of it. A question's token then
  /// has the index of its reduction, plus one, in its upper half.
  std::optional<QueuedMessage> add(const QueuedMessage& message);
  std::vector<StoredReduction> finish() &&;

 private:
  struct Copy {
    Reduction record;
    std::size_t index;
    std::vector<std::byte> values;
    std::vector<std::byte> ranks;
  };

  /// Returns null unless that is the record of a handler's reduction.
  Copy* find(Collector collector);
  static void take(Copy& copy, const Contribution& contribution, Bytes bytes);

  NodeSet& node_set_;
  std::map<u64, std::optional<Copy>> copies_;  ///< By Collector.
  std::size_t count_ = 0;
};

/// Makes the records of an image's reductions in the `memory` of node 0, and returns them in the
/// same order. Those that wait for no question get the message that starts their fold. Throws
/// OutOfMemory if the heap is too small.
std::vector<Collector> restore_reductions(const Image& image, NodeMemory& memory,
                                          const Groups& groups, QueueDraft& queues);

}  // namespace ringlet::detail
