// The functions behind <ringlet/gpu/pipeline.hpp>. A send from a stream or a graph is a host
// function, which CUDA calls on one of the driver's threads and which posts the message to a
// SendQueue. StreamWaits makes streams wait for answers.
#include <ringlet/gpu/pipeline.hpp>

#include "mailbox/jobs/send_queue.hpp"
#include "mailbox/send/envelopes.hpp"
#include "runtime/pipelines/stream_waits.hpp"
#include "runtime/runtime.hpp"
#include "toolkit/graph/host_call.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail {

/// The parts that a system gains when it is first used with a stream or a graph.
class Pipeline {
 public:
  explicit Pipeline(NodeParts node)
      : device(node.node_set.local().first_gpu().value_or(node.node_set.options().device)),
        waits(node, device),
        lane(node.lanes.acquire(Lanes::Holder::sender)),
        send_queue(std::make_shared<SendQueue>(lane)) {}
  ~Pipeline() { send_queue->close(); }

  static Pipeline& of(System& system) {
    Runtime& runtime = runtime_of(system);
    return runtime.pipeline([&] { return std::make_shared<Pipeline>(runtime.parts()); });
  }

  /// Throws what a send of such a message would throw, except for lack of room.
  void check(Header to, std::size_t size) const {
    lane.status().check_sender();
    if (!is_port(not_null(to))) lane.check_fits(words_for(token_bytes + static_cast<u32>(size)));
  }

  /// Makes the host function for a send. It shares the queue, since a graph may run after the
  /// System has been destroyed.
  HostCall sending(Header to, u64 token, Bytes message) const {
    return [=, queue = send_queue, bytes = std::vector<std::byte>{message.begin(), message.end()}] {
      queue->post(to, token, bytes);
    };
  }

  const gpu::Device device;
  StreamWaits waits;
  Lane& lane;  ///< Only the send queue writes to it.
  const std::shared_ptr<SendQueue> send_queue;
};

namespace {

void refuse_capture(gpu::StreamRef stream, const char* call) {
  if (cuda::capturing_graph(stream.handle()) == nullptr) return;
  throw InvalidArgument{std::string{call} +
                        " cannot be captured: an ask ends once, and a graph runs many times"};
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

  SendPath& path = pipeline.lane.path();
  const ReplyBlock block = path.replies.take(words_for(cell_size(reply_size)));
  AskHandle pending{new Ask{path.status, path.replies, block, 1, reply_size}};
  try {
    const u64 token = pending->token(0, path.routing.answer_path(to));
    enqueue_call(stream.handle(), pipeline.sending(to.with_form(Form::ask), token, message));
  } catch (...) {
    pending->sent(0, Duration::zero());
    throw;
  }
  pending->sent(1, timeout.value_or(path.status.options.ask_timeout));
  return pending;
}

void wait_in_stream(System& system, gpu::StreamRef stream, Ask& ask) {
  Pipeline& pipeline = Pipeline::of(system);
  const cuda::Context::Current current{*context_of(pipeline.device)};
  refuse_capture(stream, "gpu::wait");
  pipeline.waits.add(stream, ask);
}

}  // namespace ringlet::detail
