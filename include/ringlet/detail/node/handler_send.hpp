// How a handler's messages and answers get into slots. Context calls these functions.
//
// `send` passes a message of fixed size to `Worker::post`, and a packed one to `post_packed`. An
// answer goes straight into the host's reply cell (`reply`), or as a message to a host's promise or
// an actor's request (`answer`).
#pragma once

#include <ringlet/detail/node/broadcast.hpp>
#include <ringlet/detail/node/worker.hpp>
#include <ringlet/detail/wire/serializer.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/pool.hpp>

namespace ringlet::detail {

template <class A>
inline constexpr bool fits_inline = sizeof(A) <= max_inline_bytes;

/// Whether a state of this type can travel in the signal that creates an actor.
template <class A>
inline constexpr bool fits_in_spawn = fits_inline<A> && alignof(A) <= max_message_alignment;

template <class First, class Second>
struct Joined {
  First first;
  Second second;

  static constexpr u32 second_offset =
      (sizeof(First) + alignof(Second) - 1) / alignof(Second) * alignof(Second);
};

/// The bytes of a state whose containers are empty, as a value that may be sent.
template <class A>
struct alignas(A) BytesOf {
  std::byte bytes[sizeof(A)];

  RINGLET_DETAIL_INLINE static BytesOf of(const A& state) {
    BytesOf copy;
    copy_bytes(copy.bytes, bytes_of(state), sizeof(A));
    return copy;
  }
};

/// Joins two parts into one message. A part whose type is empty is left out.
template <class First, class Second>
RINGLET_DETAIL_INLINE decltype(auto) join(const First& first, const Second& second) {
  if constexpr (std::is_empty_v<First>) {
    return second;
  } else if constexpr (std::is_empty_v<Second>) {
    return first;
  } else {
    static_assert(sizeof(Joined<First, Second>) <= max_message_bytes,
                  "a message and its key must fit in 64 KiB together");
    return Joined<First, Second>{first, second};
  }
}

/// Frees a packed message's body, if that lies in a ring.
RINGLET_DETAIL_INLINE void release_body(const BodyRings& bodies, const u32* message) {
  const auto head = read_as<PackedHead>(message);
  if (head.route() != BodyRoute::in_slots) bodies.of(head.route()).release(head.unit());
}

template <class M>
RINGLET_DETAIL_OUT_OF_LINE void serialize(Serializer& to, const M& message) {
  Codec<M>::write(to, message);
}

/// Serialises a packed message into slots or, if it is long, into a body ring. Returns
/// the limit that was reached, or `Cause::none`.
template <class Key, class M>
RINGLET_DETAIL_OUT_OF_LINE Cause post_packed(Worker& worker, Header header, u64 token,
                                             const Key& key, const M& message) {
  const Node& node = worker.node();
  header.bits |= packed_bit;
  Serializer measure;
  serialize(measure, message);
  const u64 size = measure.size();
  PackedHead head = PackedHead::at(static_cast<u32>(size), BodyRoute::in_slots, 0);

  if (size <= max_inline_bytes) {
    const u32 token_size = header.has_token() ? token_bytes : 0;
    const u32 words =
        words_for(token_size + wire_size<PackedHead>() + wire_size<Key>() + head.size);
    const SlotWriter room = worker.take_room({header.bits, token}, words);
    if (!room) return Cause::queues;
    SlotStream slots{room, header, words};
    slots.put(bytes_of(token), token_size);
    slots.put(bytes_of(head), sizeof head);
    slots.put(wire_start(&key), wire_size<Key>());
    Serializer to{slots, size};
    serialize(to, message);
    slots.finish();
    return Cause::none;
  }

  // A body in a ring has one reader, so it cannot be broadcast.
  if (header.form() == Form::broadcast) return Cause::bodies;
  const bool stays = node.destination_of({header.bits, token}) < node.queues.for_actors;
  const BodyRoute route = stays ? BodyRoute::within_node : BodyRoute::from_node;
  const BodyRing& ring = node.bodies.of(route);
  const u32 unit = ring.reserve(size);
  if (unit == BodyRing::no_room) return Cause::bodies;
  Serializer to{ring.bytes(unit), size};
  serialize(to, message);
  // Pairs with the fence in `open_packed`, or with the host's read of the egress ring.
  fence<Scope::system>();
  head = PackedHead::at(head.size, route, unit);
  const auto wire = join(head, key);
  if (post_value(worker, header, token, wire)) return Cause::none;
  ring.release(unit);
  return Cause::queues;
}

/// Returns a reader for a packed message's bytes. `skipped` is the size of any key that follows the
/// PackedHead. The fence pairs with the one that the sender ran after writing the body.
RINGLET_DETAIL_INLINE Deserializer open_packed(const BodyRings& bodies, const u32* message,
                                               u32 skipped) {
  const auto head = read_as<PackedHead>(message);
  if (head.route() == BodyRoute::in_slots) {
    return {bytes_of(*message) + sizeof head + skipped, head.size};
  }
  fence<Scope::system>();
  return {bodies.of(head.route()).bytes(head.unit()), head.size};
}

/// Sends a message. Returns the limit that was reached, or `Cause::none`, and leaves it to the
/// caller to count a loss.
template <class Key, class M>
RINGLET_DETAIL_INLINE Cause try_send(Worker& worker, Header header, u64 token, const Key& key,
                                     const M& message) {
  if constexpr (is_packed<M>) {
    return worker.out_of_line([header, token, key, message = held(message)](Worker& callee) {
      return post_packed(callee, header, token, key, *message);
    });
  } else {
    return worker.post(header, token, join(key, message)) ? Cause::none : Cause::queues;
  }
}

/// Sends a message to the receiver in `header`. If it cannot, it counts the loss and returns false.
template <class Key, class M>
RINGLET_DETAIL_INLINE bool send(Worker& worker, Header header, u64 token, const Key& key,
                                const M& message) {
  const Cause cause = try_send(worker, header, token, key, message);
  if (cause != Cause::none) worker.node().count_lost(cause, header);
  return cause == Cause::none;
}

/// Pays for all the parts of a broadcast, and puts it into the outbox as a WholeBroadcast. Returns
/// false if the caller must split it instead.
template <u32 Alignment>
RINGLET_DETAIL_INLINE bool post_whole(Batch& batch, const Envelope<Alignment>& whole, u32 parts) {
  const u32 words = whole.words();
  if (!on_gpu || parts <= 2 || words > Batch::capacity || batch.spill_queue == no_queue)
    return false;
  const u32 number = fetch_add_in_block(batch.broadcasts, 1);
  if (number >= max_whole_broadcasts) return false;
  const bool paid = batch.pay(parts * words);
  const u32 slot = paid ? batch.append(words) : no_slot;
  batch.whole_broadcasts[number] = {static_cast<u16>(slot), static_cast<u16>(whole.size)};
  if (slot != no_slot) {
    batch.writer_at(slot).write(whole);
  } else if (paid) {
    fetch_add_in_block(batch.credit, parts * words);
  }
  return slot != no_slot;
}

/// Calls `send_part(part)` for each part of a broadcast. That returns the limit that was reached,
/// or `Cause::none`.
template <class SendPart>
RINGLET_DETAIL_INLINE void send_parts(const BroadcastParts& parts, SendPart send_part) {
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0; i < parts.size(); ++i) {
    const BroadcastPart part = parts[i];
    if (part.end == 0) continue;
    if (const Cause cause = send_part(part); cause != Cause::none) parts.lose(part, cause);
  }
}

