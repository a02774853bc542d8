#include "support/type_registry.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "support/build_id.hpp"
#include "support/identifier.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

class TypeRegistry {
 public:
  /// It is never destroyed, since a System with static storage may save as the program ends.
  static TypeRegistry& instance() {
    static auto* const registry = new TypeRegistry;
    return *registry;
  }

  void add(const void* owner, TypeDescription type) {
    const std::lock_guard lock{mutex_};
    std::string key = canonical_name(type.name);
    types_.emplace(std::move(key), Registered{owner, std::move(type)});
  }

  void remove(const void* owner) {
    const std::lock_guard lock{mutex_};
    std::erase_if(types_, [&](const auto& entry) { return entry.second.owner == owner; });
  }

  std::vector<TypeDescription> named(std::string_view name) const {
    const std::lock_guard lock{mutex_};
    std::vector<TypeDescription> found;
    const auto [first, last] = types_.equal_range(canonical_name(name));
    for (auto entry = first; entry != last; ++entry) found.push_back(entry->second.type);
    return found;
  }

 private:
  struct Registered {
    const void* owner;
    TypeDescription type;
  };

  mutable std::mutex mutex_;
  std::multimap<std::string, Registered> types_;
};

/// Returns the nodes of the registered type that has the name of `known` and agrees with it. Two
/// libraries may each have a type of that name: if two that differ both agree, it returns nothing.
std::optional<std::vector<TypeNode>> registered_nodes(const TypeDescription& known) {
  std::optional<TypeDescription> found;
  for (const TypeDescription& candidate : TypeRegistry::instance().named(known.name)) {
    if (candidate.root().size != known.root().size || difference(known, candidate)) continue;
    if (found && (difference(*found, candidate) || difference(candidate, *found)))
      return std::nullopt;
    found = candidate;
  }
  return found ? std::optional{found->nodes} : std::nullopt;
}

std::string last_identifier(std::string_view text) {
  const auto end = std::find_if(text.rbegin(), text.rend(), is_identifier_byte);
  return {std::find_if_not(end, text.rend(), is_identifier_byte).base(), end.base()};
}

/// The named values in a `Shape::values`. A value's place in that list is its number.
std::vector<Enumerator> enumerators_in(std::string_view text) {
  constexpr std::string_view start = "Values = ";
  text.remove_prefix(text.find(start) + start.size() + 1);
  std::vector<Enumerator> found;
  std::int64_t value = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && depth >= 0; ++i) {
    if (std::string_view{"<({"}.find(text[i]) != std::string_view::npos) ++depth;
    if (std::string_view{">)}"}.find(text[i]) != std::string_view::npos) --depth;
    if (depth > 0 || (depth == 0 && text[i] != ',')) continue;
    std::string name = last_identifier(text.substr(0, i));
    if (name[0] < '0' || name[0] > '9') found.push_back({std::move(name), value});
    ++value;
  }
  return found;
}

class ShapeReader {
 public:
  TypeIndex add(const Shape& shape) {
    const auto [known, fresh] = indices_.emplace(&shape, static_cast<TypeIndex>(nodes_.size()));
    if (!fresh) return known->second;
    nodes_.emplace_back();
    TypeNode node = node_of(shape);
    nodes_[known->second] = std::move(node);
    return known->second;
  }

  std::vector<TypeNode> take_nodes() { return std::move(nodes_); }

 private:
  TypeNode node_of(const Shape& shape) {
    if (shape.kind >= TypeKind::boolean && shape.kind <= TypeKind::floating)
      return number_node(shape.kind, shape.size);
    const bool has_size = shape.kind != TypeKind::packed_record && shape.kind != TypeKind::answer;
    TypeNode node{shape.kind, demangle(shape.pointer->name()), has_size ? shape.size : 0,
                  shape.count, shape.divisor};
    node.name.pop_back();
    for (const ShapeOf argument : shape.arguments) node.arguments.push_back(add(argument()));
    for (const auto& [text, type, offset] : shape.fields)
      node.fields.push_back({last_identifier(text), add(type()), offset * 8});
    if (shape.kind == TypeKind::array)
      node.name = array_name(nodes_[node.arguments[0]], node.count);
    if (shape.kind == TypeKind::enumeration) {
      node.enumerators = enumerators_in(shape.values);
      node.may_lack_enumerators = true;
    }
    return node;
  }

  std::vector<TypeNode> nodes_;
  std::map<const Shape*, TypeIndex> indices_;
};

/// Replaces the node at `place` with the first of `parts`, and appends the others.
void replace_node(std::vector<TypeNode>& nodes, TypeIndex place, std::vector<TypeNode> parts) {
  const auto shift = static_cast<TypeIndex>(nodes.size() - 1);
  const auto move_index = [&](TypeIndex& index) { index = index == 0 ? place : index + shift; };
  for (TypeNode& part : parts) {
    std::ranges::for_each(part.arguments, move_index);
    for (TypeField& field : part.fields) move_index(field.type);
  }
  nodes[place] = std::move(parts.front());
  std::move(parts.begin() + 1, parts.end(), std::back_inserter(nodes));
}

/// Returns the registered description of the type if there is one. Otherwise it converts the shape,
/// and fills in the opaque parts and enumerations that are registered.
std::vector<TypeNode> nodes_of(const std::string& name, const Shape& shape) {
  ShapeReader reader;
  reader.add(shape);
  std::vector<TypeNode> nodes = reader.take_nodes();
  if (auto whole = registered_nodes({.name = name, .nodes = nodes})) return std::move(*whole);
  for (auto i = static_cast<TypeIndex>(nodes.size()); i-- > 1;) {
    if (nodes[i].kind != TypeKind::opaque && nodes[i].kind != TypeKind::enumeration) continue;
    if (auto part = registered_nodes({.name = nodes[i].name, .nodes = {{.size = nodes[i].size}}}))
      replace_node(nodes, i, std::move(*part));
  }
  return nodes;
}

}  // namespace

void register_types(const void* owner, std::span<const std::string_view> stored) {
  for (const std::string_view bytes : stored) {
    TypeRegistry::instance().add(owner,
                                 TypeDescription::from_stored(std::as_bytes(std::span{bytes})));
  }
}

void forget_types(const void* owner) { TypeRegistry::instance().remove(owner); }

std::optional<std::string> difference_from_registered(const TypeDescription& now) {
  std::optional<std::string> change;
  for (const TypeDescription& before : TypeRegistry::instance().named(now.name)) {
    change = difference(before, now);
    if (!change) break;
  }
  return change;
}

TypeDescription TypeDescription::of(const TypeLayout& layout) {
  TypeDescription type{demangle(layout.identity->name()), layout.size, layout.alignment,
                       layout.fields};
  type.nodes =
      layout.loaded != nullptr ? (*layout.loaded)->nodes : nodes_of(type.name, layout.shape());
  if (!type.complete() && layout.loaded == nullptr) type.build = build_id_hash(&layout.shape());
  return type;
}

}  // namespace ringlet::detail
