#include "dynamic/descriptors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace ringlet {
namespace detail {
namespace {

/// Returns the item that `given` names. `owner` and `what` are for the error's text.
template <class Item, class NameOf>
const Item& find_named(const std::vector<Item>& items, NameOf name_of, std::string_view given,
                       std::string_view owner, std::string_view what) {
  const std::string ending = "::" + without_spaces(std::string{given});
  std::vector<std::string_view> names;
  std::vector<const Item*> found;
  for (const Item& item : items) {
    if (std::invoke(name_of, item) == given) return item;
  }
  for (const Item& item : items) {
    const std::string& name = std::invoke(name_of, item);
    names.push_back(name);
    if (("::" + without_spaces(name)).ends_with(ending)) found.push_back(&item);
  }
  if (found.size() == 1) return *found.front();
  throw InvalidArgument{fmt::format("{} has {} {} named '{}'; it has {}", owner,
                                    found.empty() ? "no" : "more than one", what,
                                    given.substr(0, 200), fmt::join(names, ", "))};
}

std::vector<dynamic::Field> leaf_fields(const TypeDescription& type) {
  std::vector<dynamic::Field> fields;
  std::vector<TypeField> pending{{}};
  while (!pending.empty()) {
    const TypeField outer = std::move(pending.back());
    pending.pop_back();
    const TypeNode& node = type.nodes[outer.type];
    if (node.kind == TypeKind::record || node.kind == TypeKind::union_of) {
      for (auto inner = node.fields.rbegin(); inner != node.fields.rend(); ++inner) {
        const bool joins = !outer.name.empty() && !inner->name.empty();
        pending.push_back({outer.name + (joins ? "." : "") + inner->name, inner->type,
                           outer.bit_offset + inner->bit_offset, inner->bit_width});
      }
    } else if (!outer.name.empty() || outer.type == 0) {
      fields.push_back({outer.name, node.name, outer.offset(), node.size,
                        static_cast<unsigned>(outer.bit_offset % 8), outer.bit_width});
    }
  }
  return fields;
}

std::vector<std::byte> constructed(const TypeLayout& layout, Constructor construct) {
  std::vector<std::byte> room(layout.size + layout.alignment);
  std::byte* value =
      room.data() + (0 - reinterpret_cast<std::uintptr_t>(room.data())) % layout.alignment;
  construct(value);
  return {value, value + layout.size};
}

dynamic::Type describe_type(const TypeLayout& layout, std::size_t size, bool packed,
                            Constructor construct) {
  return Access::make<dynamic::Type>(TypeDescription::of(layout), size, packed,
                                     size != 0 && construct != nullptr
                                         ? constructed(layout, construct)
                                         : std::vector<std::byte>{});
}

dynamic::Type describe_message(const TypeLayout& layout, bool packed, Constructor construct) {
  const TypeNode& root = (*layout.loaded)->root();
  const bool is_empty = root.kind == TypeKind::record && root.fields.empty();
  // An Answer's layout is that of its parts, and the C++ object would overflow room of that size.
  return describe_type(layout, packed || is_empty ? 0 : layout.size, packed,
                       root.kind == TypeKind::answer ? nullptr : construct);
}

}  // namespace

dynamic::Actor describe_actor(const ExportedActor& exported) {
  const ActorType& type = *exported.type;
  std::vector<dynamic::Message> messages;
  for (u32 number = 0; number < type.messages.size(); ++number) {
    const auto& [message, reply, flags, is_answer] = type.messages[number];
    std::optional<dynamic::Type> answer;
    if (*reply.identity != typeid(void))
      answer = describe_message(reply, flags.is_packed_reply(), nullptr);
    messages.push_back(Access::make<dynamic::Message>(
        type, number,
        describe_message(message, flags.is_packed_message(), exported.construct_message[number]),
        std::move(answer)));
  }
  return Access::make<dynamic::Actor>(
      type, describe_type(type.state, type.size, false, exported.construct), std::move(messages));
}

}  // namespace detail

namespace dynamic {

Type::Type(detail::TypeDescription description, std::size_t size, bool packed,
           std::vector<std::byte> default_value)
    : id_(std::make_shared<detail::TypeDescription>(std::move(description))),
      name_(id_->name),
      size_(size),
      packed_(packed),
      fields_(size == 0 ? std::vector<Field>{} : detail::leaf_fields(*id_)),
      default_value_(std::move(default_value)) {}

const Field& Type::field(std::string_view name) const {
  return detail::find_named(fields_, &Field::name, name, name_, "field");
}

const Message& Actor::message(std::string_view name) const {
  const auto name_of = [](const Message& each) -> const std::string& { return each.type().name(); };
  return detail::find_named(messages_, name_of, name, this->name(), "message");
}

const Actor& Library::actor(std::string_view name) const {
  return detail::find_named(actors_, &Actor::name, name, "the header", "actor");
}

}  // namespace dynamic
}  // namespace ringlet
