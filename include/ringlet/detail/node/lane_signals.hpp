// How the nodes coordinate over the lanes of one sender, who has a lane to each node of its
// process. Both cases are rare, so a lane simply waits at the message concerned.
//
// - A wait for a phase must come after all the sender's earlier messages. So the sender first puts
//   an `await_lane` signal before it, for each other lane that is not empty. A node publishes a
//   lane's head only once those messages have their tickets.
// - A question goes into the lane of each node that has receivers, but only one node may open its
//   record. That node then stores the Collector in the other lanes' copies, which wait for it. They
//   form a list: the reply cell's payload points to the trailer of one, and each to the next. The
//   sender writes the opener's copy last, so the list is whole by the time that it is read.
//
// A lane waits only for what its sender sent earlier or at the same time, so no wait is circular.
#pragma once

#include <ringlet/detail/node/reduction.hpp>

namespace ringlet::detail {

/// Returns the header of a signal that never leaves its lane. It is a question, since the readers
/// of lanes already set those apart from plain messages.
constexpr Header lane_signal(Signal signal) {
  return {signal_to(Header::address(system_actor_group, 0), signal, Form::broadcast).bits |
          question_bit};
}

constexpr bool is_lane_signal(Header head, Signal signal) {
  return head.is_head() && head.selector() == lane_signal(signal).selector();
}

/// Whether the lane that an `await_lane` signal names has been read far enough. The signal's token
/// is the address of that lane's cursors, and its message is a position.
RINGLET_DETAIL_INLINE bool awaited_lane_has_passed(Word first, Word second) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a lane
  const auto& cursors = *reinterpret_cast<const RingCursors*>(first.payload);
  const u32 position = header_of(second).index();
  // A position that is past the tail is so old that it has wrapped around.
  return ahead(position, observe<Scope::system>(cursors.head)) <= 0 ||
         ahead(position, observe<Scope::system>(cursors.tail)) > 0;
}

/// The token in the trailer of a question in a lane. It is one of four things: the asker's reply
/// cell, a link in the list of waiting copies, an open Collector, or zero once the question has
/// been answered without being asked.
struct LaneQuestion {
  static constexpr u64 waiting_bit = Collector::mark >> 1;

  u64 token;

  constexpr bool must_be_opened() const { return token != 0 && token < waiting_bit; }
  constexpr bool is_waiting() const { return token >> 60 == 1; }

  /// The opener calls this with the head of the list, to pass on the Collector or zero.
  RINGLET_DETAIL_INLINE static void release_copies(u64 next, Collector collector) {
    while (next != 0) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a lane
      u64& copy = *reinterpret_cast<u64*>(next);
      next = observe<Scope::system>(copy) & ~waiting_bit;
      publish<Scope::system>(copy, collector.bits);
    }
  }
};

}  // namespace ringlet::detail
