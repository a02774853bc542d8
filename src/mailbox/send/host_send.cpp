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

[[noreturn]] void throw_null() {
  throw InvalidArgument{
      "the address is null: it was never set, or came from an index out of range, a full pool, or "
      "a key that was longer than 63 bytes or a Text that had been cut short"};
}

void write_envelope(const Envelope<>& envelope, RingBuffer ring, u32 position) {
  const u32 total = envelope.words();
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

bool try_port(SendPath& path, Header to, u64 promise, Bytes message) {
  path.status.check_sender();
  if (const auto port = path.ports.find(to)) return port->offer(message, promise);
  path.replies.refuse(promise, Cause::no_receiver, to);
  return true;
}

/// Checks a batch before any of it is sent. Returns whether every receiver is an actor.
bool check(const BulkSend& batch) {
  check_receivers(batch.receivers, batch.count);
  const std::size_t distinct =
      batch.ids != nullptr ? batch.count : std::min<std::size_t>(batch.count, 1);
  u32 others = 0;
  for (std::size_t i = 0; i < distinct; ++i) others |= is_actor(batch.to(i)) ? 0U : 1U;
  for (std::size_t i = 0; others != 0 && i < distinct; ++i) {
    if (batch.to(i).group() == null_group) throw_null();
  }
  return others == 0;
}

/// Puts a batch for actors into the lane. `sent` is right even if this throws.
template <class Write>
void stream(Lane& lane, std::size_t count, u32 words, std::size_t& sent, Write write) {
  lane.check_fits(words);
  const std::size_t chunk = std::max<std::size_t>(1, chunk_words / words);
  while (sent < count) {
    const std::size_t put =
        lane.try_put(std::min(chunk, count - sent), words,
                     [write, first = sent](std::size_t i, const RingBuffer& ring, u32 position) {
                       write(first + i, ring, position);
                     });
    sent += put;
    if (put == 0) lane.await_room(words, sent);
  }
}

/// `envelope_at(i)` gives each message of a checked batch.
template <class EnvelopeAt>
void send_each(Lane& lane, const BulkSend& batch, bool all_actors, u32 words, std::size_t& sent,
               EnvelopeAt envelope_at) {
  if (!all_actors) {
    for (; sent < batch.count; ++sent) send(lane, envelope_at(sent), sent);
    return;
  }
  stream(lane, batch.count, words, sent, [&](std::size_t i, const RingBuffer& ring, u32 position) {
    write_envelope(envelope_at(i), ring, position);
  });
}

/// Puts a batch of one-word tells of `Size` bytes into the lane.
template <u32 Size>
void stream_words(Lane& lane, const BulkSend& batch, std::size_t& sent) {
  stream(lane, batch.count, 1, sent, [batch](std::size_t i, const RingBuffer& ring, u32 position) {
    u64 payload = 0;
    std::memcpy(&payload, batch.messages + i * Size, Size);
    ring.write(position, {batch.to(i).with_form(Form::tell).bits, payload});
  });
}

/// Sends a broadcast as one message, for linked nodes. Each node queues all its parts at once, so
/// they must fit.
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
  if (to.count != 0) send(lane, envelope);
}

}  // namespace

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

void tell(Lane& lane, Header to, Bytes message, std::size_t accepted) {
  send(lane, envelope_of(to.with_form(Form::tell), 0, message), accepted);
}

bool try_tell(Lane& lane, Header to, Bytes message) {
  return try_send(lane, envelope_of(to.with_form(Form::tell), 0, message));
}

void tell_many(Lane& lane, const BulkSend& batch) {
  const bool all_actors = check(batch);
  std::size_t sent = 0;
  if (all_actors && batch.size == 8) return stream_words<8>(lane, batch, sent);
  if (all_actors && batch.size == 4) return stream_words<4>(lane, batch, sent);
  send_each(lane, batch, all_actors, words_for(batch.size), sent, [&](std::size_t i) {
    return Envelope<>{batch.to(i).with_form(Form::tell), 0, batch.message(i), batch.size};
  });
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

AskHandle ask(Lane& lane, const BulkSend& batch, u32 reply_size, std::optional<Duration> timeout) {
  Status& status = lane.status();
  SendPath& path = lane.path();
  if (status.gate.any(Gate::closed)) status.throw_closed();
  lane.prefetch_for_ask();
  const bool all_actors = check(batch);
  const std::size_t reply_words = batch.count * words_for(cell_size(reply_size));
  ReplyBlock* const spare = reply_words <= smallest_block_words ? lane.spare_cells() : nullptr;
  const ReplyBlock block = spare != nullptr && spare->words != nullptr
                               ? std::exchange(*spare, {})
                               : path.replies.take(reply_words);
  // Publish a lone ask first, so that allocating the Ask overlaps the round trip.
  std::size_t sent = 0;
  if (batch.count == 1 && all_actors && path.routing.answer_path(batch.to(0)) == AnswerPath::cell) {
    const Envelope<> envelope{batch.to(0).with_form(Form::ask), cell_token(block.words, reply_size),
                              batch.messages, batch.size};
    sent =
        lane.try_put(1, envelope.words(), [&](std::size_t, const RingBuffer& ring, u32 position) {
          write_envelope(envelope, ring, position);
        });
    if (sent != 0) lane.ring_doorbell(envelope.words());
  }
  AskHandle pending{new Ask{status, path.replies, block, batch.count, reply_size}};
  try {
    // Sends the messages from `sent` on, so nothing if the lone ask has gone.
    send_each(lane, batch, all_actors, words_for(token_bytes + batch.size), sent,
              [&](std::size_t i) {
                const Header to = batch.to(i);
                return Envelope<>{to.with_form(Form::ask),
                                  pending->token(i, path.routing.answer_path(to)), batch.message(i),
                                  batch.size};
              });
  } catch (...) {
    pending->sent(sent, Duration::zero());
    throw;
  }
  pending->sent(sent, timeout.value_or(status.options.ask_timeout));
  // Freeing the previous ask and taking the next cell overlap the round trip too.
  path.replies.free_kept();
  if (spare != nullptr) *spare = path.replies.take_spare();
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
  AskHandle pending = ask(lane, single(header, message), reply_size, timeout);
  if (to.group() != flush_group) pending->set_signal(signal);
  return pending;
}

Header spawn_position(Lane& lane, GroupId pool) { return lane.path().routing.spawn_position(pool); }

}  // namespace ringlet::detail
