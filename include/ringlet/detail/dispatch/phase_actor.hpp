// A phase is an actor of the engine's own that learns when its groups are quiet.
//
// It asks its node's PhaseWatcher for a wave, which ends once the groups have been quiet on that
// node (waves.hpp). On a lone node that is the answer.
//
// With several nodes, a signal called a front first goes down every channel of every link. A node
// asks for its wave once all its fronts have come, so the wave also covers whatever was in a link.
// It then sends the sum of the groups' stamps to the phase's node. Suppose that two such rounds in
// a row give the same total. A message that was queued, in a link or being handled between them
// would have changed a stamp. So there was none, and the groups were quiet on all nodes at once.
// Each node has a PhaseState, and only that of the phase's node has the waiter.
//
// The phase's own shard runs `run_phase`, the watchers run `add_share`, and the link receivers run
// `receive_wave_signal`. The four races:
// - Those all use the PhaseState. It belongs to the phase's shard while `waves` is zero, and
//   otherwise to whoever ends the wave.
// - Many workers add to a sum at once. One atomic adds both a value and a count of contributors, so
//   exactly one of them sees the sum complete; see `completes`.
// - A group is stopped during a wave, which then misses its stamps, or a move holds its messages,
//   which no wave sees. The phase starts afresh.
// - A second waiter arrives during a wave, which may be older than its own messages. Its request
//   goes round the queue until the first waiter has been answered.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/phase.hpp>

namespace ringlet::detail {

inline constexpr u32 max_phase_groups = 8;

struct PhaseState {
  Header groups[max_phase_groups];  ///< The first address of each group. Unused entries are null.
  Header listener;                  ///< Where the Quiet goes, or null.
  u64 asker;                        ///< The token of the ask to answer, or zero.
  u32 waves;  ///< The waves started for the present waiter, counted up to 2. Zero if nobody waits.
  u32 last_sum;
  u32 living_groups;  ///< How many of the groups existed when the latest wave started.
  /// On the phase's node: the sum so far, above the number of nodes that have added to it.
  alignas(128) u64 shares;
  u64 fronts;  ///< In its lower half, the number of fronts that have come.
  u32 losses;  ///< The sum of the shares' `losses`.

  RINGLET_DETAIL_INLINE u32 count_living(const GroupTables& tables) const {
    u32 living = 0;
    RINGLET_DETAIL_ROLLED
    for (const Header& group : groups) {
      if (group.bits == 0) break;
      living += tables.still_has(group) ? 1U : 0U;
    }
    return living;
  }

  RINGLET_DETAIL_INLINE bool has_held_group(const Node& node) const {
    bool any = false;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; node.holds() && i < max_phase_groups; ++i) any |= node.holds(groups[i]);
    return any;
  }
};

/// The message of a front or a share.
struct WaveSignal {
  u32 phase_group;
  u32 phase_index;
  /// In a share, the node's sum. In a front, whether it is on the first channel from the phase's
  /// node, which tells the receiving node to send its own fronts.
  u32 value;
  u32 losses = 0;  ///< In a share: its node's `NodeCounters::losses`.

  constexpr Header phase() const { return Header::address(phase_group, phase_index); }
};

RINGLET_DETAIL_INLINE PhaseState& state_of(const GroupTables& groups, Header phase) {
  return *reinterpret_cast<PhaseState*>(groups[phase.group()].states);
}

RINGLET_DETAIL_OUT_OF_LINE void send_fronts(const Node& node, Header phase) {
  // Releases the phase's state to whoever ends the wave.
  fence<Scope::node>();
  const bool is_home = node.home_of(phase).node == node.self();
  RINGLET_DETAIL_ROLLED
  for (u32 number = 0; number < node.links.count(); ++number) {
    const u32 leads = is_home && number % node.links.channels == 0 ? 1 : 0;
    post_with_overdraft(node, node.queues.of_channel(number),
                        {signal_to({}, Signal::wave_front).bits, 0},
                        WaveSignal{phase.group(), phase.index(), leads});
  }
}

/// Starts the waiter's `number`th wave, counted up to 2.
RINGLET_DETAIL_INLINE void start_wave(const Node& node, Header address, u32 number) {
  PhaseState& phase = state_of(node.groups, address);
  publish(phase.living_groups, phase.count_living(node.groups));
  publish(phase.waves, number);
  node.linked() ? send_fronts(node, address) : node.queues.waves->ask_for(address);
}

