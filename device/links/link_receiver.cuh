// The rules at the two ends of a channel, for both backends. A link receiver takes messages from a
// channel's ring and routes them to this node's queues. On a node with links, the host's lanes are
// read the same way, since only the node knows where each message must go.
//
// Each channel has one egress worker and one receiver, and each of them alone writes its half of
// the ChannelState. Backpressure works as follows:
// - A node signals the gateway while a quarter of its credit is in use, and the gateway then leaves
//   the lanes alone. With over four nodes the mark is an eighth, since all their messages may come
//   to wait in one node.
// - A node stops receiving while its own queues hold half of its credit. Words that wait for a peer
//   do not count toward that half, or two nodes could wait for each other.
// - If words that wait for a peer have used up the credit and the queues cannot grow, a message
// that arrives is lost, as a
//   handler's send would be.
#pragma once

#include <ringlet/detail/dispatch/phase_actor.hpp>

namespace ringlet::detail {

/// A message's head word, and the queue that it goes to.
struct RoutedHead {
  Word head;
  u32 queue;
};

RINGLET_DETAIL_INLINE u32 floor_for_host(const Node& node) {
  return node.links.nodes > 4 ? node.queues.ingress_floor / 6 * 7 : node.queues.ingress_floor;
}

struct LinkReceiver {
  enum class Verdict : u32 { paid, wait, lose };

  const Node& node;
  LaneFlow* flow;  ///< Null unless the ring is one of the host's lanes.
  u32 channel;     ///< The channel for messages that go on to another node.

  constexpr bool from_host() const { return flow != nullptr; }

  /// Whether a word can simply be routed: it is not the head of a broadcast or of a wave.
  static constexpr bool is_plain(Header word) {
    return !word.is_head() || (word.form() != Form::broadcast && !is_wave(word));
  }
  static constexpr bool is_wave(Header head) {
    return head.signal() && signal_of(head) >= Signal::wave_front;
  }

  /// Chooses a message's queue. An answer to a request gets its receiver here, since only the node
  /// with the timer knows who asked.
  RINGLET_DETAIL_INLINE RoutedHead route(Word head) const {
    Header header = header_of(head);
    if (header.form() == Form::timed) {
      header = {node.timers.asker_of({head.payload}).with_form(Form::timed).bits |
                (header.bits & (more_bit | packed_bit))};
    }
    return {{header.bits, head.payload},
            entry_to(node.linked() ? node.route(header, channel) : node.shard_of(header))};
  }

  RINGLET_DETAIL_INLINE RoutedHead route(BroadcastPart part) const {
    return {{part.header.bits, part.token}, entry_to(part.queue)};
  }

  RINGLET_DETAIL_INLINE u32 entry_to(u32 queue) const {
    return from_host() ? node.queues.for_host(queue) : queue;
  }

  /// Notes that the ring's messages have taken that queue's tickets up to `end`.
  RINGLET_DETAIL_INLINE void note_sent(u32 queue, u32 end) const {
    if (from_host()) flow->note_sent(node.queues, queue, end);
  }

  RINGLET_DETAIL_INLINE BroadcastParts parts_of(Word head) const {
    return {node, header_of(head), static_cast<u32>(head.payload), from_host(), channel};
  }

  /// A broadcast is received all at once. The receiver waits for this much credit, and takes the
  /// rest as it goes.
  RINGLET_DETAIL_INLINE u32 deposit_for(const BroadcastParts& parts, u32 words) const {
    const u64 whole = u64{parts.size()} * words;
    return whole < node.queues.ingress_floor / 3 ? static_cast<u32>(whole)
                                                 : node.queues.ingress_floor / 3;
  }

  RINGLET_DETAIL_INLINE Verdict pay(u32 words) const { return pay(node, flow, words); }
  // Static, so that its caller may stay in registers.
  RINGLET_DETAIL_OUT_OF_LINE static Verdict pay(const Node& node, LaneFlow* flow, u32 words) {
    if (flow != nullptr) {
      if (observe(node.counters->pressure) != 0 ||
          flow->afford(node.queues, floor_for_host(node), words, words) != words)
        return Verdict::wait;
      flow->credit -= words;
      return Verdict::paid;
    }
    const Queues& queues = node.queues;
    const u32 stalled = observe(node.counters->stalled);
    if (queues.arena.admit(words, ahead(queues.full_credit / 2, stalled))) return Verdict::paid;
    // The rest comes back without any peer's help, but for the sixteenth that workers may hold.
    const u32 room = queues.room();
    const bool comes_back = stalled < room / 2 || stalled + words + room / 16 < room;
    return comes_back || queues.arena.ask_for_growth() ? Verdict::wait : Verdict::lose;
  }

