/// @file
/// Joins actors to CUDA streams and graphs.
///
/// Each stream or graph must be on the GPU that `Options::device` names, even with the CPU backend.
/// See [Actors, streams and graphs](docs/pipelines.md).
#pragma once

#include <optional>
#include <ringlet/gpu/graph.hpp>
#include <ringlet/system.hpp>

namespace ringlet::detail {

/// Returns what a stream or a graph sends: the receiver's key, if it has one, and the message.
template <class M, class To>
auto streamed(const To& to, const M& message) {
  static_assert(!is_packed<M> && std::is_same_v<MessageOf<M>, M>,
                "a stream or a graph sends messages of a fixed size");
  return join(key_of(to), message);
}

void tell_from_stream(System& system, gpu::StreamRef stream, Header to, Bytes message);
gpu::Step tell_from_graph(System& system, gpu::Graph& graph, Header to, Bytes message,
                          gpu::StepOptions options);
AskHandle ask_from_stream(System& system, gpu::StreamRef stream, Header to, Bytes message,
                          u32 reply_size, std::optional<Duration> timeout);
void wait_in_stream(System& system, gpu::StreamRef stream, Ask& ask);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Starts a service that updates and runs a graph for each message.
///
/// It is a service as from `System::serve`, so the runs go one at a time, on a host thread of its
/// own. An ask is answered with a GraphDone when the graph has finished, and fails if `prepare` or
/// the launch throws.
/// @tparam M The type of the messages.
/// @param system The system that runs the service.
/// @param instance The graph to run.
/// @param prepare Called as `prepare(instance, message)` before each run, so that it may update the
///   instance.
/// @param stream The stream that runs the graph. By default, the service makes its own.
/// @return The service's address.
/// @throws Closed if the system is shutting down.
/// @threads Any thread may call it.
template <class M, class Prepare>
Recipient<M, GraphDone> serve(System& system, GraphInstance instance, Prepare prepare,
                              std::optional<StreamRef> stream = {}) {
  static_assert(std::is_invocable_v<Prepare&, GraphInstance&, const M&>,
                "prepare takes the GraphInstance& and the message");
  std::optional<Stream> own;
  if (!stream) stream = own.emplace(instance.device());
  return system.serve<M>([instance = std::move(instance), prepare = std::move(prepare), own,
                          stream = *stream](const M& message) mutable {
    prepare(instance, message);
    return GraphDone{instance.run(stream)};
  });
}

/// Starts a service that runs a graph for each StartGraph message.
///
/// An ask is answered with a GraphDone when the graph has finished.
/// @code
/// auto graph = ringlet::gpu::serve(system, instance);
/// ringlet::GraphDone done = system.ask(graph, ringlet::StartGraph{}).get();
/// @endcode
/// @param system The system that runs the service.
/// @param instance The graph to run.
/// @param stream The stream that runs the graph. By default, the service makes its own.
/// @return The service's address, which handlers may ask too.
/// @throws Closed if the system is shutting down.
/// @threads Any thread may call it.
inline Recipient<StartGraph, GraphDone> serve(System& system, GraphInstance instance,
                                              std::optional<StreamRef> stream = {}) {
  return serve<StartGraph>(
      system, std::move(instance), [](GraphInstance&, StartGraph) {}, stream);
}

/// Sends a message when a stream has finished all the work that is in it now.
///
/// The host does not wait. If the stream is being captured, each launch of the graph sends the
/// message. `System::wait_idle` does not wait for a message that its stream has not reached.
/// @param system The receiver's system.
/// @param stream The stream that sends the message.
/// @param to A Ref, a KeyRef or a Recipient.
/// @param message A message of a fixed size. It is copied now.
/// @throws InvalidArgument if `to` is null, or the message is too large for a lane.
/// @throws Closed if the system is shutting down.
/// @throws BackendUnavailable if there is no GPU.
/// @threads Any thread may call it.
template <class To, class M>
void tell(System& system, StreamRef stream, const To& to, const M& message) {
  detail::tell_from_stream(system, stream, detail::header_for<M>(to),
                           detail::wire_bytes(detail::streamed(to, message)));
}

/// Adds a step to a graph that sends a message at each launch.
///
/// The step is ordered like one from `Graph::call`. If the graph outlives the system, its messages
/// are logged and dropped.
/// @param system The receiver's system.
/// @param graph The graph that gets the step.
/// @param to A Ref, a KeyRef or a Recipient.
/// @param message A message of a fixed size. It is copied now.
/// @param options The step's name, the steps that it waits for, and the memory that it uses.
/// @return The new step.
/// @throws InvalidArgument if `to` is null, the message is too large for a lane, or the graph
///   cannot take the step.
/// @throws Closed if the system is shutting down.
/// @threads Any thread may call it.
template <class To, class M>
Step tell(System& system, Graph& graph, const To& to, const M& message,
          const StepOptions& options = {}) {
  return detail::tell_from_graph(system, graph, detail::header_for<M>(to),
                                 detail::wire_bytes(detail::streamed(to, message)), options);
}

/// Sends a request when a stream has finished all the work that is in it now.
///
/// Neither the host nor the stream waits for the answer. To make the stream wait, pass the future
/// to `gpu::wait`.
/// @code
/// auto released = ringlet::gpu::ask(system, stream, actor, Filled{buffer});
/// ringlet::gpu::wait(system, stream, released);  // Later kernels may reuse the buffer.
/// @endcode
/// @param system The receiver's system.
/// @param stream The stream that sends the request.
/// @param to A Ref, a KeyRef or a Recipient.
/// @param message A message of a fixed size. It is copied now.
/// @param timeout How long the answer may take, counted from this call. The default is
///   `Options::ask_timeout`.
/// @return A Future of the answer.
/// @throws InvalidArgument if `to` is null, the message is too large for a lane, or the stream is
///   being captured.
/// @throws Closed if the system is shutting down.
/// @throws BackendUnavailable if there is no GPU.
/// @threads Any thread may call it.
template <class To, class M>
[[nodiscard]] detail::FutureOf<To, M> ask(System& system, StreamRef stream, const To& to,
                                          const M& message, std::optional<Duration> timeout = {}) {
  using Reply = detail::ReplyOf<To, M>;
  if constexpr (detail::is_packed<Reply>) detail::mailbox_for(system, true);
  return detail::Access::make<detail::FutureOf<To, M>>(detail::ask_from_stream(
      system, stream, detail::header_for<M>(to), detail::wire_bytes(detail::streamed(to, message)),
      detail::size_or_variable<Reply>(), timeout));
}

/// Makes a stream's later work start once an ask has ended. The host does not wait.
///
/// The stream goes on after a failure or a timeout too, so check the future where that matters.
/// [While a stream waits](docs/pipelines.md#while-a-stream-waits), some calls of the system are
/// held up.
/// @param system The system that the ask was sent to.
/// @param stream The stream that waits.
/// @param future The future of any ask of that system. It stays valid.
/// @throws InvalidArgument if the future is not valid or belongs to another system, or if the
///   stream is being captured.
/// @throws Timeout if 2,048 waits are ahead of the system's streams, and none ends within
///   `Options::tell_timeout`.
/// @throws BackendUnavailable if there is no GPU.
/// @threads Any thread may call it, while no other thread uses the future.
template <class R>
void wait(System& system, StreamRef stream, Future<R>& future) {
  detail::wait_in_stream(system, stream, detail::FutureAccess::ask_of(future));
}

}  // namespace ringlet::gpu
