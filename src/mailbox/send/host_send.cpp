// Tells and asks from a host thread. Messages for actors go into one of the sender's lanes, and
// messages for ports go straight to the port, so each pair of sender and receiver has one path.
#include <fmt/format.h>

#include <ringlet/detail/host/message_calls.hpp>
#include <ringlet/detail/node/lane_signals.hpp>
#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/bulk_stream.hpp"
#include "mailbox/send/envelopes.hpp"
#include "mailbox/send/packed_send.hpp"
#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

bool try_port(SendPath& path, Header to, u64 promise, Bytes message) {
  path.status.check_sender();
  if (const auto port = path.ports.find(to)) return port->offer(message, promise);
  if (path.ports.is_elsewhere(to)) {
    return path.status.admits_sender() && !path.ports.forwarding_is_full() &&
           path.ports.forward({to, promise}, message);
  }
  path.replies.refuse(promise, Cause::no_receiver, to);
  return true;
}

/// Puts a message for an actor into its lane. Returns false if it must wait.
bool try_route(LaneSet& lanes, const Envelope<>& envelope) {
  return lanes.try_write([&](const LaneSet::Writing& writing) {
    Lane* lane = writing.lane_for(envelope.header);
    if (lane == nullptr || !try_put(*lane, envelope)) return false;
    if (envelope.header.form() == Form::ask) lanes.ring_doorbell(*lane, envelope.words());
    return true;
  });
}

/// Makes the next message for `to` wait in its lane until the nodes have taken all that the
/// sender's other lanes hold.
void await_other_lanes(LaneSet& lanes, Header to) {
  for (u32 place = 0; lanes.size() > 1 && place < lanes.size(); ++place) {
    const RingBuffer other = lanes[place].ring();
    const u32 tail = other.tail();
    const auto signal = envelope_of(lane_signal(Signal::await_lane),
                                    reinterpret_cast<u64>(other.cursors), wire_bytes(tail));
    lanes.retry(0, [&] {
      return !lanes[place].has_waiting(tail) ||
             lanes.try_write([&](const LaneSet::Writing& writing) {
               Lane* lane = writing.lane_for(to);
               return lane != nullptr && (lane == &lanes[place] || try_put(*lane, signal));
             });
    });
  }
}

/// Returns message `i` of a batch that is not uniform.
Envelope<> envelope_at(const BulkSend& batch, std::size_t i, Form form) {
  return {batch.header_at(batch.source, i).with_form(form), 0, batch.message_at(batch.source, i),
          batch.size};
}

/// Makes the Ask for `count` messages, and has `send_rest(ask, sent)` send those from `sent` on.
/// That must keep `sent` right even if it throws.
template <class SendRest>
AskHandle open_ask(LaneSet& lanes, ReplyBlock block, std::size_t count, std::size_t sent,
                   u32 reply_size, std::optional<Duration> timeout, SendRest send_rest) {
  Status& status = lanes.status();
  AskHandle pending{new Ask{status, lanes.path().replies, block, count, reply_size}};
  try {
    if (sent != count) send_rest(*pending, sent);
  } catch (...) {
    pending->sent(sent, Duration::zero());
    throw;
  }
  pending->sent(sent, timeout.value_or(status.options.ask_timeout));
  // Freeing the previous ask overlaps the round trip.
  lanes.path().replies.free_kept();
  return pending;
}

}  // namespace

void throw_null() {
  throw InvalidArgument{
      "the address is null: it was never set, or came from an index out of range, a full pool, or "
      "a key that was longer than 63 bytes or a Text that had been cut short"};
}

void write_envelope(const Envelope<>& envelope, RingBuffer ring, u32 position) {
  const u32 total = envelope.words();
  prefetch_after(&ring.slot(position));
  ring.write(position, envelope.word(0));
  // The words between the first and the last are full.
  const u32 first_part = head_bytes - envelope.token_size();
  const std::byte* const bytes = envelope.bytes;
  for (u32 i = 1; i + 1 < total; ++i) {
    const std::byte* const from = bytes + first_part + std::size_t{i - 1} * continuation_bytes;
    u32 part = 0;
    u64 payload = 0;
    std::memcpy(&part, from, sizeof part);
    std::memcpy(&payload, from + sizeof part, sizeof payload);
    prefetch_after(&ring.slot(position + i));
    ring.write(position + i,
               {more_bit | continuation_control(i, total) | u64{part} << 32, payload});
  }
  if (total > 1) ring.write(position + total - 1, envelope.word(total - 1));
}

