#include "runtime/pipelines/column_sender.hpp"

#include <fmt/format.h>

#include <ringlet/detail/node/lane_signals.hpp>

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
    return {columns_.count, columns_.wire_bytes, true,    true,
            &columns_,      &header_at,          nullptr, &write};
  }

 private:
  /// An index outside the group gives the group's first address, which takes the same path.
  static Header header_at(const void* source, std::size_t i) {
    const Columns& columns = *static_cast<const Columns*>(source);
    const Header to = i < columns.count ? columns.header_for(columns.key(i)) : Header{};
    return to.group() != null_group ? to : columns.to.first;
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
  JobLayout(const Routing& routing, const GroupRoute* route, Places places, const Columns& columns,
            u32 cell_words)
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
              .asker = 0,
              .nodes = routing.topology().local,
              .homes = route != nullptr ? route->on_first_node : Homes{},
              .answering = static_cast<u32>(std::countr_zero(places.to_ulong()))},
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

ColumnSender::ColumnSender(Host& host, const gpu::Device& device)
    : host_(host), context_(context_of(device)), memory_(host.status(), context_) {}

void ColumnSender::check_reachable(std::span<const std::byte> memory, const char* what) const {
  if (memory.empty()) return;
  if (const auto problem = context_->why_unreachable(memory))
    throw InvalidArgument{fmt::format("a bulk send cannot use its {}: {}", what, *problem)};
}

ColumnSender::Path ColumnSender::path_for(const Columns& columns) const {
  host_.status().check_sender();
  check_words(columns.count, columns.words_each(), "messages");
  check_reachable({columns.keys, columns.count * columns.key_bytes}, "indices or keys");
  check_reachable({columns.messages, columns.count * columns.message_bytes}, "messages");
  Routing& routing = host_.routing();
  Path path{{routing.moves(), std::defer_lock}, host_.lanes().of_this_thread()};
  path.lanes.check_fits(columns.words_each());
  if (routing.has_routes()) {
    path.lanes.retry(0, [&] { return !routing.is_moving() && path.unmoved.try_lock(); });
    const LaneSet::Writing reading{path.lanes};
    path.route = routing.route_of(columns.to.first);
    path.places = routing.places_for(columns.to);
  }
  LocalRank& local = host_.nodes();
  path.is_on_gpu = local.node(0).kind() == Backend::cuda;
  for (u32 place = 0; place < local.size(); ++place) {
    const NodeBackend& node = local.node(place);
    const bool can_read = node.kind() == Backend::cuda &&
                          (node.device() == context_->ordinal() || local.are_peers(0, place));
    path.is_on_gpu = path.is_on_gpu && (can_read || !path.places[place]);
  }
  return path;
}

bool ColumnSender::answers_on_gpu(AnswerPath path) const {
  bool are_all_here = path == AnswerPath::cell;
  for (u32 place = 0; are_all_here && place < host_.nodes().size(); ++place) {
    const NodeBackend& node = host_.nodes().node(place);
    are_all_here = node.kind() == Backend::cuda && node.device() == context_->ordinal();
  }
  return are_all_here;
}

void ColumnSender::start(gpu::StreamRef stream, const Path& path, const ColumnPlan& plan,
                         ColumnMemory::Block& block) {
  LaneSet& lanes = path.lanes;
  // Fresh memory holds a serial of zero.
  const ColumnSignal signal{serial_.fetch_add(2) + 1, lanes.number()};
  block.homes = path.route ? path.route->device_table : Memory{};
  for (const ColumnPass pass : {ColumnPass::count, ColumnPass::scan, ColumnPass::scatter})
    host_.nodes().node(0).launch_column_pass(plan, pass, stream.handle());
  cuda::check(cuda::driver().cuStreamWriteValue32(
                  stream.handle(), cuda::device_address(bytes_of(*plan.job)), signal.serial, 0),
              "marking a column as sorted");
  const auto sorted = std::make_shared<cuda::Event>(context_, cuda::EventUse::spinning);
  sorted->record(stream.handle());
  // The stream might be waiting for a message that another sender would put behind the signal.
  if (lanes.is_shared()) sorted->synchronize();

  const CheckpointBarrier::SharedLock uncut{host_.status().checkpoint_barrier};
  host_.status().pending_columns.add([sorted] { return sorted->happened(); });
  const auto envelope = envelope_of(lane_signal(Signal::columns), reinterpret_cast<u64>(plan.job),
                                    wire_bytes(signal));
  const auto put_signals = [&](const LaneSet::Writing& /*writing*/) {
    if (!have_room(lanes, path.places, envelope.words())) return false;
    for (u32 place = 0; place < lanes.size(); ++place) {
      if (!path.places[place]) continue;
      try_put(lanes[place], envelope);
      block.signals.emplace_back(&lanes[place], lanes[place].note_columns());
    }
    return true;
  };
  lanes.retry(0, [&] { return lanes.try_write(put_signals); });
}

