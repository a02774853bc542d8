// Collective calls, which every rank's program makes together.
//
// Each follower sends the leader the name of its call, and waits. Once all have come, the leader
// does the work and sends each of them the outcome. If their calls differ, the ranks at the
// earliest stage get an error, and the rest wait on. So a rank that has left its program early ends
// the job with a message, and not with a hang. If one rank waits for something else, such as a
// message that will never come, the leader can only warn of it.
#pragma once

#include "cluster/exchange.hpp"
#include "runtime/hosts/spmd_rank.hpp"

namespace ringlet::detail {

/// Any thread may call it. A rank's calls happen one after another.
class Meetings {
 public:
  /// It is given each rank's contribution.
  using Work = std::function<Frame(std::span<Frame>)>;

  explicit Meetings(std::shared_ptr<Exchange> exchange);

  /// See `SpmdRank::meet`.
  Frame meet(const CollectiveCall& call, const Frame& contribution, const Work& work);
  /// Takes a frame of the kind `meeting`, on the exchange thread.
  void take(u32 rank, Frame& frame);
  /// Makes later calls throw Closed.
  void close();

 private:
  struct Arrival {
    CollectiveCall call;
    Frame contribution;
  };

  Frame follow(const CollectiveCall& call, const Frame& contribution);
  /// Waits until all ranks have made the leader's call, and returns their contributions.
  std::vector<Frame> await_ranks(Arrival own);
  /// Fails the calls at the earliest stage. The caller holds the lock.
  void refuse(u32 other_rank);
  void warn_of_long_waits(const std::stop_token& stop);

  std::shared_ptr<Exchange> exchange_;
  std::mutex one_at_a_time_;
  bool is_closed_ = false;  ///< Guarded by `one_at_a_time_`.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::optional<Arrival>> arrivals_;  ///< On the leader.
  std::optional<Frame> outcome_;                  ///< On a follower.
  u64 ended_ = 0;         ///< How often the leader has taken or refused the arrivals.
  std::jthread watcher_;  ///< On the leader.
};

}  // namespace ringlet::detail
