// How the answers to a reduction's question get into its record; see reduction.hpp.
//
// A round that asks a question calls `begin_question` before its handlers, and `end_question` after
// them. On the collector's node, a handler's answer is stored in the record at once. Any other node
// sends it there as a Contribution, and a system actor stores it.
//
// The race: many workers finish at once. Each changes `Reduction::remaining` with one atomic, so
// exactly one of them sees it reach zero. The fence before that atomic releases its answers.
#pragma once

#include <ringlet/detail/node/reduction.hpp>

namespace ringlet::detail {

/// What another node has for a record. A value or a Failure may follow it.
struct alignas(8) Contribution {
  Collector collector;
  u64 change;  ///< What it adds to `Reduction::remaining`.
  u64 rank;    ///< For a value: its actor's index in a Group, or else its rank.
  u32 status;
  u16 bytes;                ///< The size of what follows.
  bool after_loss = false;  ///< The sending node knows of a loss.
};

/// The message of `Signal::fold`.
struct FoldStep {
  Collector collector;
  u64 links;  ///< Whether this step only links the cells of a ranked record.
};

constexpr bool is_fold(Header header) {
  return header.signal() && signal_of(header) == Signal::fold;
}

RINGLET_DETAIL_INLINE Header system_actor_on(u32 node, u32 number) {
  return Header::address(system_actor_group,
                         node * system_actors_per_node + number % system_actors_per_node);
}

/// Records the first thing that goes wrong. `failure` is null unless a handler has failed.
RINGLET_DETAIL_INLINE void note_status(Reduction& record, u32 status, const std::byte* failure) {
  if (fill_cell(record.status, status) && failure != nullptr)
    copy_bytes(writable_bytes_of(record.failure), failure, sizeof(Failure));
}

/// Returns the cell for an answer, or null if the heap has no room for it.
///
/// Whoever gets a block's first cell takes the block from the heap, and the others wait for that.
RINGLET_DETAIL_INLINE std::byte* take_cell_for(const Node& node, Reduction& record, u64 rank) {
  if (!record.question.pooled()) {
    const u32 cell = static_cast<u32>(rank) - record.question.index();
    return record.around(cell).value(cell);
  }
  const CoalescedThreads threads{reinterpret_cast<u64>(&record)};
  u32 cell = threads.leads() ? fetch_add(record.count, threads.size()) : 0;
  cell = threads.from_leader(cell) + threads.rank();
  const u32 number = Reduction::block_for(cell);
  if (cell == record.block(number, 0).first) {
    std::byte* taken = node.heap.take(record.class_of_block(number), 0);
    if (taken == nullptr) node.note(Cause::heap, record.question);
    publish(record.blocks[number],
            taken != nullptr ? reinterpret_cast<u64>(taken) : Reduction::refused_block);
  }
  u64 address = 0;
  while ((address = observe(record.blocks[number])) == 0) back_off();
  if (address == Reduction::refused_block) {
    note_status(record, status_of(DeadLetterReason::out_of_memory), nullptr);
    return nullptr;
  }
  const CellBlock block = record.block(number, address);
  if (record.is_ranked()) {
    *block.rank(cell) = rank;
    *block.list_head(cell) = 0;
  }
  return block.value(cell);
}

/// The system actor that is a record's first unit. Records differ in it, so that small ones are
/// folded on different shards.
RINGLET_DETAIL_INLINE Header first_unit(const Node& node, Collector collector) {
  return system_actor_on(node.self(), static_cast<u32>(scatter(collector.bits) % 4096));
}

/// Has the units of that record take a step.
RINGLET_DETAIL_INLINE void start_fold(Worker& worker, const Reduction& record, FoldStep step) {
  const Header first =
      signal_to(first_unit(worker.node(), step.collector), Signal::fold, Form::continuation);
  const Node& node = worker.node();
  const BroadcastParts parts{node, first, first.index() + FoldShape::of(record.count).units,
                             Peers::none, 0};
  const Envelope<4> whole{first.with_form(Form::broadcast), parts.token(), bytes_of(step),
                          sizeof step};
  // The block that splits it refunds the empty parts for the other nodes.
  if (post_whole(worker.batch(), whole, parts.size() + node.links.nodes - 1)) return;
  send_parts(parts, [&](const BroadcastPart& part) {
    post_with_overdraft(node, part.queue, {part.header.bits, part.token}, step);
    return Cause::none;
  });
}

/// Adds to `Reduction::remaining`. If that reaches zero, it returns the record to fold, or ends a
/// reduction that has nothing to fold. Otherwise it returns null.
RINGLET_DETAIL_OUT_OF_LINE const Reduction* add_to_remaining(const Node& node, Collector collector,
                                                             u64 change) {
  fence<Scope::node>();
  auto& unacquired = *reinterpret_cast<Reduction*>(node.heap.start + collector.block());
  if (fetch_add(unacquired.remaining, change) + change != 0) return nullptr;
  Reduction& record = record_of(node, collector);
  if (record.status == status_ok && record.count != 0) return &record;
  if (record.status == status_ok) {
    answer_for_nobody(node, record.asker, record.kind);
  } else {
    answer_directly(node, record.asker, record.status, bytes_of(record.failure),
                    record.status == status_failed ? sizeof(Failure) : 0);
  }
  close_reduction(node, record);
  return nullptr;
}

RINGLET_DETAIL_OUT_OF_LINE void account_for(Worker& worker, Collector collector, u64 change) {
  if (const Reduction* record = add_to_remaining(worker.node(), collector, change))
    start_fold(worker, *record, {collector, record->is_ranked() ? 1U : 0U});
}

/// Handles a Contribution as a system actor.
RINGLET_DETAIL_INLINE void take_contribution(Worker& worker, const u32* message) {
  const auto taken = read_as<Contribution>(message);
  const std::byte* bytes = taken.bytes != 0 ? bytes_of(*message) + sizeof taken : nullptr;
  Reduction& record = record_of(worker.node(), taken.collector);
  if (taken.after_loss) publish(worker.node().counters->losses_elsewhere, 1U);
  if (taken.status != status_ok) {
    note_status(record, taken.status, bytes);
  } else if (std::byte* cell =
                 bytes != nullptr ? take_cell_for(worker.node(), record, taken.rank) : nullptr) {
    copy_bytes(cell, bytes, taken.bytes);
  }
  account_for(worker, taken.collector, taken.change);
}

/// Sends a value or a Failure to the collector's node.
template <class T>
RINGLET_DETAIL_INLINE void contribute(Worker& worker, u64 rank, u32 status, const T& value) {
  AskedQuestion& question = worker.batch().question;
  const Collector collector{question.collector};
  const Header to = system_actor_on(collector.node(), static_cast<u32>(rank));
  const Contribution contribution{collector, ~u64{0}, rank, status, sizeof(T)};
  if (post_value(worker, signal_to(to, Signal::contribute), 0,
                 Joined<Contribution, T>{contribution, value})) {
    fetch_add_in_block(question.sent, 1);
  } else {
    worker.node().note(Cause::queues, to);
    store_in_block(question.lost, 1);
  }
}

RINGLET_DETAIL_INLINE bool is_collector(const Node& node, Collector collector) {
  return !node.linked() || collector.node() == node.self();
}

/// The record of the round's question, which `begin_question` has acquired.
RINGLET_DETAIL_INLINE Reduction& asked_record(const Batch& batch) {
  return *in_node_memory(reinterpret_cast<Reduction*>(batch.node.heap.start +
                                                      Collector{batch.question.collector}.block()));
}

/// Takes an answer that has no cell at a known address.
template <class Value>
RINGLET_DETAIL_OUT_OF_LINE void collect_slowly(Worker& worker, u64 rank, const Value& value) {
  const Batch& batch = worker.batch();
  if (!is_collector(batch.node, {batch.question.collector}))
    return contribute(worker, rank, status_ok, value);
  if (std::byte* cell = take_cell_for(batch.node, asked_record(batch), rank))
    copy_bytes(static_cast<std::byte*>(__builtin_assume_aligned(cell, alignof(Value))),
               bytes_of(value), sizeof value);
}

/// Takes a handler's answer to the round's question. `rank()` gives its rank, if its actor is in a
/// pool or a keyed group.
template <class Value, class Rank>
RINGLET_DETAIL_INLINE void collect(Worker& worker, Header self, const Value& value, Rank rank) {
  if (const u64 cells = worker.batch().question.cells) {
    const u64 address = cells + u64{self.index()} * sizeof(Value);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): `cells` alone may lie outside the heap
    auto* cell = in_node_memory(reinterpret_cast<Value*>(address));
    return copy_bytes(
        static_cast<std::byte*>(__builtin_assume_aligned(writable_bytes_of(*cell), alignof(Value))),
        bytes_of(value), sizeof value);
  }
  worker.out_of_line([rank = self.pooled() ? rank() : self.index(), value = held(value)](
                         Worker& callee) { collect_slowly(callee, rank, *value); });
}

