// The rules by which a node takes messages from a ring, for both backends. The ring is one of the
// host's lanes, or a channel from another node. ring_flow.hpp says how an allowance works.
//
// - The lanes pass only their allowances while any node has a quarter of its credit in use. With
//   over four nodes the mark is an eighth, since all their messages may come to wait in one node.
// - The channels pass only theirs while the node's own queues hold half of its credit. Words that
//   wait for a peer do not count toward that half.
// - In a lease that runs no handlers, the lanes pass all that fits in five eighths of the queues.
//   In a lease for transit, the channels pass all that fits.
// - The host's messages wait until they are paid for. An actor's message is lost, as a handler's
//   send would be, if the queues cannot grow and their credit is not going to come back.
#pragma once

#include <ringlet/detail/dispatch/phase_actor.hpp>
#include <ringlet/detail/node/answers.hpp>
#include <ringlet/detail/node/lane_signals.hpp>

namespace ringlet::detail {

/// A message's head word, and the queue that it goes to.
struct RoutedHead {
  Word head;
  u32 queue;
};

RINGLET_DETAIL_INLINE u32 floor_for_host(const Node& node) {
  return node.linked() && node.links.nodes > 4 ? node.queues.ingress_floor / 6 * 7
                                               : node.queues.ingress_floor;
}

/// A channel that has been unable to pay for this many turnovers of full queues gives up waiting.
inline constexpr u32 patient_turnovers = 64;

struct RingRules {
  enum class Kind : u32 { lane, host_channel, channel };
  enum class Verdict : u32 { paid, wait, lose };

  const Node& node;
  RingFlow& flow;
  Kind kind;
  u32 channel;  ///< The channel for messages that go on to another node.

  RINGLET_DETAIL_INLINE static RingRules of_lane(const Node& node, u32 lane, RingFlow& flow) {
    return {node, flow, Kind::lane, node.linked() ? node.links.host_channel(lane) : 0};
  }

  RINGLET_DETAIL_INLINE static RingRules of_channel(const Node& node, u32 number) {
    const u32 channel = number % node.links.channels;
    return {node, node.links.states[number].flow,
            channel < node.links.actor_channels() ? Kind::channel : Kind::host_channel, channel};
  }

  constexpr bool from_host() const { return kind != Kind::channel; }

  /// Whether a word can simply be routed: it is not the head of a broadcast or of a wave.
  static constexpr bool is_plain(Header word) {
    return !word.is_head() || (word.form() != Form::broadcast && !is_wave(word));
  }
  /// Whether a word from a ring of that node needs more than routing. The host splits the
  /// broadcasts for a lone node, but for its questions.
  RINGLET_DETAIL_INLINE static bool needs_splitting(const Node& node, Header word) {
    return node.linked() ? !is_plain(word) : word.is_question();
  }
  static constexpr bool is_wave(Header head) {
    return head.signal() && signal_of(head) >= Signal::wave_front;
  }

  /// Gives an answer to a request its receiver. Only the node with the timer knows who asked.
  RINGLET_DETAIL_INLINE Word with_asker(Word head) const {
    return {node.timers.asker_of({head.payload}).with_form(Form::timed).bits |
                (head.control & (more_bit | packed_bit)),
            head.payload};
  }

  /// Chooses a message's queue.
  RINGLET_DETAIL_INLINE RoutedHead route(Word head) const {
    if (kind != Kind::lane && header_of(head).form() == Form::timed) head = with_asker(head);
    const Header header = header_of(head);
    return {head, entry_to(node.linked() ? node.route(header, channel) : node.shard_of(header))};
  }

  RINGLET_DETAIL_INLINE RoutedHead route(BroadcastPart part) const {
    return {{part.header.bits, part.token}, entry_to(part.queue)};
  }

  RINGLET_DETAIL_INLINE u32 entry_to(u32 queue) const {
    return from_host() ? node.queues.for_host(queue) : queue;
  }

  /// Notes that the ring's messages have taken that queue's tickets up to `end`.
  RINGLET_DETAIL_INLINE void note_sent(u32 queue, u32 end) const {
    if (from_host()) flow.note_sent(node.queues, queue, end);
  }

  RINGLET_DETAIL_INLINE BroadcastParts parts_of(Word head) const {
    const bool passes_on = kind == Kind::lane && node.links.nodes != node.links.local.count;
    return {node, header_of(head), static_cast<u32>(head.payload),
            passes_on ? Peers::proxied : Peers::none, channel};
  }

  constexpr bool is_hosts_question(Word head) const {
    return kind == Kind::lane && header_of(head).is_question();
  }

  /// Whether the message with those first and last words is a question that another node has yet to
  /// open.
  constexpr bool awaits_collector(Word head, Word last) const {
    return can_link && is_hosts_question(head) && LaneQuestion{last.payload}.is_waiting();
  }

  /// Opens the reduction for the host's question, unless another node has, and puts its Collector
  /// into the question's last word. Returns false if the question has been answered instead.
  RINGLET_DETAIL_INLINE bool prepare_question(Word head, Word& last) const {
    if (!LaneQuestion{last.payload}.must_be_opened()) return last.payload != 0;
    // The list of copies is read first, since the answer overwrites it.
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has crossed a lane
    const Word& cell = *reinterpret_cast<const Word*>(last.payload);
    const u64 copies =
        can_link && node.links.local.count > 1 ? observe<Scope::system>(cell.payload) : 0;
    const u32 kind_bits = header_of(last).index();
    const Header to{head.control & ~(lap_bit | more_bit)};
    const Collector collector = open_reduction(node, to, static_cast<u32>(head.payload),
                                               read_as<ReductionKind>(&kind_bits), last.payload);
    LaneQuestion::release_copies(copies, collector);
    last.payload = collector.bits;
    return collector.is_open();
  }

