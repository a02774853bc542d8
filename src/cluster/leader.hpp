// The leader's side of a cluster: its proxies for the other ranks' nodes, and the calls that their
// hosts make on its runtimes. Each such call may wait, and so gets a thread of its own.
#pragma once

#include <list>

#include "cluster/calls.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

class Runtime;

/// Any thread may call it.
class Leader {
 public:
  Leader(std::shared_ptr<Exchange> exchange, std::shared_ptr<Caller> caller)
      : exchange_(std::move(exchange)), caller_(std::move(caller)) {}

  SystemId next_system() { return SystemId{++systems_}; }
  /// Has each other rank start its nodes, unless it has. `start_own` runs meanwhile.
  Ranks connect(SystemId system, const Options& options,
                const std::function<std::shared_ptr<LocalRank>()>& start_own);

  /// See `SpmdRank::serve`.
  void serve(SystemId system, Runtime* runtime);
  /// Takes a call from that rank's host, on the exchange thread.
  void take_call(u32 rank, Frame& frame);

  /// See `SpmdRank::abandon_all`.
  void abandon_all(const std::string& reason);
  /// Fails the systems that still have hosts on other ranks, and tells those ranks to finish.
  void finish();

 private:
  struct Served {
    Runtime* runtime;
    std::list<std::future<void>> calls{};
  };

  std::shared_ptr<Exchange> exchange_;
  std::shared_ptr<Caller> caller_;
  std::atomic<u64> systems_ = 0;
  std::mutex mutex_;
  std::map<SystemId, Served> served_;
};

}  // namespace ringlet::detail
