#pragma once

#include <map>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// A handler from a library that a reload has compiled, which it keeps loaded.
struct LoadedHandler {
  CpuHandler handle;
  std::shared_ptr<void> library;
};

struct CpuCode final : NewCode {
  /// By `ActorInterface::key`.
  std::map<std::string, LoadedHandler> handlers;
};

/// With the compiler that CXX names, else `c++`.
std::unique_ptr<CpuCode> compile_for_cpu(const ReloadOptions& options, const std::stop_token& stop);

}  // namespace ringlet::detail
