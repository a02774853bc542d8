// The layout of a topic's parts and their subscribers. topic_actor.hpp has what they do.
//
// The parts are numbered as in a binary heap, but with eight branches. A subscriber's hash gives it
// a path from the root, and it lies in one of the parts on that path.
#pragma once

#include <ringlet/detail/node/node.hpp>
#include <ringlet/detail/wire/raw_storage.hpp>

namespace ringlet::detail {

inline constexpr u32 max_subscribers = 1 << 26;
inline constexpr u32 topic_branch_bits = 3;
inline constexpr u32 topic_branches = 1 << topic_branch_bits;
/// The levels below the root. In the largest topic, the last level's parts are a third full.
inline constexpr u32 topic_levels = 7;
inline constexpr u32 max_topic_parts =
    ((1U << topic_branch_bits * (topic_levels + 1)) - 1) / (topic_branches - 1);

/// One part. All but the root lie in the heap.
struct TopicPart {
  /// With this many, a part fills a block of 1 KiB.
  static constexpr u32 room = 108;

  RawStorage branches[topic_branches];  ///< Each has one part, or none.
  u8 children[topic_branches];          ///< The numbers of the branches that have a part.
  u32 child_count;
  u32 count;
  Header subscribers[room];

  static constexpr u32 child_of(u32 part, u32 branch) { return part * topic_branches + 1 + branch; }

  RINGLET_DETAIL_INLINE static u32 level_of(u32 part) {
    return (bit_width((topic_branches - 1) * part + 1) - 1) / topic_branch_bits;
  }

  /// The branch that the subscriber's path takes at that part.
  RINGLET_DETAIL_INLINE static u32 branch_for(Header subscriber, u32 part) {
    return scatter(subscriber.bits) >> topic_branch_bits * level_of(part) & (topic_branches - 1);
  }

  /// How many copies the part makes of a published message.
  RINGLET_DETAIL_INLINE u32 copies() const { return child_count + count; }
};
static_assert(sizeof(TopicPart) <= 1024);

/// A topic's state, which all its parts share. `GroupEntry::states` points to it.
struct TopicTable {
  Header root;
  u32 addresses;      ///< A part's number must be below this.
  u32 most;           ///< The limit of `subscribers`.
  u32 message_bytes;  ///< The size of the topic's message, unless that is packed.
  u32 parts;
  u64 subscribers;  ///< It and `parts` are changed with atomics.
  TopicPart top;

  RINGLET_DETAIL_INLINE Header address_of(u32 part) const {
    return root.with_index(root.index() + part);
  }

  /// About how many messages a published one becomes.
  RINGLET_DETAIL_INLINE u32 fan_out() const {
    return static_cast<u32>(observe(subscribers)) + 2 * observe(parts);
  }

  /// Returns a part that a message has reached. Only that part's shard may use it.
  RINGLET_DETAIL_INLINE TopicPart& part(u32 number) {
    u32 path = 1;
    for (; number != 0; number = (number - 1) / topic_branches)
      path = path * topic_branches + (number - 1) % topic_branches;
    TopicPart* found = &top;
    for (; path != 1; path /= topic_branches)
      found = RawStorage{observe(found->branches[path % topic_branches].address)}.as<TopicPart>();
    return *found;
  }

  /// The header of a part's `i`th copy. The children come first, and then the subscribers.
  RINGLET_DETAIL_INLINE Header copy_at(const TopicPart& own, u32 number, u32 i) const {
    if (i < own.child_count)
      return address_of(TopicPart::child_of(number, own.children[i])).with_form(Form::tell);
    const Header subscriber = own.subscribers[i - own.child_count];
    return subscriber.with_form(subscriber.group() == host_group ? Form::tell : Form::published);
  }
};

}  // namespace ringlet::detail
