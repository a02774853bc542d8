// How the threads of a shard or a dedicated block run the messages of their batch. GPU only.
#pragma once

#include <ringlet/detail/dispatch/dispatch.hpp>
#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/scheduler/fault_breadcrumb.cuh>
#include <ringlet/device/scheduler/publisher.cuh>
#include <ringlet/device/scheduler/type_code.cuh>

namespace ringlet::detail {

/// A batch's handlers get this many cycles of the SM's clock, which is 0.1 to 0.2 ms. The messages
/// that have not started by then go back into their queue, but for the batch's oldest.
inline constexpr u32 slice_cycles = 250'000;

#ifdef RINGLET_DETAIL_DEBUG
inline constexpr bool leaves_breadcrumbs = true;
#else
inline constexpr bool leaves_breadcrumbs = false;
#endif

/// What is left of a chain.
struct ChainRest {
  Cursor at;   ///< The first message that is not finished. Its slot may be `no_slot`.
  u32 status;  ///< What a type's entry has said of that message, or `status_ok` if none has seen
               ///< it.
  u32 spent;   ///< As in Worker.
};

/// A message that a thread is about to give to its type's code.
struct Task {
  Cursor at;  ///< Its slot may be `no_slot`.
  Header header;
  Target target;

  /// Whether calling the type's entry is all that the message needs. Otherwise `Runner::run_chain`
  /// must take it.
  RINGLET_DETAIL_INLINE bool is_plain() const {
    return !leaves_breadcrumbs && target.for_handler && !header.has(sampled_bit);
  }
};

/// Sends any tell that the type's code has left, and goes on to the chain's next message.
RINGLET_DETAIL_INLINE ChainRest rest_after(Batch& batch, Handled handled) {
  handled.flush(batch);
  if (handled.status != status_ok) return {handled.at, handled.status, handled.spent};
  return {{batch.finish(handled.at.slot), handled.at.mode}, status_ok, 0};
}

/// Every thread of the block has a Runner.
///
/// A type's entry keeps only a few of its caller's registers (type_code.cuh). So each stage of a
/// round makes a Runner of its own, and keeps in shared memory whatever must outlive a handler.
class Runner {
 public:
  /// The whole warp calls it.
  RINGLET_DETAIL_INLINE Runner(const Node& node, const Lease& lease)
      : node(node), lease(lease), thread(thread_in_block()), memory_(block_memory()) {}

  const Node& node;
  const Lease& lease;
  const u32 thread;  ///< In the block.

  /// The number of the block's queue.
  RINGLET_DETAIL_INLINE u32 queue() const { return batch().queue; }
  RINGLET_DETAIL_INLINE BlockMemory& memory() const { return *memory_; }
  RINGLET_DETAIL_INLINE Batch& batch() const { return memory().batch; }

  /// The whole block prepares its batch, as the consumer of that queue. The teams' memory starts
  /// `team_offset` bytes into the batch. A barrier must follow.
  RINGLET_DETAIL_INLINE void start(u32 queue, u32 team_offset) const {
    Batch& own = batch();
    for (u32 i = thread; i < sizeof(Node) / sizeof(u64); i += block_threads)
      copy_bytes(writable_bytes_of(reinterpret_cast<u64*>(&own.node)[i]),
                 bytes_of(reinterpret_cast<const u64*>(&node)[i]), sizeof(u64));
    for (u32 slot = thread; slot < Batch::outbox_capacity; slot += block_threads)
      own.sent[slot] = 0;
    if (thread < sizeof own.combinable / sizeof(CombinableSend)) own.combinable[thread] = {};
    __syncthreads();
    if (thread != 0) return;
    own.start(queue);
    own.team_offset = team_offset;
    own.settle(0, 0);
  }

  RINGLET_DETAIL_INLINE bool lease_is_over() const {
    return observe(node.stop_flags[blockIdx.x].lease) == lease.number;
  }

  RINGLET_DETAIL_INLINE void start_slice() const { batch().deadline = cycles() + slice_cycles; }
  /// Whether the message in that slot must wait for a later round. The oldest never does, so every
  /// round makes progress.
  RINGLET_DETAIL_INLINE bool is_late(u32 slot) const { return (slot != 0) & batch().is_late(); }

  /// A null header gives a task that leaves the whole chain to `run_chain`.
  RINGLET_DETAIL_INLINE Task task_for(Cursor at, Header header) const {
    return {at, header, target_of(node, lease, header)};
  }

  /// Calls the entry of the task's type that suits its message.
  template <class Members = SingleThread>
  RINGLET_DETAIL_INLINE Handled enter(const Task& task) const {
    const TypeCode& code = ringlet_types[task.target.type];
    const TypeEntry entry =
        Members::size == 1 ? code.thread[entry_for(task.header, task.at.mode)] : code.team;
    show(task.header);
    return call_entry(entry, BlockPointer{batch()}, task.at, task.header, task.target.placement,
                      task.target.group,
                      BlockPointer{tallies_in(memory(), node.code)[task.target.type]});
  }

