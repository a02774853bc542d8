#include "runtime/group_states.hpp"

namespace ringlet::detail {

void read_states(NodeSet& node_set, const GroupMemory& memory, std::size_t size, u32 first,
                 std::span<std::byte> states) {
  const auto end = static_cast<u32>(first + states.size() / size);
  const auto for_each_piece = [&](auto visit) {
    memory.distribution->for_each_chunk([&](Home home, u32 position, u32 count) {
      const u32 from = std::max(position, first);
      const u32 to = std::min(position + count, end);
      if (from < to)
        visit(home.node, home.slot + (from - position),
              states.subspan((from - first) * size, (to - from) * size));
    });
  };
  if (memory.distribution->only()) {
    return for_each_piece([&](u32 node, u32 slot, std::span<std::byte> piece) {
      node_set[node].backend().read(piece, memory.parts[node].states + slot * size);
    });
  }

  // Slots rise with positions, so a range of positions is one range of slots on each node.
  std::vector<Span> slots(node_set.size());
  for_each_piece([&](u32 node, u32 slot, std::span<std::byte> piece) {
    slots[node] = {slots[node].empty() ? slot : slots[node].first,
                   slot + static_cast<u32>(piece.size() / size)};
  });
  std::vector<std::vector<std::byte>> copies;
  for (u32 node = 0; node < slots.size(); ++node) {
    const auto [from, to] = slots[node];
    copies.push_back(fetch(node_set[node].backend(), memory.parts[node].states + from * size,
                           (to - from) * size));
  }
  for_each_piece([&](u32 node, u32 slot, std::span<std::byte> piece) {
    std::copy_n(&copies[node][(slot - slots[node].first) * size], piece.size(), piece.data());
  });
}

std::vector<std::byte> read_living_states(NodeSet& node_set, const GroupMemory& memory,
                                          std::size_t size) {
  std::vector<std::byte> living;
  for (u32 node = 0; node < node_set.size(); ++node) {
    NodeBackend& backend = node_set[node].backend();
    const GroupPart& part = memory.parts[node];
    if (part.slots == 0) continue;
    const u32 used = ever_used(backend, part.details.free);
    const std::vector<Life> lives = fetch(backend, part.details.lives, used);
    const std::vector<std::byte> states = fetch(backend, part.states, used * size);
    for (std::size_t i = 0; i < used; ++i) {
      if (lives[i].stage == LifeStage::running)
        living.insert(living.end(), &states[i * size], &states[i * size] + size);
    }
  }
  return living;
}

}  // namespace ringlet::detail
