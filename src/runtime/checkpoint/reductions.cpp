#include "runtime/checkpoint/reductions.hpp"

#include <algorithm>
#include <cstring>

#include "backend/transfer.hpp"
#include "runtime/checkpoint/stored_messages.hpp"
#include "runtime/containers/state_transfer.hpp"

namespace ringlet::detail {
namespace {

template <class T>
T front_of(Bytes bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

/// How many actors a broadcast from `first` up to `end` names, if it has one run in every `shards`.
u32 receivers_in(Header first, u32 end, u32 run_shift, u32 shards) {
  return Shards::of(shards).count_on_shard({~0U, 0, static_cast<u8>(run_shift), 0}, first.index(),
                                           end);
}

/// Calls `visit(block, count)` for the blocks that hold a record's cells, whose start is at `start`
/// in node memory.
template <class Visit>
void for_each_cell_block(const Reduction& record, std::byte* start, Visit visit) {
  if (!record.question.pooled()) {
    return visit(
        CellBlock{start + record.values_offset(), 0, record.positions, record.kind.value_bytes()},
        record.count);
  }
  for (u32 number = 0; record.block(number, 0).first < record.count; ++number) {
    const CellBlock block = record.block(number, record.blocks[number]);
    if (record.blocks[number] == Reduction::refused_block) return;
    visit(block, std::min(block.count, record.count - block.first));
  }
}

}  // namespace

ReductionCopy::Copy* ReductionCopy::find(Collector collector) {
  if (!collector.is_open()) return nullptr;
  const auto [found, fresh] = copies_.try_emplace(collector.bits);
  if (fresh) {
    NodeMemory& memory = node_set_[collector.node()];
    std::byte* start = memory.node().heap.start + collector.block();
    const Reduction record = fetch_one(memory.backend(), reinterpret_cast<const Reduction*>(start));
    if (!is_request(record.asker)) return nullptr;
    Copy& copy = found->second.emplace(Copy{record, count_++, {}, {}});
    const auto append = [&](std::vector<std::byte>& to, const std::byte* from, std::size_t bytes) {
      to.resize(to.size() + bytes);
      memory.backend().read(std::span{to}.last(bytes), from);
    };
    for_each_cell_block(record, start, [&](const CellBlock& block, u64 count) {
      append(copy.values, block.start, count * block.value_bytes);
      if (record.is_ranked())
        append(copy.ranks, bytes_of(*block.rank(block.first)), count * sizeof(u64));
    });
  }
  return found->second ? &*found->second : nullptr;
}

void ReductionCopy::take(Copy& copy, const Contribution& contribution, Bytes bytes) {
  Reduction& record = copy.record;
  record.remaining += contribution.change;
  if (contribution.status != status_ok) {
    note_status(record, contribution.status, bytes.empty() ? nullptr : bytes.data());
  } else if (!record.question.pooled() && !bytes.empty()) {
    const u64 cell = contribution.rank - record.question.index();
    std::ranges::copy(bytes, &copy.values.at(cell * bytes.size()));
  } else if (!bytes.empty()) {
    copy.values.insert(copy.values.end(), bytes.begin(), bytes.end());
    const Bytes rank = wire_bytes(contribution.rank);
    if (record.is_ranked()) copy.ranks.insert(copy.ranks.end(), rank.begin(), rank.end());
  }
}

std::optional<QueuedMessage> ReductionCopy::add(const QueuedMessage& message) {
  const Header header{message.header};
  const Bytes bytes = message.bytes.bytes;
  if (is_fold(header)) {
    find(front_of<FoldStep>(bytes).collector);
    return std::nullopt;
  }
  if (header.signal() && signal_of(header) == Signal::contribute) {
    const auto contribution = front_of<Contribution>(bytes);
    if (Copy* copy = find(contribution.collector))
      take(*copy, contribution, bytes.subspan(sizeof contribution, contribution.bytes));
    return std::nullopt;
  }
  QueuedMessage kept = message;
  if (!header.is_question()) return kept;
  if (Copy* copy = find(collector_of(message))) {
    const auto end = static_cast<u32>(message.token);
    copy->record.remaining -= u64{receivers_in(header, end, message.run_shift, message.shards)}
                              << 32;
    kept.token |= u64{copy->index + 1} << 32;
  }
  return kept;
}

std::vector<StoredReduction> ReductionCopy::finish() && {
  std::vector<StoredReduction> stored(count_);
  for (auto& [collector, copy] : copies_) {
    if (!copy) continue;
    Reduction& record = copy->record;
    // A part of the question has been lost.
    if (record.remaining != 0)
      note_status(record, status_of(DeadLetterReason::out_of_memory), nullptr);
    const Bytes failure = wire_bytes(record.failure);
    stored[copy->index] = {
        Header{record.question.bits & ~question_bit}.with_form(Form::continuation).bits,
        record.positions,
        record.asker,
        record.kind.operation,
        record.kind.number,
        record.kind.result_bytes,
        record.status,
        Blob::of(std::vector<std::byte>{failure.begin(), failure.end()}),
        Blob::of(std::move(copy->values)),
        Blob::of(std::move(copy->ranks))};
  }
  return stored;
}

std::vector<Collector> restore_reductions(const Image& image, NodeMemory& memory,
                                          const Groups& groups, QueueDraft& queues) {
  std::vector<Collector> collectors;
  if (image.reductions.empty()) return collectors;
  std::vector<u64> unasked(image.reductions.size());
  for_each_message(image.messages.bytes, [&](const StoredMessage& message) {
    if (message.kind != MessageKind::question) return;
    unasked[message.other] +=
        receivers_in({message.to}, message.end, static_cast<u32>(std::countr_zero(message.run)),
                     message.stride / message.run);
  });
  NodeBackend& backend = memory.backend();
  for (const StoredReduction& stored : image.reductions) {
    const Header question{stored.question | question_bit};
    const Groups::Record* group = groups.find(question);
    const bool is_gone = group == nullptr || group->type == nullptr;
    const auto count = static_cast<u32>(stored.values.bytes.size() / stored.kind().value_bytes());
    Reduction record = Reduction::plan(question, stored.positions, stored.kind(),
                                       is_gone ? 0 : group->entries.front().type, stored.request);
    record.remaining = unasked[collectors.size()] << 32;
    record.count = count;
    record.status = is_gone ? status_of(DeadLetterReason::no_receiver) : stored.status;
    record.failure = front_of<Failure>(stored.failure.bytes);

    std::vector<HeapBlock> blocks{{nullptr, record.size_class()}};
    for (u32 number = 0; question.pooled() && record.block(number, 0).first < count; ++number)
      blocks.push_back({nullptr, record.class_of_block(number)});
    take_blocks(memory, blocks, "the answers to the reductions under way");
    for (std::size_t i = 1; i < blocks.size(); ++i)
      record.blocks[i - 1] = reinterpret_cast<u64>(blocks[i].address);
    std::byte* start = blocks.front().address;
    store_one(backend, reinterpret_cast<Reduction*>(start), record);
    for_each_cell_block(record, start, [&](const CellBlock& block, u64 cells) {
      const u64 first = block.first;
      store<std::byte>(
          backend, block.start,
          stored.values.bytes.subspan(first * block.value_bytes, cells * block.value_bytes));
      if (!record.is_ranked()) return;
      store<std::byte>(backend, writable_bytes_of(*block.rank(block.first)),
                       stored.ranks.bytes.subspan(first * sizeof(u64), cells * sizeof(u64)));
      backend.zero(std::as_writable_bytes(std::span{block.list_head(block.first), cells}));
    });
    collectors.push_back(Collector::at(0, static_cast<u64>(start - memory.node().heap.start)));
    if (record.remaining != 0) continue;
    const Contribution nothing{collectors.back(), 0, 0, status_ok, 0};
    queues.add({signal_to(system_actor_on(0, 0), Signal::contribute).bits,
                0,
                0,
                0,
                {wire_bytes(nothing)},
                {}});
  }
  return collectors;
}

}  // namespace ringlet::detail
