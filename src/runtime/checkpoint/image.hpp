// Image: a system at a cut, as types, actors, keys, timers and messages. It does not depend on the
// engine's shards and queues. Every `u64` that names something holds the bits of its handle.
//
// A struct with RINGLET_FIELDS goes into the file's manifest, field by field. A struct without is a
// row: an array of them is written as it lies in memory (manifest.hpp).
//
// This is checkpoint format 3. The names in RINGLET_FIELDS, the layouts of the rows and the numbers
// of the enumerations are in users' files: see docs/checkpoints.md before changing any.
#pragma once

#include <array>
#include <map>
#include <ringlet/detail/host/group_plan.hpp>

#include "mailbox/registry/names.hpp"
#include "mailbox/registry/ports.hpp"
#include "runtime/checkpoint/blob.hpp"
#include "runtime/nodes/distribution.hpp"

namespace ringlet::detail {

/// A time in nanoseconds after the cut. It is negative if it was before the cut.
using FromCut = std::int64_t;
inline constexpr FromCut never_from_cut = INT64_MAX;

static_assert(static_cast<int>(LifeStage::ended) == 2 && static_cast<int>(GroupKind::keyed) == 2 &&
              static_cast<int>(KeyKind::text) == 2 && static_cast<int>(OnFailure::escalate) == 3 &&
              static_cast<int>(PortKind::inbox) == 1 && sizeof(TextKey) == 64 &&
              static_cast<int>(ReduceOperation::checked_sum) == 4 &&
              static_cast<int>(NumberKind::floating) == 3 && sizeof(EventQueue) == 32 &&
              sizeof(EventStamp) == 24);

struct StoredMessageType {
  TypeDescription type;
  TypeDescription reply;
  // A stored Recipient has both flags in its bits, so a restore checks them.
  bool packed = false;
  bool deferred = false;

  static StoredMessageType of(const MessageType& type) {
    return {TypeDescription::of(type.message), TypeDescription::of(type.reply),
            type.dispatch_flags.is_packed_message(), type.dispatch_flags.defers()};
  }

  RINGLET_FIELDS(type, reply, packed, deferred);
};

struct StoredActorType {
  TypeDescription state;
  std::vector<StoredMessageType> messages;
  bool lifecycle = false;
  KeyKind key = KeyKind::none;
  /// The old types of the upgrades that its states no longer need.
  std::vector<TypeDescription> upgraded_from{};
  TypeDescription constants{};  ///< Its size is zero if the type has none.
  u32 event_bytes = 0;  ///< The size of each of its pending events. Zero if it has no timeline.

  std::size_t key_size() const {
    return key == KeyKind::none ? 0 : key == KeyKind::text ? sizeof(TextKey) : sizeof(u64);
  }

  RINGLET_FIELDS(state, messages, lifecycle, key, upgraded_from, constants, event_bytes);
};

struct StoredSupervision {
  OnFailure on_failure = OnFailure::resume;
  u32 max_restarts = 0;
  double restart_window = 0;  ///< In nanoseconds.
  bool escalate_at_limit = false;
  u64 supervisor = 0;
  bool log_failures = false;

  RINGLET_FIELDS(on_failure, max_restarts, restart_window, escalate_at_limit, supervisor,
                 log_failures);
};

/// A row for one actor whose type has a lifecycle.
struct StoredActor {
  u64 address;
  u64 parent;
  FromCut last_message;  ///< Used only if the actor can expire.
  u64 stage;             ///< A LifeStage.
};

/// A row which says that `watcher` has monitored `actor` `count` times.
struct StoredMonitor {
  u64 actor;
  u64 watcher;
  u64 count;
};

/// Names a part of the file that one rank wrote by itself; see section.hpp.
struct StoredSection {
  u32 node = 0;  ///< The node that its contents were on.
  u64 offset = 0;
  u64 bytes = 0;

  RINGLET_FIELDS(node, offset, bytes);
};

/// Stands for the node of a share that has all of its group's actors.
inline constexpr u32 whole_group = ~0U;

/// What says where a group's actors are.
struct GroupOutline {
  u64 first = 0;
  /// How many addresses the group's handle spans. A KeyRef holds its key's hash modulo this number.
  u32 positions = 0;
  GroupKind kind = GroupKind::spawned;
  PlacementList placement;  ///< A restore onto the same number of nodes keeps it.
  u64 expire_after = never_due;
  bool grows = false;

  /// The distance between two successive addresses of one position.
  u64 generation_step() const { return std::bit_ceil(u64{positions}); }
  /// Returns the position of an address in a pool or a keyed group.
  u32 position_of(u64 address) const {
    return static_cast<u32>((number_in_pool({address}) - number_in_pool({first})) %
                            generation_step());
  }
  bool is_lookup(Header address) const {
    return kind == GroupKind::keyed && is_lookup_address(address, {first}, positions);
  }
  u32 node_of(u32 position) const { return placement.nodes[u64{position} >> placement.shift]; }
  /// Calls `visit(position, count)` for each range of the positions on that node, in order.
  void for_each_range(u32 node, const std::function<void(u32, u32)>& visit) const;

