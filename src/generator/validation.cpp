#include "generator/validation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/detail/dispatch/needs.hpp>
#include <set>

#include "support/identifier.hpp"
#include "support/printable.hpp"
#include "support/type_description.hpp"

namespace ringlet::detail {
namespace {

using gpu::Flaw;

/// Whether the name is identifiers joined by `::` or spaces, any of which may have template
/// arguments.
bool is_type_name(std::string_view name) {
  constexpr std::string_view in_arguments = " :,*&-.()[]";
  std::string outside;
  int depth = 0;
  for (const char c : name) {
    if (c == '<') ++depth;
    if (depth == 0) outside += c;
    if (c == '>' && --depth < 0) return false;
    if (depth != 0 && c != '<' && c != '>' && !is_identifier_byte(c) &&
        in_arguments.find(c) == std::string_view::npos) {
      return false;
    }
  }
  if (depth != 0 || name.find("(anonymous") != std::string_view::npos) return false;
  for (std::string_view rest = outside;;) {
    const std::size_t end = std::min(rest.find("::"), rest.find(' '));
    if (!is_identifier(rest.substr(0, end))) return false;
    if (end == std::string_view::npos) return true;
    rest.remove_prefix(end + (rest[end] == ' ' ? 1 : 2));
  }
}

class Inspection {
 public:
  explicit Inspection(std::vector<gpu::Problem>& problems) : problems_(problems) {}

  template <class... Values>
  void require(bool holds, Flaw flaw, fmt::format_string<const Values&...> reason,
               const Values&... values) {
    if (!holds) problems_.push_back({flaw, printable(fmt::format(reason, values...))});
  }

  void inspect(const gpu::ActorInfo& actor) {
    const std::string& name = actor.state.name;
    const TeamSize team = actor.traits.team;
    inspect("the state", actor.state,
            team == TeamSize::dedicated
                ? max_block_scratch_bytes -
                      std::min<std::size_t>(actor.scratch_bytes, max_block_scratch_bytes)
                : max_state_bytes);
    const u32 most_scratch =
        team == TeamSize::warp ? max_warp_scratch_bytes : max_block_scratch_bytes;
    require(actor.scratch_bytes <= most_scratch, Flaw::too_large,
            "the Scratch of {} has {} bytes, and the limit is {}", name, actor.scratch_bytes,
            most_scratch);
    require(actor.messages.size() <= max_message_types, Flaw::too_large,
            "{} has {} messages, and the limit is {}", name, actor.messages.size(),
            max_message_types);

    std::set<std::string_view> listed;
    for (const gpu::MessageInfo& message : actor.messages) {
      require(listed.insert(message.type.name).second, Flaw::bad_name, "{} lists {} twice", name,
              message.type.name);
      inspect("the message", message.type, max_message_bytes);
      inspect("the answer", message.reply, max_message_bytes);
      require(message.handlers != 0, Flaw::missing_handler,
              "{} has no public handler that takes exactly {}, or two that overloading cannot "
              "choose between",
              name, message.type.name);
      require(message.handlers <= 1, Flaw::ambiguous_handler, "{} has {} handlers for {}", name,
              message.handlers, message.type.name);
    }
  }

 private:
  void inspect(std::string_view role, const gpu::TypeInfo& type, std::size_t most) {
    require(is_type_name(type.name), Flaw::bad_name,
            "{} '{}' is not named by identifiers, so no other source can name it", role, type.name);
    require(type.trivially_copyable, Flaw::not_trivially_copyable,
            "{} {} is not trivially copyable", role, type.name);
    require(type.size <= most, Flaw::too_large, "{} {} has {} bytes, and the limit is {}", role,
            type.name, type.size, most);
  }

  std::vector<gpu::Problem>& problems_;
};

}  // namespace

std::vector<gpu::Problem> problems_in(const std::vector<gpu::ActorInfo>& actors,
                                      const std::string& unit) {
  std::vector<gpu::Problem> problems;
  Inspection inspection{problems};
  inspection.require(is_identifier(unit), Flaw::bad_name, "the unit's name '{}' is no identifier",
                     unit);
  inspection.require(!actors.empty(), Flaw::undeclared, "the unit {} has no actors", unit);
  std::set<std::string_view> names;
  for (const gpu::ActorInfo& actor : actors) {
    inspection.require(names.insert(actor.state.name).second, Flaw::bad_name, "{} is given twice",
                       actor.state.name);
    inspection.inspect(actor);
  }
  return problems;
}

const ListedActor* compare(const gpu::ActorInfo& actor, const std::vector<ListedActor>& listed,
                           std::vector<gpu::Problem>& problems) {
  const std::string& name = actor.state.name;
  const std::size_t messages = actor.messages.size();
  const auto found = std::find_if(listed.begin(), listed.end(), [&](const ListedActor& other) {
    return without_spaces(other.name()) == without_spaces(name) &&
           (other.types.size() - 1) / 2 == messages;
  });
  Inspection inspection{problems};
  inspection.require(found != listed.end(), Flaw::undeclared,
                     "{} has no RINGLET_ACTOR for {} with {} messages", actor.header.string(), name,
                     messages);
  if (found == listed.end()) return nullptr;

  const auto compare_type = [&](const gpu::TypeInfo& host, const ListedType& device) {
    const bool same_room = host.size == device.size && host.alignment == device.alignment;
    inspection.require(same_room, Flaw::layout_differs,
                       "{} has {} bytes aligned to {} on the host, but {} aligned to {} on the GPU",
                       host.name, host.size, host.alignment, device.size, device.alignment);
    inspection.require(
        !same_room || host.fields == device.fields || host.fields == 0 || device.fields == 0,
        Flaw::layout_differs, "the fields of {} differ between the host and the GPU", host.name);
  };
  compare_type(actor.state, found->types[0]);
  for (std::size_t i = 0; i < messages; ++i) {
    compare_type(actor.messages[i].type, found->types[1 + i]);
    compare_type(actor.messages[i].reply, found->types[1 + messages + i]);
  }
  return &*found;
}

}  // namespace ringlet::detail
