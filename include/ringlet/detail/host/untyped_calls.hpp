// The untyped calls behind the host's public templates. They take headers and bytes, and are
// defined in src/mailbox/.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <ringlet/address.hpp>
#include <ringlet/detail/host/lane_front.hpp>
#include <ringlet/detail/host/task.hpp>
#include <ringlet/detail/node/reduction.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/options.hpp>
#include <span>
#include <vector>

namespace ringlet::detail {

class Ask;
class Mailbox;

using Bytes = std::span<const std::byte>;

/// Stands for the size of a message or an answer that is packed, and so has no fixed size.
inline constexpr u32 variable_size = 0xFFFFFFFF;

template <class M>
constexpr u32 size_or_variable() {
  return is_packed<M> ? variable_size : wire_size<M>();
}

/// The types that an inbox or a service takes and answers with.
struct PortSignature {
  u32 message_size;  ///< In bytes, or `variable_size`.
  TypeLayout message;
  TypeLayout reply;

  template <class M, class R>
  static PortSignature of() {
    return {size_or_variable<M>(), type_layout<M>(), type_layout<R>()};
  }
};

template <class M>
const std::byte* wire_data(const M* messages) {
  static_assert(is_message<M>);
  return wire_start(messages);
}

template <class M>
Bytes wire_bytes(const M& message) {
  return {wire_data(&message), wire_size<M>()};
}

/// Returns a `T` whose bytes `fill` has written. `T` needs no default constructor.
template <class T, class Fill>
T filled_by(Fill fill) {
  alignas(T) std::byte storage[sizeof(T)];
  fill(std::span<std::byte>{storage, wire_size<T>()});
  return *reinterpret_cast<const T*>(storage);
}

/// The token of a bulk ask's message `i` is `first + i * step`.
struct Tokens {
  u64 first = 0;
  u64 step = 0;
};

/// Some consecutive messages of a bulk send, and the place in a lane where they go.
struct LaneRun {
  std::size_t first;
  std::size_t count;
  Tokens tokens;
  RingBuffer ring;
  u32 position;
};

/// A view of messages of one type with a receiver for each, none of which is null. Its functions
/// take `source`; see bulk_send.hpp.
struct BulkSend {
  std::size_t count;
  u32 size;  ///< The bytes of one message, with its key.
  /// Whether all the receivers are actors whose answers come back in the same way. Those with keys
  /// always are.
  bool is_uniform;
  bool has_one_group;  ///< Whether all the receivers are in the group of the first.
  const void* source;
  Header (*header_at)(const void*, std::size_t);
  const std::byte* (*message_at)(const void*, std::size_t);  ///< It leaves out any key.
  void (*write)(const void*, LaneRun);
};

/// Writes a message into a lane, from that position on.
void write_envelope(const Envelope<>& envelope, RingBuffer ring, u32 position);

/// A packed message and its receiver.
struct PackedEnvelope {
  Header to;
  Bytes key;
  Bytes packed;
};

/// The deleter of an Ask. It frees the reply cells at once if they are answered, and else when the
/// answers have come, since the node may still write to them.
struct EndAsk {
  void operator()(Ask* ask) const noexcept;
};
using AskHandle = std::unique_ptr<Ask, EndAsk>;

/// A service's handler for one message. It takes the mailbox, the message's bytes, and the asker's
/// token, which is zero for a tell.
using Service = Task<Mailbox&, Bytes, u64>;

/// `accepted` is how many messages of a bulk send went before this one, for a MailboxFull to
/// report.
void tell(LaneSet& lanes, Header to, Bytes message, std::size_t accepted = 0);
bool try_tell(LaneSet& lanes, Header to, Bytes message);
void tell_many(LaneSet& lanes, const BulkSend& batch);
void broadcast(LaneSet& lanes, GroupId to, Bytes message);
AskHandle ask(LaneSet& lanes, Header to, Bytes message, u32 reply_size,
              std::optional<Duration> timeout);
AskHandle ask_many(LaneSet& lanes, const BulkSend& batch, u32 reply_size,
                   std::optional<Duration> timeout);
/// `trailer` is the end of `question`. The call puts the asker's token there.
AskHandle reduce(LaneSet& lanes, GroupId to, Bytes question, QuestionTrailer& trailer,
                 std::optional<Duration> timeout);
/// Sends a signal that the engine answers, such as a spawn or a subscription.
AskHandle ask_engine(LaneSet& lanes, Header to, Signal signal, Bytes message,
                     std::optional<Duration> timeout);
void answer(Mailbox& mailbox, u64 promise, Bytes value, bool packed = false);
void refuse(Mailbox& mailbox, u64 promise, std::int32_t code, std::string_view text);

void tell(LaneSet& lanes, const PackedEnvelope& envelope, std::size_t accepted = 0);
bool try_tell(LaneSet& lanes, const PackedEnvelope& envelope);
void broadcast_packed(LaneSet& lanes, GroupId to, Bytes packed);
AskHandle ask(LaneSet& lanes, const PackedEnvelope& envelope, u32 reply_size,
              std::optional<Duration> timeout);

/// Returns the position in the pool to send a spawn to, which decides the new actor's node.
Header spawn_position(LaneSet& lanes, GroupId pool);

/// The signals of `count` spawns. Each has `size` bytes, `step` bytes after those of the last.
struct BulkSpawn {
  GroupId pool;
  Signal signal;
  const std::byte* births;
  u32 size;
  std::size_t step;
  std::size_t count;
};

/// The caller must pass each of the answers to `note_if_refused`.
AskHandle spawn_many(LaneSet& lanes, const BulkSpawn& spawns);
void note_if_refused(LaneSet& lanes, Header born);

/// Returns the address, or throws InvalidArgument if it is null.
Header not_null(Header address);
/// Throws InvalidArgument if a packed message is too long to travel in slots. `carrier` names what
/// was to carry it, for the error's text.
void check_inline(std::size_t packed_size, const char* carrier);

/// Waits for the ask to end, with an answer or an error. Returns false if the timeout passed first.
bool wait_for(Ask& ask, Duration timeout);
std::size_t answer_count(const Ask& ask);
/// Throws InvalidArgument unless the ask has that many answers.
void check_answer_count(const Ask& ask, std::size_t count);
/// Copies out the answers of an ask that has ended, or throws its error.
void read_answers(Ask& ask, std::span<std::byte> values);
/// Returns the answer of a single ask that has ended, packed or not, or throws its error.
std::vector<std::byte> take_answer(Ask& ask);
/// Runs `task` on the callback thread once the ask has ended. The ask must live until then.
void when_ended(Ask& ask, Task<> task);

}  // namespace ringlet::detail
