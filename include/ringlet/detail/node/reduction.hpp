// The record of a reduction, which collects the answers to one question.
//
// The question is a broadcast with `question_bit`, and with a QuestionTrailer as its last word. The
// record lies in the heap of the *collector*: the asking actor's node, or for the host the first
// node that it sends the question to (lane_signals.hpp). It is opened before the broadcast is
// split. Then:
//
// 1. Each handler's answer is stored in the record (answers.hpp). A Group's answer has the cell for
//    its index. Those of a pool or a keyed group take the next free cell. Their number is not known
//    beforehand, so their cells lie in further blocks of the heap, each as large as all before it.
// 2. Whoever accounts for the last position broadcasts a `fold` signal to some system actors.
// 3. Those combine the cells in a tree whose shape depends only on the number of answers
//    (fold.hpp). The last to finish answers the asker and frees the record.
//
// So the result depends on neither timing nor placement. The host also makes and reads records, for
// checkpoints.
#pragma once

#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/reduce.hpp>

namespace ringlet::detail {

/// Names a record by its node and its block of that node's heap.
struct Collector {
  /// No asker's token has this bit without a higher one.
  static constexpr u64 mark = u64{1} << 61;

  u64 bits = 0;

  static constexpr Collector at(u32 node, u64 block) { return {mark | u64{node} << 40 | block}; }
  constexpr bool is_open() const { return bits >> 61 == 1; }
  constexpr u32 node() const { return (bits >> 40) % max_nodes; }
  constexpr u64 block() const { return bits % (u64{1} << 40); }
};

/// The 12 bytes of a question's last word.
struct QuestionTrailer {
  ReductionKind kind;
  u32 halves[2];  ///< The Collector. In a lane it may not be known yet; see lane_signals.hpp.

  static constexpr QuestionTrailer of(ReductionKind kind, u64 token) {
    return {kind, {static_cast<u32>(token), static_cast<u32>(token >> 32)}};
  }
  constexpr u64 token() const { return halves[0] | u64{halves[1]} << 32; }
};
static_assert(sizeof(QuestionTrailer) == continuation_bytes);

/// The bytes of a question whose message has that size.
constexpr u32 question_bytes(u32 message_bytes) {
  return words_for(token_bytes + message_bytes) * continuation_bytes;
}

/// The bytes of a question as it is sent.
template <class M>
struct Question {
  u32 parts[question_bytes(wire_size<M>()) / 4 - 3]{};
  QuestionTrailer trailer;
};

template <class M>
requires(wire_size<M>() == 0) struct Question<M> {
  QuestionTrailer trailer;
};

template <class M>
RINGLET_DETAIL_INLINE Question<M> question_of(const M& message, QuestionTrailer trailer) {
  Question<M> question{};
  copy_bytes(writable_bytes_of(question), bytes_of(message), wire_size<M>());
  question.trailer = trailer;
  return question;
}

/// The tree in which `count` cells are combined. Each *unit* has 32 threads, and each thread
/// combines `each` neighbouring cells. A node of the tree then has up to 32 children.
struct FoldShape {
  static constexpr u32 width = 32;
  static constexpr u32 most_units = width * width;

  u32 each;
  u32 units;

  static constexpr FoldShape of(u32 count) {
    const u32 each = (count - 1) / (width * most_units) + 1;
    return {each, (count - 1) / (width * each) + 1};
  }
};

/// Some neighbouring cells of a record. Their values come first. In a ranked record, three more
/// arrays follow, in the order of the functions that give them.
struct CellBlock {
  std::byte* start;
  u32 first;
  u32 count;
  u32 value_bytes;

  static constexpr u64 ranked_bytes = sizeof(u64) + 2 * sizeof(u32);

