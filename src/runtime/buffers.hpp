#pragma once

#include <ringlet/buffer.hpp>
#include <unordered_map>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// The memory behind Buffer handles. Any thread may call it: a Hold is its lock.
///
/// A buffer that is not replicated has a node, and only the nodes of that node's rank can use it.
class Buffers {
 public:
  static constexpr std::size_t most_bytes = (std::size_t{1} << (64 - BufferId::number_bits)) - 1;
  static constexpr std::size_t most_buffers = table_entries;

  /// A buffer, with its address on its node. That of a replicated one is the first node.
  struct Entry {
    BufferId id;
    u32 node;
    std::byte* data;
    bool replicated;
  };

  explicit Buffers(NodeParts node) : node_(node) {}

  /// Throws InvalidArgument if a buffer cannot have that many elements of that size.
  static std::size_t bytes_for(std::size_t count, std::size_t size);
  /// Throws InvalidArgument unless all those nodes can use the memory as a buffer.
  static void check_adopted(LocalRank& nodes, Bytes memory, std::size_t alignment);

  /// Makes a zeroed buffer.
  Entry allocate(std::size_t bytes, u32 node);
  BufferId replicate(Bytes values);
  BufferId adopt(std::span<std::byte> memory, u32 node, bool is_pinned);
  /// These two stop only the nodes that can use the buffer.
  void read(BufferId buffer, std::span<std::byte> values);
  void write(BufferId buffer, Bytes values);
  void release(BufferId buffer);

  // These are for checkpoints, which call them under a Hold.

  std::vector<Entry> entries() const;
  void restore(u32 id, Bytes contents, u32 node, bool replicated);
  /// Removes every buffer, to undo a restore that failed.
  void forget_all();

  static u64 ids_allocated();
  static void skip_ids_to(u64 dealt);

 private:
  struct Record {
    u32 node;
    std::byte* data;
    std::size_t bytes;
    std::vector<Memory> owned{};  ///< If it is replicated, one for each node.
    bool replicated = false;
    bool is_pinned = false;
    u32 id = 0;

    Entry entry() const { return {{id, bytes}, node, data, replicated}; }
  };

  void check_open() const;
  Entry add(Record record);
  Record on_node(std::size_t bytes, u32 node) const;
  Record on_each_node(Bytes values) const;
  bool is_used_by(const Record& record, u32 node) const;
  void enter(Record record);
  void erase_entry(u32 place) const;
  Record& record_of(BufferId buffer);
  /// Holds the nodes that could be writing to the buffer or reading it.
  const Record& hold_users_of(BufferId buffer);

  NodeParts node_;
  std::unordered_map<u32, Record> records_;  ///< By their indices in the nodes' table.
};

}  // namespace ringlet::detail
