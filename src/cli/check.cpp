// `ringlet check`: compiles a header's actors, and describes them and their kernel.
#include <ringlet/error.hpp>

#include "cli/commands.hpp"
#include "cli/gpu_tools.hpp"

namespace ringlet::cli {
namespace {

std::string with_size(const WireType& type) {
  if (type.packed) return type.description.name + ", packed";
  return fmt::format("{}, {} byte{}", type.description.name, type.size, type.size == 1 ? "" : "s");
}

std::string words_for(const Traits& traits) {
  constexpr std::array keys{"", ", integer keys", ", text keys"};
  constexpr std::array teams{"", ", warp team", ", block team", ", dedicated"};
  return fmt::format("{}{}{}{}{}", keys.at(static_cast<std::size_t>(traits.key)),
                     traits.lifecycle ? ", lifecycle" : "", traits.timers ? ", timers" : "",
                     traits.phases ? ", phases" : "",
                     teams.at(static_cast<std::size_t>(traits.team)));
}

}  // namespace

void check(const Source& source, const std::string& architecture) {
  const ReloadOptions settled = source.settled();
  const Catalogue catalogue{settled};
  std::string kernel;
  try {
    kernel = describe_kernel(settled, catalogue, architecture);
  } catch (const BackendUnavailable& reason) {
    kernel = fmt::format("checked for the CPU only: {}", reason.what());
  }
  for (const CataloguedActor& actor : catalogue.actors()) {
    fmt::print("actor {}, {} byte{}{}\n", actor.name, actor.type->size,
               actor.type->size == 1 ? "" : "s", words_for(actor.type->traits));
    for (std::size_t i = 0; i < actor.messages.size(); ++i) {
      const WireType& reply = actor.replies[i];
      fmt::print("  {}{}\n", with_size(actor.messages[i]),
                 reply.is_void() ? "" : " -> " + with_size(reply));
    }
  }
  fmt::print("{}\n", kernel);
}

}  // namespace ringlet::cli