bool try_put(Lane& lane, const Envelope<>& envelope) {
  return lane.try_put(1, envelope.words(), [&](std::size_t, const RingBuffer& ring, u32 position) {
    write_envelope(envelope, ring, position);
  }) != 0;
}

bool try_send(LaneSet& lanes, const Envelope<>& envelope) {
  if (envelope.header.group() == null_group) throw_null();
  if (is_port(envelope.header)) {
    return try_port(lanes.path(), envelope.header, envelope.token, {envelope.bytes, envelope.size});
  }
  lanes.check_fits(envelope.words());
  return try_route(lanes, envelope);
}

void send(LaneSet& lanes, const Envelope<>& envelope, std::size_t accepted) {
  if (!is_port(envelope.header) || lanes.path().ports.is_elsewhere(envelope.header))
    return lanes.retry(accepted, [&] { return try_send(lanes, envelope); });
  while (!try_send(lanes, envelope)) {
    Status& status = lanes.status();
    const auto port = lanes.path().ports.find(envelope.header);
    if (!port) continue;
    const auto sent = [&](Deadline deadline) {
      return status.event_count.wait_interruptibly(deadline,
                                                   [&] { return try_send(lanes, envelope); });
    };
    const Duration timeout = status.options.tell_timeout;
    if (wait_while_shrinking(status.event_count, timeout, sent,
                             [&] { return std::array{port->waiting()}; }))
      return;
    throw MailboxFull{
        fmt::format("no room within {} s: {}", seconds(timeout), port->describe_full()), accepted};
  }
}

Header not_null(Header address) {
  if (address.group() == null_group) throw_null();
  return address;
}

void check_receivers(std::size_t receivers, std::size_t messages) {
  if (receivers == messages) return;
  throw InvalidArgument{
      fmt::format("a bulk send has {} receivers but {} messages", receivers, messages)};
}

void throw_long_key(std::size_t place) {
  throw InvalidArgument{fmt::format(
      "element {} of the keys has over 63 bytes, or is a Text that was cut short", place)};
}

void throw_out_of_range(std::size_t place, const std::string& index, std::size_t size) {
  throw InvalidArgument{
      fmt::format("element {} of a bulk send's indices is {}, but the group has {} actors", place,
                  index, size)};
}

void tell(LaneSet& lanes, Header to, Bytes message, std::size_t accepted) {
  send(lanes, envelope_of(to.with_form(Form::tell), 0, message), accepted);
}

bool try_tell(LaneSet& lanes, Header to, Bytes message) {
  return try_send(lanes, envelope_of(to.with_form(Form::tell), 0, message));
}

void tell_many(LaneSet& lanes, const BulkSend& batch) {
  std::size_t sent = 0;
  if (batch.is_uniform) return stream(lanes, batch, words_for(batch.size), {}, sent);
  for (; sent < batch.count; ++sent) send(lanes, envelope_at(batch, sent, Form::tell), sent);
}

