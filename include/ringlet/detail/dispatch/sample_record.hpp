// Records a message that has just been handled, for the metrics and the trace.
#pragma once

#include <ringlet/detail/node/batch.hpp>

namespace ringlet::detail {

/// The key of the actor that a message to a keyed group has reached. Null if none lives there now.
RINGLET_DETAIL_INLINE const u32* key_reached(const GroupDetails& group, u32 bucket, Header header,
                                             const u32* body) {
  const bool open = group.names_bucket(header);
  if (open && header.form() != Form::broadcast)
    return message_of(header, body) + (header.packed() ? 2 : 0);
  Link link = group.buckets[bucket].first;
  while (link != 0 && !open && group.lives[link - 1].address != header.receiver())
    link = group.entries[link - 1].next;
  if (link == 0) return nullptr;
  return reinterpret_cast<const u32*>(group.keys + std::size_t{link - 1} * group.key_bytes);
}

RINGLET_DETAIL_INLINE void store_sample(Sample& to, Word what, Word when, const u32* key,
                                        u32 key_bytes) {
  publish(to.header, what.control);
  publish(to.receiver, what.payload);
  publish(to.start, when.control);
  publish(to.span, when.payload);
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0; i < key_bytes / sizeof(u64); ++i, key += 2) publish(to.key[i], token_of(key));
}

/// Call it on the receiver's shard, after a user's handler has run.
RINGLET_DETAIL_OUT_OF_LINE void record_sample(const Batch& batch, u32 slot, Header header,
                                              u64 start) {
  const Node& node = batch.node;
  const u64 nanoseconds = node_nanoseconds() - start;
  const GroupEntry entry = node.groups.entry_of(header);
  const u32 position = entry.position_of(header);
  const Home home = node.linked() ? node.home_of(header) : Home{0, position};
  const u32* key = nullptr;
  u32 key_bytes = 0;
  if (header.pooled()) {
    const GroupDetails& group = node.groups.details_of(header);
    key_bytes = group.key_bytes;
    if (key_bytes != 0) {
      key = key_reached(group, home.slot, header, batch.body(slot, header));
      if (key == nullptr) return;
    } else if (header.form() == Form::broadcast) {
      if (group.lives[home.slot].stage != LifeStage::running) return;
      header = {group.lives[home.slot].address.bits | (header.bits & 0xFFFF)};
    }
  }

  const Meters& meters = node.meters;
  meters.types[entry.type].handler_time.record(nanoseconds);
  const Word what{header.bits, u64{entry.type} << 32 | position};
  const Word when{start, u64{node.shard_of(header)} << Sample::span_bits | nanoseconds};
  store_sample(meters.node->recent[fetch_add(meters.node->samples, u64{1}) % recent_samples], what,
               when, key, key_bytes);
  if (meters.trace == nullptr) return;
  if (const u64 place = fetch_add(meters.node->traced, u64{1}); place < meters.trace_capacity)
    store_sample(meters.trace[place], what, when, key, key_bytes);
}

}  // namespace ringlet::detail
