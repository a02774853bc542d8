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
// - If words that wait for a peer have used up the credit, a message that arrives is lost, as a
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
  bool from_host;
  u32 channel;  ///< The channel for messages that go on to another node.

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
            node.linked() ? node.route(header, channel) : node.shard_of(header)};
  }

  RINGLET_DETAIL_INLINE BroadcastParts parts_of(Word head) const {
    return {node, header_of(head), static_cast<u32>(head.payload), from_host, channel};
  }

  /// A broadcast is received all at once. The receiver waits for this much credit, and takes the
  /// rest as it goes.
  RINGLET_DETAIL_INLINE u32 deposit_for(const BroadcastParts& parts, u32 words) const {
    const u64 whole = u64{parts.size()} * words;
    return whole < node.queues.ingress_floor / 3 ? static_cast<u32>(whole)
                                                 : node.queues.ingress_floor / 3;
  }

  RINGLET_DETAIL_INLINE Verdict pay(u32 words) const { return pay(node, from_host, words); }
  // Static, so that its caller may stay in registers.
  RINGLET_DETAIL_OUT_OF_LINE static Verdict pay(const Node& node, bool from_host, u32 words) {
    if (from_host) {
      const bool paid = observe(node.counters->pressure) == 0 &&
                        node.queues.arena.admit(words, floor_for_host(node));
      return paid ? Verdict::paid : Verdict::wait;
    }
    const u32 half = node.queues.ingress_floor / 3 * 2;
    const u32 stalled = observe(node.counters->stalled);
    if (node.queues.arena.admit(words, stalled < half ? half - stalled : 0)) return Verdict::paid;
    // The rest comes back without any peer's help, but for the sixteenth that workers may hold.
    return stalled < half || stalled + words + half / 8 < 2 * half ? Verdict::wait : Verdict::lose;
  }

  /// Drops a message that there is no credit for, and tells its asker. `word(i)` gives the
  /// message's words. Call it inside `Worker::out_of_line`.
  template <class WordAt>
  RINGLET_DETAIL_INLINE void lose(Worker& worker, WordAt word) const {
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
    answer_bytes(worker, token_of(body), status_of(DeadLetterReason::out_of_memory));
  }
};

/// A wave's signal has two words. Call it inside `Worker::out_of_line`.
RINGLET_DETAIL_INLINE void receive_wave(Worker& worker, Word first, Word second) {
  u32 parts[6];
  unpack(parts, 0, first);
  unpack(parts, 1, second);
  receive_wave_signal(worker, signal_of(header_of(first)), read_as<Marker>(body_at(parts, 0)));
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
