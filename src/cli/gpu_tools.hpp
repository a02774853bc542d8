// All that the command does with the CUDA backend. A build without it has no_gpu_tools.cpp.
#pragma once

#include <future>
#include <ringlet/detail/reflection/module.hpp>
#include <ringlet/options.hpp>

#include "cli/catalogue.hpp"
#include "cli/findings.hpp"

namespace ringlet::cli {

/// A header's actors, as NVRTC reads them.
class GpuActors {
 public:
  /// Starts to list the actors in the background, unless systems will run on the CPU.
  GpuActors(const ReloadOptions& source, Backend backend);
  ~GpuActors();

  /// Registers the actors, so that later systems have them in their ring kernel. Throws
  /// CompileError.
  void register_actors(const Catalogue& catalogue);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Compiles the ring kernel, and says what it takes of a GPU. Throws CompileError.
std::string describe_kernel(const ReloadOptions& source, const Catalogue& catalogue,
                            const std::string& architecture);
std::string kernel_source(const ReloadOptions& source);

void show_cache(bool clear);
void examine_gpus(Findings& findings);

}  // namespace ringlet::cli