void ColumnSender::tell(gpu::StreamRef stream, const Columns& columns) {
  const Path path = path_for(columns);
  if (columns.count == 0 || !path.is_on_gpu)
    return tell_many(path.lanes, HostColumns{stream, columns}.untyped());
  const JobLayout layout{host_.routing(), path.route.get(), path.places, columns, 0};
  const ColumnMemory::Loan block = memory_.lend(stream.handle(), layout.bytes(), 0);
  start(stream, path, layout.plan_in(block->device.get()), *block);
}

AskHandle ColumnSender::ask(gpu::StreamRef stream, StreamWaits& waits, Columns columns,
                            std::span<std::byte> answers, u32 size,
                            std::optional<Duration> timeout) {
  const Path path = path_for(columns);
  LaneSet& lanes = path.lanes;
  check_words(columns.count, words_for(size), "answers");
  check_reachable(answers, "array of answers");
  if (columns.count == 0)
    return ask_many(lanes, HostColumns{stream, columns}.untyped(), 0, timeout);

  // Reserved first, so that no call is refused after its messages have been sent.
  StreamWaits::Place place = waits.reserve();
  const AnswerPath answer_path = host_.routing().answer_path(columns.to.first);
  const bool has_cells = path.is_on_gpu && answers_on_gpu(answer_path);
  const JobLayout layout{host_.routing(), path.route.get(), path.places, columns,
                         has_cells ? words_for(size) : 0};
  const ColumnMemory::Loan block = memory_.lend(
      stream.handle(), path.is_on_gpu ? layout.bytes() : 0, has_cells ? 0 : answers.size());

  if (has_cells) {
    ColumnPlan plan = layout.plan_in(block->device.get());
    plan.columns.first_token = cell_token(plan.cells, size) | node_cell_bit;
    plan.columns.token_step = words_for(size) * sizeof(Word);
    plan.answers = answers.data();
    plan.answer_bytes = size;
    AskHandle pending = ask_at_once(lanes, 1, 0, timeout, [&](Ask& ask) {
      plan.asker = ask.token(0, AnswerPath::cell) & ~cell_flags;
      start(stream, path, plan, *block);
    });
    waits.add(stream, *pending, std::move(place));
    host_.nodes().node(0).launch_column_pass(plan, ColumnPass::gather, stream.handle());
    return pending;
  }

  AskHandle pending = !path.is_on_gpu
                          ? ask_many(lanes, HostColumns{stream, columns}.untyped(), size, timeout)
                          : ask_at_once(lanes, columns.count, size, timeout, [&](Ask& ask) {
                              ColumnPlan plan = layout.plan_in(block->device.get());
                              const Tokens tokens = ask.tokens(answer_path);
                              plan.columns.first_token = tokens.first;
                              plan.columns.token_step = static_cast<u32>(tokens.step);
                              start(stream, path, plan, *block);
                            });
  waits.add(stream, *pending, std::move(place));
  const std::span values{block->pinned.get(), answers.size()};
  enqueue_call(stream.handle(),
               [ask = std::shared_ptr{pending->share()}, values] { ask->copy_answers(values); });
  copy_in_stream(stream, answers, values.data());
  return pending;
}

}  // namespace ringlet::detail
