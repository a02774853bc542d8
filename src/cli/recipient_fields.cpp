#include "cli/recipient_fields.hpp"

#include <fmt/format.h>

namespace ringlet::cli {
namespace {

using detail::TypeKind;
using detail::TypeNode;

/// Whether a type travels as MessagePack, given the nodes of the form in which it travels.
bool is_packed_form(std::span<const TypeNode> nodes, const TypeNode& node) {
  if (node.kind == TypeKind::array) return is_packed_form(nodes, nodes[node.arguments[0]]);
  return node.kind == TypeKind::optional || node.kind >= TypeKind::packed_record;
}

/// The paths and the offsets of the result start at `node`.
std::vector<RecipientField> recipients_in(std::span<const TypeNode> nodes, const TypeNode& node) {
  std::vector<RecipientField> found;
  const auto add = [&](const std::string& outer, std::size_t offset, RecipientField inner) {
    const bool joins = !outer.empty() && !inner.path.empty() && !inner.path.starts_with('[');
    inner.path = outer + (joins ? "." : "") + inner.path;
    inner.offset += offset;
    found.push_back(std::move(inner));
  };
  if (node.kind == TypeKind::record) {
    for (const detail::TypeField& field : node.fields) {
      for (const RecipientField& inner : recipients_in(nodes, nodes[field.type]))
        add(field.name, field.offset(), inner);
    }
  } else if (node.kind == TypeKind::array) {
    const TypeNode& element = nodes[node.arguments[0]];
    for (const RecipientField& inner : recipients_in(nodes, element)) {
      for (std::size_t i = 0; i < node.count; ++i)
        add(fmt::format("[{}]", i), i * element.size, inner);
    }
  } else if (const auto& message = node.message_nodes;
             !message.empty() && message.front().kind != TypeKind::opaque) {
    const bool wants_answer =
        node.arguments.size() > 1 && nodes[node.arguments[1]].kind != TypeKind::nothing;
    found.push_back({"", 0, &message, is_packed_form(message, message.front()), wants_answer});
  }
  return found;
}

}  // namespace

detail::u32 RecipientField::message_size() const {
  if (packed) return detail::variable_size;
  const TypeNode& root = message->front();
  const bool is_empty = root.kind == TypeKind::record && root.fields.empty();
  return is_empty ? 0 : static_cast<detail::u32>(root.size);
}

std::vector<RecipientField> recipient_fields(const dynamic::Actor& actor) {
  const detail::TypeDescription& state = detail::description_of(actor.state());
  return recipients_in(state.nodes, state.root());
}

}  // namespace ringlet::cli
