#include "runtime/buffers.hpp"

#include <fmt/core.h>

#include <ringlet/error.hpp>

#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

constinit IdDealer buffer_ids{(1U << BufferId::number_bits) - 1};

}  // namespace

std::size_t Buffers::bytes_for(std::size_t count, std::size_t size) const {
  Status& status = node_.mailbox.status;
  if (status.gate.any(Gate::closed)) status.throw_closed();
  if (count <= most_bytes / size) return count * size;
  throw InvalidArgument{fmt::format("{} elements of {} bytes are over a buffer's limit of {} bytes",
                                    count, size, most_bytes)};
}

Memory Buffers::filled(std::size_t bytes, Bytes initial) const {
  Memory memory = node_.backend.allocate(bytes, "a buffer");
  node_.backend.copy({memory.get(), initial.size()}, initial.data());
  return memory;
}

BufferId Buffers::allocate(std::size_t count, std::size_t size, Bytes initial) {
  const std::size_t bytes = bytes_for(count, size);
  const Memory memory = filled(bytes, initial);
  return add({memory.get(), bytes}, memory);
}

BufferId Buffers::adopt(std::byte* data, std::size_t count, std::size_t size,
                        std::size_t alignment) {
  const std::span memory{data, bytes_for(count, size)};
  if (count != 0) {
    if (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
      throw InvalidArgument{
          fmt::format("the pointer to adopt is null or not aligned to {} bytes", alignment)};
    }
    node_.backend.check_reachable(memory);
  }
  return add(memory, nullptr);
}

BufferId Buffers::add(std::span<std::byte> memory, const Memory& owned) {
  const Keeper::Hold hold{node_.keeper};
  if (records_.size() == most_buffers) {
    throw InvalidArgument{fmt::format(
        "a system holds at most {} buffers; release some, or slice larger ones", most_buffers)};
  }
  const u32 id = buffer_ids.next([&](u32 next) { return records_.contains(next % table_entries); });
  enter({memory.data(), memory.size(), id}, owned);
  return {id, memory.size()};
}

void Buffers::enter(const BufferEntry& entry, const Memory& owned) {
  records_.emplace(entry.id % table_entries, Record{entry, owned});
  node_.memory.set_buffer(entry.id % table_entries, entry);
}

std::vector<BufferEntry> Buffers::entries() const {
  std::vector<BufferEntry> all;
  all.reserve(records_.size());
  for (const auto& [place, record] : records_) all.push_back(record.entry);
  return all;
}

void Buffers::restore(u32 id, Bytes contents) {
  const Memory memory = filled(contents.size(), contents);
  enter({memory.get(), contents.size(), id}, memory);
}

void Buffers::forget_all() {
  for (const auto& [place, record] : records_) node_.memory.set_buffer(place, {});
  records_.clear();
}

u64 Buffers::ids_dealt() { return buffer_ids.dealt(); }

void Buffers::deal_ids_past(u64 dealt) { buffer_ids.skip_to(dealt); }

Buffers::Record& Buffers::record_of(BufferId buffer) {
  const auto found = records_.find(buffer.number() % table_entries);
  if (found == records_.end() || found->second.entry.id != buffer.number() ||
      buffer.offset() + buffer.bytes > found->second.entry.bytes) {
    throw InvalidArgument{"the buffer is null, was released, or belongs to another system"};
  }
  return found->second;
}

void Buffers::read(BufferId buffer, std::span<std::byte> values) {
  const Keeper::Hold hold{node_.keeper};
  node_.backend.copy(values, record_of(buffer).entry.data + buffer.offset());
}

void Buffers::write(BufferId buffer, Bytes values) {
  if (values.size() != buffer.bytes) {
    throw InvalidArgument{fmt::format("{} bytes were given for a buffer of {}; write to a slice",
                                      values.size(), buffer.bytes)};
  }
  const Keeper::Hold hold{node_.keeper};
  node_.backend.copy({record_of(buffer).entry.data + buffer.offset(), values.size()},
                     values.data());
}

void Buffers::release(BufferId buffer) {
  Memory freed_after_the_hold;
  const Keeper::Hold hold{node_.keeper};
  freed_after_the_hold = record_of(buffer).owned;
  node_.memory.set_buffer(buffer.number() % table_entries, {});
  records_.erase(buffer.number() % table_entries);
}

}  // namespace ringlet::detail
