// Hot reload: replacing the handlers' code while the states and the messages stay.
//
// Any thread may start a reload. Each gets a thread of its own, which has two stages:
// 1. It has every node's backend compile and load the new code, while the actors run the old.
// 2. Under `Groups::exclude_changes` and a Hold, it checks the new code against the types in use,
//    and installs it on all nodes. So no lease runs a mixture of old and new code.
//
// The races:
// - Reloads may overlap. Each thread first joins the one before it, which keeps their order.
// - Groups may be spawned during the compilation, so the types are checked only in stage 2.
// - The new code may make senders take other channels of a link, where their messages could
//   overtake older ones. So the links are emptied first.
// - The system may end during the compilation. `end` cancels the reloads and joins their threads.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <ringlet/reload.hpp>
#include <thread>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// Makes the options' paths absolute. Throws InvalidArgument if a path or a define is wrong.
void settle(ReloadOptions& options);

/// Compiles new code in the background, and installs it between leases.
class Reloader {
 public:
  Reloader(NodeParts node, Groups& groups) : node_(node), groups_(groups) {}

  /// Throws InvalidArgument for options that cannot be right.
  std::future<ReloadInfo> start(ReloadOptions options);
  /// Adds generated types, or gives them new code.
  std::future<ReloadInfo> start(std::vector<GeneratedActor> actors);
  /// Cancels the reloads under way, and waits for their threads.
  void end();

 private:
  using Prepare = std::function<std::unique_ptr<NewCode>(NodeBackend&)>;

  /// `needs` are those of the types that are not among the new code's `actors`.
  std::future<ReloadInfo> enqueue(Prepare prepare, Needs needs = {});
  ReloadInfo reload(const Prepare& prepare, Needs needs) const;

  NodeParts node_;
  Groups& groups_;
  std::stop_source stop_;
  std::mutex mutex_;
  /// The newest reload's thread, which joins the one before it.
  std::shared_ptr<std::jthread> last_;
};

}  // namespace ringlet::detail