/// Makes the round's reduction end with that status. Call it only inside `Worker::out_of_line`.
RINGLET_DETAIL_OUT_OF_LINE void fail_question(Worker& worker, u32 status, const Failure& failure) {
  const Batch& batch = worker.batch();
  if (!is_collector(batch.node, {batch.question.collector}))
    return contribute(worker, 0, status, failure);
  note_status(asked_record(batch), status, bytes_of(failure));
}

/// How many of a part's receivers from the `first` up to the `end`th have their homes on the node
/// `home`. The part starts at `to`, has the indices below `limit`, and is one of those for
/// `shards`. It may stop once it has counted `enough`.
RINGLET_DETAIL_INLINE u32 count_at_home(const Homes& homes, Spread spread, u32 home, Shards shards,
                                        Header to, u32 limit, u32 first, u32 end,
                                        u32 enough = ~0U) {
  const auto before = [&](u32 index) { return shards.count_on_shard(spread, to.index(), index); };
  if (const u32 all = before(limit); end > all) end = all;
  if (homes.chunks == nullptr) return homes.only == home && first < end ? end - first : 0;
  u32 count = 0;
  RINGLET_DETAIL_ROLLED
  while (first < end && count < enough) {
    const auto index = static_cast<u32>(shards.nth_on_shard(spread, to.index(), first));
    const u32 chunk = 1U << homes.shift;
    const u32 in_chunk = chunk - homes.position_of(index) % chunk;
    const u32 next = in_chunk < limit - index ? before(index + in_chunk) : end;
    if (homes.of(index).node == home) count += (next < end ? next : end) - first;
    first = next;
  }
  return count;
}