  RINGLET_FIELDS(first, positions, kind, placement, expire_after, grows);
};

/// One node's *share* of a group: all its actors if the group was spawned, in the order of their
/// positions, and otherwise the living ones.
struct StoredShare {
  Blob states;
  /// If the type has containers, each array of states is flat, and has its contents beside it; see
  /// flat_states.hpp.
  Blob contents;

  // These are set only if the type has a lifecycle.
  std::vector<StoredActor> actors;  ///< One for each state.
  std::vector<StoredMonitor> monitors;
  Blob restart_states;  ///< One for each state, or none.
  Blob restart_contents;

  // These are set only for pools and keyed groups.
  Blob keys;
  /// For each position that has given out addresses, the last one that no new actor may have. A
  /// pool's list leaves out the positions that are in `actors` or `unborn`.
  std::vector<u64> spent;
  /// The addresses that a pool has reserved for actors whose `create` message is still in flight.
  std::vector<u64> unborn;
  /// These two are set only if the type has a timeline: a flat EventQueue for each state, and its
  /// contents. The share of a keyed group then also has the unstarted actors that events are for.
  Blob event_queues;
  Blob events;
  /// In a move, the three blobs are the node's own arrays, and this has each actor's slot in them.
  std::optional<std::vector<u32>> slots;

  RINGLET_FIELDS(states, actors, monitors, restart_states, keys, spent, unborn, contents,
                 restart_contents, event_queues, events);
};

/// An array of states, and the contents of their containers.
struct StoredStates {
  Blob states;
  Blob contents;
};

/// Is given a share, and its node or `whole_group`.
using ShareVisitor = std::function<void(const StoredShare&, u32)>;

/// A group, a pool or a keyed group. It is its own one share, unless it lists others.
struct StoredGroup : GroupOutline, StoredShare {
  u32 type = 0;      ///< An index into `Image::types`.
  u32 capacity = 0;  ///< For a keyed group, the capacity on each node.
  /// These two are set only if the type has a lifecycle.
  StoredSupervision supervision;
  Blob initial;
  Blob initial_contents;
  Blob constants;
  /// These two are as in GroupPlan.
  u32 seed = 0;
  u32 ordinal = 0;
  std::vector<StoredSection> shares;  ///< Each holds a StoredShare. Their nodes ascend.

  RINGLET_FIELDS(first, positions, type, kind, capacity, states, placement, actors, monitors,
                 supervision, initial, restart_states, keys, expire_after, spent, unborn, shares,
                 grows, contents, restart_contents, initial_contents, constants, seed, ordinal,
                 event_queues, events);
};

struct StoredTopic {
  u64 address = 0;
  u32 capacity = 0;
  TypeDescription message;
  u32 message_bytes = 0;
  std::vector<u64> subscribers;
  /// The part that each subscriber was in, or nothing. It is only a hint; see topic_tree.hpp.
  std::vector<u32> parts{};
  bool grows = false;

  RINGLET_FIELDS(address, capacity, message, message_bytes, subscribers, parts, grows);
};

struct StoredPhase {
  u64 address = 0;
  std::vector<u64> groups;
  u64 listener = 0;  ///< The actor that waits for the phase to be quiet, or zero.

  RINGLET_FIELDS(address, groups, listener);
};

struct StoredSource {
  std::string name;
  u64 watermark = 0;  ///< It is `never_tick` if the source has been closed.

  RINGLET_FIELDS(name, watermark);
};

/// A timeline between two windows. The pending events are in its groups.
struct StoredTimeline {
  u64 address = 0;
  u64 lookahead = 0;
  std::vector<u64> groups{};  ///< In the order of their origins; see EventStamp.
  u64 now = 0;
  u64 events = 0;
  u64 windows = 0;
  u64 late_events = 0;
  std::vector<StoredSource> sources{};
  u64 least_end = 0;  ///< Where a run ends if it finds no more events.