/// Acts on the result of a wave on all nodes: it tells the waiter, or starts another wave.
RINGLET_DETAIL_INLINE void end_wave(const Node& node, Header address, u32 sum, u32 losses) {
  PhaseState& phase = state_of(node.groups, address);
  const Word listener{Header{observe(phase.listener.bits)}.with_form(Form::tell).bits, 0};
  const u64 asker = observe(phase.asker);
  if (observe(phase.living_groups) != phase.count_living(node.groups) || phase.has_held_group(node))
    return start_wave(node, address, 1);
  // A flush must also cover the host's answers and spawns, which a system actor or a pool passes
  // on.
  const bool takes_two = node.linked() || address.group() == flush_group;
  if (takes_two && (observe(phase.waves) < 2 || observe(phase.last_sum) != sum)) {
    publish(phase.last_sum, sum);
    return start_wave(node, address, 2);
  }
  if (header_of(listener).group() != null_group) {
    post_with_overdraft(node, node.queue_at(node.destination_of(listener)), listener,
                        Quiet{Access::make<Phase>(address)});
  }
  // The host must have heard of that many losses before it trusts the quiet. It always asks a phase
  // with a promise.
  if (asker != 0) {
    const Word answer = answer_head(node, asker, status_ok);
    post_with_overdraft(node, node.queue_at(node.destination_of(answer)), answer, losses);
  }
  publish(phase.waves, 0U);
}

/// Adds `sum` to a tally that `parts` callers share. For the last of them, it resets the tally,
/// puts the total in `sum` and returns true.
RINGLET_DETAIL_OUT_OF_LINE bool completes(u64& tally, u32& sum, u32 parts) {
  const u64 share = u64{sum} << 32 | 1;
  const u64 whole = fetch_add(tally, share) + share;
  if (static_cast<u32>(whole) != parts) return false;
  publish(tally, u64{0});
  // Orders the reset before the caller's next send, and so before the next wave's `fetch_add`s.
  fence<Scope::node>();
  sum = static_cast<u32>(whole >> 32);
  return true;
}

/// Takes the result of one node's wave to the phase's node, where the last to come ends the wave.
RINGLET_DETAIL_OUT_OF_LINE void add_share(const Node& node, WaveSignal share) {
  if (node.linked()) {
    if (const u32 home = node.home_of(share.phase()).node; home != node.self()) {
      return post_with_overdraft(node, node.queue_to(home, 0),
                                 {signal_to({}, Signal::wave_share).bits, 0}, share);
    }
    PhaseState& phase = state_of(node.groups, share.phase());
    add(phase.losses, share.losses);
    // Orders the losses before the share that may complete the wave.
    fence<Scope::node>();
    if (!completes(phase.shares, share.value, node.links.nodes)) return;
    share.losses = take_cell(phase.losses);
  }
  end_wave(node, share.phase(), share.value, share.losses);
}

/// Handles a front or a share that has come from another node. A link receiver calls it.
RINGLET_DETAIL_INLINE void receive_wave_signal(const Node& node, Signal signal,
                                               WaveSignal message) {
  const Header phase = message.phase();
  if (!node.groups.still_has(phase)) return;
  if (signal == Signal::wave_share) return add_share(node, message);
  if (message.value != 0) send_fronts(node, phase);
  // Orders the tickets of the messages that came before this front ahead of the count of fronts,
  // and so ahead of the wave.
  fence<Scope::node>();
  if (completes(state_of(node.groups, phase).fronts, message.value, node.links.count()))
    node.queues.waves->ask_for(phase);
}

/// Handles `await_quiet` for the phase. Returns `status_ok`, or the reason to reject the message.
RINGLET_DETAIL_INLINE u32 run_phase(Worker& worker, const Delivery& delivery) {
  // Any other signal was meant for an earlier group with this id.
  if (signal_of(delivery.header) != Signal::await_quiet)
    return status_of(DeadLetterReason::no_receiver);
  auto& phase = *reinterpret_cast<PhaseState*>(delivery.states);
  const Header self = delivery.header.receiver();
  const auto listener = read_as<Header>(delivery.message());
  if (observe(phase.waves) == 0) {
    publish(phase.listener.bits, listener.bits);
    publish(phase.asker, delivery.asker());
    start_wave(worker.node(), self, 1);
    return status_ok;
  }
  const Header again = signal_to(self, Signal::await_quiet, delivery.header.form());
  if (post_value(worker, again, delivery.asker(), listener)) return status_ok;
  worker.node().note(Cause::queues, delivery.header);
  return status_of(DeadLetterReason::out_of_memory);
}

}  // namespace ringlet::detail
