// Finds or compiles the ring kernel for the actors that a process has registered.
#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <string>
#include <vector>

#include "generator/kernel_build.hpp"
#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// The ring kernel for all of a process's actors.
struct Program {
  struct Actor {
    std::string name;
    std::string file;
    const std::type_info* identity;  ///< Null for an actor that a reload has added.
    Needs needs;
    std::string generated{};  ///< As in KernelActor.
  };

  std::vector<Actor> actors;  ///< In the order of their type numbers.
  BinaryRef binary;
  bool embedded;
  KernelTarget target;
  ActorSources sources;

  /// Sets `binary` from the other members.
  void build(const std::stop_token& stop = {}, const PchFolder& pch = {});
};

/// Uses an embedded cubin if one of that kind has every actor and fits the architecture (90 for
/// sm_90). Otherwise it compiles the modules' sources together, through the disk cache. The kernel
/// for `Options::debug` is never embedded, and nor is one whose blocks have other `threads` than
/// are usual for the architecture.
Program program_for(const std::vector<ActorModule>& modules, int architecture, KernelKind kind,
                    bool debug = false, std::optional<u32> threads = {});

}  // namespace ringlet::detail
