/// @file
/// Bulk sends whose indices, keys, messages and answers lie in a GPU's memory.
///
/// See [Columns in device memory](docs/pipelines.md#columns-in-device-memory).
#pragma once

#include <optional>
#include <ringlet/detail/node/columns.hpp>
#include <ringlet/gpu/device.hpp>
#include <ringlet/system.hpp>
#include <vector>

namespace ringlet::detail {

template <class Range>
inline constexpr bool is_plain_vector = false;
template <class T>
inline constexpr bool is_plain_vector<std::vector<T>> = true;

template <Form MessageForm, template <class> class Actors, class A, class Keys, class Messages>
Columns columns_of(Actors<A> actors, const Keys& keys, const Messages& messages) {
  using Key = ElementOf<Keys>;
  using M = ElementOf<Messages>;
  constexpr bool keyed = std::is_same_v<Actors<A>, Keyed<A>>;
  static_assert(keyed || std::is_same_v<Actors<A>, Group<A>>, "columns go to a Group or a Keyed");
  static_assert(WholeNumber<Key> && sizeof(Key) <= 8 && traits_of<A>().key != KeyKind::text,
                "indices and keys in device memory are whole numbers");
  static_assert(!is_packed<M> && std::is_same_v<MessageOf<M>, M>,
                "messages in device memory have a fixed size");
  static_assert(!is_plain_vector<Keys> && !is_plain_vector<Messages>,
                "a GPU cannot read a std::vector; use a DeviceArray, or System::tell_many");
  using SentKey = std::conditional_t<keyed, std::uint64_t, NoKey>;
  using Wire = std::remove_cvref_t<decltype(join(SentKey{}, std::declval<const M&>()))>;
  if (!actors) throw_null();
  check_receivers(std::size(keys), std::size(messages));
  const GroupId id = Access::id(actors);
  return {.to = {Header{id.first.bits | Route<Ref<A>, M>::bits}.with_form(MessageForm), id.count,
                 id.seed},
          .keys = reinterpret_cast<const std::byte*>(std::data(keys)),
          .messages = wire_data(std::data(messages)),
          .count = std::size(keys),
          .key_bytes = sizeof(Key),
          .keys_are_signed = std::is_signed_v<Key>,
          .message_bytes = wire_size<M>(),
          .message_offset = keyed ? Joined<std::uint64_t, M>::second_offset : 0,
          .wire_bytes = wire_size<Wire>()};
}

void tell_columns(System& system, gpu::StreamRef stream, const Columns& columns);
/// `answers` has room for `count` answers of `size` bytes.
AskHandle ask_columns(System& system, gpu::StreamRef stream, const Columns& columns,
                      std::byte* answers, std::size_t count, u32 size,
                      std::optional<Duration> timeout);

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Sends a column of messages in device memory, each to the actor that a second column names.
///
/// It has the effect of `system.tell_many(actors, keys, messages)` from the calling thread, whose
/// later sends arrive after these. The stream reads the columns once it has finished the work that
/// is in it now, and its later work may overwrite or free them. The host does not wait for that,
/// unless the first node is on the CPU or the thread has to share a lane.
/// @code
/// ringlet::gpu::DeviceArray<int> indices{1'000'000};
/// ringlet::gpu::DeviceArray<Add> adds{1'000'000};
/// fill.enqueue(stream, shape, indices.data(), adds.data());
/// ringlet::gpu::tell_many(system, stream, counters, indices, adds);
/// @endcode
/// @param system The actors' system.
/// @param stream The stream that reads the columns.
/// @param actors A `Group`, or a `Keyed` with integer keys.
/// @param keys A `DeviceArray` or a `std::span` of indices or keys of any integer type, in device
///   or pinned memory. The message for an index outside the group is a
///   [loss](docs/losses.md), which `System::wait_idle` throws.
/// @param messages As many messages of a fixed size, given in the same way.
/// @throws InvalidArgument if `actors` is null, the columns differ in length or are in memory that
///   the GPU cannot reach, they would take over 2^31 slots, a message is too large for
///   `Options::lane_bytes`, or the stream is being captured.
/// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
///   first `MailboxFull::accepted()` messages were sent.
/// @throws OutOfMemory if the GPU has no room for a copy of the messages.
/// @throws Closed if the system has shut down or is shutting down.
/// @throws BackendUnavailable if there is no GPU.
/// @threads Any thread may call it.
template <class Actors, detail::Contiguous Keys, detail::Contiguous Messages>
void tell_many(System& system, StreamRef stream, Actors actors, const Keys& keys,
               const Messages& messages) {
  detail::tell_columns(system, stream,
                       detail::columns_of<detail::Form::tell>(actors, keys, messages));
}

/// Sends columns as `gpu::tell_many` does, and has the stream store the answers in device memory.
///
/// The stream's later work waits for the answers, as after `gpu::wait`. It goes on after a failure
/// or a timeout too, and each missing answer is then all zero bytes.
/// @code
/// ringlet::gpu::DeviceArray<float> scores{indices.size()};
/// auto done = ringlet::gpu::ask_many(system, stream, models, indices, samples, scores);
/// use.enqueue(stream, shape, scores.data());
/// done.get();  // throws if any of the asks has failed
/// @endcode
/// @param system The actors' system.
/// @param stream The stream that reads the columns and writes the answers.
/// @param actors A `Group`, or a `Keyed` with integer keys.
/// @param keys Indices or keys, as for `gpu::tell_many`.
/// @param messages As many messages, whose answers have a fixed size.
/// @param answers A `DeviceArray` or a `std::span` in device or pinned memory, whose element `i`
///   gets the answer to message `i`.
/// @param timeout How long the answers may take, counted from this call. The default is
///   `Options::ask_timeout`.
/// @return A future that ends once the actors have answered, which may be just before the stream
///   has stored the answers. If any of the asks fails, it throws the error of one of them.
/// @throws InvalidArgument for the reasons that `gpu::tell_many` does, which apply to `answers`
///   too.
/// @throws MailboxFull if there is no room, and no progress, for `Options::tell_timeout`. The
///   first `MailboxFull::accepted()` messages were sent, and their answers are dropped.
/// @throws Timeout if streams have 2,048 waits ahead of them for `Options::tell_timeout`. Nothing
///   was sent.
/// @throws OutOfMemory if there is no room for a copy of the messages and the answers.
/// @throws Closed if the system has shut down or is shutting down.
/// @throws BackendUnavailable if there is no GPU.
/// @threads Any thread may call it.
template <template <class> class Actors, class A, detail::Contiguous Keys,
          detail::Contiguous Messages, detail::Contiguous Answers>
[[nodiscard]] Future<void> ask_many(System& system, StreamRef stream, Actors<A> actors,
                                    const Keys& keys, const Messages& messages,
                                    const Answers& answers, std::optional<Duration> timeout = {}) {
  using Reply = detail::ReplyOf<Ref<A>, detail::ElementOf<Messages>>;
  static_assert(std::is_same_v<decltype(std::data(answers)), Reply*> && !detail::is_packed<Reply>,
                "the answers are a DeviceArray or a writable std::span of the handler's answer "
                "type, which has a fixed size");
  return detail::Access::make<Future<void>>(detail::ask_columns(
      system, stream, detail::columns_of<detail::Form::ask>(actors, keys, messages),
      reinterpret_cast<std::byte*>(std::data(answers)), std::size(answers),
      detail::wire_size<Reply>(), timeout));
}

}  // namespace ringlet::gpu