  /// Does the same, and leaves a breadcrumb if this is the kernel for debugging.
  template <class Members>
  RINGLET_DETAIL_INLINE Handled enter_watched(const Task& task, Members members) const {
    return watched(task, members, [&] {
      return enter<Members>(
          {leaves_breadcrumbs ? preserved(task.at) : task.at, task.header, task.target});
    });
  }

  /// Has an actor run its events of the batch's window, and returns their number.
  RINGLET_DETAIL_INLINE u32 run_events(Header actor, const Target& target) const {
    const Header header = signal_to(actor, Signal::run_events);
    show(header);
    return watched({{}, header, target}, SingleThread{}, [&] {
      return call_events_entry(ringlet_types[target.type].events, BlockPointer{batch()}, header,
                               target.placement, target.group,
                               BlockPointer{tallies_in(memory(), node.code)[target.type]});
    });
  }

  /// Tells the watchdog which handler this thread is running. A null header is none.
  RINGLET_DETAIL_INLINE void show(Header header) const {
    publish(node.queues.running[queue() * large_block_threads + thread],
            static_cast<u32>(header.bits));
  }

  /// Delivers a message, for which `header_at` is as `deliver` wants it. Every member of the thread
  /// group calls this. A dedicated block gives its actor's state, which is in shared memory.
  template <class Members, class HeaderAt>
  RINGLET_DETAIL_INLINE Handled handle([[maybe_unused]] Members members, Cursor at,
                                       HeaderAt header_at,
                                       std::byte* dedicated_state = nullptr) const {
    const auto call = [&](const Target& to, Cursor from, Header header) {
      Task task{from, header, to};
      if (dedicated_state != nullptr) task.target.placement.states = dedicated_state;
      return enter_watched(task, members);
    };
    return deliver(node, lease, batch(), at, Members::leads(), header_at, call);
  }

  /// Delivers the message to the receiver in its own header.
  template <class Members>
  RINGLET_DETAIL_INLINE Handled handle(Members members, Cursor at) const {
    return handle(members, at, [&](u32 slot) { return batch().header(slot); });
  }

  /// Delivers the staged message to the round's `n`th receiver, if there is one.
  template <class Members>
  RINGLET_DETAIL_INLINE u32 handle_staged(Members members, u32 n) const {
    const auto receiver = [&](u32 /*slot*/) { return receiver_of(n); };
    if (receiver(0).bits == 0) return status_ok;
    const u32 status = handle(members, cursor_for(memory().shard.input.staged), receiver).status;
    show({});
    return status;
  }

  RINGLET_DETAIL_INLINE bool is_publication(u32 slot) const {
    return Publisher::takes(node, lease, batch().header(slot));
  }

  /// Handles the rest of a chain, until a message needs a team or the time slice has ended.
  RINGLET_DETAIL_INLINE ChainRest run_chain(ChainRest rest) const {
    if (rest.status != status_ok && !needs_team(rest.status)) {
      const Cursor at = preserved(rest.at);
      finish_delivery(batch(), at, rest.spent, batch().header(at.slot), rest.status);
      rest = {{batch().finish(at.slot), at.mode}, status_ok, 0};
    }
    RINGLET_DETAIL_ROLLED
    while (rest.at.slot != no_slot && rest.status == status_ok && !is_late(rest.at.slot)) {
      if (is_publication(rest.at.slot)) return {rest.at, status_for_warp, 0};
      rest = rest_after(batch(), handle(SingleThread{}, rest.at));
    }
    return rest;
  }

  /// How far the `n`th receiver of a staged round is past the first that is not yet served. If some
  /// receivers have no actor, the round has a list of the others in `Batch::next`. An entry for the
  /// first receiver of the next round ends that list.
  RINGLET_DETAIL_INLINE u32 offset_of(u32 n) const {
    const ShardState& state = memory().shard;
    return LivingReceivers::apply_to(state.input.staged.header) ? batch().next[min(n, state.listed)]
                                                                : n;
  }

  /// Returns the header for the `n`th receiver of a staged round, or zero if it has fewer.
  RINGLET_DETAIL_INLINE Header receiver_of(u32 n) const {
    const ShardState& state = memory().shard;
    const StagedMessage staged = state.input.staged;
    const Header to = staged_receiver(node, staged.header, batch().scratch.body(staged.header),
                                      staged.served + offset_of(n));
    const u32 draw = static_cast<u32>(batch().rounds) * Batch::capacity + n / warp_size;
    return to.bits == 0 || n >= state.listed ? Header{}
                                             : marked(to, node.meters.samples(draw, queue()));
  }

 private:
  template <class Members, class Call>
  RINGLET_DETAIL_INLINE auto watched([[maybe_unused]] const Task& task,
                                     [[maybe_unused]] Members members, Call call) const
      -> decltype(call()) {
    if constexpr (leaves_breadcrumbs) {
      const Header header = task.header;
      return with_breadcrumb(
          members, node,
          {header, task.target.type, node.groups.entry_of(header).position_of(header)}, call);
    } else {
      return call();
    }
  }

  BlockPointer<BlockMemory> memory_;
};

}  // namespace ringlet::detail
