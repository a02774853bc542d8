// Compares two descriptions. Either may come from a damaged file, so nothing here recurses.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ringlet/detail/reflection/shape.hpp>
#include <set>

#include "support/printable.hpp"
#include "support/type_description.hpp"

namespace ringlet::detail {
namespace {

using Clause = std::optional<std::string>;

/// Compilers spell a template's arguments in too many ways for them to be compared as text.
std::string template_name(std::string_view name) {
  return canonical_name(name.substr(0, name.find('<')));
}

bool is_number(TypeKind kind) {
  return kind == TypeKind::signed_integer || kind == TypeKind::unsigned_integer ||
         kind == TypeKind::floating;
}

bool is_struct(TypeKind kind) {
  return kind == TypeKind::record || kind == TypeKind::union_of || kind == TypeKind::packed_record;
}

std::string place_of(const TypeField& field) {
  return field.bit_width == 0 ? fmt::format("at byte {}", field.offset())
                              : fmt::format("{} bits at bit {}", field.bit_width, field.bit_offset);
}

class Comparison {
 public:
  Comparison(const TypeDescription& before, const TypeDescription& now, FieldNames names)
      : before_(before), now_(now), names_(names) {}

  Clause first_difference() {
    pending_.push_back({});
    while (!pending_.empty()) {
      const Pair pair = std::move(pending_.back());
      pending_.pop_back();
      if (pair.finding) return pair.finding;
      if (!seen_.emplace(pair.before, pair.now, pair.packed, pair.referred).second) continue;
      const auto first_part = static_cast<std::ptrdiff_t>(pending_.size());
      if (Clause found = compare(pair)) pending_.push_back({.finding = std::move(found)});
      // Visit the parts in their order, and before any finding about the whole: a field that has
      // grown is a better report than the offsets and the size that changed with it.
      std::reverse(pending_.begin() + first_part, pending_.end());
    }
    return std::nullopt;
  }

 private:
  /// Two nodes that are yet to be compared, or else a difference to report.
  struct Pair {
    TypeIndex before = 0;
    TypeIndex now = 0;
    std::string path{};
    bool packed = false;    ///< The nodes are inside MessagePack.
    bool referred = false;  ///< They are a handle's argument, whose size may be unknown.
    Clause finding{};       ///< If set, the other fields mean nothing.
  };

  static std::string subject(const std::string& path) {
    return path.empty() ? "it" : "the field " + path;
  }

  Clause compare(const Pair& pair) {
    const TypeNode& before = before_.nodes[pair.before];
    const TypeNode& now = now_.nodes[pair.now];
    const auto other_type = [&] {
      return fmt::format("{} was {}, and is {}", subject(pair.path), before.name, now.name);
    };
    const auto other_size = [&]() -> Clause {
      if (before.size == now.size) return std::nullopt;
      return fmt::format("{} had {} bytes, and has {}", subject(pair.path), before.size, now.size);
    };
    const bool is_named = before.kind == now.kind &&
                          (now.kind == TypeKind::handle || now.kind == TypeKind::named ||
                           now.kind == TypeKind::time_point || now.kind == TypeKind::container);
    if (is_named && template_name(before.name) != template_name(now.name)) return other_type();
    if (before.kind == TypeKind::opaque || now.kind == TypeKind::opaque)
      return pair.packed || pair.referred || pair.path.empty() ? std::nullopt : other_size();
    if (is_struct(before.kind) && is_struct(now.kind) && before.kind != now.kind) {
      const auto form = [](TypeKind kind) {
        return kind == TypeKind::record     ? "a struct"
               : kind == TypeKind::union_of ? "a union"
                                            : "packed";
      };
      return fmt::format("{} was {}, and is {}", subject(pair.path), form(before.kind),
                         form(now.kind));
    }
    const bool may_grow = pair.packed && now.kind == TypeKind::text;
    if (before.kind != now.kind || before.divisor != now.divisor ||
        (may_grow ? before.count > now.count : before.count != now.count) ||
        before.arguments.size() != now.arguments.size() ||
        (is_number(now.kind) && (pair.packed ? before.size > now.size : before.size != now.size))) {
      return other_type();
    }

    const bool is_handle = now.kind == TypeKind::handle;
    const bool packed = !is_handle && (pair.packed || is_packed_kind(now.kind));
    for (std::size_t i = 0; i < now.arguments.size(); ++i) {
      const bool has_elements = now.kind == TypeKind::array || now.kind == TypeKind::list ||
                                now.kind == TypeKind::container;
      const char* mark = has_elements ? "[]" : is_handle ? "<>" : "";
      pending_.push_back({before.arguments[i], now.arguments[i], field_path({}, pair.path + mark),
                          packed, is_handle});
    }
    if (now.kind == TypeKind::enumeration) return compare_enumerators(before, now, pair.path);
    if (now.kind == TypeKind::packed_record) return compare_packed_fields(before, now, pair.path);
    if (!is_struct(now.kind)) return std::nullopt;
    if (Clause found = compare_fields(before, now, pair)) return found;
    return other_size();
  }

