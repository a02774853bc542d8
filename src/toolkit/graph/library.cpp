#include <fmt/format.h>

#include <ringlet/gpu/graph.hpp>

#include "support/printable.hpp"

namespace ringlet::gpu {

void GraphLibrary::add(const Graph& graph) {
  const std::lock_guard lock{mutex_};
  if (graphs_.emplace(graph.name(), graph).second) return;
  throw InvalidArgument{
      fmt::format("the library already has a graph called '{}'", detail::printable(graph.name()))};
}

std::optional<Graph> GraphLibrary::find(std::string_view name) const {
  const std::lock_guard lock{mutex_};
  const auto found = graphs_.find(name);
  return found == graphs_.end() ? std::nullopt : std::optional{found->second};
}

bool GraphLibrary::remove(std::string_view name) {
  // Unloading the graph's kernels may wait for the GPU, so that happens outside the lock.
  decltype(graphs_)::node_type removed;
  const std::lock_guard lock{mutex_};
  removed = graphs_.extract(std::string{name});
  return !removed.empty();
}

std::vector<std::string> GraphLibrary::names() const {
  const std::lock_guard lock{mutex_};
  std::vector<std::string> names;
  names.reserve(graphs_.size());
  for (const auto& [name, graph] : graphs_) names.push_back(name);
  return names;
}

std::size_t GraphLibrary::release_unused(Duration unused_for) const {
  const std::lock_guard lock{mutex_};
  std::size_t released = 0;
  for (const auto& [name, graph] : graphs_) released += graph.release_unused(unused_for);
  return released;
}

}  // namespace ringlet::gpu
