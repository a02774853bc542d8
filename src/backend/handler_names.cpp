#include "backend/handler_names.hpp"

#include <fmt/format.h>

#include "support/type_name.hpp"

namespace ringlet::detail {

void HandlerNames::add(u32 number, const ActorType& type) {
  const std::lock_guard lock{mutex_};
  Type& known = types_[number];
  // After a reload, a type may have more messages.
  if (!known.name.empty() && known.messages.size() >= type.messages.size()) return;
  known = {demangle(type.identity.name()), {}};
  for (const MessageType& each : type.messages)
    known.messages.push_back(demangle(each.message.identity->name()));
}

std::string HandlerNames::of(const RunningHandler& running) const {
  const std::lock_guard lock{mutex_};
  const auto found = types_.find(running.type);
  if (found == types_.end()) return {};
  const auto& [name, messages] = found->second;
  const Header header = running.header;
  const std::string actor = header.pooled() || running.position == RunningHandler::any_position
                                ? name
                                : fmt::format("{}[{}]", name, running.position);
  if (is_signal(header, Signal::run_events)) return actor + " handling an event";
  if (header.signal()) return actor + " in on_start or on_stop";
  const u32 number = header.message();
  return fmt::format(
      "{} handling {}", actor,
      number < messages.size() ? messages[number] : fmt::format("its message {}", number + 1));
}

}  // namespace ringlet::detail
