#pragma once

#include <future>
#include <mutex>
#include <ringlet/reload.hpp>
#include <thread>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// Makes its paths absolute. Throws InvalidArgument if a path or a define is wrong.
void settle(ReloadOptions& options);

/// Compiles new code in the background, and installs it between leases. Reloads go in the order
/// asked for. Any thread may call it.
class Reloader {
 public:
  Reloader(NodeParts node, Groups& groups) : node_(node), groups_(groups) {}

  /// Throws InvalidArgument for options that cannot be right.
  std::future<ReloadInfo> start(ReloadOptions options);
  /// Cancels those under way, and waits for them.
  void end();

 private:
  ReloadInfo reload(const ReloadOptions& options) const;

  NodeParts node_;
  Groups& groups_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::shared_ptr<std::jthread> last_;  ///< It first joins the one before it.
};

}  // namespace ringlet::detail
