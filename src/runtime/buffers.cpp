#include "runtime/buffers.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

constinit IdAllocator buffer_ids{(1U << BufferId::number_bits) - 1};

}  // namespace

std::size_t Buffers::bytes_for(std::size_t count, std::size_t size) const {
  Status& status = node_.status;
  if (status.gate.any(Gate::closed)) status.throw_closed();
  if (count <= most_bytes / size) return count * size;
  throw InvalidArgument{fmt::format("{} elements of {} bytes are over a buffer's limit of {} bytes",
                                    count, size, most_bytes)};
}

Buffers::Record Buffers::filled(std::size_t bytes, Bytes initial, bool replicated) const {
  constexpr std::string_view purpose = "a buffer";
  NodeSet& node_set = node_.node_set;
  Record record{{}, bytes, replicated};
  for (u32 node = 0; node < (replicated ? node_set.size() : 1); ++node) {
    NodeBackend& backend = node_set[node].backend();
    record.owned.push_back(replicated ? backend.allocate(bytes, purpose)
                                      : node_set.local().allocate_common(bytes, purpose));
    record.data.push_back(record.owned.back().get());
    backend.write({record.data.back(), initial.size()}, initial.data());
  }
  if (!replicated) record.data.resize(node_set.local().size(), record.owned.front().get());
  return record;
}

BufferId Buffers::allocate(std::size_t count, std::size_t size, Bytes initial, bool replicated) {
  return add(filled(bytes_for(count, size), initial, replicated));
}

BufferId Buffers::adopt(std::byte* data, std::size_t count, std::size_t size,
                        std::size_t alignment) {
  const std::span memory{data, bytes_for(count, size)};
  if (count != 0) {
    if (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
      throw InvalidArgument{
          fmt::format("the pointer to adopt is null or not aligned to {} bytes", alignment)};
    }
    node_.node_set.local().check_common(memory);
  }
  return add({std::vector(node_.node_set.local().size(), data), memory.size()});
}

BufferId Buffers::add(Record record) {
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  if (records_.size() == most_buffers) {
    throw InvalidArgument{fmt::format(
        "a system holds at most {} buffers; release some, or slice larger ones", most_buffers)};
  }
  record.id = buffer_ids.next([&](u32 next) { return records_.contains(next % table_entries); });
  const BufferId id{record.id, record.bytes};
  enter(std::move(record));
  return id;
}

void Buffers::enter(Record record) {
  const u32 place = record.id % table_entries;
  const Record& added = records_.emplace(place, std::move(record)).first->second;
  const auto enter_on = [&](u32 node) {
    const bool usable = node < added.data.size();
    NodeMemory& memory = node_.node_set[node];
    const bool is_pinned = usable && added.owned.empty() && added.bytes != 0 &&
                           memory.backend().is_pinned(added.data[node]);
    const Sharing sharing = added.replicated                                 ? Sharing::constant
                            : is_pinned || node_.node_set.local().size() > 1 ? Sharing::system
                                                                             : Sharing::node;
    memory.set_buffer(
        place, {usable ? added.data[node] : nullptr, usable ? added.bytes : 0, added.id, sharing});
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

std::vector<std::pair<BufferEntry, bool>> Buffers::entries() const {
  std::vector<std::pair<BufferEntry, bool>> all;
  all.reserve(records_.size());
  for (const auto& [place, record] : records_)
    all.emplace_back(BufferEntry{record.data.front(), record.bytes, record.id}, record.replicated);
  return all;
}

void Buffers::restore(u32 id, Bytes contents, bool replicated) {
  Record record = filled(contents.size(), contents, replicated);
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

void Buffers::read(BufferId buffer, std::span<std::byte> values) {
  const Leases::Hold hold{node_.leases};
  node_.backend().read(values, record_of(buffer).data.front() + buffer.offset());
}

void Buffers::write(BufferId buffer, Bytes values) {
  if (values.size() != buffer.bytes) {
    throw InvalidArgument{fmt::format("{} bytes were given for a buffer of {}; write to a slice",
                                      values.size(), buffer.bytes)};
  }
  const Leases::Hold hold{node_.leases};
  node_.backend().write({record_of(buffer).data.front() + buffer.offset(), values.size()},
                        values.data());
}

void Buffers::release(BufferId buffer) {
  std::vector<Memory> freed_after_the_hold;
  const Leases::Hold hold{node_.leases, Leases::Hold::Nodes::none_yet};
  freed_after_the_hold = record_of(buffer).owned;
  erase_entry(buffer.number() % table_entries);
  records_.erase(buffer.number() % table_entries);
}

}  // namespace ringlet::detail
