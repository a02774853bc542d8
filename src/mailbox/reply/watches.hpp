#pragma once

#include <deque>
#include <functional>
#include <set>
#include <unordered_map>

#include "mailbox/reply/replies.hpp"

namespace ringlet::detail {

/// An ask that has a callback, or that was abandoned and is freed once it has its answer.
struct Watch {
  Ask* ask;
  Task<> callback;
  std::unique_ptr<Ask> abandoned;
};

/// Finds the watched asks that have ended, at a cost for each sweep that does not grow with their
/// number. One thread uses it at a time.
///
/// Every sweep checks the newest asks. An older ask that only the host can answer is checked when
/// it has been answered or is due. A node tells nobody when it stores an answer, so the other old
/// asks are polled in rounds, a slice in each sweep.
class Watches {
 public:
  /// `run(callback)` queues a callback, and gives false if it cannot.
  Watches(Status& status, Replies& replies, std::function<bool(Task<>&)> run)
      : status_(status), replies_(replies), run_(std::move(run)) {}

  void add(Watch watch) { newest_.push_back(std::move(watch)); }

  /// Queues the callbacks of ended asks, and frees the abandoned ones. With `fully`, it misses
  /// none. Returns whether any had ended, or a round is unfinished.
  bool sweep(bool fully);

  /// Gives a time before which no ask is due, as of the last sweep.
  Deadline next_deadline() const;

 private:
  /// Queues the callback if the ask has ended, and returns whether the watch can go.
  bool settle(Watch& watch, Deadline now);
  static Deadline deadline_of(const Watch& watch) {
    return watch.abandoned ? never : watch.ask->deadline();
  }

  bool sweep_newest(Deadline now);
  bool sweep_promised(Deadline now);
  bool sweep_polled(Deadline now, bool fully);
  bool settle_promised(Ask* ask, Deadline now);

  Status& status_;
  Replies& replies_;
  std::function<bool(Task<>&)> run_;

  std::deque<Watch> newest_;

  std::unordered_map<Ask*, Watch> promised_;
  std::set<std::pair<Deadline, Ask*>> promised_deadlines_;

  std::deque<Watch> polled_;  ///< The asks that this round has yet to check come first.
  std::size_t left_in_round_ = 0;
  /// The event count's epoch when the round began, or none if a node was running. While it stays
  /// the same, no answer can have come.
  std::optional<u64> round_epoch_;
  Deadline polled_deadline_ = never;
};

}  // namespace ringlet::detail
