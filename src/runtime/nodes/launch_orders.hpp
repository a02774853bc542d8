// What a system and the launch thread of one of its nodes tell each other. Neither waits for the
// other, so the same messages serve for a node in another process.
#pragma once

#include <optional>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/time.hpp>
#include <string>

namespace ringlet::detail {

/// The settings of a launch thread, which never change.
struct LeaseTerms {
  Duration length;
  Duration park_after;
  /// A report that nobody is waiting for is passed on only this long after the last.
  Duration news_interval{};
};

/// How the next leases are to run. It holds until the next order.
struct LeaseMode {
  bool withheld = false;  ///< No lease is launched.
  bool timers_fire = true;
  bool cancelling = false;  ///< Messages become dead letters, and an idle node parks at once.
  bool prompt = false;      ///< A thread waits for idleness, so leases start short.
  bool ending = false;      ///< No lease is launched, and the thread ends.
};

/// What an order does once.
enum class LeaseAction : u32 {
  none,
  wake,   ///< The node has work.
  hurry,  ///< The leases under way end as if their time were up.
  stop,   ///< They end at once, even on a busy CPU node.
  // With these two, one lease of that LeaseWork runs although the others are withheld.
  intake,
  transit,
};

struct LaunchOrder {
  u64 number = 0;  ///< See `NodeNews::obeyed`.
  LeaseMode mode{};
  LeaseAction action = LeaseAction::none;
  Duration length{};  ///< Of the lease for `intake` or `transit`.
};

struct NodeNews {
  u32 node = 0;
  /// Every lease that was launched before the order with this number has ended, and its report has
  /// been passed on.
  u64 obeyed = 0;
  bool running = false;                 ///< Whether a lease is under way, or soon will be.
  bool stopped = false;                 ///< The launch thread has ended.
  std::optional<LeaseReport> report{};  ///< The node's latest, unless that has been passed on.
  std::string failure{};                ///< Empty unless the backend has failed.
};

/// Hears from launch threads. Each calls it with no lock of its own held. A `place` is a node's
/// number among those of the process, and only a process with a host has lanes.
class LaunchListener {
 public:
  /// It gets each node's news in order.
  virtual void receive(const NodeNews& news) = 0;
  virtual void list_lanes(u32 /*place*/, Lease& /*lease*/) {}
  /// Whether the node had taken everything that is in its lanes now, when it made that report.
  virtual bool lanes_are_empty(u32 /*place*/, const LeaseReport& /*report*/) { return true; }
  /// Returns false if a lane has a message. Otherwise the next send will wake the node.
  virtual bool try_park(u32 /*place*/, const LeaseReport& /*report*/) { return true; }

 protected:
  ~LaunchListener() = default;
};

}  // namespace ringlet::detail