/// Does what `count_at_home` does, with the node's tables.
RINGLET_DETAIL_OUT_OF_LINE u32 count_receivers(const Node& node, u32 home, Shards shards, Header to,
                                               u32 limit, u32 first, u32 end, u32 enough = ~0U) {
  return count_at_home(node.linked() ? node.links.homes[to.group()] : Homes{},
                       node.groups[to.group()].spread, home, shards, to, limit, first, end, enough);
}

/// Does what `count_receivers` does, for one shard's part on this node.
RINGLET_DETAIL_INLINE u32 count_receivers_here(const Node& node, Header to, u32 limit, u32 first,
                                               u32 end, u32 enough = ~0U) {
  return count_receivers(node, node.self(), node.queues.shards, to, limit, first, end, enough);
}

/// Tells the collector's node of a change that must not be lost.
RINGLET_DETAIL_INLINE void send_change(const Node& node, Collector collector, u64 change,
                                       u32 status) {
  const Header to = system_actor_on(collector.node(), static_cast<u32>(scatter(collector.bits)));
  const Word head{signal_to(to, Signal::contribute).bits, 0};
  post_with_overdraft(node, node.queue_at(node.destination_of(head)), head,
                      Contribution{collector, change, 0, status, 0, node.knows_of_losses()});
}

