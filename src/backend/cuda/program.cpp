#include "backend/cuda/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ringlet/error.hpp>

#include "backend/generated_actor.hpp"
#include "toolkit/compiler/request.hpp"

namespace ringlet::detail {
namespace {

bool has_actor(const std::vector<ActorModule::Actor>& actors, const ActorModule::Actor& wanted) {
  return std::any_of(actors.begin(), actors.end(),
                     [&](const auto& actor) { return *actor.identity == *wanted.identity; });
}

/// A cubin runs on its own architecture and on later minor versions of it.
bool fits(int cubin, int device) { return cubin / 10 == device / 10 && cubin <= device; }

BinaryRef embedded(const ActorModule::Cubin& cubin) {
  return std::make_shared<BinaryState>(
      BinaryState{.cubin = std::string{cubin.image},
                  .architecture = architecture_name(cubin.architecture),
                  .kernels = scheduler_kernels(),
                  .recursive = cubin.recursive});
}

std::vector<Program::Actor> copies_of(const std::vector<ActorModule::Actor>& actors) {
  std::vector<Program::Actor> copies;
  copies.reserve(actors.size());
  for (const auto& actor : actors) {
    copies.push_back(
        {std::string{actor.name}, std::string{actor.file}, actor.identity, actor.needs});
  }
  return copies;
}

void add_once(std::vector<std::string>& list, std::string_view item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.emplace_back(item);
}

void check_options_agree(const std::vector<std::string>& options) {
  std::map<std::string, std::string> by_name;
  for (const std::string& option : options) {
    const auto [known, fresh] = by_name.emplace(option.substr(0, option.find('=')), option);
    if (fresh) continue;
    throw CompileError{fmt::format(
        "all actors run in one kernel, but one target built them with {} and another with {}",
        known->second, option)};
  }
}

ActorSources merged_sources(std::span<const ActorModule> modules) {
  ActorSources sources;
  for (const ActorModule& module : modules) {
    for (const std::string_view root : module.roots) add_once(sources.roots, root);
    for (const std::string_view option : module.options) add_once(sources.options, option);
    for (const auto& header : module.headers) sources.headers.emplace(header.path, header.text);
  }
  return sources;
}

}  // namespace

Program program_for(const std::vector<ActorModule>& modules, int architecture, KernelKind kind,
                    bool debug, std::optional<u32> threads) {
  std::vector<ActorModule::Actor> actors;
  for (const ActorModule& module : modules) {
    if (!module.problem.empty()) {
      throw BackendUnavailable{
          fmt::format("the actors were built for the CPU only, because {}", module.problem)};
    }
    for (const auto& actor : module.actors) {
      if (!has_actor(actors, actor)) actors.push_back(actor);
    }
  }
  if (actors.empty() && !expects_generated_actors()) {
    throw BackendUnavailable{"no actor header was given to ringlet_add_actors in this program"};
  }

  KernelTarget target{architecture_name(architecture), kind};
  const bool unusual = threads && *threads != std::exchange(target.threads, *threads);
  for (const ActorModule& module : modules) {
    for (const auto& cubin : module.cubins) {
      if (!debug && !unusual && module.actors.size() == actors.size() && cubin.kind == kind &&
          fits(cubin.architecture, architecture)) {
        return {copies_of(module.actors),
                embedded(cubin),
                true,
                {architecture_name(cubin.architecture), kind},
                merged_sources({&module, 1})};
      }
    }
  }

  target.debug = debug;
  Program program{copies_of(actors), nullptr, false, target, merged_sources(modules)};
  check_options_agree(program.sources.options);
  program.build();
  return program;
}

void Program::build(const std::stop_token& stop, const PchFolder& pch) {
  std::vector<KernelActor> listed;
  listed.reserve(actors.size());
  for (const Actor& actor : actors) listed.push_back({actor.name, actor.file, actor.generated});
  binary = std::make_shared<BinaryState>(build_kernel(sources, listed, target, stop, pch));
}

}  // namespace ringlet::detail
