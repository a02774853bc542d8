// Every send from a host thread. Messages for actors go into the sender's lane, and messages for
// ports go straight to the port, so each pair of sender and receiver has one route.
#include <fmt/format.h>

#include <ringlet/detail/host/message_calls.hpp>
#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/envelopes.hpp"
#include "mailbox/send/packed_send.hpp"
#include "mailbox/send/send_path.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

/// A bulk send publishes this many words at a time, so that the node reads while it writes.
constexpr std::size_t chunk_words = 1024;

bool try_port(SendPath& path, Header to, u64 promise, Bytes message) {
  path.status.check_sender();
  if (const auto port = path.ports.find(to)) return port->offer(message, promise);
  path.replies.refuse(promise, Cause::no_receiver, to);
  return true;
}

/// Puts a uniform batch into the lane, at `words` for each message. `sent` is right even if this
/// throws.
void stream(Lane& lane, const BulkSend& batch, u32 words, Tokens tokens, std::size_t& sent) {
  lane.check_fits(words);
  const std::size_t chunk = std::max<std::size_t>(1, chunk_words / words);
  while (sent < batch.count) {
    const std::size_t put =
        lane.try_put(std::min(chunk, batch.count - sent), words,
                     [&](std::size_t count, const RingBuffer& ring, u32 position) {
                       batch.write(batch.source, {sent, count, tokens, ring, position});
                     });
    sent += put;
    if (put == 0) lane.await_room(words, sent);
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
AskHandle open_ask(Lane& lane, ReplyBlock block, std::size_t count, std::size_t sent,
                   u32 reply_size, std::optional<Duration> timeout, SendRest send_rest) {
  Status& status = lane.status();
  AskHandle pending{new Ask{status, lane.path().replies, block, count, reply_size}};
  try {
    if (sent != count) send_rest(*pending, sent);
  } catch (...) {
    pending->sent(sent, Duration::zero());
    throw;
  }
  pending->sent(sent, timeout.value_or(status.options.ask_timeout));
  // Freeing the previous ask overlaps the round trip.
  lane.path().replies.free_kept();
  return pending;
}

/// Sends a broadcast as one message, for the nodes to split. Each node queues all its parts at
/// once, so they must fit.
void broadcast_whole(Lane& lane, GroupId to, Bytes message) {
  const SendPath& path = lane.path();
  const auto envelope = envelope_of(to.first.with_form(Form::broadcast), to.end(), message);
  const u64 bytes = std::min<u64>(2 * to.count, path.routing.topology().most_parts) *
                    envelope.words() * sizeof(Word);
  if (const std::size_t room = nominal_queue_bytes(path.status.options); bytes > room / 2) {
    throw InvalidArgument{
        fmt::format("this broadcast may take {} bytes of a node's queues, which is over half of "
                    "Options::queue_bytes, {}",
                    bytes, room)};
  }
  if (to.count != 0 || envelope.header.is_question()) send(lane, envelope);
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

bool try_send(Lane& lane, const Envelope<>& envelope) {
  if (envelope.header.group() == null_group) throw_null();
  if (is_port(envelope.header)) {
    return try_port(lane.path(), envelope.header, envelope.token, {envelope.bytes, envelope.size});
  }
  lane.check_fits(envelope.words());
  return lane.try_put(1, envelope.words(), [&](std::size_t, const RingBuffer& ring, u32 position) {
    write_envelope(envelope, ring, position);
  }) != 0;
}

void send(Lane& lane, const Envelope<>& envelope, std::size_t accepted) {
  while (!try_send(lane, envelope)) {
    if (!is_port(envelope.header)) {
      lane.await_room(envelope.words(), accepted);
      continue;
    }
    Status& status = lane.status();
    const auto port = lane.path().ports.find(envelope.header);
    if (!port) continue;
    const auto sent = [&](Deadline deadline) {
      return status.event_count.wait(deadline, [&] { return try_send(lane, envelope); });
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

void tell(Lane& lane, Header to, Bytes message, std::size_t accepted) {
  send(lane, envelope_of(to.with_form(Form::tell), 0, message), accepted);
}

bool try_tell(Lane& lane, Header to, Bytes message) {
  return try_send(lane, envelope_of(to.with_form(Form::tell), 0, message));
}

void tell_many(Lane& lane, const BulkSend& batch) {
  std::size_t sent = 0;
  if (batch.is_uniform) return stream(lane, batch, words_for(batch.size), {}, sent);
  for (; sent < batch.count; ++sent) send(lane, envelope_at(batch, sent, Form::tell), sent);
}

void broadcast(Lane& lane, GroupId to, Bytes message) {
  if (to.first.group() == null_group) throw_null();
  Routing& routing = lane.path().routing;
  if (routing.topology().linked) return broadcast_whole(lane, to, message);
  const u64 token = routing.number_broadcast(to.first).in_token(to.end());
  const Spread spread = routing.spread_of(to.first.group());
  const Shards& shards = routing.topology().shards;
  const auto part = [&](u32 index, bool alone) {
    return envelope_of(to.first.with_index(index).with_form(form_of_part(to.first, alone)), token,
                       message);
  };

  // Waiting for room for all parts first makes the broadcast all or nothing, unless it is larger
  // than the lane.
  u32 words = 0;
  shards.for_each_part(spread, to.first.index(), to.end(), [&](u32 index, bool alone) {
    lane.check_fits(part(index, alone).words());
    words += part(index, alone).words();
  });
  lane.await_room(std::min(words, lane.ring().capacity), 0);

  std::size_t reached = 0;
  shards.for_each_part(spread, to.first.index(), to.end(), [&](u32 index, bool alone) {
    send(lane, part(index, alone), reached);
    reached += shards.count_on_shard(spread, index, to.end());
  });
}

AskHandle ask(Lane& lane, Header to, Bytes message, u32 reply_size,
              std::optional<Duration> timeout) {
  SendPath& path = lane.path();
  if (lane.status().gate.any(Gate::closed)) lane.status().throw_closed();
  lane.prefetch_for_ask();
  const AnswerPath answer_path = path.routing.answer_path(not_null(to));
  const std::size_t reply_words = words_for(cell_size(reply_size));
  ReplyBlock* const spare = reply_words <= smallest_block_words ? lane.spare_cells() : nullptr;
  const ReplyBlock block = spare != nullptr && spare->words != nullptr
                               ? std::exchange(*spare, {})
                               : path.replies.take(reply_words);

  // Publish first, so that allocating the Ask overlaps the round trip.
  Envelope<> envelope =
      envelope_of(to.with_form(Form::ask), cell_token(block.words, reply_size), message);
  std::size_t published = 0;
  if (answer_path == AnswerPath::cell) {
    published =
        lane.try_put(1, envelope.words(), [&](std::size_t, const RingBuffer& ring, u32 position) {
          write_envelope(envelope, ring, position);
        });
    if (published != 0) lane.ring_doorbell(envelope.words());
  }
  AskHandle pending =
      open_ask(lane, block, 1, published, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
        envelope.token = ask.token(0, answer_path);
        send(lane, envelope);
        sent = 1;
      });
  // Taking the next cell overlaps the round trip too.
  if (spare != nullptr) *spare = path.replies.take_spare();
  return pending;
}

AskHandle ask_many(Lane& lane, const BulkSend& batch, u32 reply_size,
                   std::optional<Duration> timeout) {
  SendPath& path = lane.path();
  if (lane.status().gate.any(Gate::closed)) lane.status().throw_closed();
  const ReplyBlock block = path.replies.take(batch.count * words_for(reply_size));
  return open_ask(
      lane, block, batch.count, 0, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
        if (batch.is_uniform) {
          const u32 words = words_for(token_bytes + batch.size);
          const AnswerPath answer_path = path.routing.answer_path(batch.header_at(batch.source, 0));
          stream(lane, batch, words, ask.tokens(answer_path), sent);
          if (batch.count == 1) lane.ring_doorbell(words);
        }
        for (; sent < batch.count; ++sent) {
          Envelope<> envelope = envelope_at(batch, sent, Form::ask);
          envelope.token = ask.token(sent, path.routing.answer_path(envelope.header));
          send(lane, envelope, sent);
        }
      });
}

AskHandle ask_at_once(Lane& lane, std::size_t count, u32 reply_size,
                      std::optional<Duration> timeout, const std::function<void(Ask&)>& send) {
  const ReplyBlock block = lane.path().replies.take(count * words_for(cell_size(reply_size)));
  return open_ask(lane, block, count, 0, reply_size, timeout, [&](Ask& ask, std::size_t& sent) {
    send(ask);
    sent = count;
  });
}

AskHandle reduce(Lane& lane, GroupId to, Bytes question, QuestionTrailer& trailer,
                 std::optional<Duration> timeout) {
  if (lane.status().gate.any(Gate::closed)) lane.status().throw_closed();
  not_null(to.first);
  const auto send_question = [&](Ask& ask) {
    // The gateway makes the result, so it can reach the cell even in a cluster.
    trailer = QuestionTrailer::of(trailer.kind, ask.token(0, AnswerPath::cell));
    broadcast_whole(lane, {{to.first.bits | question_bit}, to.count}, question);
  };
  AskHandle pending =
      ask_at_once(lane, 1, trailer.kind.result_bytes, timeout, std::cref(send_question));
  pending->set_signal(Signal::fold);
  return pending;
}

AskHandle ask_engine(Lane& lane, Header to, Signal signal, Bytes message,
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
  AskHandle pending = ask(lane, header, message, reply_size, timeout);
  if (to.group() != flush_group) pending->set_signal(signal);
  return pending;
}

Header spawn_position(Lane& lane, GroupId pool) { return lane.path().routing.spawn_position(pool); }

}  // namespace ringlet::detail
