// The rings that carry the host's messages to the gateway node.
//
// A lane is a single-producer ring in pinned memory, since a GPU has no atomics on host memory. The
// sender writes words and publishes the tail, and the node reads them and publishes the head. Each
// sending thread and each Sender has a lane to itself, so a send takes no lock. Senders that find
// no free lane share the last one under a mutex. A one-word tell is written inline through the
// LaneFront, and every other send goes through `Lane::try_put`.
//
// A lease polls only the lanes that the launch thread listed for it. The races:
// - A sender takes a lane that the running leases do not list. It cuts them short, and the next
//   lease lists the lane.
// - A sender releases a lane that still has messages. The lane stays listed until it is empty, and
//   its next holder writes behind those messages. A lane with a bulk send from device memory gets
//   no next holder, since that send's stream might be waiting for the new holder's messages.
// - A fallback launch lists its lanes long before it runs; see stream_waits.hpp. The set of lanes
//   is frozen meanwhile, so a new sender gets one that exists.
// - A send comes just as the system parks; see gate.hpp.
//
// Making a lane may block in CUDA. That happens under `acquiring_` and outside `mutex_`, so the
// launch thread never waits for it.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/device/common/doorbell.cuh>
#include <vector>

#include "mailbox/common/status.hpp"
#include "mailbox/reply/replies.hpp"
#include "mailbox/send/routing.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

struct SendPath;

/// Waits until `can_send()` holds, for a send to an actor. Throws MailboxFull with `accepted` if
/// `Options::tell_timeout` passes without any shrinking of the backlogs that hold senders back.
void await_sending(Status& status, const std::function<bool()>& can_send, std::size_t accepted,
                   const std::function<std::string()>& what_is_full);

/// The producer's end of one lane. One sender uses it at a time, unless it is the shared lane.
class alignas(64) Lane {
 public:
  Lane(SendPath& path, Status& status, Memory memory, u32 capacity, bool shared, bool has_doorbell);

  SendPath& path() const { return path_; }
  Status& status() const { return status_; }
  const RingBuffer& ring() const { return ring_; }
  LaneFront& front() { return front_; }
  bool is_shared() const { return shared_; }

  /// Whether the node has yet to take the message that ends at that position, which may be so old
  /// that positions have wrapped since.
  bool has_waiting(u32 end) const {
    return ahead(end, ring_.head()) > 0 && ahead(ring_.tail(), end) >= 0;
  }

  /// Notes that the last message so far is a ColumnSignal, and returns where it ends.
  u32 note_columns() { return columns_end_ = ring_.tail(); }
  bool has_columns() const { return has_waiting(columns_end_); }

  /// Writes as many of `most` messages of `words` words as fit, and returns how many.
  /// `write(count, ring, position)` writes the first `count` of them.
  template <class Write>
  std::size_t try_put(std::size_t most, u32 words, Write write) {
    if (!status_.admits_sender()) return 0;
    std::unique_lock lock{mutex_, std::defer_lock};
    if (shared_) lock.lock();
    const RingBuffer ring = ring_;
    u32 tail = ring.tail();
    std::size_t count = most;
    if (limit_ - tail < most * words) {
      limit_ = ring.limit();
      count = std::min<std::size_t>(most, (limit_ - tail) / words);
      if (count == 0) return 0;
    }
    write(count, ring, tail);
    tail += static_cast<u32>(count) * words;
    if (!shared_) open_front(tail);
    if (tail - doorbell_position_ > 1U << 30) clear_doorbell(tail);
    front_.publish_tail(tail);
    return count;
  }

  /// Gives the reply cells that the next ask can have without a lock, or null for the shared lane.
  ReplyBlock* spare_cells() { return shared_ ? nullptr : &spare_cells_; }

  /// Starts to fetch the next slot and the doorbell replicas, which a GPU's reads have taken from
  /// this core.
  void prefetch_for_ask() const {
    if (!has_doorbell_) return;
    prefetch_to_write(front_.next);
    for (u32 i = 0; i < doorbell_replicas; ++i) prefetch_to_write(Doorbell{ring_}.replica(i));
  }

