#include "runtime/group_states.hpp"

#include <cstring>
#include <deque>

namespace ringlet::detail {
namespace {

/// `initial` is one state to repeat, or all of them.
void fill(NodeBackend& backend, std::span<std::byte> states, Bytes initial) {
  const auto is_zero = [](std::byte value) { return value == std::byte{0}; };
  if (states.empty() || std::all_of(initial.begin(), initial.end(), is_zero)) return;
  backend.write(states.first(initial.size()), initial.data());
  for (std::size_t done = initial.size(); done < states.size(); done *= 2) {
    backend.copy(states.subspan(done, std::min(done, states.size() - done)), states.data());
  }
}

/// Returns the states of a node's slots. `initial` has one for each position, or one for all.
std::vector<std::byte> states_for(const GroupMemory& memory, u32 node, Bytes initial) {
  const std::size_t size = memory.containers.size();
  std::vector<std::byte> states(memory.parts[node].slots * size);
  memory.distribution->for_each_chunk([&](Home home, u32 first, u32 count) {
    for (u32 i = 0; home.node == node && i < count; ++i) {
      std::byte* state = &states[(home.slot + i) * size];
      std::memcpy(state, &initial[initial.size() > size ? (first + i) * size : 0], size);
      for (const GeneratorPlace& place : memory.generators) place.give_stream(state, first + i);
    }
  });
  return states;
}

/// Joins the states of several nodes. `order` gives each one's part, and its place in that.
FlatStates joined(const ContainerLayout& layout, std::vector<FlatStates> parts,
                  const std::vector<Home>& order) {
  if (parts.size() == 1) return std::move(parts.front());
  // The host's own containers have addresses that need no node to go with them.
  std::deque<HostStates> objects;
  for (FlatStates& part : parts) objects.emplace_back(layout, std::move(part));
  std::vector<std::byte> states(order.size() * layout.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    std::memcpy(&states[i * layout.size()], objects[order[i].node].at(order[i].slot),
                layout.size());
  return flatten(layout, std::move(states), gather_from_host);
}

FlatStates flatten_on(NodeMemory& node, const ContainerLayout& layout,
                      std::vector<std::byte> states) {
  return flatten(layout, std::move(states), HeapSource::in_place(node.backend(), node.node().heap));
}

}  // namespace

void put_initial_state(NodeSet& node_set, const GroupMemory& memory, Bytes state,
                       const GatherElements& gather) {
  const FlatStates flat = flatten(memory.containers, {state.begin(), state.end()}, gather);
  for (u32 node = 0; node < node_set.size(); ++node) {
    fill(node_set[node].backend(),
         {const_cast<std::byte*>(memory.parts[node].details.initial), state.size()},
         upload_containers(node_set, node, memory.containers, flat));
  }
}

void put_spawned_states(NodeSet& node_set, const GroupMemory& memory, Bytes initial) {
  const ContainerLayout& layout = memory.containers;
  const bool is_one = initial.size() == layout.size();
  const bool are_all_alike =
      is_one && memory.generators.empty() &&
      (!layout.has_containers() ||
       flatten(layout, {initial.begin(), initial.end()}, gather_from_host).contents.empty());
  const bool is_ready =
      are_all_alike || (memory.generators.empty() && memory.distribution->only() && !is_one);
  for (u32 node = 0; node < node_set.size(); ++node) {
    const GroupPart& part = memory.parts[node];
    if (part.slots == 0) continue;
    const std::vector<std::byte> dealt =
        is_ready ? std::vector<std::byte>{} : states_for(memory, node, initial);
    const Bytes own = is_ready ? initial : dealt;
    for (std::byte* array : {part.states, part.details.restart_states}) {
      if (array == nullptr) continue;
      const std::span to{array, part.slots * layout.size()};
      if (!layout.has_containers()) {
        fill(node_set[node].backend(), to, own);
        continue;
      }
      FlatStates flat = flatten(layout, {own.begin(), own.end()}, gather_from_host);
      fill(node_set[node].backend(), to,
           upload_containers(node_set, node, layout, std::move(flat)));
    }
  }
}

void read_states(NodeSet& node_set, const GroupMemory& memory, u32 first,
                 std::span<std::byte> states) {
  const std::size_t size = memory.containers.size();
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

FlatStatesRead read_flat_states(NodeSet& node_set, const GroupMemory& memory, u32 first,
                                u32 count) {
  const std::size_t size = memory.containers.size();
  std::vector<std::byte> all(count * size);
  read_states(node_set, memory, first, all);
  std::vector<std::vector<std::byte>> by_node(node_set.size());
  std::vector<Home> order;
  for (u32 i = 0; i < count; ++i) {
    const u32 node = memory.distribution->node_of(first + i);
    order.push_back({node, static_cast<u32>(by_node[node].size() / size)});
    by_node[node].insert(by_node[node].end(), &all[i * size], &all[i * size] + size);
  }
  std::vector<FlatStates> parts;
  for (u32 node = 0; node < node_set.size(); ++node)
    parts.push_back(flatten_on(node_set[node], memory.containers, std::move(by_node[node])));
  return {joined(memory.containers, std::move(parts), order)};
}

FlatStatesRead read_living_states(NodeSet& node_set, const GroupMemory& memory) {
  const std::size_t size = memory.containers.size();
  FlatStatesRead read;
  std::vector<FlatStates> parts;
  std::vector<Home> order;
  for (u32 node = 0; node < node_set.size(); ++node) {
    NodeBackend& backend = node_set[node].backend();
    const GroupPart& part = memory.parts[node];
    const std::size_t key_size = part.details.key_bytes;
    const u32 used = ever_used(backend, part.details.free);
    const std::vector<Life> lives = fetch(backend, part.details.lives, used);
    const std::vector<std::byte> states = fetch(backend, part.states, used * size);
    const std::vector<std::byte> keys = fetch(backend, part.details.keys, used * key_size);
    std::vector<std::byte> living;
    for (std::size_t i = 0; i < used; ++i) {
      if (lives[i].stage != LifeStage::running) continue;
      order.push_back({node, static_cast<u32>(living.size() / size)});
      living.insert(living.end(), &states[i * size], &states[i * size] + size);
      std::copy_n(keys.data() + i * key_size, key_size, std::back_inserter(read.keys));
    }
    parts.push_back(flatten_on(node_set[node], memory.containers, std::move(living)));
  }
  read.flat = joined(memory.containers, std::move(parts), order);
  return read;
}

}  // namespace ringlet::detail
