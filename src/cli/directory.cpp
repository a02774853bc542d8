#include "cli/directory.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "cli/json.hpp"
#include "cli/json_number.hpp"
#include "mailbox/mailbox.hpp"
#include "runtime/runtime.hpp"

namespace ringlet::cli {
namespace {

using detail::Access;
using detail::GroupId;
using detail::GroupKind;
using detail::Header;
using nlohmann::json;

/// A checkpoint remembers a Buffer<char> under this name. It holds a JSON object with, for each
/// type, `[group, its size, spares, their number, {key: address}, the group's seed]`. Without the
/// last element, the seed is zero.
constexpr const char* stored_name = "ringlet run: keys, version 1";

bool starts(const detail::ActorType& type) {
  return type.dispatch_flags.has_start_hook() && !type.needs.dedicated_blocks;
}

/// Returns the key as an ordinary JSON string or integer, or null if it is neither.
json plain_key(const json& key) {
  if (!is_number(key)) return key.is_string() ? key : json{};
  const auto read = whole_number(key);
  const WholeNumber* whole = std::get_if<WholeNumber>(&read);
  if (whole == nullptr) return {};
  return whole->negative ? json(static_cast<std::int64_t>(whole->bits)) : json(whole->bits);
}

}  // namespace

std::size_t Directory::capacity_for(const dynamic::Actor& actor) const {
  if (capacity_ != 0) return capacity_;
  if (actor.traits().team == TeamSize::dedicated) return 2;
  if (actor.traits().key != KeyKind::none || starts(detail::type_of(actor))) return unlimited;
  return std::clamp<std::size_t>((256 << 20) / actor.state().size(), 1, 1 << 20);
}

GroupId Directory::make_spares(const dynamic::Actor& actor) {
  const detail::ActorType& type = detail::type_of(actor);
  const std::vector<std::byte> initial = wiring_.initial_state(actor);
  const GroupKind kind = starts(type) ? GroupKind::pool : GroupKind::spawned;
  return detail::runtime_of(system_).groups().make({kind, type, capacity_for(actor), initial, {}},
                                                   {});
}

dynamic::Ref Directory::find(const dynamic::Actor& actor, const json& given) {
  const std::string& name = actor.name();
  const KeyKind kind = actor.traits().key;
  const json key = plain_key(given);
  if (kind == KeyKind::integer && !key.is_number_unsigned())
    throw InvalidArgument{"key: " + name + " is keyed by whole numbers from 0 to 2^64 - 1"};
  const bool is_text =
      key.is_string() && key.get_ref<const std::string&>().size() <= TextKey::capacity;
  if (kind == KeyKind::text && !is_text)
    throw InvalidArgument{"key: " + name + " is keyed by strings of up to 63 bytes"};
  if (!key.is_number_integer() && !is_text)
    throw InvalidArgument{"key: expected a whole number, or a string of up to 63 bytes"};

  Entry& entry = entries_[name];
  const auto spare = [&] {
    return Access::make<dynamic::Ref>(actor, listed(actor, entry, dump_json(key)));
  };
  if (kind == KeyKind::none && (starts(detail::type_of(actor)) || !key.is_number_unsigned()))
    return spare();
  if (entry.group.count == 0) {
    entry.group =
        Access::id(spawn(system_, actor, capacity_for(actor), wiring_.initial_state(actor)));
  }
  const auto group = Access::make<dynamic::Group>(actor, entry.group);
  if (kind == KeyKind::text) return group[key.get_ref<const std::string&>()];
  const std::uint64_t number = key;
  return kind == KeyKind::integer || number < entry.group.count ? group[number] : spare();
}

Header Directory::listed(const dynamic::Actor& actor, Entry& entry, const std::string& key) {
  if (const auto found = entry.listed.find(key); found != entry.listed.end())
    return {found->second};
  const bool pooled = starts(detail::type_of(actor));
  if (entry.spares.count == 0) entry.spares = make_spares(actor);
  Header address;
  if (pooled) {
    if (const Ref<void> born = system_.spawn(Access::make<Pool<void>>(entry.spares)).get())
      address = Access::id(born);
  } else if (entry.listed.size() < entry.spares.count) {
    address = entry.spares.at(entry.listed.size());
  }
  if (address.bits == 0) {
    throw OutOfMemory{fmt::format(
        "there is no room for another {}; raise --capacity, which a restored group does not follow",
        actor.name())};
  }
  entry.listed[key] = address.bits;
  return address;
}

void Directory::store_keys() {
  json stored = json::object();
  for (const auto& [name, entry] : entries_) {
    stored[name] = {entry.group.first.bits, entry.group.count, entry.spares.first.bits,
                    entry.spares.count,     entry.listed,      entry.group.seed};
  }
  system_.remember(stored_name, system_.upload(dump_json(stored)));
}

void Directory::restore(const std::filesystem::path& path) {
  detail::runtime_of(system_).checkpoints().restore(path, wiring_.prepare_restore(path));
  if (!detail::runtime_of(system_).host().mailbox().registry.names.values().contains(stored_name))
    throw CheckpointError{path.string() + " was not written by ringlet run, so it has no keys"};
  const auto buffer = system_.recall<Buffer<char>>(stored_name);
  const json stored = json::parse(system_.read(buffer));
  for (const auto& [name, each] : stored.items()) {
    const detail::u32 seed = each.size() > 5 ? each.at(5).get<detail::u32>() : 0;
    entries_[name] = {{{each.at(0)}, each.at(1), seed}, {{each.at(2)}, each.at(3)}, each.at(4)};
  }
  system_.release(buffer);
}

}  // namespace ringlet::cli
