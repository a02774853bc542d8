#pragma once

#include <filesystem>
#include <mutex>
#include <ringlet/metrics.hpp>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// A system's trace, if one is running. Any thread may call it.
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
  /// For each node. It is kept, since freeing a GPU's memory holds back the leases that a waiting
  /// stream depends on.
  std::vector<Memory> samples_;
  std::size_t room_ = 0;
};

}  // namespace ringlet::detail
