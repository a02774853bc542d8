#pragma once

#include <filesystem>
#include <mutex>
#include <ringlet/metrics.hpp>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// Starts and stops a system's trace, and writes it to a file. While a trace runs, each node
/// appends samples of its handlers to an array of its own. Any thread may call it.
class Tracer {
 public:
  Tracer(NodeParts parts, Groups& groups) : parts_(parts), groups_(groups) {}

  void start(const TraceOptions& options);
  TraceInfo stop(const std::filesystem::path& path);

 private:
  struct NodeTrace;

  std::vector<NodeTrace> collect();

  NodeParts parts_;
  Groups& groups_;
  std::mutex mutex_;
  bool running_ = false;
  /// Each node's array of samples. It is kept after a trace, since freeing a GPU's memory holds
  /// back the leases that a waiting stream depends on.
  std::vector<Memory> samples_;
  std::size_t room_ = 0;
};

}  // namespace ringlet::detail
