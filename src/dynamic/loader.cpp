#include "dynamic/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <list>
#include <mutex>

#include "backend/cpu/cpu_code.hpp"
#include "backend/modules.hpp"
#include "dynamic/descriptors.hpp"
#include "generator/gpu_build.hpp"
#include "generator/listing.hpp"
#include "runtime/reloader.hpp"
#include "support/environment.hpp"

namespace ringlet {
namespace detail {
namespace {

/// The sources that a build or a load took its actors from.
struct Origin {
  Headers headers;
  std::vector<std::string> options;
  std::map<std::string, std::string> files;  ///< Each actor's header, by its `canonical_name`.
};

struct LoadedLibrary {
  std::unique_ptr<CpuCode> code;
  std::optional<dynamic::Library> library;
  std::optional<Origin> origin;  ///< Empty after `load_any_version`.
  BuiltActors built;             ///< What the registration's views refer to.
  std::optional<ModuleRegistration> registration;
};

struct Libraries {
  std::mutex mutex;
  std::list<LoadedLibrary> all;
};

Libraries& libraries() {
  // A system may outlive the static objects, so this is never destroyed.
  static auto& instance = *new Libraries;
  return instance;
}

bool may_use_gpu(Backend backend) {
  const bool cpu_by_variable = backend == Backend::automatic &&
                               environment("RINGLET_BACKEND") == "cpu" &&
                               !environment("RINGLET_NODES");
  return backend != Backend::cpu && !cpu_by_variable && has_gpu();
}

void list_if_possible(BuiltActors& built) {
  try {
    list_for_gpu(built, {{"native"}});
  } catch (const BackendUnavailable& reason) {
    built.problem = reason.what();
  }
}

void compile_and_describe(LoadedLibrary& loaded, const ReloadOptions& source) {
  loaded.code = compile_for_cpu(source, {});
  if (loaded.code->exported.empty())
    throw InvalidArgument{"there is no RINGLET_ACTOR in " + source.headers.front().string()};
  std::vector<dynamic::Actor> actors;
  std::ranges::transform(loaded.code->exported, std::back_inserter(actors), describe_actor);
  loaded.library.emplace(Access::make<dynamic::Library>(std::move(actors)));
}

ActorModule module_of(const BuiltActors& built, const dynamic::Library& library) {
  ActorModule module{.problem = built.problem};
  for (const ListedActor& actor : built.actors) {
    const ActorType& type = host_type_of(actor, library);
    module.actors.push_back({actor.name(), actor.file, &type.identity, type.needs});
  }
  module.roots.assign(built.sources.roots.begin(), built.sources.roots.end());
  module.options.assign(built.sources.options.begin(), built.sources.options.end());
  for (const auto& [path, text] : built.sources.headers) module.headers.push_back({path, text});
  return module;
}

Origin origin_of(const ActorModule& module) {
  Origin origin{{}, {module.options.begin(), module.options.end()}, {}};
  for (const auto& [path, text] : module.headers) origin.headers.emplace(path, text);
  for (const ActorModule::Actor& actor : module.actors)
    origin.files.emplace(canonical_name(actor.name), actor.file);
  return origin;
}

Origin origin_of(const LoadedLibrary& loaded) {
  Origin origin{loaded.built.sources.headers, loaded.built.sources.options, {}};
  for (const ExportedActor& actor : loaded.code->exported)
    origin.files.emplace(canonical_name(TypeDescription::of(actor.type->state).name), actor.file);
  return origin;
}

/// A ring kernel has one text of each header, and a checkpoint has one type of each name.
void check_no_other_version(const Origin& fresh, const Origin& earlier) {
  const auto refuse = [](std::string_view what) {
    throw InvalidArgument{fmt::format(
        "this process already has another version of {}; System::reload changes a type's handlers",
        what)};
  };
  for (const auto& [path, text] : fresh.headers) {
    const auto same = earlier.headers.find(path);
    if (same != earlier.headers.end() && same->second != text) refuse(path);
  }
  const bool adds_macros = std::ranges::any_of(fresh.options, [&](const std::string& option) {
    return std::ranges::count(earlier.options, option) == 0;
  });
  for (const auto& [name, file] : fresh.files) {
    const auto same = earlier.files.find(name);
    if (same == earlier.files.end()) continue;
    if (adds_macros ||
        std::filesystem::weakly_canonical(same->second) != std::filesystem::weakly_canonical(file))
      refuse(name);
  }
}

}  // namespace

ActorSources sources_of(const ReloadOptions& source) {
  ActorSources sources = collect_sources(source.headers, source.include_paths);
  for (const auto& [name, value] : source.defines)
    sources.options.push_back(fmt::format("-D{}={}", name, value));
  return sources;
}

const ActorType& host_type_of(const ListedActor& actor, const dynamic::Library& library) {
  const ActorType& type = type_of(library.actor(actor.name()));
  const auto parts = ActorInterface::of(type).parts;
  for (std::size_t i = 0; i < actor.types.size(); ++i) {
    const ListedType& listed = actor.types[i];
    if (parts.size() == actor.types.size() &&
        !difference(parts[i].type, {listed.name, listed.size, listed.alignment, listed.fields}))
      continue;
    throw CompileError{fmt::format("{}({}): error: the layout of {} differs between host and GPU",
                                   actor.file, actor.line, listed.name)};
  }
  return type;
}

const dynamic::Library& load_library(const ReloadOptions& source, Backend backend) {
  std::list<LoadedLibrary> added(1);
  LoadedLibrary& loaded = added.front();
  const ActorSources& sources = loaded.built.sources = sources_of(source);
  const std::lock_guard lock{libraries().mutex};
  for (const LoadedLibrary& earlier : libraries().all) {
    if (earlier.origin && earlier.built.sources.headers == sources.headers &&
        earlier.built.sources.options == sources.options)
      return *earlier.library;
  }

  std::future<void> listed;
  if (may_use_gpu(backend))
    listed = std::async(std::launch::async, list_if_possible, std::ref(loaded.built));
  compile_and_describe(loaded, source);
  const Origin& origin = loaded.origin.emplace(origin_of(loaded));
  for (const ActorModule& earlier : registered_modules())
    check_no_other_version(origin, origin_of(earlier));
  for (const LoadedLibrary& earlier : libraries().all) {
    if (earlier.origin) check_no_other_version(origin, *earlier.origin);
  }
  if (listed.valid()) {
    listed.get();
    loaded.registration.emplace(module_of(loaded.built, *loaded.library));
  }
  libraries().all.splice(libraries().all.end(), added);
  return *loaded.library;
}

const dynamic::Library& load_any_version(const ReloadOptions& source) {
  std::list<LoadedLibrary> added(1);
  LoadedLibrary& loaded = added.front();
  compile_and_describe(loaded, source);
  const std::lock_guard lock{libraries().mutex};
  libraries().all.splice(libraries().all.end(), added);
  return *loaded.library;
}

const Declarations& declarations_of(const dynamic::Library& library) {
  const std::lock_guard lock{libraries().mutex};
  const auto is_it = [&](const LoadedLibrary& loaded) { return &*loaded.library == &library; };
  return *std::ranges::find_if(libraries().all, is_it)->code->declarations;
}

}  // namespace detail

const dynamic::Library& dynamic::load(const ReloadOptions& source) {
  ReloadOptions settled = source;
  detail::settle(settled);
  return detail::load_library(settled, Backend::automatic);
}

}  // namespace ringlet
