#include "toolkit/graph/dot.hpp"

#include <fmt/format.h>

#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

/// Quotes a label. Graphviz interprets both backslashes and HTML entities in one.
std::string dot_label(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
    if (c == '&') quoted += "amp;";
  }
  return quoted + '"';
}

const char* dot_shape(gpu::StepKind kind) {
  switch (kind) {
    case gpu::StepKind::kernel:
      return "box";
    case gpu::StepKind::copy:
    case gpu::StepKind::fill:
      return "parallelogram";
    default:
      return "ellipse";
  }
}

}  // namespace

std::string dot_of(std::string_view name, const std::vector<gpu::StepInfo>& steps) {
  std::string dot = fmt::format("digraph {{\n  label={};\n", dot_label(name));
  for (const gpu::StepInfo& info : steps) {
    dot += fmt::format("  {} [label={}, shape={}];\n", info.step.index, dot_label(info.name),
                       dot_shape(info.kind));
    for (const gpu::Step earlier : info.after) {
      dot += fmt::format("  {} -> {};\n", earlier.index, info.step.index);
    }
  }
  return dot + "}\n";
}

}  // namespace ringlet::detail
