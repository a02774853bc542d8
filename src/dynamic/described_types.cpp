#include "dynamic/described_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <ringlet/pool.hpp>

#include "backend/interface.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// Returns the name for a type_info that demangles to `name`. With the leading star, libstdc++
/// takes that type_info as equal only to itself.
std::string identity_name(const std::string& name) {
  return demangle(name.c_str()) == name ? "*" + name : fmt::format("*{}{}", name.size(), name);
}

struct NamedIdentity final : std::type_info {
  explicit NamedIdentity(const std::string& text) : type_info(text.c_str()) {}
};

struct DescribedType {
  explicit DescribedType(TypeDescription type) : description(std::move(type)) {}

  TypeDescription description;
  const TypeDescription* loaded = &description;
  std::string name = identity_name(description.root().name);
  NamedIdentity identity{name};
};

template <class T, class... Arguments>
T& make_lasting(Arguments&&... arguments) {
  static auto& mutex = *new std::mutex;
  static auto& all = *new std::list<T>;
  const std::lock_guard lock{mutex};
  return all.emplace_back(std::forward<Arguments>(arguments)...);
}

/// This and `flags_of_message` give what the functions of DispatchFlags would for the source.
DispatchFlags flags_of_actor(Traits traits, bool has_start_hook) {
  constexpr u64 empty_scratch = 1;
  return {empty_scratch << 32 | static_cast<u64>(traits.key) << 8 | u64{traits.timeline} << 5 |
          u64{traits.constants} << 4 | u64{has_start_hook} << 3 | u64{traits.timers} << 1 |
          u64{traits.lifecycle}};
}

DispatchFlags flags_of_message(const DescribedMessage& described, u64 key_size) {
  return {(described.message.size + key_size) << 32 | u64{described.takes_promise} << 2};
}

}  // namespace

TypeLayout described_layout(TypeDescription type) {
  auto& kept = make_lasting<DescribedType>(std::move(type));
  return {&kept.identity, kept.description.size, kept.description.alignment, 0,
          nullptr,        &kept.loaded};
}

const ActorType& described_actor(TypeLayout state, Traits traits, bool has_start_hook,
                                 const std::vector<DescribedMessage>& messages,
                                 std::optional<TypeLayout> constants) {
  const std::size_t key_size = traits.key == KeyKind::none   ? 0
                               : traits.key == KeyKind::text ? sizeof(TextKey)
                                                             : sizeof(u64);
  auto& types = make_lasting<std::vector<MessageType>>();
  for (const DescribedMessage& each : messages) {
    types.push_back({each.message, each.reply.value_or(type_layout<void>()),
                     flags_of_message(each, key_size),
                     (*each.message.loaded)->root().kind == TypeKind::answer});
  }
  auto& type = make_lasting<ActorType>(ActorType{
      *state.identity, state.size, key_size, traits, Needs{}, nullptr, state,
      flags_of_actor(traits, has_start_hook), types,
      std::ranges::count((*state.loaded)->nodes, TypeKind::container, &TypeNode::kind) == 0,
      constants.value_or(state_layout<NoConstants>()), [](std::byte* /*zeroed*/) {}});
  type.needs = ActorInterface::of(type).needs();
  return type;
}

}  // namespace ringlet::detail
