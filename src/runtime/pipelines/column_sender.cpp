#include "runtime/pipelines/column_sender.hpp"

#include <fmt/format.h>

#include "mailbox/send/envelopes.hpp"
#include "mailbox/send/send_path.hpp"
#include "toolkit/graph/host_call.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail {
namespace {

void copy_in_stream(gpu::StreamRef stream, std::span<std::byte> to, const std::byte* from) {
  if (to.empty()) return;
  cuda::check(cuda::driver().cuMemcpyAsync(cuda::device_address(to.data()),
                                           cuda::device_address(from), to.size(), stream.handle()),
              "copying a column");
}

/// A copy of columns in the host's memory, which it makes once the stream has got there.
class HostColumns {
 public:
  HostColumns(gpu::StreamRef stream, const Columns& columns)
      : keys_(columns.count * columns.key_bytes),
        messages_(columns.count * columns.message_bytes),
        columns_(columns) {
    copy_in_stream(stream, keys_, std::exchange(columns_.keys, keys_.data()));
    copy_in_stream(stream, messages_, std::exchange(columns_.messages, messages_.data()));
    if (columns.count != 0)
      cuda::check(cuda::driver().cuStreamSynchronize(stream.handle()), "reading a column");
  }

  /// The result refers to this object.
  BulkSend untyped() const {
    return {columns_.count, columns_.wire_bytes, true, &columns_, &header_at, nullptr, &write};
  }

 private:
  /// Of a uniform send, only the way in which its answers come back is read from this.
  static Header header_at(const void* source, std::size_t /*i*/) {
    return static_cast<const Columns*>(source)->to.first;
  }

  static void write(const void* source, LaneRun run) {
    Columns columns = *static_cast<const Columns*>(source);
    columns.first_token = run.tokens.first;
    columns.token_step = static_cast<u32>(run.tokens.step);
    for (std::size_t i = run.first; i != run.first + run.count; ++i) {
      const u64 key = columns.key(i);
      for (u32 number = 0; number < columns.words_each(); ++number)
        run.ring.write(run.position++, columns.word(i, key, number));
    }
  }

  std::vector<std::byte> keys_;
  std::vector<std::byte> messages_;
  Columns columns_;
};

/// A job's memory holds the ColumnJob, the counts, the words and any reply cells, in that order.
class JobLayout {
 public:
  JobLayout(const Routing& routing, const Columns& columns, u32 cell_words)
      : plan_{.columns = columns,
              .spread = routing.spread_of(columns.to.first.group()),
              .shards = routing.topology().shards,
              .strips = 0,
              .strip_size = 0,
              .job = nullptr,
              .counts = nullptr,
              .words = nullptr,
              .cells = nullptr,
              .answers = nullptr,
              .answer_bytes = 0,
              .asker = 0},
        cell_words_(cell_words) {
    constexpr u64 step = 128;
    plan_.strip_size =
        static_cast<u32>(((columns.count - 1) / (ColumnPlan::max_strips * step) + 1) * step);
    plan_.strips = static_cast<u32>((columns.count - 1) / plan_.strip_size + 1);
  }

  std::size_t bytes() const {
    return words_offset() +
           sizeof(Word) * plan_.columns.count * (plan_.columns.words_each() + cell_words_);
  }

  ColumnPlan plan_in(std::byte* memory) const {
    ColumnPlan plan = plan_;
    plan.job = reinterpret_cast<ColumnJob*>(memory);
    plan.counts = reinterpret_cast<u32*>(plan.job + 1);
    plan.words = reinterpret_cast<Word*>(memory + words_offset());
    plan.cells = plan.words + plan.columns.count * plan.columns.words_each();
    return plan;
  }

 private:
  std::size_t words_offset() const {
    return sizeof(ColumnJob) + sizeof(u32) * max_partitions * plan_.strips;
  }

  ColumnPlan plan_;
  u32 cell_words_;
};

void check_words(u64 count, u32 words_each, const char* what) {
  if (count <= ColumnSender::most_words / words_each) return;
  throw InvalidArgument{
      fmt::format("a bulk send's {} {} take {} slots each, and the limit for one call is {} in all",
                  count, what, words_each, ColumnSender::most_words)};
}

}  // namespace

ColumnSender::ColumnSender(NodeParts node, const gpu::Device& device)
    : node_(node), context_(context_of(device)), memory_(node.status, context_) {}

void ColumnSender::check_reachable(std::span<const std::byte> memory, const char* what) const {
  if (memory.empty()) return;
  if (const auto problem = context_->why_unreachable(memory))
    throw InvalidArgument{fmt::format("a bulk send cannot use its {}: {}", what, *problem)};
}

Lane& ColumnSender::checked_lane(const Columns& columns) const {
  node_.status.check_sender();
  check_words(columns.count, columns.words_each(), "messages");
  check_reachable({columns.keys, columns.count * columns.key_bytes}, "indices or keys");
  check_reachable({columns.messages, columns.count * columns.message_bytes}, "messages");
  Lane& lane = *node_.lanes.of_this_thread().lane;
  lane.check_fits(columns.words_each());
  return lane;
}

