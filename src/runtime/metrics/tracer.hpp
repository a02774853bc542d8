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
  std::vector<Memory> samples_;  ///< For each node, while a trace runs.
};

}  // namespace ringlet::detail
