// One sender's lanes: one to each node of the process.
//
// Each sending thread and each Sender has a LaneSet to itself. Senders that find no free one share
// the last. If the system has one node, a sender with a set of its own takes no lock, and writes a
// one-word tell inline through the LaneFront. Any other send happens in a `Writing`, which holds
// the set's mutex. That keeps sharers apart, and keeps the routes from changing between the choice
// of a lane and the write; see `Lanes::Exclusion`.
#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "mailbox/reply/replies.hpp"
#include "mailbox/send/lane.hpp"
#include "mailbox/send/routing.hpp"

namespace ringlet::detail {

struct SendPath;

/// Waits until `can_send()` holds, for a send to an actor. Throws MailboxFull with `accepted` if
/// `Options::tell_timeout` passes without any shrinking of the backlogs that hold senders back.
void await_sending(Status& status, const std::function<bool()>& can_send, std::size_t accepted,
                   const std::function<std::string()>& what_is_full);

class alignas(64) LaneSet {
 public:
  /// `number` is that of each of its lanes in their nodes' leases.
  LaneSet(SendPath& path, u32 number, bool shared);

  SendPath& path() const { return path_; }
  Status& status() const { return status_; }
  u32 number() const { return number_; }
  bool is_shared() const { return shared_; }
  /// The slots of each lane.
  u32 capacity() const { return first_.ring().capacity; }
  u32 size() const { return static_cast<u32>(lanes_.size()); }
  /// Gives the lane to the node at that place.
  Lane& operator[](u32 place) const { return *lanes_[place]; }
  LaneFront& front() const { return first_.front(); }
  bool has_columns() const;

  /// While it lives, the calling thread may read the routes and write to the lanes.
  class Writing {
   public:
    explicit Writing(LaneSet& set) : set_(set) {
      if (set.locks_) set.lock();
    }
    ~Writing() {
      if (set_.locks_) set_.mutex_.unlock();
    }
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;

    /// Gives the lane for a message to that actor, or null while its group is being moved.
    Lane* lane_for(Header to) const {
      if (!set_.routing_.has_routes()) return &set_.first_;
      const u32 place = set_.routing_.place_for(to);
      return place != Routing::moving ? &set_[place] : nullptr;
    }

   private:
    LaneSet& set_;
  };

  /// Calls `attempt(writing)` if the calling thread may send now, and gives its result. Otherwise
  /// it gives zero or false.
  template <class Attempt>
  auto try_write(Attempt attempt) -> decltype(attempt(std::declval<const Writing&>())) {
    if (!status_.admits_sender()) return {};
    return attempt(Writing{*this});
  }

  /// Calls `attempt()` until it returns true, and waits in between as `await_sending` does.
  template <class Attempt>
  void retry(std::size_t accepted, Attempt attempt) const {
    if (!attempt()) await_sending(status_, std::ref(attempt), accepted, [&] { return why_full(); });
  }

  /// Waits until a Writing that is under way has ended.
  void await_writer() { const std::lock_guard lock{mutex_}; }

  /// Throws InvalidArgument for a message that could never fit.
  void check_fits(u32 words) const {
    if (words > capacity()) throw_too_long(words);
  }

  /// Gives the reply cells that the next ask can have without a lock, or null for the shared set.
  ReplyBlock* spare_cells() { return shared_ ? nullptr : &spare_cells_; }

  /// Prepares the lane of the last ask for another.
  void prefetch_for_ask() const {
    if (!shared_) last_asked_->prefetch_for_ask();
  }
  /// Call it in a Writing, just after an ask of that many words has been put into the lane.
  void ring_doorbell(Lane& lane, u32 words) {
    if (shared_) return;
    lane.ring_doorbell(words);
    last_asked_ = &lane;
  }

  static constexpr u32 scratch_words = std::bit_ceil(max_message_words);
  /// Gives ordinary memory in which a bulk send's messages wait for their lanes to be chosen. It
  /// holds the longest message. Call it in a Writing.
  RingBuffer scratch();

 private:
  void lock();
  std::string why_full() const;
  [[noreturn]] void throw_too_long(u32 words) const;

  SendPath& path_;
  Status& status_;
  const Routing& routing_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  Lane& first_;
  Lane* last_asked_;
  ReplyBlock spare_cells_;
  u32 number_;
  bool shared_;
  bool locks_;
  std::mutex mutex_;
  std::vector<RingCursors> scratch_;
};

}  // namespace ringlet::detail