/// Accounts for a part of a question that there was no room for, so that the reduction still ends.
struct LoseQuestion {
  const Node& node;
  Collector collector;

  /// A part whose token has `for_peer_bit` is all that is for that node.
  RINGLET_DETAIL_COLD void operator()(const BroadcastPart& part) const {
    const bool is_whole = (part.token & for_peer_bit) != 0;
    const u64 count = count_receivers(node, is_whole ? (part.token >> 32) % max_nodes : node.self(),
                                      is_whole ? Shards::of(1) : node.queues.shards, part.header,
                                      part.end, 0, ~0U);
    if (count == 0) return;
    constexpr u32 status = status_of(DeadLetterReason::out_of_memory);
    if (!is_collector(node, collector))
      return send_change(node, collector, 0 - (count << 32), status);
    note_status(record_of(node, collector), status, nullptr);
    add_to_remaining(node, collector, 0 - (count << 32));
  }
};

/// Starts a reduction for a handler, whose request has the token `asker`.
template <class M>
RINGLET_DETAIL_INLINE void reduce(Worker& worker, Header to, u32 end, const M& message,
                                  ReductionKind kind, u64 asker) {
  worker.out_of_line([to, end, message = held(message), kind, asker](Worker& callee) {
    const Header header{to.bits | question_bit};
    const Collector collector = open_reduction(callee.node(), header, end, kind, asker);
    if (!collector.is_open()) return;
    const Question<M> question = question_of(*message, QuestionTrailer::of(kind, collector.bits));
    broadcast_bytes<4>(callee, header, end, bytes_of(question), sizeof question,
                       LoseQuestion{callee.node(), collector});
  });
}

/// One thread calls it before the handlers. The question is for `to`, and has `words` with that
/// `body`. Its receivers before the `first` have been served.
RINGLET_DETAIL_OUT_OF_LINE void begin_question(Batch& batch, Header to, const u32* body, u32 words,
                                               u32 first) {
  const Collector collector{read_as<QuestionTrailer>(body + 3 * std::size_t{words} - 4).token()};
  batch.question = {collector.bits, 0, 0, 0};
  if (!is_collector(batch.node, collector)) return;
  // With no receiver left on this node, nothing keeps the record from having ended already.
  if (batch.node.linked() && count_receivers_here(batch.node, to, body[0], first, ~0U, 1) == 0)
    return;
  Reduction& record = record_of(batch.node, collector);
  if (record.question.pooled()) return;
  batch.question.cells = reinterpret_cast<u64>(record.values()) -
                         u64{record.question.index()} * record.kind.value_bytes();
}

/// One thread calls it once the handlers have returned. They have served the question's receivers
/// from the `first` up to the `end`th.
RINGLET_DETAIL_OUT_OF_LINE void end_question(Batch& batch, Header to, u32 limit, u32 first,
                                             u32 end) {
  const Node& node = batch.node;
  const u32 served = count_receivers_here(node, to, limit, first, end);
  if (served == 0) return;
  Worker worker{batch, {0, Mode::unpaid}};
  // Nobody rejects the question to a stopped pool, whose answers would then be missed.
  if (to.pooled() &&
      !(node.groups.entry_of(to).holds(to) && node.groups.details_of(to).is_open_address(to)))
    fail_question(worker, status_of(DeadLetterReason::no_receiver), {});
  const Collector collector{batch.question.collector};
  const u64 change = batch.question.sent - (u64{served} << 32);
  if (is_collector(node, collector)) return account_for(worker, collector, change);
  send_change(node, collector, change,
              batch.question.lost != 0 ? status_of(DeadLetterReason::out_of_memory) : status_ok);
}

}  // namespace ringlet::detail
