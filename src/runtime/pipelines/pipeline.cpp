// The functions behind <ringlet/gpu/pipeline.hpp> and <ringlet/gpu/columns.hpp>. A send from a
// stream or a graph is a host function, which CUDA calls on one of the driver's threads and which
// posts the message to a SendQueue. StreamWaits makes streams wait for answers.
#include <fmt/format.h>

#include <ringlet/gpu/columns.hpp>
#include <ringlet/gpu/pipeline.hpp>

#include "mailbox/jobs/send_queue.hpp"
#include "mailbox/send/envelopes.hpp"
#include "runtime/coordinator.hpp"
#include "runtime/pipelines/column_sender.hpp"
#include "toolkit/graph/host_call.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail {

/// The parts that a system gains when it is first used with a stream or a graph.
class Pipeline {
 public:
  Pipeline(Host& host, Leases* leases)
      : device(host.nodes().first_gpu().value_or(host.status().options.device)),
        columns(host, device),
        waits(host, leases, device),
        lanes(host.lanes().acquire(Lanes::Holder::sender)),
        send_queue(std::make_shared<SendQueue>(lanes)) {}
  ~Pipeline() { send_queue->close(); }

  static Pipeline& of(System& system) {
    Host& host = coordinator_of(system).host();
    Runtime* runtime = coordinator_of(system).runtime();
    return host.pipeline([&] {
      return std::make_shared<Pipeline>(host, runtime != nullptr ? &runtime->leases() : nullptr);
    });
  }

  /// Throws what a send of such a message would throw, except for lack of room.
  void check(Header to, std::size_t size) const {
    lanes.status().check_sender();
    if (!is_port(not_null(to))) lanes.check_fits(words_for(token_bytes + static_cast<u32>(size)));
  }

  /// Makes the host function for a send. It shares the queue, since a graph may run after the
  /// System has been destroyed.
  HostCall sending(Header to, u64 token, Bytes message) const {
    return [=, queue = send_queue, bytes = std::vector<std::byte>{message.begin(), message.end()}] {
      queue->post(to, token, bytes);
    };
  }

  const gpu::Device device;
  ColumnSender columns;  ///< It waits for the streams as it ends, so `waits` must end first.
  StreamWaits waits;
  LaneSet& lanes;  ///< Only the send queue writes to it.
  const std::shared_ptr<SendQueue> send_queue;
};

namespace {

void refuse_capture(gpu::StreamRef stream, const char* call) {
  if (cuda::capturing_graph(stream.handle()) == nullptr) return;
  throw InvalidArgument{std::string{call} +
                        " cannot be captured: it happens once, and a graph runs many times"};
}

}  // namespace

void tell_from_stream(System& system, gpu::StreamRef stream, Header to, Bytes message) {
  const Pipeline& pipeline = Pipeline::of(system);
  pipeline.check(to, message.size());
  const cuda::Context::Current current{*context_of(pipeline.device)};
  enqueue_call(stream.handle(), pipeline.sending(to.with_form(Form::tell), 0, message));
}

gpu::Step tell_from_graph(System& system, gpu::Graph& graph, Header to, Bytes message,
                          gpu::StepOptions options) {
  const Pipeline& pipeline = Pipeline::of(system);
  pipeline.check(to, message.size());
  if (options.name.empty()) options.name = "tell";
  return graph.call(pipeline.sending(to.with_form(Form::tell), 0, message), options);
}

AskHandle ask_from_stream(System& system, gpu::StreamRef stream, Header to, Bytes message,
                          u32 reply_size, std::optional<Duration> timeout) {
  const Pipeline& pipeline = Pipeline::of(system);
  pipeline.check(to, message.size());
  const cuda::Context::Current current{*context_of(pipeline.device)};
  refuse_capture(stream, "gpu::ask");

  return ask_at_once(pipeline.lanes, 1, reply_size, timeout, [&](Ask& ask) {
    const u64 token = ask.token(0, pipeline.lanes.path().routing.answer_path(to));
    enqueue_call(stream.handle(), pipeline.sending(to.with_form(Form::ask), token, message));
  });
}

void tell_columns(System& system, gpu::StreamRef stream, const Columns& columns) {
  Pipeline& pipeline = Pipeline::of(system);
  const cuda::Context::Current current{*context_of(pipeline.device)};
  refuse_capture(stream, "gpu::tell_many");
  pipeline.columns.tell(stream, columns);
}

AskHandle ask_columns(System& system, gpu::StreamRef stream, const Columns& columns,
                      std::byte* answers, std::size_t count, u32 size,
                      std::optional<Duration> timeout) {
  if (count != columns.count) {
    throw InvalidArgument{
        fmt::format("a bulk ask has {} messages, but room for {} answers", columns.count, count)};
  }
  Pipeline& pipeline = Pipeline::of(system);
  const cuda::Context::Current current{*context_of(pipeline.device)};
  refuse_capture(stream, "gpu::ask_many");
  return pipeline.columns.ask(stream, pipeline.waits, columns, {answers, count * size}, size,
                              timeout);
}

void wait_in_stream(System& system, gpu::StreamRef stream, Ask& ask) {
  Pipeline& pipeline = Pipeline::of(system);
  const cuda::Context::Current current{*context_of(pipeline.device)};
  refuse_capture(stream, "gpu::wait");
  pipeline.waits.add(stream, ask);
}

}  // namespace ringlet::detail