  RINGLET_DETAIL_INLINE std::byte* value(u32 cell) const {
    return start + u64{cell - first} * value_bytes;
  }
  /// A hash of the key, or of the index in the pool, of the actor that gave the value.
  RINGLET_DETAIL_INLINE u64* rank(u32 cell) const {
    return reinterpret_cast<u64*>(value(first + count)) + (cell - first);
  }
  /// The values are hashed by rank into as many lists. These two link them, by number plus one.
  RINGLET_DETAIL_INLINE u32* list_head(u32 cell) const {
    return reinterpret_cast<u32*>(rank(first + count)) + (cell - first);
  }
  RINGLET_DETAIL_INLINE u32* list_link(u32 cell) const { return list_head(cell) + count; }
};

/// A record's start. The partial results follow, and then a Group's cells.
struct alignas(16) Reduction {
  /// The size of a partial result of `sum`, `minimum` or `maximum`.
  static constexpr u32 number_partial_bytes = 48;
  static constexpr u32 first_block_cells = 1024;
  static constexpr u32 most_blocks = 22;
  /// Stands for the address of a block that the heap had no room for.
  static constexpr u64 refused_block = 1;

  u64 asker;  ///< The token that gets the result.
  /// The positions that are not accounted for, above the number of Contributions on their way. That
  /// number may be negative, but the whole is zero only once both are.
  u64 remaining;
  Header question;  ///< With the address of the first receiver.
  ReductionKind kind;
  u32 type;  ///< The receivers' type number on this node.
  u32 positions;
  u32 count;        ///< How many cells are taken.
  u32 status;       ///< The first thing that went wrong, or `status_ok`.
  Failure failure;  ///< Set with `status_failed`.
  /// How many children have finished: for each node above the units, then for the root, and last
  /// for the step that links the cells.
  u64 arrivals[FoldShape::width + 2];
  u64 blocks[most_blocks];  ///< For a pool or a keyed group, the address of each block, or zero.

  /// Makes the record for `positions` actors from `question` on.
  RINGLET_DETAIL_INLINE static Reduction plan(Header question, u32 positions, ReductionKind kind,
                                              u32 type, u64 asker) {
    Reduction record{};
    record.asker = asker;
    record.remaining = u64{positions} << 32;
    record.question = question;
    record.kind = kind;
    record.type = type;
    record.positions = positions;
    record.count = question.pooled() ? 0 : positions;
    return record;
  }

  /// Whether the cells are in no fixed order, and must be given one by their ranks.
  constexpr bool is_ranked() const {
    return question.pooled() && kind.operation == ReduceOperation::combine;
  }
  constexpr u32 partial_bytes() const {
    return kind.operation == ReduceOperation::combine ? (kind.result_bytes + 31U) / 16 * 16
                                                      : number_partial_bytes;
  }
  constexpr u64 values_offset() const {
    const u32 units = positions / FoldShape::width + 1;
    const bool has_most = question.pooled() || units > FoldShape::most_units;
    return sizeof(Reduction) +
           u64{(has_most ? FoldShape::most_units : units) + FoldShape::width} * partial_bytes();
  }
  RINGLET_DETAIL_INLINE u32 size_class() const {
    return Heap::class_for(values_offset() +
                           (question.pooled() ? 0 : u64{positions} * kind.value_bytes()));
  }

  RINGLET_DETAIL_INLINE std::byte* partial(u32 i) {
    return writable_bytes_of(*this) + sizeof(Reduction) + u64{i} * partial_bytes();
  }
  /// A Group's cells.
  RINGLET_DETAIL_INLINE std::byte* values() { return writable_bytes_of(*this) + values_offset(); }

  // The blocks of a pool's or a keyed group's cells.

  RINGLET_DETAIL_INLINE static u32 block_for(u32 cell) {
    return bit_width(cell / first_block_cells);
  }
  RINGLET_DETAIL_INLINE CellBlock block(u32 number, u64 address) const {
    const u32 first = number == 0 ? 0 : first_block_cells << (number - 1);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): workers exchange the address as a number
    return {reinterpret_cast<std::byte*>(address), first, number == 0 ? first_block_cells : first,
            kind.value_bytes()};
  }
  RINGLET_DETAIL_INLINE u32 class_of_block(u32 number) const {
    return Heap::class_for(block(number, 0).count *
                           (kind.value_bytes() + (is_ranked() ? CellBlock::ranked_bytes : 0)));
  }

