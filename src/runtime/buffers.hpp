#pragma once

#include <ringlet/buffer.hpp>
#include <unordered_map>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// The memory behind Buffer handles. Any thread may call it: the keeper's Hold is its lock.
class Buffers {
 public:
  static constexpr std::size_t most_bytes = (std::size_t{1} << (64 - BufferId::number_bits)) - 1;
  static constexpr std::size_t most_buffers = table_entries;

  explicit Buffers(NodeParts node) : node_(node) {}

  /// `initial` is empty for zeros.
  BufferId allocate(std::size_t count, std::size_t size, Bytes initial);
  BufferId adopt(std::byte* data, std::size_t count, std::size_t size, std::size_t alignment);
  void read(BufferId buffer, std::span<std::byte> values);
  void write(BufferId buffer, Bytes values);
  void release(BufferId buffer);

  // Under a Hold, for checkpoints.

  std::vector<BufferEntry> entries() const;
  void restore(u32 id, Bytes contents);
  /// Takes back a restore that failed.
  void forget_all();

  static u64 ids_dealt();
  static void deal_ids_past(u64 dealt);

 private:
  struct Record {
    BufferEntry entry;
    Memory owned;
  };

  std::size_t bytes_for(std::size_t count, std::size_t size) const;
  BufferId add(std::span<std::byte> memory, const Memory& owned);
  Memory filled(std::size_t bytes, Bytes initial) const;
  void enter(const BufferEntry& entry, const Memory& owned);
  Record& record_of(BufferId buffer);

  NodeParts node_;
  std::unordered_map<u32, Record> records_;  ///< By place in the table.
};

}  // namespace ringlet::detail
