// `ringlet check`: compiles a header's actors, and describes them and their kernel.
#include <ringlet/error.hpp>

#include "cli/commands.hpp"
#include "cli/gpu_tools.hpp"
#include "dynamic/loader.hpp"

namespace ringlet::cli {
namespace {

std::string with_size(const dynamic::Type& type) {
  if (type.packed()) return type.name() + ", packed";
  return fmt::format("{}, {} byte{}", type.name(), type.size(), type.size() == 1 ? "" : "s");
}

std::string words_for(const Traits& traits) {
  constexpr std::array keys{"", ", integer keys", ", text keys"};
  constexpr std::array teams{"", ", warp team", ", block team", ", dedicated"};
  return fmt::format("{}{}{}{}{}{}", keys.at(static_cast<std::size_t>(traits.key)),
                     traits.lifecycle ? ", lifecycle" : "", traits.timers ? ", timers" : "",
                     traits.phases ? ", phases" : "", traits.timeline ? ", timeline" : "",
                     teams.at(static_cast<std::size_t>(traits.team)));
}

}  // namespace

void check(const Source& source, const std::string& architecture) {
  const ReloadOptions settled = source.settled();
  const dynamic::Library& library = detail::load_any_version(settled);
  std::string kernel;
  try {
    kernel = describe_kernel(settled, library, architecture);
  } catch (const BackendUnavailable& reason) {
    kernel = fmt::format("checked for the CPU only: {}", reason.what());
  }
  for (const dynamic::Actor& actor : library.actors()) {
    const std::size_t size = actor.state().size();
    fmt::print("actor {}, {} byte{}{}\n", actor.name(), size, size == 1 ? "" : "s",
               words_for(actor.traits()));
    for (const dynamic::Message& message : actor.messages()) {
      const auto& reply = message.reply();
      fmt::print("  {}{}\n", with_size(message.type()), reply ? " -> " + with_size(*reply) : "");
    }
  }
  fmt::print("{}\n", kernel);
}

}  // namespace ringlet::cli
