#include "cli/gpu_tools.hpp"

#include <ringlet/device/common/block_memory.cuh>

#include "generator/diagnostics.hpp"
#include "generator/kernel_build.hpp"
#include "generator/listing.hpp"
#include "support/environment.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/context.hpp"

namespace ringlet::cli {

using detail::ListedActor;

struct Listing {
  Listing(const ReloadOptions& source, const std::string& wanted_architecture)
      : architecture(detail::settled({.options = {wanted_architecture}}).options.architecture),
        sources(detail::collect_sources(source.headers, source.include_paths)) {
    for (const auto& [name, value] : source.defines)
      sources.options.push_back(fmt::format("-D{}={}", name, value));
    actors = explained([&] { return list_actors(sources, architecture); });
    if (actors.empty())
      throw InvalidArgument{"there is no RINGLET_ACTOR in " + source.headers.front().string()};
  }

  template <class Compile>
  std::invoke_result_t<Compile> explained(Compile compile) const try {
    return compile();
  } catch (const CompileError& error) {
    throw CompileError{explain(error.what(), sources)};
  }

  gpu::CompileRequest kernel() const {
    return kernel_request(sources, names_of(actors), {architecture});
  }

  std::string architecture;
  detail::ActorSources sources;
  std::vector<ListedActor> actors;
};

namespace {

/// Returns the host's type for a listed actor. Throws CompileError if its layout is not the GPU's.
const detail::ActorType& host_type_of(const ListedActor& actor, const Catalogue& catalogue) {
  const detail::ActorType& type = *catalogue.actor(actor.name()).type;
  const auto parts = detail::ActorInterface::of(type).parts;
  for (std::size_t i = 0; i < actor.types.size(); ++i) {
    const detail::ListedType& listed = actor.types[i];
    if (parts.size() == actor.types.size() &&
        !difference(parts[i].type, {listed.name, listed.size, listed.alignment, listed.fields}))
      continue;
    throw CompileError{fmt::format("{}({}): error: the layout of {} differs between host and GPU",
                                   actor.file, actor.line, listed.name)};
  }
  return type;
}

/// Returns the number before `words` in the linker's report on the ring kernel, or a question mark
/// if there is no report.
std::string reported(const std::string& log, std::string_view words) {
  const std::size_t end =
      log.find(words, log.find(fmt::format("properties for '{}'", detail::ring_kernel_name)));
  if (end == std::string::npos) return "?";
  const std::size_t start = log.rfind(' ', end - 1) + 1;
  return log.substr(start, end - start);
}

}  // namespace

struct GpuActors::State {
  std::future<Listing> reading;
  std::optional<Listing> listing{};
  std::string problem{};
  std::optional<detail::ModuleRegistration> registration{};
};

GpuActors::GpuActors(const ReloadOptions& source, Backend backend) {
  const bool chosen_by_variable = backend == Backend::automatic &&
                                  detail::environment("RINGLET_BACKEND") == "cpu" &&
                                  !detail::environment("RINGLET_NODES");
  if (backend == Backend::cpu || chosen_by_variable || !detail::cuda::native_architecture()) return;
  state_ = std::make_unique<State>();
  state_->reading = std::async(std::launch::async, [source] { return Listing{source, {}}; });
}

GpuActors::~GpuActors() = default;

void GpuActors::register_actors(const Catalogue& catalogue) {
  if (!state_) return;
  detail::ActorModule module;
  try {
    const Listing& listing = state_->listing.emplace(state_->reading.get());
    for (const ListedActor& actor : listing.actors) {
      const detail::ActorType& type = host_type_of(actor, catalogue);
      module.actors.push_back({actor.name(), actor.file, &type.identity, type.needs});
    }
    const detail::ActorSources& sources = listing.sources;
    module.roots.assign(sources.roots.begin(), sources.roots.end());
    module.options.assign(sources.options.begin(), sources.options.end());
    for (const auto& [path, text] : sources.headers) module.headers.push_back({path, text});
  } catch (const BackendUnavailable& reason) {
    module.problem = state_->problem = reason.what();
  }
  state_->registration.emplace(std::move(module));
}

std::string describe_kernel(const ReloadOptions& source, const Catalogue& catalogue,
                            const std::string& architecture) {
  const Listing listing{source, architecture};
  detail::Needs needs;
  for (const ListedActor& actor : listing.actors)
    needs = needs | host_type_of(actor, catalogue).needs;
  const std::string log = listing.explained([&] {
    return build_kernel(listing.sources, kernel_actors(listing.actors), {listing.architecture}).log;
  });
  const detail::u32 threads = detail::usual_block_threads(listing.architecture);
  return fmt::format(
      "kernel for {}\n"
      "  registers      {} for each thread, and {} bytes of stack\n"
      "  shared memory  {} bytes static and {} dynamic for each block of {} threads",
      listing.architecture, reported(log, " registers"), reported(log, " stack"),
      reported(log, " bytes smem"),
      dynamic_shared_bytes(code_shape(needs, listing.actors.size(), threads)), threads);
}

std::string kernel_source(const ReloadOptions& source) {
  return Listing{source, {}}.kernel().source;
}

void show_cache(bool clear) {
  gpu::Compiler compiler;
  if (compiler.cache_folder().empty())
    throw InvalidArgument{"there is no cache: set RINGLET_CACHE_DIR, XDG_CACHE_HOME or HOME"};
  const gpu::CacheStatistics held = compiler.statistics().disk;
  if (clear) compiler.clear_disk_cache();
  fmt::print("{}: {}{} entr{}, {:.1f} MiB\n", detail::printable(compiler.cache_folder().string()),
             clear ? "removed " : "", held.entries, held.entries == 1 ? "y" : "ies",
             static_cast<double>(held.bytes) / (1 << 20));
}

}  // namespace ringlet::cli