/// Broadcasts a message of fixed size, and calls `lost(part)` for each part that finds no room.
/// Call it only inside `Worker::out_of_line`.
template <u32 Alignment, class Lost>
RINGLET_DETAIL_OUT_OF_LINE void broadcast_bytes(Worker& worker, Header to, u32 end,
                                                const std::byte* bytes, u32 size, Lost lost) {
  BroadcastParts parts{worker.node(), to, end, Peers::all, 0};
  parts.draw_number();
  if (post_whole<Alignment>(worker.batch(),
                            {to.with_form(Form::broadcast), parts.token(), bytes, size},
                            parts.size()))
    return;
  send_parts(parts, [&](const BroadcastPart& part) {
    if (post_envelope<Alignment>(worker, {part.header, part.token, bytes, size}))
      return Cause::none;
    lost(part);
    return Cause::queues;
  });
}

/// For a broadcast whose lost parts need only be counted.
struct IgnoreLost {
  RINGLET_DETAIL_INLINE void operator()(const BroadcastPart& /*part*/) const {}
};

/// Sends to the actors from `to` up to `end`.
template <class M>
RINGLET_DETAIL_INLINE void broadcast(Worker& worker, Header to, u32 end, const M& message) {
  worker.out_of_line([to, end, message = held(message)](Worker& callee) {
    if constexpr (is_packed<M>) {
      BroadcastParts parts{callee.node(), to, end, Peers::all, 0};
      parts.draw_number();
      send_parts(parts, [&](const BroadcastPart& part) {
        return post_packed(callee, part.header, part.token, NoKey{}, *message);
      });
    } else {
      constexpr u32 alignment = alignof(M) < 4 ? 1 : 4;
      broadcast_bytes<alignment>(callee, to, end, wire_start(&*message), wire_size<M>(),
                                 IgnoreLost{});
    }
  });
}

/// Counts a dead letter, and sends a DeadLetter to the node's receiver for those, if it has one.
/// For `out_of_memory`, the caller must have noted the cause.
RINGLET_DETAIL_OUT_OF_LINE void report_dead_letter(Worker& worker, Header header,
                                                   DeadLetterReason reason) {
  const Node& node = worker.node();
  node.count_dead(reason);
  node.count_for(header, &TypeMeters::dead_letters);
  if (reason != DeadLetterReason::out_of_memory && cause_of_null(header) == Cause::none)
    node.note(cause_for(reason), header);
  const Header to = node.dead_letter_receiver;
  // A lack of memory is left to the host, which reports it from the counts.
  if (to.bits == 0 || to.receiver() == header.receiver() ||
      reason == DeadLetterReason::out_of_memory)
    return;
  const DeadLetter notice{Access::make<AnyRef>(header.receiver()), 1, reason,
                          static_cast<u8>(header.message())};
  post_value(worker, to.with_form(Form::tell), 0, notice);
}