  /// Returns the block that has that cell, once all the answers have come.
  RINGLET_DETAIL_INLINE CellBlock around(u32 cell) {
    if (!question.pooled()) return {values(), 0, positions, kind.value_bytes()};
    return block(block_for(cell), blocks[block_for(cell)]);
  }
};

/// Frees a record that nobody uses any more.
RINGLET_DETAIL_OUT_OF_LINE void close_reduction(const Node& node, Reduction& record) {
  RINGLET_DETAIL_ROLLED
  for (u32 number = 0; number < Reduction::most_blocks && record.blocks[number] != 0; ++number) {
    if (record.blocks[number] == Reduction::refused_block) continue;
    node.heap.give(record.block(number, record.blocks[number]).start, record.class_of_block(number),
                   0);
  }
  node.heap.give(writable_bytes_of(record), record.size_class(), 0);
}

/// Returns a record of this node. The acquire makes other workers' writes to it visible.
RINGLET_DETAIL_INLINE Reduction& record_of(const Node& node, Collector collector) {
  acquire_fence();
  return *in_node_memory(reinterpret_cast<Reduction*>(node.heap.start + collector.block()));
}

/// Ends an ask of any kind without a Worker. The bytes are its value, or a Failure. The index in a
/// reply cell's header is not zero if the asker must look for losses.
RINGLET_DETAIL_OUT_OF_LINE void answer_directly(const Node& node, u64 token, u32 status,
                                                const std::byte* bytes = nullptr, u32 size = 0) {
  if (is_cell(token) && (status == status_ok || size == 0)) {
    const Header header = Header{}.with_form(Form::tell).with_message(status);
    const Envelope<> sent{header.with_index(node.knows_of_losses() ? 1 : 0), 0, bytes, size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a queue
    Word* cell = reinterpret_cast<Word*>(token);
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < sent.words(); ++i)
      publish_word<Scope::system>(cell[i], with_lap(sent.word(i), true));
    return;
  }
  const Word head = answer_head(node, token, status);
  const Envelope<> sent{header_of(head), head.payload, bytes, size};
  if (node.queues.post(node.queue_at(node.destination_of(head)), sent)) return;
  is_cell(token) ? reply(token | no_value_bit, status, NoValue{})
                 : lose_answer(node, token, Cause::queues);
}

/// Ends a reduction that has no answers. Only a sum has a value then.
RINGLET_DETAIL_INLINE void answer_for_nobody(const Node& node, u64 asker, ReductionKind kind) {
  const u64 zero = 0;
  is_sum(kind.operation) ? answer_directly(node, asker, status_ok, bytes_of(zero), sizeof zero)
                         : answer_directly(node, asker, status_of(DeadLetterReason::no_receiver));
}

/// Opens the record for a question to the actors from `to` up to `end`. If the result is not open,
/// the asker has had its answer, and the question must not be sent.
RINGLET_DETAIL_OUT_OF_LINE Collector open_reduction(const Node& node, Header to, u32 end,
                                                    ReductionKind kind, u64 asker) {
  const GroupEntry entry = node.groups.entry_of(to);
  const u32 positions = end - to.index();
  if (to.group() != null_group && positions == 0) {
    answer_for_nobody(node, asker, kind);
    return {};
  }
  if (!entry.holds(to) || (to.pooled() && !node.groups.details_of(to).is_open_address(to))) {
    node.count_dead(DeadLetterReason::no_receiver);
    node.note(Cause::no_receiver, to);
    answer_directly(node, asker, status_of(DeadLetterReason::no_receiver));
    return {};
  }
  const Reduction record = Reduction::plan(to, positions, kind, entry.type, asker);
  std::byte* block = node.heap.take(record.size_class(), 0);
  if (block == nullptr) {
    node.count_lost(Cause::heap, to);
    answer_directly(node, asker, status_of(DeadLetterReason::out_of_memory));
    return {};
  }
  copy_bytes(static_cast<std::byte*>(__builtin_assume_aligned(block, 16)), bytes_of(record),
             sizeof record);
  // Releases the record. It pairs with the acquire in `record_of`.
  fence<Scope::node>();
  return Collector::at(node.self(), static_cast<u64>(block - node.heap.start));
}

}  // namespace ringlet::detail
