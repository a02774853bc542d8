// A ring that carries one sender's messages from the host to one node.
//
// A lane is a single-producer ring in pinned memory, since a GPU has no atomics on host memory. The
// sender writes words and publishes the tail, and the node reads them and publishes the head. A
// send that comes just as the node parks wakes it; see gate.hpp.
#pragma once

#include <algorithm>
#include <atomic>
#include <ringlet/device/common/doorbell.cuh>

#include "mailbox/common/status.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// The producer's end of a lane. One thread writes to it at a time; see LaneSet.
class alignas(64) Lane {
 public:
  struct Settings {
    u32 place;  ///< Its node's, among those of the process.
    u32 capacity;
    bool has_doorbell;
    bool has_front;  ///< Whether short tells may be written inline, through the LaneFront.
  };

  Lane(LaneSet& set, Status& status, const Allocator& allocate, Settings settings);

  Status& status() const { return status_; }
  u32 place() const { return settings_.place; }
  const RingBuffer& ring() const { return ring_; }
  LaneFront& front() { return front_; }

  /// Whether the node has yet to take the message that ends at that position, which may be so old
  /// that positions have wrapped since.
  bool has_waiting(u32 end) const {
    return ahead(end, ring_.head()) > 0 && ahead(ring_.tail(), end) >= 0;
  }

  /// Notes that the last message so far is a ColumnSignal, and returns where it ends.
  u32 note_columns() { return columns_end_ = ring_.tail(); }
  bool has_columns() const { return has_waiting(columns_end_); }

  /// Gives the number of free slots. It reads the node's head only if it knows of fewer than
  /// `wanted`.
  u32 room(std::size_t wanted) {
    const u32 tail = ring_.tail();
    if (limit_ - tail < wanted) limit_ = ring_.limit();
    return limit_ - tail;
  }

  /// Hands the words before `tail` to the node.
  void publish(u32 tail) {
    if (settings_.has_front) open_front(tail);
    if (tail - doorbell_position_ > 1U << 30) clear_doorbell(tail);
    front_.publish_tail(tail);
  }

  /// Writes as many of `most` messages of `words` words as fit, and returns how many.
  /// `write(count, ring, position)` writes the first `count` of them.
  template <class Write>
  std::size_t try_put(std::size_t most, u32 words, Write write) {
    const u32 free = room(most * words);
    const std::size_t count = free >= most * words ? most : free / words;
    if (count == 0) return 0;
    const u32 tail = ring_.tail();
    write(count, ring_, tail);
    publish(tail + static_cast<u32>(count) * words);
    return count;
  }

  /// Starts to fetch the next slot and the doorbell replicas, which a GPU's reads have taken from
  /// this core.
  void prefetch_for_ask() const {
    if (!settings_.has_doorbell) return;
    prefetch_to_write(&ring_.slot(ring_.tail()));
    for (u32 i = 0; i < doorbell_replicas; ++i) prefetch_to_write(Doorbell{ring_}.replica(i));
  }

  /// Copies an ask of that many words to the doorbell replicas, just after its `try_put`.
  void ring_doorbell(u32 words) {
    if (!settings_.has_doorbell || words > doorbell_words) return;
    doorbell_position_ = ring_.tail() - words;
    Doorbell{ring_}.write(doorbell_position_, words);
  }

 private:
  void clear_doorbell(u32 tail) {
    Doorbell{ring_}.clear(tail);
    doorbell_position_ = tail;
  }

  /// Offers the free slots from `tail` on to inline tells, up to the end of the ring.
  void open_front(u32 tail) {
    const u32 free = std::min(limit_ - tail, ring_.capacity - (tail & (ring_.capacity - 1)));
    front_.next = &ring_.slot(tail);
    front_.end = front_.next + free;
    front_.tail_at_end = tail + free;
    front_.control = with_lap({Header{}.with_form(Form::tell).bits, 0}, ring_.lap_at(tail)).control;
  }

  Status& status_;
  Memory memory_;
  LaneFront front_;
  RingBuffer ring_;
  Settings settings_;
  u32 limit_ = first_ticket;  ///< The ring's limit when it was last read.
  u32 doorbell_position_ = first_ticket;
  std::atomic<u32> columns_end_ = first_ticket;
};

}  // namespace ringlet::detail
