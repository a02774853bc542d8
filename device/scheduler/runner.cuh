// How the threads of a shard or a dedicated block run the messages of their batch. GPU only.
#pragma once

#include <ringlet/detail/dispatch/dispatch.hpp>
#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/scheduler/fault_breadcrumb.cuh>
#include <ringlet/device/scheduler/type_code.cuh>

namespace ringlet::detail {

/// A batch's handlers get this many cycles of the SM's clock, which is 0.1 to 0.2 ms. The messages
/// that have not started by then go back into their queue.
inline constexpr u32 slice_cycles = 250'000;

/// Where a thread has left a chain.
struct ChainEnd {
  u32 slot;  ///< The first message that is not handled, or `no_slot`.
  u32 team;  ///< The status of the team that this message needs, or zero if the time slice has ended.
};

/// Every thread of the block has a Runner.
///
/// A type's entry keeps only a few of its caller's registers (type_code.cuh). So each stage of a
/// round makes a Runner of its own, and keeps in shared memory whatever must outlive a handler.
class Runner {
 public:
  /// The whole warp calls it. `queue` is the number of the block's queue.
  RINGLET_DETAIL_INLINE Runner(const Node& node, const Lease& lease, u32 queue)
      : node(node), lease(lease), queue(queue), thread(thread_in_block()), memory_(block_memory()) {}

  const Node& node;
  const Lease& lease;
  const u32 queue;
  const u32 thread;  ///< In the block.

  RINGLET_DETAIL_INLINE BlockMemory& memory() const { return *memory_; }
  RINGLET_DETAIL_INLINE Batch& batch() const { return memory().batch; }

  /// The whole block prepares its batch. The teams' memory starts `team_offset` bytes into it.
  RINGLET_DETAIL_INLINE void start(u32 team_offset) const {
    Batch& own = batch();
    for (u32 i = thread; i < sizeof(Node) / sizeof(u64); i += block_threads)
      copy_bytes(writable_bytes_of(reinterpret_cast<u64*>(&own.node)[i]),
                 bytes_of(reinterpret_cast<const u64*>(&node)[i]), sizeof(u64));
    for (u32 slot = thread; slot < Batch::outbox_capacity; slot += block_threads) own.sent[slot] = 0;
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
  RINGLET_DETAIL_INLINE bool is_late() const { return ahead(cycles(), batch().deadline) >= 0; }

  /// Delivers a message, for which `header_at` is as `deliver` wants it. Every member of the thread
  /// group calls this. A dedicated block gives its actor's state, which is in shared memory.
  template <class Members, class HeaderAt>
  RINGLET_DETAIL_INLINE Handled handle([[maybe_unused]] Members members, Cursor at, HeaderAt header_at,
                                       std::byte* dedicated_state = nullptr) const {
    const auto enter = [&](u32 type, Cursor from, Header header, std::byte* states, u32 position) {
      const TypeEntry entry = Members::size == 1 ? ringlet_types[type].thread : ringlet_types[type].team;
      if (dedicated_state != nullptr) states = dedicated_state;
      show(header);
#ifdef RINGLET_DETAIL_DEBUG
      if (from.mode < Mode::single) from.mode = Mode::single;
      const Handled handled = with_breadcrumb(
          members, node, {header, type, node.groups.entry_of(header).position_of(header)},
          [&] { return call_entry(entry, BlockPointer{batch()}, from, header, states, position); });
#else
      const Handled handled = call_entry(entry, BlockPointer{batch()}, from, header, states, position);
#endif
      if (Members::leads()) count(type, handled.count);
      return handled;
    };
    return deliver(node, lease, batch(), at, Members::leads(), header_at, enter);
  }

  /// Delivers the message to the receiver in its own header.
  template <class Members>
  RINGLET_DETAIL_INLINE Handled handle(Members members, Cursor at) const {
    return handle(members, at, [&](u32 slot) { return batch().header(slot); });
  }

  /// Delivers the staged message to its `n`th receiver that is not yet served, if there is one.
  template <class Members>
  RINGLET_DETAIL_INLINE u32 handle_staged(Members members, u32 n) const {
    const auto receiver = [&](u32 /*slot*/) { return receiver_of(n); };
    if (receiver(0).bits == 0) return status_ok;
    const u32 status = handle(members, cursor_for(memory().shard.input.staged), receiver).status;
    show({});
    return status;
  }

  /// Handles that message, and then the rest of its chain.
  RINGLET_DETAIL_INLINE ChainEnd run_chain(Cursor at) const {
    RINGLET_DETAIL_ROLLED
    for (;;) {
      const Handled handled = handle(SingleThread{}, at);
      if (handled.needs_team()) return {handled.last_slot, handled.status};
      at = {batch().finish(handled.last_slot),
            handled.appends != 0 ? Mode::appending : Mode::in_place};
      if (at.slot == no_slot || is_late()) return {at.slot, 0};
    }
  }

  /// Returns the header for the staged message's `n`th receiver that is not yet served, or zero.
  RINGLET_DETAIL_INLINE Header receiver_of(u32 n) const {
    const StagedMessage staged = memory().shard.input.staged;
    const Header to =
        staged_receiver(node, staged.header, batch().scratch.body(staged.header), staged.served + n);
    const u32 draw = memory().shard.input.rounds * block_warps + n / warp_size;
    return to.bits == 0 ? to : marked(to, node.meters.samples(draw, queue));
  }

  /// Tells the watchdog which handler this thread is running. A null header is none.
  RINGLET_DETAIL_INLINE void show(Header header) const {
    publish(node.queues.running[queue * large_block_threads + thread], static_cast<u32>(header.bits));
  }

 private:
  RINGLET_DETAIL_INLINE void count(u32 type, u32 messages) const {
    u32& tally = tallies_in(memory(), node.code)[type];
    // A whole warp's additions of one take a single step, and other additions take one each.
    if (messages != 0) atomicAdd(&tally, 1);
    if (messages > 1) atomicAdd(&tally, messages - 1);
  }

  BlockPointer<BlockMemory> memory_;
};

}  // namespace ringlet::detail
