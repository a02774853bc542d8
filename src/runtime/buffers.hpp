#pragma once

#include <ringlet/buffer.hpp>
#include <unordered_map>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// The memory behind Buffer handles. Any thread may call it: a Hold is its lock.
class Buffers {
 public:
  static constexpr std::size_t most_bytes = (std::size_t{1} << (64 - BufferId::number_bits)) - 1;
  static constexpr std::size_t most_buffers = table_entries;

  explicit Buffers(NodeParts node) : node_(node) {}

  /// An empty `initial` gives a zeroed buffer.
  BufferId allocate(std::size_t count, std::size_t size, Bytes initial, bool replicated);
  BufferId adopt(std::byte* data, std::size_t count, std::size_t size, std::size_t alignment);
  void read(BufferId buffer, std::span<std::byte> values);
  void write(BufferId buffer, Bytes values);
  void release(BufferId buffer);

  // These are for checkpoints, which call them under a Hold.

  /// Returns each buffer's entry on the first node, and whether the buffer is replicated.
  std::vector<std::pair<BufferEntry, bool>> entries() const;
  void restore(u32 id, Bytes contents, bool replicated);
  /// Removes every buffer, to undo a restore that failed.
  void forget_all();

  static u64 ids_allocated();
  static void skip_ids_to(u64 dealt);

 private:
  struct Record {
    std::vector<std::byte*>
        data;  ///< Its address on each node that can use it. Those nodes come first.
    std::size_t bytes;
    bool replicated = false;
    std::vector<Memory> owned{};
    u32 id = 0;
  };

  std::size_t bytes_for(std::size_t count, std::size_t size) const;
  BufferId add(Record record);
  Record filled(std::size_t bytes, Bytes initial, bool replicated) const;
  void enter(Record record);
  void erase_entry(u32 place) const;
  Record& record_of(BufferId buffer);

  NodeParts node_;
  std::unordered_map<u32, Record> records_;  ///< By their indices in the nodes' table.
};

}  // namespace ringlet::detail