  Clause compare_enumerators(const TypeNode& before, const TypeNode& now,
                             const std::string& path) const {
    if (now.enumerators.empty()) return std::nullopt;
    std::map<std::string_view, std::int64_t> values;
    for (const Enumerator& each : now.enumerators) values[each.name] = each.value;
    std::set<std::int64_t> kept;
    for (const auto& [name, value] : before.enumerators) {
      if (const auto found = values.find(name); found != values.end()) kept.insert(value);
    }
    for (const auto& [name, value] : before.enumerators) {
      const auto found = values.find(name);
      const bool unseen =
          now.may_lack_enumerators &&
          (static_cast<u64>(value) >= seen_enumerator_values || kept.contains(value));
      if (found != values.end() ? found->second == value
                                : unseen || names_ == FieldNames::may_be_renamed)
        continue;
      return fmt::format("{}the enumerator {} was {}, and is {}",
                         path.empty() ? "" : "in the field " + path + ", ", name, value,
                         found == values.end() ? "gone" : std::to_string(found->second));
    }
    return std::nullopt;
  }

  Clause compare_packed_fields(const TypeNode& before, const TypeNode& now,
                               const std::string& path) {
    for (const TypeField& field : before.fields) {
      const auto found = std::ranges::find(now.fields, field.name, &TypeField::name);
      const std::string inner = field_path(path, field.name);
      if (found == now.fields.end()) return fmt::format("the field {} is gone", inner);
      pending_.push_back({field.type, found->type, inner, true});
    }
    return std::nullopt;
  }

  Clause compare_fields(const TypeNode& before, const TypeNode& now, const Pair& pair) {
    const auto has = [](const TypeNode& node, const TypeField& field) {
      return std::ranges::find(node.fields, field.name, &TypeField::name) != node.fields.end();
    };
    const auto path_of = [&](const TypeField& field) { return field_path(pair.path, field.name); };
    const auto gone = [&](const TypeField& field) { return subject(path_of(field)) + " is gone"; };
    const auto added = [&](const TypeField& field) { return subject(path_of(field)) + " is new"; };

    for (std::size_t i = 0; i < std::max(before.fields.size(), now.fields.size()); ++i) {
      if (i == now.fields.size()) return gone(before.fields[i]);
      if (i == before.fields.size()) return added(now.fields[i]);
      const TypeField& old = before.fields[i];
      const TypeField& field = now.fields[i];
      const bool named = !old.name.empty() && !field.name.empty();
      if (named && old.name != field.name &&
          (names_ == FieldNames::compared || has(before, field) || has(now, old))) {
        if (has(before, field) != has(now, old)) return has(now, old) ? added(field) : gone(old);
        return fmt::format("the field {} is in the place of {}", path_of(field), path_of(old));
      }
      pending_.push_back({old.type, field.type, path_of(field), pair.packed});
      if (old.bit_offset != field.bit_offset || old.bit_width != field.bit_width) {
        return fmt::format("{} was {}, and is {}", subject(path_of(field)), place_of(old),
                           place_of(field));
      }
    }
    return std::nullopt;
  }

  const TypeDescription& before_;
  const TypeDescription& now_;
  FieldNames names_;
  std::vector<Pair> pending_;
  std::set<std::tuple<TypeIndex, TypeIndex, bool, bool>> seen_;
};

}  // namespace

std::optional<std::string> difference(const TypeDescription& before, const TypeDescription& now,
                                      FieldNames names) {
  if (const Clause found = Comparison{before, now, names}.first_difference())
    return printable(*found);
  if (before.size == now.size && before.alignment == now.alignment) {
    const bool by_hash = !before.complete() || !now.complete();
    if (by_hash && before.probe_hash != 0 && now.probe_hash != 0 &&
        before.probe_hash != now.probe_hash)
      return "its fields differ";
    return std::nullopt;
  }
  return fmt::format("it had {} bytes aligned to {}, and has {} aligned to {}", before.size,
                     before.alignment, now.size, now.alignment);
}

std::optional<std::string> difference_from_stored(const TypeDescription& stored,
                                                  const TypeDescription& now, FieldNames names) {
  if (Clause found = difference(stored, now, names)) return found;
  // Format 1 has only the probe's hash.
  const bool is_of_format_1 = !stored.complete() && stored.build == 0;
  if (now.complete() || is_of_format_1 || stored.build == now.build) return std::nullopt;
  return fmt::format(
      "another build wrote it, and the fields of {} cannot be seen; declare the type in a header "
      "that ringlet_add_actors is given",
      *now.unknown_part());
}

}  // namespace ringlet::detail
