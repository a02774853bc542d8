// Compiles reloaded actors into a shared library for the CPU backend, and loads it.
#pragma once

#include <map>
#include <ringlet/detail/reflection/exports.hpp>
#include <span>

#include "backend/backend.hpp"

namespace ringlet::detail {

/// A handler from a library that a reload has compiled. It keeps that library loaded.
struct LoadedHandler {
  TypeEntry handle;
  std::shared_ptr<void> library;
};

struct CpuCode final : NewCode {
  /// The handlers, by `ActorInterface::key` or `source_name_of`.
  std::map<std::string, LoadedHandler> handlers;
  /// These two point into the library, so they are valid for as long as any of the handlers exists.
  /// Generated code has neither.
  std::span<const ExportedActor> exported;
  const Declarations* declarations = nullptr;
};

/// Compiles the headers with the defines of the program's build. It uses the compiler that CXX
/// names, or else `c++`.
std::unique_ptr<CpuCode> compile_for_cpu(const ReloadOptions& options, const std::stop_token& stop);
/// Compiles generated types, several at a time.
std::unique_ptr<CpuCode> compile_for_cpu(std::span<const GeneratedActor> actors,
                                         const std::stop_token& stop);

}  // namespace ringlet::detail