/// Stores an answer straight into the asker's reply cell. Each word's lap bit tells the host that
/// the word has arrived.
template <class R>
RINGLET_DETAIL_INLINE void reply(u64 token, u32 status, const R& value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a queue
  Word* cell = reinterpret_cast<Word*>(token & ~cell_flags);
  const Header header = Header{}.with_form(Form::tell).with_message(status);
  if ((token & no_value_bit) != 0) {
    publish_word<Scope::system>(*cell, {header.bits | lap_bit, 0});
    return;
  }
  const auto sent = envelope(header, 0, value);
  for_each_word<R>(sent.words(), [&](u32 i) {
    publish_word<Scope::system>(cell[i], with_lap(sent.word(i), true));
  });
}

/// Returns the head word of the answer to a promise or a request. An actor's request is answered on
/// the node that has its timer, and the answer to one that has ended goes to the null address. The
/// answer to a host's promise always goes to the host, which knows whether anyone still waits.
RINGLET_DETAIL_INLINE Word answer_head(const Node& node, u64 token, u32 status) {
  if (!is_request(token)) {
    const Header host = Header::address(host_group, answers_port);
    return {host.with_form(Form::answer).with_message(status).bits, token};
  }
  const bool here =
      !node.linked() || node.timers.home_of(TimerToken{token}.record()) == node.self();
  const Header asker = here ? node.timers.asker_of({token}) : Header{};
  return {asker.with_form(Form::timed).bits, TimerToken{token}.with_status(status).bits};
}

/// Writes a message straight to a queue, and overdraws the arena's credit if it must. It is for the
/// few whose loss would leave a phase or a reduction waiting for ever. The arena's slack pages have
/// room for them.
template <class M>
RINGLET_DETAIL_INLINE void post_with_overdraft(const Node& node, u32 queue, Word head,
                                               const M& message) {
  const Envelope<> sent{header_of(head), head.payload, bytes_of(message), wire_size<M>()};
  node.queues.arena.refund(0 - sent.words());
  node.queues.write(queue, sent);
}

/// Writes an answer without a value straight to its queue. Returns false if there is no credit.
RINGLET_DETAIL_INLINE bool post_status(const Node& node, Word head) {
  return node.queues.post(node.queue_at(node.destination_of(head)),
                          {header_of(head), head.payload});
}

/// Counts an answer that there was no room to send, and ends its request so that the asker does not
/// wait for ever. An asker on another node can be told only if there is credit for one word.
RINGLET_DETAIL_COLD void lose_answer(const Node& node, u64 token, Cause cause) {
  node.count_lost(cause, Header::address(host_group, answers_port));
  if (!is_request(token)) return;
  const Word head = answer_head(node, token, status_of(DeadLetterReason::out_of_memory));
  if (node.destination_of(head) < node.queues.for_actors) return node.timers.give_up({token});
  post_status(node, head);
}

/// Ends an ask of any kind. If the token is a reply cell, the bytes can only be a Failure. They go
/// through the host's answers port, and without credit for that the cell gets the status alone.
RINGLET_DETAIL_OUT_OF_LINE void answer_bytes(Worker& worker, u64 token, u32 status,
                                             const std::byte* bytes = nullptr, u32 size = 0) {
  if (token == 0) return;
  if (is_cell(token) && (token & node_cell_bit) != 0) {
    if (size != 0) note_column_failure(token, status, bytes);
  } else if (!is_cell(token) || size != 0) {
    const Word head = answer_head(worker.node(), token, status);
    if (post_bytes(worker, header_of(head), head.payload, bytes, size)) return;
    if (!is_cell(token)) return lose_answer(worker.node(), token, Cause::queues);
  }
  reply(token | no_value_bit, status, NoValue{});
}

/// Ends an ask with a status. `detail` is a Failure or NoValue.
template <class Detail>
RINGLET_DETAIL_INLINE void end_ask(Worker& worker, u64 token, u32 status, const Detail& detail) {
  if (token == 0) return;
  worker.out_of_line([token, status, detail](Worker& callee) {
    answer_bytes(callee, token, status, wire_start(&detail), wire_size<Detail>());
  });
}

/// Answers a promise or a request.
template <class R>
RINGLET_DETAIL_INLINE void answer(Worker& worker, u64 token, const R& value) {
  const Word head = answer_head(worker.node(), token, status_ok);
  const Cause cause = try_send(worker, header_of(head), head.payload, NoKey{}, value);
  if (cause == Cause::none) return;
  lose_answer(worker.node(), token, cause);
  if constexpr (is_packed<R>) {
    if (!is_request(token))
      end_ask(worker, token, status_of(DeadLetterReason::out_of_memory), NoValue{});
  }
}

}  // namespace ringlet::detail
