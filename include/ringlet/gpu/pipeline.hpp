// Actors among streams and graphs. Any thread may call these. A stream or a graph is of the GPU
// that `Options::device` names, on the CPU backend too.
#pragma once

#include <optional>
#include <ringlet/gpu/graph.hpp>
#include <ringlet/system.hpp>

namespace ringlet::detail {

/// A message of a fixed size, with its key.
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

/// Each M runs the graph once, after `prepare(instance, message)` has had the chance to update it.
/// The answer to an ask comes when the graph has finished. It is a service, as from
/// `System::serve`, with a stream of its own unless it is given one.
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

inline Recipient<StartGraph, GraphDone> serve(System& system, GraphInstance instance,
                                              std::optional<StreamRef> stream = {}) {
  return serve<StartGraph>(
      system, std::move(instance), [](GraphInstance&, StartGraph) {}, stream);
}

/// Sends the message when the stream has finished all that is in it now. If the stream is being
/// captured, each launch of the graph sends it.
template <class To, class M>
void tell(System& system, StreamRef stream, const To& to, const M& message) {
  detail::tell_from_stream(system, stream, detail::header_for<M>(to),
                           detail::wire_bytes(detail::streamed(to, message)));
}

/// Adds a step that sends the message. It is ordered as `Graph::call` is.
template <class To, class M>
Step tell(System& system, Graph& graph, const To& to, const M& message,
          const StepOptions& options = {}) {
  return detail::tell_from_graph(system, graph, detail::header_for<M>(to),
                                 detail::wire_bytes(detail::streamed(to, message)), options);
}

/// Like `tell`, and the stream does not wait for the answer. The timeout runs from this call.
template <class To, class M>
[[nodiscard]] detail::FutureOf<To, M> ask(System& system, StreamRef stream, const To& to,
                                          const M& message, std::optional<Duration> timeout = {}) {
  using Reply = detail::ReplyOf<To, M>;
  if constexpr (detail::is_packed<Reply>) detail::mailbox_for(system, true);
  return detail::Access::make<detail::FutureOf<To, M>>(detail::ask_from_stream(
      system, stream, detail::header_for<M>(to), detail::wire_bytes(detail::streamed(to, message)),
      detail::size_or_variable<Reply>(), timeout));
}

/// What is put in the stream from now on starts once the ask has ended. The host does not wait. The
/// stream goes on after an error or a timeout too, and the future, which stays valid, tells which.
template <class R>
void wait(System& system, StreamRef stream, Future<R>& future) {
  detail::wait_in_stream(system, stream, detail::FutureAccess::ask_of(future));
}

}  // namespace ringlet::gpu
