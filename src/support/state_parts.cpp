#include "support/state_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ringlet/detail/wire/raw_storage.hpp>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

/// A node of a description, at some offset in the value that holds it.
struct Occurrence {
  u64 offset;
  TypeIndex index;
  std::string path;
  bool is_conditional;  ///< It lies in a union or an optional.
};

/// Finds the nodes that `wanted` accepts within a value, and does not look inside those.
template <class Wanted>
std::vector<Occurrence> occurrences(const TypeDescription& type, const Occurrence& within,
                                    const Wanted& wanted) {
  const TypeNode& node = type.nodes[within.index];
  if (wanted(node)) return {within};
  const bool is_conditional =
      within.is_conditional || node.kind == TypeKind::union_of || node.kind == TypeKind::optional;
  std::vector<Occurrence> found;
  if (node.kind == TypeKind::array || node.kind == TypeKind::optional) {
    const TypeIndex element = node.arguments.front();
    const auto first =
        occurrences(type, {within.offset, element, within.path, is_conditional}, wanted);
    for (u64 i = 0; !first.empty() && i < std::max<u64>(node.count, 1); ++i) {
      for (const Occurrence& each : first)
        found.emplace_back(each).offset += i * type.nodes[element].size;
    }
  }
  for (const TypeField& field : node.fields) {
    const Occurrence inner{within.offset + field.offset(), field.type,
                           field_path(within.path, field.name), is_conditional};
    std::ranges::move(occurrences(type, inner, wanted), std::back_inserter(found));
  }
  return found;
}

ContainerLayout layout_of(const TypeDescription& type, bool must_know_all) {
  const auto matters = [&](const TypeNode& node) {
    return node.kind == TypeKind::container ||
           (must_know_all && (node.kind == TypeKind::pointer || node.kind == TypeKind::opaque) &&
            node.name != "ringlet::Random");
  };
  ContainerLayout layout;
  std::vector<Occurrence> wholes{{0, 0, type.name, false}};
  std::map<TypeIndex, u32> numbers{{0, 0}};
  while (layout.types.size() != wholes.size()) {
    const Occurrence whole = wholes[layout.types.size()];
    ContainerLayout::Type own{type.nodes[whole.index].size};
    for (const auto& [offset, index, path, is_conditional] : occurrences(type, whole, matters)) {
      const TypeNode& node = type.nodes[index];
      if (node.kind == TypeKind::opaque) {
        throw InvalidArgument{
            fmt::format("{} is not trivially copyable, and the fields of {} cannot be seen; "
                        "declare the type in "
                        "a header that ringlet_add_actors is given",
                        type.name, path)};
      }
      if (node.kind == TypeKind::pointer)
        throw InvalidArgument{path + " is a pointer or a view, which a state cannot hold"};
      if (is_conditional) {
        throw InvalidArgument{
            path + " is a container in a union, an optional or a variant; make it a plain field"};
      }
      for (std::size_t i = 0; i < node.arguments.size(); ++i) {
        const auto [known, fresh] =
            numbers.emplace(node.arguments[i], static_cast<u32>(wholes.size()));
        if (fresh) wholes.push_back({0, node.arguments[i], path + "[]", false});
        own.places.push_back({offset + i * sizeof(RawStorage), known->second});
      }
    }
    layout.types.push_back(std::move(own));
  }
  return layout;
}

}  // namespace

ContainerLayout ContainerLayout::of(const TypeDescription& type) { return layout_of(type, false); }

ContainerLayout ContainerLayout::of(const TypeLayout& type, bool is_trivially_copyable) {
  if (is_trivially_copyable) return {{{type.size}}};
  return layout_of(TypeDescription::of(type), true);
}

std::vector<u64> generator_offsets(const TypeDescription& type) {
  const auto is_generator = [](const TypeNode& node) { return node.name == "ringlet::Random"; };
  std::vector<u64> offsets;
  for (const Occurrence& each : occurrences(type, {0, 0, {}, false}, is_generator)) {
    if (!each.is_conditional) offsets.push_back(each.offset);
  }
  return offsets;
}

}  // namespace ringlet::detail