  /// Counts a part that there was no room for. `last` is the broadcast's last word.
  RINGLET_DETAIL_COLD void lose_part(const BroadcastParts& parts, const BroadcastPart& part,
                                     Word last) const {
    parts.lose(part, Cause::queues);
    if (part.header.is_question()) LoseQuestion{node, {last.payload}}(part);
  }

  /// A broadcast is received all at once. The receiver waits for this much credit, and takes any
  /// more as it goes. The host sends no broadcast that takes over half of the credit.
  RINGLET_DETAIL_INLINE u32 deposit_for(const BroadcastParts& parts, u32 words) const {
    const u64 whole = u64{parts.size()} * words;
    const u32 most = node.queues.full_credit / (from_host() ? 2 : 4);
    return whole < most ? static_cast<u32>(whole) : most;
  }

  RINGLET_DETAIL_INLINE FlowLimits limits() const {
    const Queues& queues = node.queues;
    ArenaCounters& arena = *queues.arena.counters;
    if (kind == Kind::lane && !node.runs_handlers()) {
      // The queues grow, if they can, once half of their room is in use.
      const i32 floor = queues.arena.limit() + static_cast<i32>(queues.room() / 8 * 3);
      return {floor, queues.lane_allowance(), queues.host_reserve, &arena.lane_turns, false};
    }
    if (node.is_transit()) {
      return {queues.arena.limit(), queues.allowance_among(node.links.count()), 0,
              &arena.channel_turns, false};
    }
    if (kind == Kind::lane) {
      const bool pressed = node.linked() && observe(node.counters->pressure) != 0;
      return {pressed ? only_allowance : static_cast<i32>(floor_for_host(node)),
              queues.lane_allowance(), queues.host_reserve, &arena.lane_turns};
    }
    return {ahead(queues.full_credit / 2, observe(node.counters->stalled)),
            queues.allowance_among(node.links.count()), from_host() ? queues.host_reserve : 0,
            &arena.channel_turns};
  }

  /// Pays for at least `least` and up to `most` words, as `RingFlow::afford` does.
  RINGLET_DETAIL_INLINE u32 afford(u32 least, u32 most) const {
    return flow.afford(node.queues, limits(), least, most);
  }

  /// Pays for words that the caller will then take. If it must go to the arena, it pays for `spare`
  /// more words too, which stay in the flow.
  RINGLET_DETAIL_INLINE Verdict pay(u32 words, u32 spare = 0) const {
    const Verdict verdict = flow.allows(words) ? Verdict::paid : refill(*this, words, spare);
    if (verdict == Verdict::paid) flow.take(words);
    return verdict;
  }

  // Static, so that its caller may stay in registers.
  RINGLET_DETAIL_OUT_OF_LINE static Verdict refill(RingRules rules, u32 words, u32 spare) {
    if (rules.afford(words, words + spare) >= words) return Verdict::paid;
    if (rules.from_host()) return Verdict::wait;
    const Arena& arena = rules.node.queues.arena;
    const u32 stalled = observe(rules.node.counters->stalled);
    const u32 room = rules.node.queues.room();
    // The rest comes back without any peer's help, but for the sixteenth that workers may hold.
    const bool comes_back = stalled < room / 2 || stalled + words + room / 16 < room;
    const bool stays_full = rules.flow.refused > patient_turnovers &&
                            arena.credit() - arena.limit() < static_cast<i32>(words + spare);
    return (comes_back && !stays_full) || arena.ask_for_growth() ? Verdict::wait : Verdict::lose;
  }

  /// A timeline would wait for ever without its arrivals, so they overdraw the credit.
  template <class WordAt>
  RINGLET_DETAIL_COLD void pass_arrival(WordAt word) const {
    constexpr u32 words = words_for(sizeof(Arrival));
    u32 parts[3 * words];
    for (u32 i = 0; i < words; ++i) unpack(parts, i, word(i));
    const Header to = signal_to(header_of(word(0)), Signal::arrival);
    post_with_overdraft(node, node.shard_of(to), {to.bits, 0}, read_as<Arrival>(body_at(parts, 0)));
  }

  /// Drops a message that there is no credit for, and tells its asker. `word(i)` gives the
  /// message's words.
  template <class WordAt>
  RINGLET_DETAIL_COLD void lose(WordAt word) const {
    const Header header = header_of(word(0));
    if (is_signal(header, Signal::arrival)) return pass_arrival(word);
    if (is_signal(header, Signal::event) || (header.group() == host_group && header.packed())) {
      add(node.counters->link_losses, 1U);
      // Releases that to the window which follows this channel's next arrival.
      release_fence();
    }
    u32 parts[6];
    unpack(parts, 0, word(0));
    unpack(parts, 1, word(header.more() ? 1 : 0));
    const u32* body = body_at(parts, 0);
    if (header.packed()) release_body(node.bodies, message_of(header, body));
    const bool many = header.form() == Form::broadcast && !header.pooled();
    node.count_lost(Cause::queues, header, many ? token_of(body) - header.index() : 1);
    if (header.form() == Form::timed) node.timers.give_up({token_of(body)});
    if (header.is_question()) {
      const Collector collector{word(header_of(word(1)).total_words() - 1).payload};
      LoseQuestion{node, collector}({header, body[0], 0, token_of(body)});
    }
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
  static_assert(words_for(sizeof(WaveSignal)) == 2);
  u32 parts[6];
  unpack(parts, 0, first);
  unpack(parts, 1, second);
  receive_wave_signal(node, signal_of(header_of(first)), read_as<WaveSignal>(body_at(parts, 0)));
}

}  // namespace ringlet::detail
