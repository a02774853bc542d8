// What a node keeps so that it can tell when a phase is quiet, at no cost to any send.
//
// Each shard and dedicated block publishes its Progress after a round, and stamps the groups that
// it handles messages for with the round's number. The node's PhaseWatcher (phase_watcher.cuh)
// reads those in a wave:
//
// 1. It notes how many rounds each consumer has finished.
// 2. It notes the tails of the consumers' queues.
// 3. It waits until each consumer has handled its queues up to those tails.
// 4. It reads the stamps of the phase's groups.
//
// A message that was queued or being handled between the first two steps has been handled by the
// last, in a round that had not finished at the first. So if no stamp is that late, there was no
// such message, and the groups were quiet on this node.
//
// The two races:
// - The watcher could see a round's Progress before its stamps. So the consumer releases them; see
//   `Progress::publish_to`.
// - Several workers ask for a wave at once. Each takes a cell of `Waves::phases` with a
//   compare-and-swap, and only the watcher frees one.
//
// tests/spin/waves.pml checks the protocol.
#pragma once

#include <ringlet/detail/wire/slot.hpp>

namespace ringlet::detail {

/// Which of its queues a shard reads. A dedicated block has only the first.
enum Source : u32 { actor_queue, host_queue };

/// How far a consumer has got. It covers only rounds whose sends have their tickets.
struct Progress {
  u64 rounds = 0;
  u32 tickets[2] = {first_ticket, first_ticket};  ///< By Source, the first that is not handled.

  static constexpr Progress in(Word word) {
    return {word.control, {static_cast<u32>(word.payload), static_cast<u32>(word.payload >> 32)}};
  }
  constexpr Word word() const { return {rounds, tickets[0] | u64{tickets[1]} << 32}; }

  /// `stamped` says whether any handler may have stamped a group. The release then pairs with the
  /// watcher's load of this word, which decides whether it reads the stamps.
  RINGLET_DETAIL_INLINE void publish_to(Word& to, bool stamped) const {
    stamped ? release_word(to, word()) : publish_word<Scope::node>(to, word());
  }
};

/// The number of the last round in which one consumer handled a message for a group.
struct alignas(64) Stamp {
  u64 round;
};

/// With the flush's own phase, these many fit in `Waves::phases`.
inline constexpr u32 max_phases = 60;

/// The phases that wait for a wave on one node.
struct Waves {
  static constexpr u32 cells = 64;

  u64 wanted;   ///< A bit for each cell whose phase is waiting.
  u64 covered;  ///< Those of them that the wave under way serves. Only the watcher uses it.
  alignas(128) u64 phases[cells];  ///< Each is a phase's address, or zero.

  /// Any worker may call it, for a phase that is not already waiting. The next wave starts after
  /// whatever the caller has seen.
  RINGLET_DETAIL_OUT_OF_LINE void ask_for(Header phase) {
    u32 cell = phase.group() % cells;
    while (!replace(phases[cell], 0, phase.bits)) cell = (cell + 1) % cells;
    // Releases the cell and the phase's state. The watcher reads them with atomic loads only.
    fence<Scope::node>();
    fetch_add(wanted, u64{1} << cell);
  }
};

}  // namespace ringlet::detail
