#include "support/named_layout.hpp"

#include <fmt/core.h>

#include "support/type_name.hpp"

namespace ringlet::detail {

NamedLayout NamedLayout::of(const TypeLayout& layout) {
  return {demangle(layout.identity->name()), layout.size, layout.alignment, layout.fields};
}

bool NamedLayout::lies_like(const NamedLayout& other) const {
  return size == other.size && alignment == other.alignment &&
         (fields == other.fields || fields == 0 || other.fields == 0);
}

std::string NamedLayout::describe_change_to(const NamedLayout& now) const {
  if (size == now.size && alignment == now.alignment) return "its fields differ";
  return fmt::format("it had {} bytes aligned to {}, and has {} aligned to {}", size, alignment,
                     now.size, now.alignment);
}

std::string without_spaces(std::string name) {
  std::erase(name, ' ');
  return name;
}

}  // namespace ringlet::detail
