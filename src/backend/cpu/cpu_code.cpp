#include "backend/cpu/cpu_code.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <ringlet/error.hpp>
#include <thread>

#include "backend/cpu/handler_faults.hpp"
#include "backend/modules.hpp"
#include "declarations/declarations.hpp"
#include "declarations/host_compiler.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

constexpr const char* listing_source = R"(#include <ringlet/detail/reflection/exports.hpp>

extern "C" __attribute__((visibility("default"))) const void* ringlet_exported_actors() {
  return &ringlet::detail::exported_actors();
}

// The loader points this at fail_assertion; see handler_faults.hpp.
extern "C" {
void __real___assert_fail(const char*, const char*, unsigned, const char*) noexcept;
__attribute__((visibility("default"))) auto* ringlet_fail_assertion = &__real___assert_fail;
void __wrap___assert_fail(const char* condition, const char* file, unsigned line, const char* in) {
  ringlet_fail_assertion(condition, file, line, in);
}
}

// The loader points this at the library's own running_batch; see storage.hpp.
extern "C" {
__attribute__((visibility("default"))) ringlet::detail::Batch* (*ringlet_running_batch)() = nullptr;
}
namespace ringlet::detail {
Batch* running_batch() noexcept { return ringlet_running_batch ? ringlet_running_batch() : nullptr; }
}
)";

/// A compiled library, with the descriptions that its types point to.
struct ActorLibrary {
  Declarations declared;
  std::unique_ptr<void, int (*)(void*)> handle{nullptr, dlclose};
};

CompileError load_error(const std::string& reason) {
  constexpr std::string_view undefined = "undefined symbol: ";
  const std::size_t at = reason.find(undefined);
  if (at == std::string::npos)
    return CompileError{"error: the compiled actors cannot be loaded: " + reason};
  return CompileError{fmt::format("error: the headers use {}, and do not define it",
                                  demangle_symbol(reason.substr(at + undefined.size())))};
}

/// Returns the compiler's flags. If two targets define the same macro, the target that was built
/// with a header named like a reloaded one wins. The reload's own defines win over both.
std::vector<std::string> flags_for(const ReloadOptions& options) {
  const auto has_reloaded_header = [&](const ActorModule& module) {
    return std::ranges::any_of(module.headers, [&](const ActorModule::Header& built) {
      return std::ranges::count(options.headers, std::filesystem::path{built.path}.filename(),
                                &std::filesystem::path::filename) != 0;
    });
  };
  std::vector<std::string> flags{"-O2"};
  for (const ActorModule& module : registered_modules()) {
    const auto macros = macro_flags({module.options.begin(), module.options.end()});
    flags.insert(has_reloaded_header(module) ? flags.end() : flags.begin(), macros.begin(),
                 macros.end());
  }
  for (const auto& [name, value] : options.defines)
    flags.push_back(fmt::format("-D{}={}", name, value));
  return flags;
}

void attach_descriptions(const ActorType& type, const Declarations& declared) {
  const auto attach = [&](const TypeLayout& layout, bool is_state) {
    const std::string name = demangle(layout.identity->name());
    *layout.loaded = declared.find(name, is_state);
    if (*layout.loaded == nullptr)
      throw CompileError{"error: the C++ compiler's debug information lacks " + name};
  };
  attach(type.state, true);
  if (type.traits.constants) attach(type.constants, false);
  for (const MessageType& each : type.messages) {
    attach(each.message, false);
    attach(each.reply, false);
  }
}

/// Links and loads an object that has `listing_source`, and returns its actors.
std::span<const ExportedActor> load(ActorLibrary& library, const HostCompiler& compiler,
                                    const std::filesystem::path& object) {
  library.handle.reset(dlopen(compiler.link(object).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library.handle) throw load_error(dlerror());

  const auto symbol = [&](const char* name) { return dlsym(library.handle.get(), name); };
  *static_cast<decltype(&fail_assertion)*>(symbol("ringlet_fail_assertion")) = &fail_assertion;
  *static_cast<decltype(&running_batch)*>(symbol("ringlet_running_batch")) = &running_batch;
  return *static_cast<const std::vector<ExportedActor>*>(
      reinterpret_cast<const void* (*)()>(symbol("ringlet_exported_actors"))());
}

LoadedHandler load_generated(const GeneratedActor& actor, const std::stop_token& stop) {
  const HostCompiler compiler{stop};
  const auto library = std::make_shared<ActorLibrary>();
  const HostSources sources{{}, {}, {"-O2", "-g0"}, listing_source + actor.source};
  const ActorType& compiled = *load(*library, compiler, compiler.compile_cached(sources))[0].type;
  const auto flags = [](const MessageType& each) { return each.dispatch_flags.bits; };
  if (compiled.dispatch_flags.bits != actor.type->dispatch_flags.bits ||
      !std::ranges::equal(compiled.messages, actor.type->messages, {}, flags, flags)) {
    throw CompileError{fmt::format("error: the source of {} differs from its description",
                                   source_name_of(*actor.type))};
  }
  return {compiled.handle, library};
}

}  // namespace

std::unique_ptr<CpuCode> compile_for_cpu(const ReloadOptions& options,
                                         const std::stop_token& stop) {
  const HostCompiler compiler{stop};
  const std::filesystem::path object = compiler.compile_cached(
      {options.headers, options.include_paths, flags_for(options), listing_source});
  const auto library = std::make_shared<ActorLibrary>(ActorLibrary{read_declarations(object)});
  check_messages_unchanged(library->declared);

  auto code = std::make_unique<CpuCode>();
  code->exported = load(*library, compiler, object);
  code->declarations = &library->declared;
  for (const ExportedActor& exported : code->exported) {
    attach_descriptions(*exported.type, library->declared);
    const ActorInterface& actor = code->actors.emplace_back(ActorInterface::of(*exported.type));
    code->declared.push_back(actor.parts.front().type.name);
    code->handlers[actor.key()] = {exported.type->handle, library};
  }
  return code;
}

std::unique_ptr<CpuCode> compile_for_cpu(std::span<const GeneratedActor> actors,
                                         const std::stop_token& stop) {
  const std::size_t at_once = std::max(std::thread::hardware_concurrency(), 1U);
  auto code = std::make_unique<CpuCode>();
  std::vector<std::future<LoadedHandler>> loads;
  for (std::size_t i = 0; i < actors.size(); ++i) {
    while (loads.size() < std::min(i + at_once, actors.size()))
      loads.push_back(std::async(std::launch::async, load_generated, actors[loads.size()], stop));
    code->handlers[source_name_of(*actors[i].type)] = loads[i].get();
  }
  return code;
}

}  // namespace ringlet::detail
