#pragma once

#include <map>
#include <ringlet/detail/reflection/exports.hpp>
#include <span>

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
  /// They last as long as any of the handlers.
  std::span<const ExportedActor> exported;
};

/// With the compiler that CXX names, else `c++`, and with the defines of the program's build.
std::unique_ptr<CpuCode> compile_for_cpu(const ReloadOptions& options, const std::stop_token& stop);

}  // namespace ringlet::detail