  /// Drops a message that there is no credit for, and tells its asker. `word(i)` gives the
  /// message's words.
  template <class WordAt>
  RINGLET_DETAIL_COLD void lose(WordAt word) const {
    const Header header = header_of(word(0));
    u32 parts[6];
    unpack(parts, 0, word(0));
    unpack(parts, 1, word(header.more() ? 1 : 0));
    const u32* body = body_at(parts, 0);
    if (header.packed()) release_body(node.bodies, message_of(header, body));
    const bool many = header.form() == Form::broadcast && !header.pooled();
    node.count_lost(Cause::queues, header, many ? token_of(body) - header.index() : 1);
    if (header.form() == Form::timed) node.timers.give_up({token_of(body)});
    if (header.form() != Form::ask) return;
    const u64 token = token_of(body);
    constexpr u32 status = status_of(DeadLetterReason::out_of_memory);
    if (token == 0) return;
    if (is_cell(token)) return reply(token | no_value_bit, status, NoValue{});
    if (!post_status(node, answer_head(node, token, status)))
      lose_answer(node, token, Cause::queues);
  }
};

RINGLET_DETAIL_OUT_OF_LINE void receive_wave(const Node& node, Word first, Word second) {
  static_assert(words_for(sizeof(Marker)) == 2);
  u32 parts[6];
  unpack(parts, 0, first);
  unpack(parts, 1, second);
  receive_wave_signal(node, signal_of(header_of(first)), read_as<Marker>(body_at(parts, 0)));
}

/// Updates the backpressure from the sending end of a channel. One thread calls it after each turn
/// at filling the ring, with `blocked` set if the ring was full.
RINGLET_DETAIL_INLINE void update_sender_state(const Node& node, u32 number, bool blocked,
                                               u32 head) {
  ChannelState& state = node.links.states[number];
  const u32 stalled =
      blocked ? observe(node.queues.tails[node.queues.of_channel(number)].tail) - head : 0;
  if (stalled != state.stalled) add(node.counters->stalled, stalled - state.stalled);
  state.stalled = stalled;

  if (number != 0 || node.links.self == gateway) return;
  const auto credit = static_cast<i32>(observe(node.queues.arena.counters->credit));
  const u32 pressure = credit < static_cast<i32>(floor_for_host(node)) ? 1 : 0;
  if (pressure == state.sent_pressure) return;
  publish<Scope::system>(node.links.out[number].cursors->pressure, state.sent_pressure = pressure);
}

/// Saves the receiver's position, and on the gateway reads the peer's backpressure. One thread
/// calls it after each turn at receiving.
RINGLET_DETAIL_INLINE void update_receiver_state(const Node& node, u32 number, u32 head) {
  ChannelState& state = node.links.states[number];
  state.received = head;
  if (node.links.self != gateway || number % node.links.channels != 0) return;
  const u32 pressure = observe<Scope::system>(node.links.in[number].cursors->pressure);
  if (pressure != state.seen_pressure) add(node.counters->pressure, pressure - state.seen_pressure);
  state.seen_pressure = pressure;
}

/// A term of `LeaseReport::balance`: a hash of how much was sent on the channel to a peer, less a
/// hash of how much was received on the channel back.
RINGLET_DETAIL_INLINE u64 balance_of(const Node& node, u32 number) {
  const Links& links = node.links;
  const auto hash = [&](u32 from, u32 to, u32 position) {
    return scatter(u64{(from * max_nodes + to) << 12 | number % links.channels} << 32 | position);
  };
  const u32 peer = links.peer_of(number);
  return hash(links.self, peer, node.queues.consumers[node.queues.of_channel(number)].queue.head) -
         hash(peer, links.self, links.states[number].received);
}

}  // namespace ringlet::detail
