#include "cli/catalogue.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/type_name.hpp"

namespace ringlet::cli {
namespace {

using detail::ActorSchemas;

/// `owner` has them, and each is a `what`.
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

Catalogue::Catalogue(ReloadOptions source) {
  source.defines["RINGLET_DETAIL_SCHEMAS"] = "1";
  code_ = detail::compile_for_cpu(source, {});
  if (code_->handlers.empty())
    throw InvalidArgument{"there is no RINGLET_ACTOR in " + source.headers.front().string()};
  actors_ = reinterpret_cast<const std::vector<ActorSchemas>* (*)()>(
      dlsym(code_->handlers.begin()->second.library.get(), "ringlet_actor_schemas"))()[0];
  for (const ActorSchemas& actor : actors_) {
    actor_names_.push_back(name_of(actor));
    std::vector<std::string>& names = message_names_.emplace_back();
    for (const detail::SchemaOf each : actor.messages) names.push_back(name_of(each()));
  }
}

const ActorSchemas& Catalogue::actor(const std::string& name) const {
  return actors_[find_name(actor_names_, name, "the header", "actor")];
}

std::size_t Catalogue::message(const ActorSchemas& actor, const std::string& name) const {
  const auto number = static_cast<std::size_t>(&actor - actors_.data());
  return find_name(message_names_[number], name, actor_names_[number], "message");
}

std::string name_of(const ActorSchemas& actor) {
  return detail::demangle(actor.type->identity.name());
}

std::string name_of(const detail::Schema& schema) {
  return detail::demangle(schema.identity->name());
}

}  // namespace ringlet::cli
