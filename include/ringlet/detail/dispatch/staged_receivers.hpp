// The receivers of a shard's staged message. They are numbered from zero, in the order of their
// positions. A message that is not a broadcast has one.
#pragma once

#include <ringlet/detail/node/worker.hpp>

namespace ringlet::detail {

/// A staged message is in slot 0; see `Batch::store_staged`.
constexpr Cursor cursor_for(StagedMessage staged) {
  return {0, staged.header.form() == Form::broadcast ? Mode::unpaid : Mode::appending};
}

/// Returns the header for the `n`th receiver of a staged message, or zero past the last.
RINGLET_DETAIL_INLINE Header staged_receiver(const Node& node, Header header, const u32* body,
                                             u32 n) {
  if (header.form() != Form::broadcast) return n == 0 ? header : Header{};
  const u64 index = node.queues.shards.nth_on_shard(read_table(node.groups[header.group()].spread),
                                                    header.index(), n);
  return index < body[0] ? header.with_index(static_cast<u32>(index)) : Header{};
}

/// Which receivers of a broadcast to a pool or a keyed group have a living actor.
class LivingReceivers {
 public:
  /// A number past that of any receiver in a pool or a keyed group.
  static constexpr u32 none = max_pool_size;

  /// Whether some receivers of that staged message may have no actor.
  static constexpr bool apply_to(Header header) {
    return header.pooled() && header.form() == Form::broadcast;
  }

  RINGLET_DETAIL_INLINE LivingReceivers(const Node& node, Header header)
      : applies_(apply_to(header)) {
    const GroupEntry entry = node.groups.entry_of(header);
    if (!applies_ || !entry.holds(header)) return;
    const GroupDetails& group = node.groups.details_of(header);
    // The broadcast may be for an earlier group with this id.
    if (!group.is_open_address(header)) return;
    const u32 position = entry.position_of(header);
    row_ = group.occupancy.words + group.occupancy.row_start(position);
    row_words_ = group.occupancy.row_words;
    first_column_ = position / group.occupancy.shards;
    if (group.buckets != nullptr || group.free.growth == nullptr) return;
    // A pool that grows has used only its first positions.
    const u32 used = group.free.ever_used();
    row_words_ = used == 0 ? 0 : group.position_at(used - 1) / group.occupancy.shards / 32 + 1;
  }

  /// Whether no receiver from the `n`th on can have an actor.
  RINGLET_DETAIL_INLINE bool end_before(u32 n) const {
    return applies_ && first_column_ + n >= 32 * row_words_;
  }

  /// Returns a bit for each of the 32 receivers from the `n`th on.
  RINGLET_DETAIL_INLINE u32 from(u32 n) const {
    const u32 column = first_column_ + n;
    return static_cast<u32>((word(column / 32) | u64{word(column / 32 + 1)} << 32) >> column % 32);
  }

  /// Returns the first receiver from the `n`th on that may have an actor, or `none`.
  RINGLET_DETAIL_INLINE u32 first_from(u32 n) const {
    if (!applies_) return n;
    for (; !end_before(n); n += 32) {
      if (const u32 bits = from(n)) return n + bit_width(bits & (0 - bits)) - 1;
    }
    return none;
  }

 private:
  RINGLET_DETAIL_INLINE u32 word(u32 i) const { return i < row_words_ ? observe(row_[i]) : 0; }

  bool applies_;
  const u32* row_ = nullptr;
  u32 row_words_ = 0;
  u32 first_column_ = 0;
};

}  // namespace ringlet::detail
