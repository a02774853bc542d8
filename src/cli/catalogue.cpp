#include "cli/catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ringlet/error.hpp>

namespace ringlet::cli {
namespace {

WireType wire_type(const detail::TypeLayout& layout, bool packed, detail::Constructor construct) {
  detail::TypeDescription description = detail::TypeDescription::of(layout);
  const detail::TypeNode& root = description.root();
  const bool is_empty = root.kind == detail::TypeKind::nothing ||
                        (root.kind == detail::TypeKind::record && root.fields.empty());
  return {std::move(description), is_empty ? 0 : layout.size, packed, construct};
}

/// Returns the index of the name that `given` means. `owner` and `what` are for the error's text.
std::size_t find_name(const std::vector<std::string>& names, const std::string& given,
                      std::string_view owner, std::string_view what) {
  if (const auto same = std::ranges::find(names, given); same != names.end())
    return static_cast<std::size_t>(same - names.begin());
  const std::string ending = "::" + detail::without_spaces(given);
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (("::" + detail::without_spaces(names[i])).ends_with(ending)) found.push_back(i);
  }
  if (found.size() == 1) return found.front();
  throw InvalidArgument{fmt::format("{} has {} {} named '{}'; it has {}", owner,
                                    found.empty() ? "no" : "more than one", what,
                                    given.substr(0, 200), fmt::join(names, ", "))};
}

}  // namespace

Catalogue::Catalogue(const ReloadOptions& source) : code_(detail::compile_for_cpu(source, {})) {
  if (code_->handlers.empty())
    throw InvalidArgument{"there is no RINGLET_ACTOR in " + source.headers.front().string()};
  for (const auto& [type, construct, construct_message] : code_->exported) {
    actor_names_.push_back(detail::TypeDescription::of(type->state).name);
    CataloguedActor& actor =
        actors_.emplace_back(CataloguedActor{actor_names_.back(), type, construct});
    std::vector<std::string>& names = message_names_.emplace_back();
    for (const auto& [message, reply, dispatch_flags] : type->messages) {
      actor.messages.push_back(
          wire_type(message, dispatch_flags.is_packed_message(), construct_message[names.size()]));
      actor.replies.push_back(wire_type(reply, dispatch_flags.is_packed_reply(), nullptr));
      names.push_back(actor.messages.back().description.name);
    }
  }
}

const CataloguedActor& Catalogue::actor(const std::string& name) const {
  return actors_[find_name(actor_names_, name, "the header", "actor")];
}

std::size_t Catalogue::message(const CataloguedActor& actor, const std::string& name) const {
  const auto number = static_cast<std::size_t>(&actor - actors_.data());
  return find_name(message_names_[number], name, actor_names_[number], "message");
}

}  // namespace ringlet::cli
