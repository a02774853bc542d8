// The file is in the Trace Event format: a process for each node, and a thread for each shard.
#include "runtime/metrics/tracer.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>
#include <set>

#include "support/files.hpp"
#include "support/quoted.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t most_traced_messages = std::size_t{1} << 24;

class EventWriter {
 public:
  explicit EventWriter(Replacement& file) : file_(file) {}

  void add(const std::string& event) {
    text_.append(std::exchange(separator_, ",\n")).append(event);
    if (text_.size() >= 1 << 20) flush();
  }

  void name(std::string_view what, u32 node, u32 queue, const std::string& text) {
    add(fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                    node + 1, queue + 1, quoted_text(text)));
  }

  void finish() {
    text_ += "\n]}\n";
    flush();
    file_.commit();
  }

 private:
  void flush() {
    file_.write(std::as_bytes(std::span{text_}));
    text_.clear();
  }

  Replacement& file_;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator_ = "\n";
};

}  // namespace

struct Tracer::NodeTrace {
  std::vector<Sample> samples;
  u64 dropped;
  /// When the last lease ended, on the node's clock. All nodes end a lease together, which lines
  /// their clocks up.
  u64 end;
  MeteredTypes types;

  u64 length() const { return samples.empty() ? 0 : end - samples.front().start; }

  void write(EventWriter& out, u32 node, u32 shards, u64 whole_length) const {
    std::set<u32> named;
    for (const Sample& sample : samples) {
      const u32 queue = sample.queue();
      if (named.insert(queue).second) {
        out.name("thread", node, queue,
                 queue < shards ? fmt::format("shard {}", queue)
                                : fmt::format("dedicated {}", queue - shards));
      }
      const MeteredType& type = types.at(sample.type());
      const u64 start = whole_length - (end - sample.start);
      out.add(fmt::format(
          R"({{"ph":"X","name":{},"cat":"handler","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},)"
          R"("args":{{"actor":{}}}}})",
          quoted_text(type.name + ": " + type.message_of(sample)), node + 1, queue + 1,
          start / 1000, start % 1000, sample.nanoseconds() / 1000, sample.nanoseconds() % 1000,
          quoted_text(type.receiver_of(sample))));
    }
  }
};

void Tracer::start(const TraceOptions& options) {
  if (options.max_messages == 0 || options.max_messages > most_traced_messages) {
    throw InvalidArgument{fmt::format(
        "TraceOptions::max_messages is {}, but must be from 1 to 2^24", options.max_messages)};
  }
  if (options.sample_every == 0 || options.sample_every > most_sample_every) {
    throw InvalidArgument{fmt::format(
        "TraceOptions::sample_every is {}, but must be from 1 to 2^31", options.sample_every)};
  }
  const std::lock_guard lock{mutex_};
  groups_.check_open();
  if (running_) throw InvalidArgument{"a trace is running already"};
  if (options.max_messages > room_) {
    std::vector<Memory> larger;
    for (NodeMemory& memory : parts_.node_set)
      larger.push_back(memory.backend().allocate(options.max_messages * sizeof(Sample), "a trace"));
    samples_ = std::move(larger);
    room_ = options.max_messages;
  }

  const auto unchanging = groups_.exclude_changes();
  const Leases::Hold hold{parts_.leases};
  running_ = true;
  for (u32 node = 0; node < samples_.size(); ++node) {
    parts_.node_set[node].set_trace({as<Sample>(samples_[node]), options.max_messages},
                                    options.sample_every);
  }
}

std::vector<Tracer::NodeTrace> Tracer::collect() {
  const auto unchanging = groups_.exclude_changes();
  const Leases::Hold hold{parts_.leases};
  std::vector<NodeTrace> traces;
  for (NodeMemory& memory : parts_.node_set) {
    NodeBackend& backend = memory.backend();
    const Meters& meters = memory.node().meters;
    const u64 traced = fetch_one(backend, &meters.node->traced);
    const u64 kept = std::min<u64>(traced, meters.trace_capacity);
    traces.push_back({fetch(backend, meters.trace, kept), traced - kept,
                      fetch_one(backend, &meters.node->last_lease_ended), memory.metered_types()});
  }
  return traces;
}

TraceInfo Tracer::stop(const std::filesystem::path& path) try {
  const std::lock_guard lock{mutex_};
  if (!running_) throw InvalidArgument{"no trace is running; call start_trace first"};
  Replacement file{path, Readers::anyone};
  std::vector<NodeTrace> traces = collect();
  TraceInfo info{0, 0};
  u64 length = 0;
  for (NodeTrace& trace : traces) {
    // Where slices start together, a trace viewer wants the longer one first.
    std::ranges::sort(trace.samples, {}, [](const Sample& each) {
      return std::pair{each.start, ~each.span};
    });
    info = {info.messages + trace.samples.size(), info.dropped + trace.dropped};
    length = std::max(length, trace.length());
  }
  EventWriter out{file};
  for (u32 node = 0; node < traces.size(); ++node) {
    const NodeMemory& memory = parts_.node_set[node];
    out.name("process", node, 0, fmt::format("node {}: {}", node, memory.backend().name()));
    traces[node].write(out, node, memory.backend().shape().shards, length);
  }
  out.finish();

  // The trace ends last, so that it is not lost if the file cannot be written.
  const auto unchanging = groups_.exclude_changes();
  const Leases::Hold hold{parts_.leases};
  for (NodeMemory& memory : parts_.node_set)
    memory.set_trace({}, parts_.node_set.options().sample_every);
  running_ = false;
  return info;
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument{fmt::format("the trace was not written to {}, and runs on: {}",
                                    path.string(), error.code().message())};
}

}  // namespace ringlet::detail
