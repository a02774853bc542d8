#include "runtime/buffers.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

constinit IdAllocator buffer_ids{(1U << BufferId::number_bits) - 1};

}  // namespace

void Buffers::check_open() const {
  if (node_.status.gate.any(Gate::closed)) node_.status.throw_closed();
}

std::size_t Buffers::bytes_for(std::size_t count, std::size_t size) {
  if (count <= most_bytes / size) return count * size;
  throw InvalidArgument{fmt::format("{} elements of {} bytes are over a buffer's limit of {} bytes",
                                    count, size, most_bytes)};
}

void Buffers::check_adopted(LocalRank& nodes, Bytes memory, std::size_t alignment) {
  if (memory.empty()) return;
  if (memory.data() == nullptr ||
      reinterpret_cast<std::uintptr_t>(memory.data()) % alignment != 0) {
    throw InvalidArgument{
        fmt::format("the pointer to adopt is null or not aligned to {} bytes", alignment)};
  }
  nodes.check_common(memory);
}

Buffers::Record Buffers::on_node(std::size_t bytes, u32 node) const {
  NodeSet& node_set = node_.node_set;
  if (node >= node_set.size()) {
    throw InvalidArgument{
        fmt::format("there is no node {}: the system has {}", node, node_set.size())};
  }
  const Memory memory =
      node_set.rank_of(node).allocate_common(node_set.place_of(node), bytes, "a buffer");
  return {node, memory.get(), bytes, {memory}};
}

Buffers::Record Buffers::on_each_node(Bytes values) const {
  std::vector<Memory> copies;
  for (const NodeMemory& memory : node_.node_set) {
    copies.push_back(memory.backend().allocate(values.size(), "a buffer"));
    store<std::byte>(memory.backend(), copies.back().get(), values);
  }
  return {0, copies.front().get(), values.size(), copies, true};
}

Buffers::Entry Buffers::allocate(std::size_t bytes, u32 node) {
  check_open();
  return add(on_node(bytes, node));
}

BufferId Buffers::replicate(Bytes values) {
  check_open();
  return add(on_each_node(values)).id;
}

BufferId Buffers::adopt(std::span<std::byte> memory, u32 node, bool is_pinned) {
  check_open();
  return add({.node = node, .data = memory.data(), .bytes = memory.size(), .is_pinned = is_pinned})
      .id;
}

bool Buffers::is_used_by(const Record& record, u32 node) const {
  return record.replicated || &node_.node_set.rank_of(node) == &node_.node_set.rank_of(record.node);
}

Buffers::Entry Buffers::add(Record record) {
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  if (records_.size() == most_buffers) {
    throw InvalidArgument{fmt::format(
        "a system holds at most {} buffers; release some, or slice larger ones", most_buffers)};
  }
  record.id = buffer_ids.next([&](u32 next) { return records_.contains(next % table_entries); });
  const Entry entry = record.entry();
  enter(std::move(record));
  return entry;
}

void Buffers::enter(Record record) {
  const u32 place = record.id % table_entries;
  const Record& added = records_.emplace(place, std::move(record)).first->second;
  const bool is_shared = added.is_pinned || node_.node_set.rank_of(added.node).size() > 1;
  const Sharing sharing = added.replicated ? Sharing::constant
                          : is_shared      ? Sharing::system
                                           : Sharing::node;
  const auto enter_on = [&](u32 node) {
    std::byte* const data = added.replicated ? added.owned[node].get() : added.data;
    const bool usable = is_used_by(added, node);
    node_.node_set[node].set_buffer(
        place, {usable ? data : nullptr, usable ? added.bytes : 0, added.id, sharing});
  };
  try {
    node_.leases.for_each_node(enter_on);
  } catch (const Timeout&) {
    // No handler can have the buffer's id, so the entries that were set are never used.
    records_.erase(place);
    throw;
  }
}

void Buffers::erase_entry(u32 place) const {
  node_.leases.for_each_node([&](u32 node) { node_.node_set[node].set_buffer(place, {}); });
}

std::vector<Buffers::Entry> Buffers::entries() const {
  std::vector<Entry> all;
  all.reserve(records_.size());
  for (const auto& [place, record] : records_) all.push_back(record.entry());
  return all;
}

void Buffers::restore(u32 id, Bytes contents, u32 node, bool replicated) {
  Record record = replicated ? on_each_node(contents) : on_node(contents.size(), node);
  if (!replicated) store<std::byte>(node_.node_set[node].backend(), record.data, contents);
  record.id = id;
  enter(std::move(record));
}

void Buffers::forget_all() {
  for (const auto& [place, record] : records_) erase_entry(place);
  records_.clear();
}

u64 Buffers::ids_allocated() { return buffer_ids.dealt(); }

void Buffers::skip_ids_to(u64 dealt) { buffer_ids.skip_to(dealt); }

Buffers::Record& Buffers::record_of(BufferId buffer) {
  const auto found = records_.find(buffer.number() % table_entries);
  if (found == records_.end() || found->second.id != buffer.number() ||
      buffer.offset() + buffer.bytes > found->second.bytes) {
    throw InvalidArgument{"the buffer is null, was released, or belongs to another system"};
  }
  return found->second;
}

const Buffers::Record& Buffers::hold_users_of(BufferId buffer) {
  const Record& record = record_of(buffer);
  node_.leases.hold_nodes([&](u32 node) { return !record.replicated && is_used_by(record, node); });
  return record;
}

void Buffers::read(BufferId buffer, std::span<std::byte> values) {
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  const Record& record = hold_users_of(buffer);
  node_.node_set[record.node].backend().read(values, record.data + buffer.offset());
}

void Buffers::write(BufferId buffer, Bytes values) {
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  const Record& record = hold_users_of(buffer);
  store<std::byte>(node_.node_set[record.node].backend(), record.data + buffer.offset(), values);
}

void Buffers::release(BufferId buffer) {
  std::vector<Memory> freed_after_the_hold;
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  freed_after_the_hold = record_of(buffer).owned;
  erase_entry(buffer.number() % table_entries);
  records_.erase(buffer.number() % table_entries);
}

}  // namespace ringlet::detail