  /// Copies an ask of that many words to the doorbell replicas, just after its `try_put`.
  void ring_doorbell(u32 words) {
    if (!has_doorbell_ || words > doorbell_words) return;
    doorbell_position_ = ring_.tail() - words;
    Doorbell{ring_}.write(doorbell_position_, words);
  }

  /// Waits until `words` would fit, as `await_sending` does.
  void await_room(u32 words, std::size_t accepted) const;

  /// Throws InvalidArgument for a message that could never fit.
  void check_fits(u32 words) const;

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

  SendPath& path_;
  Status& status_;
  LaneFront front_;
  RingBuffer ring_;
  u32 limit_ = first_ticket;  ///< The ring's limit when it was last read.
  u32 doorbell_position_ = first_ticket;
  std::atomic<u32> columns_end_ = first_ticket;
  ReplyBlock spare_cells_;
  bool shared_;
  bool has_doorbell_;
  std::mutex mutex_;
  Memory memory_;
};

/// Makes lanes as they are needed, and recycles them. Any thread may call it.
class Lanes {
 public:
  Lanes(SendPath& path, Status& status, Allocator allocate, const Topology& topology);

  /// A lane's tail at some time.
  struct Mark {
    u32 lane;
    u32 tail;
  };

  enum class Holder { thread, sender };

  /// Identifies the system in each thread's `recent_lane`. It is unique in the process, and not
  /// zero.
  u64 serial() const { return serial_; }

  /// Gives the calling thread's lane, which that thread keeps until it ends.
  LaneFront& of_this_thread();
  /// Gives a lane that is released with its last reference, and keeps the mailbox alive until then.
  std::shared_ptr<LaneFront> borrow();
  /// Borrows a dedicated block's lane in the same way. No other sender may have that lane.
  std::shared_ptr<LaneFront> borrow_dedicated(u32 dedicated);

  Lane& acquire(Holder holder);
  void release(Lane& lane);

  /// Lists in `lease` the lanes that have a sender or a message.
  void fill(Lease& lease) const;
  /// Lists every lane, for a lease that may run much later. Until the matching `thaw`, a new sender
  /// gets one of those.
  void freeze(Lease& lease);
  void thaw();
  std::vector<RingBuffer> rings() const;
  /// Counts the words in all lanes that the node has yet to take.
  u64 words_waiting() const;
  /// Whether the node had taken everything that is in the lanes now, when it made this report.
  bool consumed_by(const LeaseReport& report) const;
  /// Whether the node had taken everything before those marks, when it made this report.
  static bool consumed_by(const LeaseReport& report, std::span<const Mark> marks);

  bool heads_have_passed(std::span<const Mark> marks) const;

  /// Marks the lanes that have had sends since they were last flushed. It leaves out the sends of
  /// other threads that still hold their lane. `own` is the calling thread's lane, or null.
  std::vector<Mark> unflushed(const Lane* own) const;
  Mark mark_of(const Lane& lane) const;
  /// Records that everything before those marks has been handled.
  void set_flushed(std::span<const Mark> marks);

 private:
  struct Entry {
    std::unique_ptr<Lane> lane;
    std::size_t senders = 0;
    Holder holder = Holder::thread;
    u32 flushed = first_ticket;
    std::optional<u32> left_at;  ///< The end of what earlier holders sent, if not yet flushed.
  };

  /// `choose()` gives the entry, under the lock.
  template <class Choose>
  Lane& acquire(Holder holder, Choose choose);
  std::shared_ptr<LaneFront> lend(Lane& lane);
  /// Makes the entry's lane if it has none, unlocking `lock` meanwhile. The caller holds
  /// `acquiring_`.
  void make_lane(Entry& entry, std::unique_lock<std::mutex>& lock);

  SendPath& path_;
  Status& status_;
  Allocator allocate_;
  u32 shared_lane_;
  u32 capacity_;
  bool doorbells_polled_;
  u64 serial_;
  std::mutex acquiring_;  ///< Taken before `mutex_`.
  mutable std::mutex mutex_;
  std::array<Entry, max_lanes> entries_;
  std::size_t freezes_ = 0;
};

}  // namespace ringlet::detail
