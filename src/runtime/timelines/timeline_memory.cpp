#include "runtime/timelines/timeline_memory.hpp"

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

constexpr std::string_view timeline_purpose = "a timeline";

TimelineState* state_on(const GroupMemory& timeline, u32 node) {
  return reinterpret_cast<TimelineState*>(timeline.parts[node].states);
}

/// The host's copy of a node's wakeups.
class WakeupDraft {
 public:
  WakeupDraft(NodeBackend& backend, const TimelineState* state)
      : backend_(backend), table_(fetch_one(backend, &state->wakeups)), counts_(table_.shards) {}

  /// Returns what `EventQueue::wakeup` must be.
  u32 add(u32 shard, Header actor, u32 slot, u64 tick) {
    const u32 wakeup = counts_[shard].used++;
    const u64 number = WakeupTable::block_number(table_.shards, shard, wakeup);
    if (blocks_.size() <= number) blocks_.resize(number + 1);
    WakeupBlock& block = blocks_[number];
    const u32 place = wakeup % WakeupBlock::size;
    block.inverted_ticks[place] = block.inverted_page_ticks[place / page_wakeups] = ~tick;
    block.actors[place] = actor.bits;
    block.slots[place] = slot;
    return wakeup + 1;
  }

  void upload() const {
    const u32 ready = backend_.grow(table_.growth, blocks_.size());
    if (ready < blocks_.size()) throw OutOfMemory{"a node has no room for a timeline's actors"};
    backend_.zero(std::as_writable_bytes(std::span{table_.blocks, ready}));
    store<WakeupBlock>(backend_, table_.blocks, blocks_);
    store<WakeupCounts>(backend_, table_.counts, counts_);
    store_one(backend_, &table_.backing->items, ready);
  }

 private:
  NodeBackend& backend_;
  WakeupTable table_;
  std::vector<WakeupCounts> counts_;
  std::vector<WakeupBlock> blocks_;
};

}  // namespace

void allocate_timeline(NodeSet& node_set, GroupMemory& timeline, Header port,
                       const StoredTimeline& start) {
  std::vector<TimelineState> states(1);
  TimelineState& state = states.front();
  state.port = port;
  state.lookahead = start.lookahead;
  state.now = start.now;
  state.events = start.events;
  state.windows = start.windows;
  state.is_resting = 1;
  for (const StoredSource& source : start.sources)
    state.watermarks[state.source_count++] = source.watermark;
  for (const NodeMemory& node : node_set) state.all_shards += node.node().queues.shards.count;

  for (u32 node = 0; node < node_set.size(); ++node) {
    AllocationSet& allocations = timeline.parts[node].allocations;
    const u32 shards = node_set[node].node().queues.shards.count;
    const GrowingArrays blocks = allocations.growing({{8 * sizeof(WakeupBlock)},
                                                      shards,
                                                      max_group_size / WakeupBlock::size,
                                                      true,
                                                      std::string{timeline_purpose}});
    state.wakeups = {reinterpret_cast<WakeupBlock*>(blocks.arrays.front()),
                     allocations.allocate<WakeupCounts>(shards, timeline_purpose),
                     allocations.upload(std::vector{Backing{.items = shards}}, timeline_purpose),
                     blocks.growth, shards};
    state.calendars.shards = allocations.allocate<ShardCalendar>(shards, timeline_purpose);
    state.old_link_losses =
        fetch_one(node_set[node].backend(), &node_set[node].node().counters->link_losses);
    state.shard_tallies = allocations.allocate<WindowTally>(shards, timeline_purpose);
    timeline.parts[node].states =
        reinterpret_cast<std::byte*>(allocations.upload(states, timeline_purpose));
  }
}

void attach_groups(NodeMemory& node, const GroupMemory& timeline,
                   std::span<const Groups::Record* const> groups) {
  const u32 number = node.node().links.self;
  u16 origin = first_group_origin;
  u32 event_bytes = 0;
  for (const Groups::Record* group : groups) {
    if (group->memory.kind == GroupKind::spawned)
      event_bytes = std::max(event_bytes, event_bytes_of(*group->type));
    GroupDetails* details = group->memory.parts[number].node_details;
    store_one(node.backend(), &details->origin, origin++);
    store_one(node.backend(), &details->timeline, state_on(timeline, number));
  }
  store_one(node.backend(), &state_on(timeline, number)->calendars.event_bytes,
            std::min(event_bytes, CalendarTable::max_event_bytes));
}

void rebuild_wakeups(NodeMemory& node, const GroupMemory& timeline,
                     std::span<const Groups::Record* const> groups, u64 now) {
  NodeBackend& backend = node.backend();
  const u32 number = node.node().links.self;
  WakeupDraft draft{backend, state_on(timeline, number)};
  for (const Groups::Record* group : groups) {
    const GroupMemory& memory = group->memory;
    const GroupPart& part = memory.parts[number];
    const bool is_pooled = memory.kind != GroupKind::spawned;
    const u32 slots = is_pooled ? ever_used(backend, part.details.free) : part.slots;
    std::vector<EventQueue> queues = fetch(backend, part.details.event_queues, slots);
    const std::vector<Life> lives = fetch(backend, part.details.lives, is_pooled ? slots : 0);
    for (u32 slot = 0; slot < slots; ++slot) {
      queues[slot].wakeup = 0;
      if (queues[slot].events.size == 0) continue;
      const Header actor =
          is_pooled ? lives[slot].address
                    : GroupId{memory.first()}.at(memory.distribution->position_at({number, slot}));
      const u32 shard =
          node.node().queues.shards.owner(group->entries[number].spread, actor.index());
      queues[slot].wakeup = draft.add(shard, actor, slot, now);
    }
    store<EventQueue>(backend, part.details.event_queues, queues);
  }
  draft.upload();
}

void read_progress(NodeSet& node_set, const GroupMemory& timeline, StoredTimeline& stored) {
  for (StoredSource& source : stored.sources) source.watermark = 0;
  for (u32 node = 0; node < node_set.size(); ++node) {
    const std::vector<TimelineState> state =
        fetch(node_set[node].backend(), state_on(timeline, node), 1);
    stored.least_end = std::max(stored.least_end, state[0].past_last);
    const u64* watermark = state[0].watermarks;
    for (StoredSource& source : stored.sources)
      source.watermark = std::max(source.watermark, *watermark++);
  }
}

}  // namespace ringlet::detail
