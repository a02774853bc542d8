// All the host's lanes, in a LaneSet for each sender.
//
// A lease polls only the lanes that its launch thread listed for it. The races:
// - A sender takes lanes that the running leases do not list. It cuts those short, and the next
//   ones list the lanes.
// - A sender releases lanes that still have messages. They stay listed until they are empty, and
//   their next holder writes behind those messages. A set with a bulk send from device memory gets
//   no next holder, since that send's stream might be waiting for the new holder's messages.
// - A fallback launch lists its lanes long before it runs; see stream_waits.hpp. No set is made
//   meanwhile, so a new sender gets one that exists.
//
// Making a set may block in CUDA. That happens under `acquiring_` and outside `mutex_`, so a launch
// thread never waits for it.
#pragma once

#include <array>
#include <optional>
#include <ringlet/detail/node/lease.hpp>

#include "mailbox/send/lane_set.hpp"

namespace ringlet::detail {

/// How far one node had read each of its lanes, by their numbers.
using LaneHeads = std::array<u32, max_lanes>;

/// Makes sets of lanes as they are needed, and recycles them. Any thread may call it. A `place` is
/// a node's number among those of the process.
class Lanes {
 public:
  Lanes(SendPath& path, Status& status, const Topology& topology);

  /// A lane's tail at some time.
  struct Mark {
    u32 set;
    u32 place;
    u32 tail;
  };

  enum class Holder { thread, sender };

  /// While it lives, no sender that has lanes to several nodes is in a `LaneSet::Writing`. So the
  /// routes may change, and the tails show each sender at one point of its program.
  class Exclusion {
   public:
    explicit Exclusion(Lanes& lanes);
    ~Exclusion() { lanes_.is_excluded_ = false; }
    Exclusion(const Exclusion&) = delete;
    Exclusion& operator=(const Exclusion&) = delete;

   private:
    Lanes& lanes_;
    std::lock_guard<std::mutex> lock_;
  };

  bool is_excluded() const { return is_excluded_; }
  /// Waits until an Exclusion that is under way has ended.
  void await_exclusion() { const std::lock_guard lock{excluding_}; }

  /// Identifies the system in each thread's `recent_lane`. It is unique in the process, and not
  /// zero.
  u64 serial() const { return serial_; }

  /// Gives the calling thread's lanes, which that thread keeps until it ends.
  LaneSet& of_this_thread();
  /// Gives lanes that are released with their last reference, and keep the mailbox alive until
  /// then.
  std::shared_ptr<LaneFront> borrow();
  /// Borrows a dedicated block's lane in the same way. No other sender may have that lane.
  std::shared_ptr<LaneFront> borrow_dedicated(u32 dedicated);

  LaneSet& acquire(Holder holder);
  void release(const LaneSet& set);

  /// Lists in `lease` that node's lanes that have a sender or a message.
  void fill(u32 place, Lease& lease) const;
  /// Lists every lane to the first node, for a lease that may run much later. Until the matching
  /// `thaw`, a new sender gets a set that exists.
  void freeze(Lease& lease);
  void thaw();

  /// Marks every lane.
  std::vector<Mark> marks() const;
  static std::vector<Mark> marks_of(const LaneSet& set);
  RingBuffer ring_of(Mark mark) const;
  /// Counts the words in all lanes that their nodes have yet to take.
  u64 words_waiting() const;
  /// Counts the lanes that have any such words.
  u64 count_unread() const;
  /// Counts those of them that are before these marks.
  u64 words_before(std::span<const Mark> marks) const;
  /// Whether that node had taken everything that is in its lanes now, when they had those heads.
  bool consumed_by(u32 place, std::span<const u32, max_lanes> heads) const;

  /// Whether to count the sends of other threads that still hold their lanes.
  enum class OtherThreads { left_out, included };
  /// Marks the lanes that have had sends since they were last flushed. `own` is the calling
  /// thread's set, or null.
  std::vector<Mark> unflushed(const LaneSet* own, OtherThreads others) const;
  /// Records that everything before those marks has been handled.
  void set_flushed(std::span<const Mark> marks);

 private:
  struct Flushed {
    u32 tail = first_ticket;
    std::optional<u32> left_at;  ///< The end of what earlier holders sent, if not yet flushed.
  };

  struct Entry {
    std::unique_ptr<LaneSet> set;
    std::size_t senders = 0;
    Holder holder = Holder::thread;
    std::vector<Flushed> flushed;  ///< By place.
  };

  /// `choose()` gives the entry, under the lock.
  template <class Choose>
  LaneSet& acquire(Holder holder, Choose choose);
  std::shared_ptr<LaneFront> lend(LaneSet& set);
  /// Makes the entry's set if it has none, unlocking `lock` meanwhile. The caller holds
  /// `acquiring_`.
  void make_set(Entry& entry, std::unique_lock<std::mutex>& lock);

  SendPath& path_;
  Status& status_;
  u32 shared_set_;
  u32 capacity_;
  u64 serial_;
  std::atomic<bool> is_excluded_ = false;
  alignas(64) std::mutex excluding_;  ///< Taken before a set's mutex.
  std::mutex acquiring_;              ///< Taken before `mutex_`.
  mutable std::mutex mutex_;
  std::array<Entry, max_lanes> entries_;
  std::size_t freezes_ = 0;
};

}  // namespace ringlet::detail
