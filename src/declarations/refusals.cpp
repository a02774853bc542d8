#include "declarations/refusals.hpp"

#include <dwarf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ringlet/error.hpp>
#include <set>

#include "declarations/members.hpp"
#include "support/state_parts.hpp"

namespace ringlet::detail {
namespace {

/// Whether the type is one of libc++'s that the GPU lays out as libstdc++ does. The two may have
/// the same size, and the layout check sees no private members.
bool differs_on_gpu(const std::string& name) {
  const std::string outer = name.substr(0, name.find('<'));
  return outer.starts_with("std::__1::") &&
         (outer.ends_with("_engine") || outer.ends_with("_distribution") ||
          outer.ends_with("::variant"));
}

/// Ringlet's container in the place of one of the standard's. It is empty for any other type.
std::string_view replacement_for(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {"::vector", "Vector"}, {"::basic_string", "String"}, {"::deque", "Deque"},
      {"list", "Deque"},      {"::queue", "Deque"},         {"::priority_queue", "PriorityQueue"},
      {"map", "HashMap"},     {"::set", "HashMap"},         {"_set", "HashMap"}};
  const std::string_view outer = name.substr(0, name.find('<'));
  for (const auto& [ending, replacement] : replacements) {
    if (outer.starts_with("std::") && outer.ends_with(ending)) return replacement;
  }
  return {};
}

}  // namespace

void Refusals::check_fields(const ReadType& type, bool is_state) {
  struct Part {
    TypeIndex index;
    std::string path;
    std::string place;
    /// Pointers are allowed in a buffer, which may be the user's own memory with valid addresses.
    bool in_buffer;
  };
  const TypeDescription& whole = type.description;
  std::set<std::pair<TypeIndex, bool>> seen;
  for (std::vector<Part> pending{{0, whole.name, "", false}}; !pending.empty();) {
    const Part part = std::move(pending.back());
    pending.pop_back();
    const TypeNode& node = whole.nodes[part.index];
    if (const std::string_view other = replacement_for(node.name); is_state && !other.empty()) {
      add(part.place, fmt::format("{} is a standard container, which a handler cannot use; use "
                                  "ringlet::{}, from <ringlet/containers.hpp>",
                                  part.path, other));
    } else if (node.kind == TypeKind::pointer && !part.in_buffer) {
      const bool is_view = node.name != "a pointer";
      add(part.place,
          fmt::format("{} is {}, which means nothing on another device or after a restore; {}",
                      part.path, is_view ? "a view" : "a pointer or a reference",
                      is_view && !is_state
                          ? "name the fields of each struct around it with RINGLET_FIELDS"
                          : "use a Buffer, a Text, a Ref or an index"));
    } else if (node.kind == TypeKind::floating && node.size > sizeof(double)) {
      add_long_double(part.place, part.path);
    } else if (differs_on_gpu(node.name)) {
      add(part.place,
          fmt::format("{} is a {}, which a GPU lays out differently; build with libstdc++",
                      part.path, node.name.substr(0, node.name.find('<'))));
    } else if (seen.emplace(part.index, part.in_buffer).second) {
      for (const TypeIndex argument : node.arguments) {
        pending.push_back(
            {argument, part.path, part.place, part.in_buffer || node.kind == TypeKind::handle});
      }
      for (std::size_t i = node.fields.size(); i-- > 0;) {
        // For a field inside the standard library, report the line of the user's field that holds
        // it.
        const bool is_users = !node.name.starts_with("std::") || part.place.empty();
        pending.push_back({node.fields[i].type, field_path(part.path, node.fields[i].name),
                           is_users ? type.places[part.index][i] : part.place, part.in_buffer});
      }
    }
  }
  try {
    if (is_state) ContainerLayout::of(whole);
  } catch (const InvalidArgument& misplaced) {
    add(type.places.front().empty() ? "" : type.places.front().front(), misplaced.what());
  }
}

void Refusals::check_local_variable(const Die& variable) {
  std::optional<Die> type = variable.type();
  while (type && type->tag() == DW_TAG_array_type) type = type->type();
  if (type && type->name() == "long double" && !variable.name().starts_with("__"))
    add_long_double(variable.place(), variable.name());
}

void Refusals::check_hooks(const std::string& name, const Die& actor) {
  const u64 by_default = actor.tag() == DW_TAG_class_type ? DW_ACCESS_private : DW_ACCESS_public;
  for (const std::string_view hook : {"on_start", "on_stop"}) {
    std::optional<Die> hidden;
    bool callable = false;
    for (const Die& function : actor.children(DW_TAG_subprogram)) {
      if (function.name().substr(0, function.name().find('<')) != hook) continue;
      if (function.number(DW_AT_accessibility).value_or(by_default) == DW_ACCESS_public) {
        callable = true;
      } else {
        hidden = function;
      }
    }
    if (hidden && !callable)
      add(hidden->place(), fmt::format("{}::{} must be public, or it would not run", name, hook));
  }
}

void Refusals::check_listing(const std::string& name, const Die& type) {
  for (const DataMember& member : unlisted_members(type)) {
    add(member.die.place(),
        fmt::format("{} would not be packed; name it in a RINGLET_FIELDS of {}, or mark it with "
                    "RINGLET_LEFT_OUT",
                    field_path(name, member.die.name()), name));
  }
}

void Refusals::add_variable(const std::string& variable, const std::string& actor,
                            const std::string& place) {
  add(place, fmt::format("a handler of {} uses the mutable variable {}, of which each device would "
                         "have its own and a checkpoint none; make it constexpr, or keep it in a "
                         "state or a Buffer",
                         actor, variable));
}

void Refusals::add_long_double(const std::string& place, std::string_view name) {
  add(place, fmt::format("{} is a long double, which a GPU lacks; use a double", name));
}

void Refusals::add(const std::string& place, const std::string& problem) {
  lines_.push_back(fmt::format("{}error: {}", place, problem));
}

void Refusals::throw_if_any() const {
  if (!lines_.empty()) throw CompileError{fmt::format("{}", fmt::join(lines_, "\n"))};
}

}  // namespace ringlet::detail