  RINGLET_FIELDS(address, lookahead, groups, now, events, windows, late_events, sources, least_end);
};

/// A row for a timer that is set, or for a request that is open.
struct StoredTimer {
  u32 number;  ///< A handle to it holds this and `Image::timer_serials[number]`.
  u16 is_request;
  u16 answer_lost;
  u64 owner;  ///< The owning actor, as the Recipient of the timer's message.
  FromCut due;
  u64 period;
  std::array<u32, 8> payload;  ///< The message, or the request's tag.
};

/// A reduction that a handler has asked for, with the answers so far. The questions that are yet to
/// be asked are among the messages.
struct StoredReduction {
  u64 question = 0;  ///< The first receiver, as the Recipient of the question.
  u32 positions = 0;
  u64 request = 0;
  ReduceOperation operation = ReduceOperation::sum;
  NumberKind number = NumberKind::none;
  u16 result_bytes = 0;
  u32 status = 0;  ///< As for an answer to a request.
  Blob failure;
  /// For a Group, a place for every answer. For a pool or a keyed group, only those that have come.
  /// A number takes 8 bytes.
  Blob values;
  Blob ranks;  ///< For `Reduce::combine` in a pool or a keyed group, 8 bytes for each value.

  ReductionKind kind() const { return {operation, number, result_bytes}; }
  RINGLET_FIELDS(question, positions, request, operation, number, result_bytes, status, failure,
                 values, ranks);
};

struct StoredBuffer {
  u32 id = 0;
  bool replicated = false;
  Blob bytes;
  /// Unless this is empty, it holds the bytes. Reading the file then points `bytes` at those.
  StoredSection section{};

  RINGLET_FIELDS(id, replicated, bytes, section);
};

/// An inbox or a service. An unnamed one cannot be restored, and is stored only so that its dead
/// letters can be reported with their type.
struct StoredPort {
  u64 address = 0;
  std::string name;
  PortKind kind = PortKind::service;
  TypeDescription message;
  TypeDescription reply;
  u32 message_size = 0;
  PortCut backlog;

  RINGLET_FIELDS(address, name, kind, message, reply, message_size, backlog);
};

/// The whole of a checkpoint.
struct Image {
  u32 version = 0;  ///< The format of the file that it was read from.
  Blob file;        ///< That file, up to the end of its sections.

  u64 number = 0;
  u32 nodes = 1;
  std::vector<u32> rank_of_node;  ///< Empty before format 3.
  u32 nodes_in_process = 1;       ///< How many nodes rank 0 had.
  std::vector<StoredActorType> types;
  std::vector<StoredGroup> groups;
  std::vector<StoredTopic> topics;
  std::vector<StoredPhase> phases;
  std::vector<StoredTimeline> timelines;
  std::vector<StoredTimer> timers;
  std::vector<u32> timer_serials;  ///< The serial of each timer number that was ever used.
  std::vector<StoredReduction> reductions;
  std::vector<StoredBuffer> buffers;
  /// The messages in flight; see stored_messages.hpp.
  Blob messages;
  u64 dead_letter_receiver = 0;
  /// The addresses and buffer ids that are used up. Stored handles may still hold them, so the
  /// restored system must not give them out again.
  std::map<u32, u64> address_floors;
  u64 buffers_dealt = 0;
  std::map<std::string, u64> offsets;
  std::vector<StoredPort> ports;
  std::map<std::string, Remembered> values;
  u32 groups_made = 0;

  RINGLET_FIELDS(number, nodes, nodes_in_process, types, groups, topics, phases, timers,
                 timer_serials, buffers, messages, dead_letter_receiver, address_floors,
                 buffers_dealt, offsets, ports, values, reductions, rank_of_node, groups_made,
                 timelines);
};

/// Visits each of a group's shares. Only one of them is in memory at a time.
void for_each_share(const Image& image, const StoredGroup& group, const ShareVisitor& visit);

/// Finds the group or the topic of an address in an image. The image's lists must not be resized or
/// reordered while it lives.
class ImageIndex {
 public:
  explicit ImageIndex(const Image& image);

  /// Returns the group that has an actor at that address, living or not, or else null.
  const StoredGroup* group_of(Header address) const;
  /// Returns the index in `Image::topics` of the topic with that address's group id, or nothing.
  std::optional<std::size_t> topic_of(Header address) const;

  /// How many bytes of key go with a message to that address.
  std::size_t key_size_for(Header address) const;

 private:
  const Image& image_;
  std::map<u32, const StoredGroup*> groups_;  ///< By their first group id.
  std::map<u32, std::size_t> topics_;
};

inline FromCut from_cut(u64 time, u64 cut) {
  return time >= u64{never_from_cut} ? never_from_cut : static_cast<FromCut>(time - cut);
}

/// Turns a stored time into a reading of the clock. A time before the clock started becomes zero.
inline u64 on_clock(FromCut time, u64 now) {
  if (time == never_from_cut) return never_due;
  return time < -static_cast<FromCut>(now) ? 0 : now + static_cast<u64>(time);
}

/// Records a position of a pool that has no living actor. `last` is the address that it last had,
/// or zero. If it is not `free`, it is reserved for an unborn actor, or has no addresses left.
void add_vacancy(const GroupOutline& pool, StoredShare& share, u32 position, u64 last, bool free);

}  // namespace ringlet::detail
