#include "backend/cuda/revision.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "declarations/declarations.hpp"
#include "declarations/host_compiler.hpp"
#include "generator/diagnostics.hpp"
#include "generator/listing.hpp"

namespace ringlet::detail {
namespace {

const ListedActor* find_listed(const std::vector<ListedActor>& actors, const std::string& name) {
  const auto found = std::find_if(actors.begin(), actors.end(), [&](const ListedActor& actor) {
    return without_spaces(actor.name()) == without_spaces(name);
  });
  return found == actors.end() ? nullptr : &*found;
}

std::vector<std::string> with_defines(std::vector<std::string> options,
                                      const ReloadOptions& reload) {
  for (const auto& [name, value] : reload.defines) {
    const std::string start = "-D" + name;
    std::erase_if(options, [&](const std::string& option) {
      return option.substr(0, option.find('=')) == start;
    });
    options.push_back(fmt::format("{}={}", start, value));
  }
  return options;
}

/// Adds the program's sources to the reloaded ones. If an old header declared a reloaded actor and
/// is not itself reloaded, it is replaced by an include of the header that declares that actor.
ActorSources merge(const Program& program, ActorSources fresh,
                   const std::vector<ListedActor>& declared) {
  Headers forwarding;
  for (const Program::Actor& old : program.actors) {
    const ListedActor* now = find_listed(declared, old.name);
    if (now == nullptr || fresh.headers.contains(old.file)) continue;
    forwarding.try_emplace(old.file, "#pragma once\n").first->second +=
        fmt::format("#include \"{}\"\n", now->file);
  }
  fresh.headers.merge(forwarding);
  fresh.headers.insert(program.sources.headers.begin(), program.sources.headers.end());
  for (const std::string& root : program.sources.roots) {
    if (std::find(fresh.roots.begin(), fresh.roots.end(), root) == fresh.roots.end())
      fresh.roots.push_back(root);
  }
  return fresh;
}

/// Writes the sources to a folder first, because the host's compiler reads files and the program's
/// headers may exist only in memory.
Declarations declarations_in(const ActorSources& sources, const ReloadOptions& options,
                             const std::stop_token& stop) {
  const HostCompiler compiler{stop};
  return read_declarations(
      compiler.compile_headers({write_copy(sources, compiler.folder()), options.include_paths,
                                macro_flags(sources.options)}));
}

ActorInterface interface_of(const ListedActor& actor, const Declarations& declared) {
  ActorInterface interface;
  for (const ListedType& type : actor.types) {
    TypeDescription described{type.name, type.size, type.alignment, type.fields};
    if (const TypeDescription* found = declared.find(type.name, interface.parts.empty()))
      described.nodes = found->nodes;
    interface.parts.push_back({std::move(described), {type.dispatch_flags}});
  }
  return interface;
}

}  // namespace

Revision revise(const Program& program, const ReloadOptions& options, const std::stop_token& stop) {
  const PchFolder pch;
  ActorSources sources = collect_sources(options.headers, options.include_paths);
  sources.options = with_defines(program.sources.options, options);
  try {
    const std::vector<ListedActor> declared = list_actors(sources, program.target, pch);
    if (declared.empty()) return {};
    if (stop.stop_requested()) throw Cancelled{"the compilation was cancelled"};
    sources = merge(program, sources, declared);
    const std::vector<ListedActor> listed = list_actors(sources, program.target, pch);
    const Declarations types = declarations_in(sources, options, stop);
    check_messages_unchanged(types);

    Revision revision{
        {program.actors, nullptr, false, program.target, sources}, {}, names_of(declared)};
    std::vector<std::string> names;
    for (Program::Actor& actor : revision.program.actors) {
      if (!actor.generated.empty()) {
        names.push_back(actor.name);
        continue;
      }
      const ListedActor* now = find_listed(listed, actor.name);
      if (now == nullptr) {
        throw InvalidArgument{fmt::format(
            "the reload replaces {}, and no longer declares its actor {}", actor.file, actor.name)};
      }
      actor.file = now->file;
      names.push_back(actor.name = now->name());
    }
    for (const ListedActor& actor : listed) {
      const ActorInterface& interface = revision.actors.emplace_back(interface_of(actor, types));
      const auto place = static_cast<std::size_t>(
          std::find(names.begin(), names.end(), actor.name()) - names.begin());
      if (place == names.size()) {
        names.push_back(actor.name());
        revision.program.actors.push_back({actor.name(), actor.file, nullptr, {}});
      }
      revision.program.actors[place].needs = interface.needs();
    }
    revision.program.build(stop, pch);
    return revision;
  } catch (const CompileError& error) {
    throw CompileError{explain(error.what(), sources)};
  }
}

Revision revise(Program program, std::span<const GeneratedActor> generated,
                const std::stop_token& stop) {
  for (const auto& [type, source] : generated) {
    const Program::Actor actor{source_name_of(*type), "generated.hpp", &type->identity, type->needs,
                               source};
    const auto old = std::ranges::find(program.actors, actor.identity, &Program::Actor::identity);
    (old != program.actors.end() ? *old : program.actors.emplace_back()) = actor;
  }
  program.embedded = false;
  program.build(stop);
  return {std::move(program), {}, {}};
}

}  // namespace ringlet::detail
