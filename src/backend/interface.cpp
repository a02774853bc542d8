#include "backend/interface.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "backend/generated_actor.hpp"
#include "support/type_registry.hpp"

namespace ringlet::detail {
namespace {

/// Among a template's arguments, the standard library's types may have other names on the GPU.
bool may_be_one_type(const std::string& a, const std::string& b) {
  const auto has_standard_argument = [](const std::string& name) {
    return name.find("std::", name.find('<')) != std::string::npos;
  };
  return without_spaces(a) == without_spaces(b) ||
         (has_standard_argument(a) && has_standard_argument(b) &&
          a.substr(0, a.find('<')) == b.substr(0, b.find('<')));
}

void check_agree(const ActorInterface& program, const ActorInterface& code) {
  const std::string& actor = program.parts.front().type.name;
  const auto refuse = [&](const std::string& difference) {
    throw InvalidArgument{
        fmt::format("the reloaded {} differs from the program's: {}", actor, difference)};
  };
  if (program.messages() != code.messages())
    refuse(fmt::format("it had {} messages, and has {}", program.messages(), code.messages()));
  // If only one has constants, the traits in the first part differ.
  for (std::size_t i = 0; i < program.parts.size(); ++i) {
    const auto& [before, dispatch_flags] = program.parts[i];
    const TypeDescription& now = code.parts[i].type;
    if (!may_be_one_type(before.name, now.name))
      refuse(fmt::format("{} is in the place of {}", now.name, before.name));
    if (const auto change = difference(before, now))
      refuse(fmt::format("{} has changed: {}", before.name, *change));
    if (dispatch_flags.bits == code.parts[i].dispatch_flags.bits) continue;
    refuse(i == 0 ? "its traits, its hooks or its Scratch have changed"
                  : fmt::format("whether the handler of {} takes a Promise, or packs, has changed",
                                before.name));
  }
}

}  // namespace

ActorInterface ActorInterface::of(const ActorType& type) {
  ActorInterface interface {
    {
      { TypeDescription::of(type.state), type.dispatch_flags }
    }
  };
  for (const MessageType& each : type.messages)
    interface.parts.push_back({TypeDescription::of(each.message), each.dispatch_flags});
  for (const MessageType& each : type.messages)
    interface.parts.push_back({TypeDescription::of(each.reply), {}});
  if (type.traits.constants) interface.parts.push_back({TypeDescription::of(type.constants), {}});
  return interface;
}

Needs ActorInterface::needs() const {
  const DispatchFlags own = parts.front().dispatch_flags;
  Needs all = needs_of_traits(own.traits(), parts.front().type.size, own.bytes());
  for (std::size_t i = 1; i <= messages(); ++i) {
    all = all | Needs{.largest_message = parts[i].dispatch_flags.bytes(),
                      .bodies = parts[i].dispatch_flags.packs()};
  }
  return all;
}

void check_messages_unchanged(const Declarations& code) {
  for (const auto& [key, message] : code.messages) {
    if (const auto change = difference_from_registered(message)) {
      throw InvalidArgument{
          fmt::format("the reloaded {} differs from the program's: {}", message.name, *change)};
    }
  }
}

void Interfaces::admit(const ActorType& type) {
  // Its code is written for its description, and no reloaded header can replace it.
  if (is_generated(type)) return;
  ActorInterface interface = ActorInterface::of(type);
  const std::string key = interface.key();
  if (const auto code = loaded_.find(key); code != loaded_.end())
    check_agree(interface, code->second);
  spawned_[key][&type] = std::move(interface);
}

void Interfaces::check(const std::vector<ActorInterface>& code) const {
  for (const ActorInterface& actor : code) {
    const auto used = spawned_.find(actor.key());
    if (used == spawned_.end()) continue;
    for (const auto& [type, interface] : used->second) check_agree(interface, actor);
  }
}

void Interfaces::replace(const std::vector<ActorInterface>& code) {
  for (const ActorInterface& actor : code) loaded_[actor.key()] = actor;
}

}  // namespace ringlet::detail