bool ColumnSender::answers_on_gpu(AnswerPath path) const {
  return path == AnswerPath::cell && std::ranges::all_of(node_.node_set, [&](NodeMemory& node) {
           return node.backend().kind() == Backend::cuda &&
                  node.backend().device() == context_->ordinal();
         });
}

void ColumnSender::start(gpu::StreamRef stream, Lane& lane, const ColumnPlan& plan,
                         ColumnMemory::Block& block) {
  // Fresh memory holds a serial of zero.
  const ColumnSignal signal{serial_.fetch_add(2) + 1, node_.lanes.mark_of(lane).lane};
  for (const ColumnPass pass : {ColumnPass::count, ColumnPass::scan, ColumnPass::scatter})
    node_.backend().launch_column_pass(plan, pass, stream.handle());
  cuda::check(cuda::driver().cuStreamWriteValue32(
                  stream.handle(), cuda::device_address(bytes_of(*plan.job)), signal.serial, 0),
              "marking a column as sorted");
  const auto sorted = std::make_shared<cuda::Event>(context_, cuda::EventUse::spinning);
  sorted->record(stream.handle());
  // The stream might be waiting for a message that another sender would put behind the signal.
  if (lane.is_shared()) sorted->synchronize();

  const CheckpointBarrier::SharedLock uncut{node_.status.checkpoint_barrier};
  node_.status.pending_columns.add([sorted] { return sorted->happened(); });
  send(lane, envelope_of(column_signal, reinterpret_cast<u64>(plan.job), wire_bytes(signal)));
  block.lane = &lane;
  block.signal_end = lane.note_columns();
}

void ColumnSender::tell(gpu::StreamRef stream, const Columns& columns) {
  Lane& lane = checked_lane(columns);
  if (columns.count == 0 || !sends_on_gpu())
    return tell_many(lane, HostColumns{stream, columns}.untyped());
  const JobLayout layout{lane.path().routing, columns, 0};
  const ColumnMemory::Loan block = memory_.lend(stream.handle(), layout.bytes(), 0);
  start(stream, lane, layout.plan_in(block->device.get()), *block);
}

AskHandle ColumnSender::ask(gpu::StreamRef stream, StreamWaits& waits, Columns columns,
                            std::span<std::byte> answers, u32 size,
                            std::optional<Duration> timeout) {
  Lane& lane = checked_lane(columns);
  check_words(columns.count, words_for(size), "answers");
  check_reachable(answers, "array of answers");
  if (columns.count == 0) return ask_many(lane, HostColumns{stream, columns}.untyped(), 0, timeout);

  // Reserved first, so that no call is refused after its messages have been sent.
  StreamWaits::Place place = waits.reserve();
  SendPath& path = lane.path();
  const AnswerPath answer_path = path.routing.answer_path(columns.to.first);
  const bool has_cells = answers_on_gpu(answer_path);
  const JobLayout layout{path.routing, columns, has_cells ? words_for(size) : 0};
  const ColumnMemory::Loan block = memory_.lend(
      stream.handle(), sends_on_gpu() ? layout.bytes() : 0, has_cells ? 0 : answers.size());

  if (has_cells) {
    ColumnPlan plan = layout.plan_in(block->device.get());
    plan.columns.first_token = cell_token(plan.cells, size) | node_cell_bit;
    plan.columns.token_step = words_for(size) * sizeof(Word);
    plan.answers = answers.data();
    plan.answer_bytes = size;
    AskHandle pending = ask_at_once(lane, 1, 0, timeout, [&](Ask& ask) {
      plan.asker = ask.token(0, AnswerPath::cell) & ~cell_flags;
      start(stream, lane, plan, *block);
    });
    waits.add(stream, *pending, std::move(place));
    node_.backend().launch_column_pass(plan, ColumnPass::gather, stream.handle());
    return pending;
  }

  AskHandle pending = !sends_on_gpu()
                          ? ask_many(lane, HostColumns{stream, columns}.untyped(), size, timeout)
                          : ask_at_once(lane, columns.count, size, timeout, [&](Ask& ask) {
                              ColumnPlan plan = layout.plan_in(block->device.get());
                              const Tokens tokens = ask.tokens(answer_path);
                              plan.columns.first_token = tokens.first;
                              plan.columns.token_step = static_cast<u32>(tokens.step);
                              start(stream, lane, plan, *block);
                            });
  waits.add(stream, *pending, std::move(place));
  const std::span values{block->pinned.get(), answers.size()};
  enqueue_call(stream.handle(),
               [ask = std::shared_ptr{pending->share()}, values] { ask->copy_answers(values); });
  copy_in_stream(stream, answers, values.data());
  return pending;
}

}  // namespace ringlet::detail