AskHandle ask(LaneSet& lanes, Header to, Bytes message, u32 reply_size,
              std::optional<Duration> timeout) {
  SendPath& path = lanes.path();
  if (lanes.status().gate.any(Gate::closed)) lanes.status().throw_closed();
  lanes.prefetch_for_ask();
  const AnswerPath answer_path = path.routing.answer_path(not_null(to));
  const std::size_t reply_words = words_for(cell_size(reply_size));
  ReplyBlock* const spare = reply_words <= smallest_block_words ? lanes.spare_cells() : nullptr;
  const ReplyBlock block = spare != nullptr && spare->words != nullptr
                               ? std::exchange(*spare, {})
                               : path.replies.take(reply_words);

  // Publish first, so that allocating the Ask overlaps the round trip.
  Envelope<> envelope =
      envelope_of(to.with_form(Form::ask), cell_token(block.words, reply_size), message);
  const std::size_t published =
      answer_path == AnswerPath::cell && try_route(lanes, envelope) ? 1 : 0;
  AskHandle pending =
      open_ask(lanes, block, 1, published, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
        envelope.token = ask.token(0, answer_path);
        send(lanes, envelope);
        sent = 1;
      });
  // Taking the next cell overlaps the round trip too.
  if (spare != nullptr) *spare = path.replies.take_spare();
  return pending;
}

AskHandle ask_many(LaneSet& lanes, const BulkSend& batch, u32 reply_size,
                   std::optional<Duration> timeout) {
  SendPath& path = lanes.path();
  if (lanes.status().gate.any(Gate::closed)) lanes.status().throw_closed();
  const ReplyBlock block = path.replies.take(batch.count * words_for(reply_size));
  return open_ask(
      lanes, block, batch.count, 0, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
        if (batch.is_uniform) {
          const u32 words = words_for(token_bytes + batch.size);
          const AnswerPath answer_path = path.routing.answer_path(batch.header_at(batch.source, 0));
          stream(lanes, batch, words, ask.tokens(answer_path), sent);
        }
        for (; sent < batch.count; ++sent) {
          Envelope<> envelope = envelope_at(batch, sent, Form::ask);
          envelope.token = ask.token(sent, path.routing.answer_path(envelope.header));
          send(lanes, envelope, sent);
        }
      });
}

AskHandle ask_at_once(LaneSet& lanes, std::size_t count, u32 reply_size,
                      std::optional<Duration> timeout, const std::function<void(Ask&)>& send) {
  const ReplyBlock block = lanes.path().replies.take(count * words_for(cell_size(reply_size)));
  return open_ask(lanes, block, count, 0, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
    send(ask);
    sent = count;
  });
}

AskHandle ask_engine(LaneSet& lanes, Header to, Signal signal, Bytes message,
                     std::optional<Duration> timeout) {
  // A change of subscription always gets one answer, and so its future may be dropped at no cost.
  const bool certain = signal == Signal::subscribe || signal == Signal::unsubscribe;
  const Header header{signal_to(to, signal, Form::continuation).bits |
                      (certain ? 0 : deferred_bit)};
  const bool spawns = signal == Signal::spawn || signal == Signal::spawn_default;
  // Of the engine's signals, only a spawn can add to a backlog.
  std::optional<Backpressure::Exemption> exemption;
  if (!spawns) exemption.emplace();
  const u32 reply_size = certain ? 0 : spawns ? wire_size<Header>() : wire_size<u32>();
  if (signal == Signal::await_quiet) await_other_lanes(lanes, not_null(to));
  AskHandle pending = ask(lanes, header, message, reply_size, timeout);
  if (to.group() != flush_group) pending->set_signal(signal);
  return pending;
}

Header spawn_position(LaneSet& lanes, GroupId pool) {
  return lanes.path().routing.spawn_position(pool);
}

AskHandle spawn_many(LaneSet& lanes, const BulkSpawn& spawns) {
  not_null(spawns.pool.first);
  const auto header_at = [](const void* source, std::size_t i) {
    const BulkSpawn& own = *static_cast<const BulkSpawn*>(source);
    return signal_to(spread_position(own.pool, static_cast<u32>(i)), own.signal,
                     Form::continuation);
  };
  const auto birth_at = [](const void* source, std::size_t i) {
    const BulkSpawn& own = *static_cast<const BulkSpawn*>(source);
    return own.births + i * own.step;
  };
  return ask_many(lanes,
                  {spawns.count, spawns.size, false, true, &spawns, header_at, birth_at, nullptr},
                  wire_size<Header>(), {});
}

void note_if_refused(LaneSet& lanes, Header born) { lanes.path().replies.note_if_refusal(born); }

}  // namespace ringlet::detail
