#include "runtime/nodes/distribution.hpp"

#include <fmt/format.h>

#include <bit>
#include <ringlet/error.hpp>
#include <ringlet/pool.hpp>

namespace ringlet::detail {
namespace {

/// The shift at which one chunk covers every position.
constexpr u32 one_chunk = 32;
/// With this many chunks in each node's block, blocks differ in length by a sixteenth at most.
constexpr u32 chunks_per_block = 16;
constexpr u32 hashed_chunk_bits = 16;
/// A reduction's accounting takes a step for each chunk.
constexpr u32 cyclic_chunk_bits = 12;

u32 checked(u32 node, const OpenNodes& nodes) {
  if (std::binary_search(nodes.open.begin(), nodes.open.end(), node)) return node;
  throw InvalidArgument{
      node < nodes.total
          ? fmt::format("node {} is drained; reopen it first", node)
          : fmt::format("there is no node {}: the system has {}", node, nodes.total)};
}

u32 shift_for_blocks(u32 positions, std::size_t blocks) {
  return static_cast<u32>(std::bit_width(positions / (blocks * chunks_per_block) | 1)) - 1;
}

/// Returns the node of item `i`, when `count` items are dealt to the open nodes in blocks.
u32 block_node(u64 i, u64 count, const OpenNodes& nodes) {
  const u64 open = nodes.open.size();
  return nodes.open[count < open ? (nodes.turn + i) % open : i * open / count];
}

}  // namespace

Distribution::Distribution(u32 positions, u32 nodes, u32 shift,
                           const std::function<u32(u32)>& node_at)
    : positions_(positions), shift_(shift), slots_(nodes), spans_(nodes) {
  const u64 count = positions == 0 ? 1 : (u64{positions - 1} >> shift) + 1;
  if (count > most_chunks) {
    throw InvalidArgument{
        fmt::format("this placement of {} actors takes {} entries, and the limit is {}: use "
                    "blocks, or start and "
                    "end the range at multiples of a power of two",
                    positions, count, most_chunks)};
  }
  std::vector<u16> homes(count);
  u32 spare_bits = one_chunk - shift;
  for (u32 i = 0; i < count; ++i) {
    homes[i] = static_cast<u16>(node_at(static_cast<u32>(u64{i} << shift)));
    if (i != 0 && homes[i] != homes[i - 1])
      spare_bits = std::min(spare_bits, static_cast<u32>(std::countr_zero(i)));
  }
  // Lengthen the chunks as far as the changes of node allow.
  shift_ += spare_bits;
  for (u64 i = 0; i < count; i += u64{1} << spare_bits) chunks_.push_back({homes[i], 0});

  auto chunk = chunks_.begin();
  for_each_chunk([&](Home home, u32 first, u32 length) {
    (chunk++)->slot = slots_[home.node];
    spans_[home.node] = {slots_[home.node] == 0 ? first : spans_[home.node].first, first + length};
    slots_[home.node] += length;
  });
}

Distribution Distribution::on(u32 node, u32 positions, u32 nodes) {
  return {positions, nodes, one_chunk, [&](u32 /*position*/) { return node; }};
}

Distribution Distribution::of(const PlacementRule& rule, u32 positions, const OpenNodes& nodes) {
  using Kind = PlacementRule::Kind;
  if (rule.kind == Kind::one) return on(checked(rule.node, nodes), positions, nodes.total);
  if (rule.kind == Kind::function && !rule.choose)
    throw InvalidArgument{"Placement::by was given no function"};
  if (rule.kind == Kind::function && positions != 0) {
    return {positions, nodes.total, 0,
            [&](u32 position) { return checked(rule.choose(position), nodes); }};
  }
  if (nodes.open.size() == 1 || positions == 0)
    return on(nodes.open.front(), positions, nodes.total);
  if (rule.kind == Kind::cyclic) {
    const u32 bits = std::max(static_cast<u32>(std::bit_width(positions - 1)), cyclic_chunk_bits);
    const u32 shift = bits - cyclic_chunk_bits;
    return {positions, nodes.total, shift,
            [&](u32 position) { return nodes.open[(position >> shift) % nodes.open.size()]; }};
  }
  if (rule.kind == Kind::hash) {
    const u32 bits = std::max(static_cast<u32>(std::bit_width(positions - 1)), hashed_chunk_bits);
    return {positions, nodes.total, bits - hashed_chunk_bits,
            [&](u32 position) { return nodes.open[scatter(position + 1) % nodes.open.size()]; }};
  }
  const u32 shift = shift_for_blocks(positions, nodes.open.size());
  const u32 chunks = ((positions - 1) >> shift) + 1;
  return {positions, nodes.total, shift,
          [&](u32 position) { return block_node(position >> shift, chunks, nodes); }};
}

Distribution Distribution::listed(const PlacementList& list, u32 positions,
                                  const OpenNodes& nodes) {
  const u32 shift = std::min(list.shift, one_chunk);
  return {positions, nodes.total, shift,
          [&](u32 position) { return checked(list.nodes.at(u64{position} >> shift), nodes); }};
}

PlacementList Distribution::list() const {
  PlacementList list{shift_, {}};
  for (const Home chunk : chunks_) list.nodes.push_back(static_cast<u16>(chunk.node));
  return list;
}

Distribution Distribution::with(u32 first, const Distribution& part) const {
  if (part.positions_ == 0) return *this;
  const u32 end = first + part.positions_;
  const auto aligned = static_cast<u32>(std::countr_zero(first | (end == positions_ ? 0 : end)));
  return {positions_, static_cast<u32>(slots_.size()), std::min({shift_, part.shift_, aligned}),
          [&](u32 position) {
            return position >= first && position < end ? part.node_of(position - first)
                                                       : node_of(position);
          }};
}

Distribution Distribution::without(u32 node, const OpenNodes& nodes) const {
  if (slots_[node] == 0) return *this;
  const u32 shift = std::min(shift_, shift_for_blocks(slots_[node], nodes.open.size()));
  const u32 chunks = ((slots_[node] - 1) >> shift) + 1;
  u32 dealt = 0;
  return {positions_, nodes.total, shift, [&](u32 position) {
            return node_of(position) != node ? node_of(position)
                                             : block_node(dealt++, chunks, nodes);
          }};
}

bool Distribution::operator==(const Distribution& other) const {
  return shift_ == other.shift_ &&
         std::equal(chunks_.begin(), chunks_.end(), other.chunks_.begin(), other.chunks_.end(),
                    [](Home a, Home b) { return a.node == b.node; });
}

Homes Distribution::homes(Header first, u32 position_mask) const {
  if (only())
    return {nullptr, nullptr, first.index(), position_mask, positions_, static_cast<u16>(*only()),
            0};
  return {chunks_.data(),         spans_.data(), first.index(), position_mask, positions_, 0,
          static_cast<u8>(shift_)};
}

std::vector<u32> Distribution::chunk_positions(u32 node) const {
  std::vector<u32> positions;
  for_each_chunk([&](Home home, u32 first, u32 /*count*/) {
    if (home.node == node) positions.push_back(first);
  });
  return positions;
}

u32 Distribution::position_at(Home home) const {
  const u64 slot = home.slot;
  return chunk_positions(home.node).at(slot >> shift_) +
         static_cast<u32>(slot % (u64{1} << shift_));
}

std::vector<Home> Distribution::unpacked_chunks() const {
  std::vector<Home> chunks;
  for_each_chunk([&](Home home, u32 first, u32 /*count*/) {
    chunks.push_back({home.node, first});
  });
  return chunks;
}

}  // namespace ringlet::detail
