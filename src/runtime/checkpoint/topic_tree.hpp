// The host's copy of which part of a topic each subscriber is in (topic_table.hpp).
//
// An image lists a topic's subscribers depth first, so that those below any part are one range. A
// publication that is partway down the tree is stored with such a range. If the restored tree has a
// part with just that range, it goes on from there, and otherwise it is sent to each subscriber.
#pragma once

#include <map>
#include <ringlet/detail/node/topic_table.hpp>
#include <unordered_map>
#include <vector>

#include "runtime/checkpoint/image.hpp"
#include "runtime/group_memory.hpp"

namespace ringlet::detail {

class TopicTree {
 public:
  /// Makes an empty tree. Only checkpoint format 1 has another number of branches.
  explicit TopicTree(u32 branches = topic_branches) : branches_(branches) {}
  /// Call it between leases.
  static TopicTree read(NodeSet& node_set, const GroupMemory& topic);
  /// Puts each subscriber in the part that it was in if the engine could have, and otherwise where
  /// the engine would put it.
  static TopicTree of(const StoredTopic& topic);

  /// Does nothing for a subscriber that the tree has already.
  void add(u32 part, u64 subscriber);
  void remove(u64 subscriber);
  u32 part_of(u64 subscriber) const { return part_of_.at(subscriber); }

  /// Appends the subscribers of a part and of the parts below it to `list`. `ranges` gets the
  /// range of the list for each of those parts that has any.
  void list(u32 part, std::vector<u64>& list, std::map<u32, Span>* ranges = nullptr) const;

  /// Gives a new topic these subscribers. Throws CheckpointError if it has too few addresses.
  void upload(NodeSet& node_set, const GroupMemory& topic) const;

 private:
  u32 branches_;
  /// By part. Every part above one that is here is here too.
  std::map<u32, std::vector<u64>> members_{{0, {}}};
  std::unordered_map<u64, u32> part_of_;
};

}  // namespace ringlet::detail
