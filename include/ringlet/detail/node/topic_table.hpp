// The layout of a topic's parts and their subscribers. topic_actor.hpp has what they do.
#pragma once

#include <ringlet/detail/node/node.hpp>

namespace ringlet::detail {

inline constexpr u32 max_subscribers = 1 << 26;
inline constexpr u32 topic_branches = 16;
/// The mean number of subscribers in each part of a full topic.
inline constexpr u32 subscribers_per_part = 64;

constexpr u32 parts_for_topic(u64 subscribers) {
  return static_cast<u32>((subscribers + subscribers_per_part - 1) / subscribers_per_part);
}

constexpr u32 part_for_subscriber(Header subscriber, u32 parts) {
  return static_cast<u32>(scatter(subscriber.bits) >> 32) % parts;
}

/// A topic's state, which all its parts share. `GroupEntry::states` points to it.
struct TopicTable {
  Header root;
  u32 parts;
  u32 part_capacity;
  u32 message_bytes;  ///< The size of the topic's message, unless that is packed.
  u32* counts;        ///< The number of subscribers in each part.
  Header* subscribers;

  RINGLET_DETAIL_INLINE Header address_of(u32 part) const {
    return root.with_index(root.index() + part);
  }
  RINGLET_DETAIL_INLINE u32 part_for(Header subscriber) const {
    return part_for_subscriber(subscriber, parts);
  }
  /// About how many messages a published one becomes, going by the root's own subscribers. Only the
  /// root's shard may call it.
  RINGLET_DETAIL_INLINE u32 fan_out() const { return parts * (counts[0] + 2); }
  RINGLET_DETAIL_INLINE Header* subscribers_of(u32 part) const {
    return subscribers + std::size_t{part} * part_capacity;
  }

  RINGLET_DETAIL_INLINE u32 children_of(u32 part) const {
    const u32 first = part * topic_branches + 1;
    return first >= parts ? 0 : parts - first < topic_branches ? parts - first : topic_branches;
  }
  /// How many copies the part makes of a published message.
  RINGLET_DETAIL_INLINE u32 copies_at(u32 part) const { return children_of(part) + counts[part]; }
  /// The header of the `i`th of those copies. The children come first, and then the subscribers.
  RINGLET_DETAIL_INLINE Header copy_at(u32 part, u32 i) const {
    const u32 children = children_of(part);
    if (i < children) return address_of(part * topic_branches + 1 + i).with_form(Form::tell);
    const Header subscriber = subscribers_of(part)[i - children];
    return subscriber.with_form(subscriber.group() == host_group ? Form::tell : Form::published);
  }
};

}  // namespace ringlet::detail
