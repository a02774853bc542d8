#include "generator/kernel_build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/error.hpp>

#include "generator/prebuilt.hpp"
#include "toolkit/compiler/compile_queue.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/assembler.hpp"
#include "toolkit/cuda/nvrtc.hpp"

namespace ringlet::detail {
namespace {

using Binaries = std::vector<std::shared_future<gpu::Binary>>;

std::optional<std::string_view> prebuilt_scheduler(const KernelTarget& target) {
  for (const PrebuiltScheduler& each : prebuilt_schedulers()) {
    if (each.release == cuda::nvrtc().release &&
        target == KernelTarget{std::string{each.architecture}, each.kind})
      return each.cubin;
  }
  return std::nullopt;
}

BinaryState link(const Binaries& parts, const KernelTarget& target) {
  BinaryState kernel{
      .cubin = {}, .architecture = target.architecture, .kernels = scheduler_kernels()};
  std::vector<std::string_view> cubins;
  if (const auto scheduler = prebuilt_scheduler(target)) cubins.push_back(*scheduler);
  for (const auto& part : parts) {
    const BinaryState& compiled = *GpuAccess::state(part.get());
    cubins.emplace_back(compiled.cubin);
    kernel.recursive |= compiled.recursive;
    // The types of one header repeat its warnings.
    if (kernel.log.find(compiled.log) == std::string::npos) kernel.log += compiled.log + '\n';
  }
  cuda::Linked linked = cuda::link(cubins, target.architecture);
  kernel.cubin = std::move(linked.cubin);
  kernel.log += linked.report;
  return kernel;
}

}  // namespace

std::vector<KernelActor> kernel_actors(const std::vector<ListedActor>& listed) {
  std::vector<KernelActor> actors;
  actors.reserve(listed.size());
  for (const ListedActor& actor : listed) actors.push_back({actor.name(), actor.file});
  return actors;
}

gpu::CompileRequest type_request(const ActorSources& sources, const KernelActor& actor,
                                 const KernelTarget& target) {
  if (!actor.generated.empty()) {
    // Nobody could act on a warning about generated code.
    const std::vector<std::string> options{"--device-int128", "--disable-warnings"};
    return types_request({{actor.file}, {{actor.file, actor.generated}}, options}, {actor.name},
                         target);
  }
  return types_request(sources_leading_to(sources, actor.file), {actor.name}, target);
}

BinaryState build_kernel(const ActorSources& sources, const std::vector<KernelActor>& actors,
                         const KernelTarget& target, const std::stop_token& stop,
                         const PchFolder& pch) {
  if (actors.size() > max_actor_types) {
    throw CompileError{fmt::format("the program has {} actor types, and a GPU's kernel can have {}",
                                   actors.size(), max_actor_types)};
  }
  std::vector<std::string> names;
  std::ranges::transform(actors, std::back_inserter(names), &KernelActor::name);
  gpu::Compiler compiler;
  const auto start = [&](const gpu::CompileRequest& request) {
    return compiler.compile_async(request, stop).share();
  };

  Binaries engine;
  if (!prebuilt_scheduler(target)) engine.push_back(start(scheduler_request(target)));
  engine.push_back(start(table_request(names, target)));

  CompileQueue types{{}, pch.path()};
  Binaries parts = engine;
  std::vector<std::string> from_headers;
  for (const KernelActor& actor : actors) {
    const gpu::CompileRequest request = type_request(sources, actor, target);
    if (actor.generated.empty()) {
      parts.push_back(types.submit(request, stop).share());
      from_headers.push_back(actor.name);
    } else {
      // Its options differ, so it cannot share the others' precompiled header.
      parts.push_back(engine.emplace_back(start(request)));
    }
  }
  try {
    return link(parts, target);
  } catch (const CompileError&) {
    if (from_headers.size() <= 1 && sources.roots.size() <= 1) throw;
  }
  // A header may rely on another that it does not include, or define what two parts cannot both
  // have. Compiled together, the types then either work, or report the mistake once.
  engine.push_back(start(types_request(sources, from_headers, target)));
  return link(engine, target);
}

}  // namespace ringlet::detail
