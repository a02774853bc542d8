// How a timeline moves from one window to the next. Both backends run this.
//
// A window ends at the next multiple of the lookahead, at the latest. No event in it can cause
// another actor's event in it, so all shards run it at once:
//
// 1. Each shard gets a Window in its actors' queue. That lies behind all events of earlier windows,
//    so the shard has filed those by then.
// 2. The shard files its calendar's events for the window, runs its actors that are due, and sends
//    its outbox.
// 3. It waits until it has filed what its host queue holds, and then arrives at every node's
//    barrier. An Arrival for another node follows the shard's events through its channel.
// 4. On each node, the worker that sees the last arrival works out the next window. All nodes have
//    the same tallies, so they agree on it.
//
// A window starts at the earliest pending event, and never passes the horizon: the least of the
// run's limit and the sources' watermarks. A watermark follows its source's events to each node. So
// a window that was opened with some horizon ends with all events before that horizon filed, and
// the next window may go up to it.
//
// If no event lies before the horizon, one empty window files what is still in the queues and the
// calendars, and then the nodes rest. A node opens another empty window once its own horizon or
// command is newer than the agreed one. That window ends when all nodes have done so. The races:
// - A node's arrivals for the next window come while another still waits for the present one. So
//   there are two barriers, and no node can be further ahead.
// - A watermark comes just as its node begins to rest. Both take the timeline's lock.
// - Commands from different host threads overtake each other. Each has a number.
#pragma once

#include <ringlet/detail/node/answers.hpp>
#include <ringlet/detail/node/shard_input.hpp>

namespace ringlet::detail {

constexpr bool is_window(Header staged) { return is_signal(staged, Signal::window); }

/// Returns null if the timeline has been stopped.
RINGLET_DETAIL_INLINE TimelineState* find_timeline(const GroupTables& groups, Header address) {
  const GroupEntry entry = groups.entry_of(address);
  return entry.holds(address) ? reinterpret_cast<TimelineState*>(entry.states) : nullptr;
}

/// It has the form of a broadcast, so that the shard stages it and gives it whole rounds.
/// Like `post_with_overdraft`, it never fails.
RINGLET_DETAIL_OUT_OF_LINE void post_window(const Node& node, u32 shard, Window window) {
  const Header to = signal_to(system_actor_on(node.self(), 0), Signal::window, Form::broadcast);
  const auto sent = envelope(to, to.index() + 1, window);
  const QueueWriter queue = node.queues.writer(shard);
  node.queues.arena.refund(0 - sent.words());
  ClaimWriter room{queue, queue.claim(sent.words())};
  for_each_word<Window>(sent.words(), [&](u32 i) { room.write(i, sent.word(i)); });
}

/// What follows from a barrier's last arrival, or from a watermark.
struct NextStep {
  Window window;  ///< Its timeline is null unless it is to be opened.
  TimelineReport report;
  bool has_report;

  constexpr bool opens() const { return window.timeline.bits != 0; }

  RINGLET_DETAIL_INLINE void send_report(const Node& node, const TimelineState& timeline) const {
    if (!has_report || node.self() != 0) return;
    const Word head{header_of_note(timeline.port).bits, 0};
    const u32 queue = node.queue_here(timeline.port);
    const auto note = NoteWith<TimelineReport>::of(stamp_of_note(Note::report), report);
    // Each report replaces the one before, so only the last before a rest must get through.
    if (report.is_resting != 0) return post_with_overdraft(node, queue, head, note);
    node.queues.post(queue, {header_of(head), 0, bytes_of(note), sizeof note});
  }

  /// One thread takes the step. On a GPU, it leaves the window to its shard's whole block.
  RINGLET_DETAIL_INLINE void take(const Node& node, const TimelineState& timeline, u32 shard) {
    send_report(node, timeline);
    if (!opens()) return;
    if constexpr (on_gpu) {
      window.step = Window::Step::open;
      post_window(node, shard, window);
    } else {
      for (u32 each = 0; each < node.queues.shards.count; ++each) post_window(node, each, window);
    }
  }
};

/// One node's side of a timeline's protocol.
class Windows {
 public:
  RINGLET_DETAIL_INLINE Windows(TimelineState& timeline, Header address)
      : timeline_(timeline), address_(address) {}

  /// Adds an arrival, and returns whether it was the last. The caller must then `conclude`.
  RINGLET_DETAIL_INLINE bool arrive(const Arrival& arrival) const {
    TimelineState::Barrier& barrier = timeline_.barriers[arrival.window % 2];
    const WindowTally& own = arrival.tally;
    WindowTally& all = barrier.tally;
    if (own.inverted_next != 0) raise_to(all.inverted_next, own.inverted_next);
    if (own.past_last != 0) raise_to(all.past_last, own.past_last);
    if (own.events != 0) add(all.events, own.events);
    if (own.results != 0) add(all.results, own.results);
    if (own.failed != 0) raise_to(all.failed, own.failed);
    if (own.inverted_horizon != 0) raise_to(all.inverted_horizon, own.inverted_horizon);
    if (own.inverted_command != 0) raise_to(all.inverted_command, own.inverted_command);
    if (own.losses != 0) add(all.losses, own.losses);
    // Releases the tally, and what the shard has sent, to the worker that arrives last.
    release_fence();
    return fetch_add(barrier.arrivals, u64{1}) + 1 == timeline_.all_shards;
  }

  /// Ends the window with that number.
  RINGLET_DETAIL_OUT_OF_LINE NextStep conclude(u32 number) const {
    // Acquires the tallies, and the state that the last window's conclusion left.
    acquire_fence();
    TimelineState& state = timeline_;
    const WindowTally all = state.barriers[number % 2].tally;
    state.barriers[number % 2] = {};
    const u64 next = ~all.inverted_next;
    const u64 horizon = ~all.inverted_horizon;
    const auto command = static_cast<u32>(~all.inverted_command);
    state.past_last = later_of(state.past_last, all.past_last);
    state.events += all.events;
    state.windows += all.events != 0 ? 1 : 0;
    state.results += all.results;
    state.window_number = number + 1;

    const bool failed = all.failed != 0;
    const u64 reached = next < horizon ? next : horizon;
    const u64 done = later_of(state.now, state.window_end);
    const u64 now = failed                  ? done
                    : reached != never_tick ? later_of(done, reached)
                                            : later_of(state.past_last, observe(state.least_end));
    const bool runs = !failed && next < horizon && now < horizon;
    const bool rests = !runs && state.window_end == 0;
    const u64 end = ticks_after(now - now % state.lookahead, state.lookahead);
    publish(state.now, now);
    state.window_end = !runs ? 0 : end < horizon ? end : horizon;
    NextStep step{{},
                  {now, next, horizon, state.events, state.windows, state.results, command,
                   static_cast<u32>(all.losses), rests ? 1U : 0U, static_cast<u32>(all.failed)},
                  true};
    if (!rests) {
      step.window = next_window();
      // Releases the state to the next conclusion.
      release_fence();
      return step;
    }
    lock();
    state.agreed_horizon = horizon;
    state.agreed_command = command;
    state.is_resting = 1;
    step.window = wake();
    unlock();
    return step;
  }

  RINGLET_DETAIL_OUT_OF_LINE NextStep note(const Watermark& mark) const {
    TimelineState& state = timeline_;
    lock();
    auto command = static_cast<u32>(observe(state.permit.control));
    if (mark.kind != Watermark::Kind::command) {
      for (; state.source_count <= mark.number; ++state.source_count)
        state.watermarks[state.source_count] = never_tick;
      u64& own = state.watermarks[mark.number];
      own = mark.kind == Watermark::Kind::open ? mark.tick : later_of(own, mark.tick);
    } else if (mark.number > command) {
      command = mark.number;
      state.limit = mark.tick;
      publish(state.least_end, mark.least_end);
    }
    u64 horizon = state.limit;
    for (u32 i = 0; i < state.source_count; ++i)
      horizon = state.watermarks[i] < horizon ? state.watermarks[i] : horizon;
    release_word(state.permit, {command, horizon});
    const NextStep step{wake(), {}, false};
    unlock();
    return step;
  }

 private:
  static constexpr u64 later_of(u64 a, u64 b) { return a > b ? a : b; }

  RINGLET_DETAIL_INLINE Window next_window() const {
    const Word permit = observe_word<Scope::node>(timeline_.permit);
    // On the CPU the horizon may be newer than the command, which only costs one more window.
    return {address_,
            timeline_.now,
            timeline_.window_end,
            observe(timeline_.permit.payload),
            static_cast<u32>(permit.control),
            timeline_.window_number,
            Window::Step::run,
            0};
  }

  /// Returns an empty window if the node is resting and has a reason not to. Call it under the
  /// lock.
  RINGLET_DETAIL_INLINE Window wake() const {
    if (timeline_.is_resting == 0) return {};
    const Window window = next_window();
    if (window.horizon <= timeline_.agreed_horizon && window.command <= timeline_.agreed_command)
      return {};
    timeline_.is_resting = 0;
    return window;
  }

  RINGLET_DETAIL_INLINE void lock() const {
    while (exchange(timeline_.lock, 1U) != 0) back_off();
    fence<Scope::node>();
  }
  RINGLET_DETAIL_INLINE void unlock() const {
    fence<Scope::node>();
    publish(timeline_.lock, 0U);
  }

  TimelineState& timeline_;
  Header address_;
};

RINGLET_DETAIL_INLINE OpenWindow opened(TimelineState& timeline, u32 shard, const Window& window) {
  return {&timeline,
          timeline.shard_tallies + shard,
          timeline.wakeups,
          timeline.lookahead,
          {timeline.calendars, timeline.lookahead, window.start},
          window.start,
          window.end,
          0};
}

/// Whether a shard that has run a window has also filed the host's events. If not, `window` must go
/// round its queue again.
RINGLET_DETAIL_INLINE bool has_filed_hosts_events(const Queues& queues, const ShardInput& input,
                                                  Window& window) {
  if (window.step != Window::Step::await_host) window.cursor = input.tail_now(queues, host_queue);
  window.step = Window::Step::await_host;
  return ahead(input.handled(host_queue), window.cursor) >= 0;
}

/// Makes a shard's arrival, and clears its tally.
RINGLET_DETAIL_INLINE Arrival arrival_of(const Node& node, TimelineState& timeline, u32 shard,
                                         const Window& window) {
  WindowTally& own = timeline.shard_tallies[shard];
  const bool is_first = shard == 0;
  const bool has_lost = observe(node.counters->link_losses) != timeline.old_link_losses;
  return {window.timeline,
          {take_cell(own.inverted_next), take_cell(own.past_last), take_cell(own.events),
           take_cell(own.results), has_lost ? link_loss : observe(timeline.failed),
           is_first ? ~window.horizon : 0, is_first ? ~u64{window.command} : 0,
           is_first ? observe(node.counters->losses) : 0},
          window.number};
}

RINGLET_DETAIL_INLINE void send_arrival(const Node& node, u32 peer, u32 shard,
                                        const Arrival& arrival) {
  post_with_overdraft(node, node.queue_to(peer, node.links.own_channel()),
                      {signal_to(system_actor_on(peer, shard), Signal::arrival).bits, 0}, arrival);
}

/// Handles another node's Arrival or the host's Watermark, on that shard.
RINGLET_DETAIL_OUT_OF_LINE void take_timeline_signal(const Node& node, u32 shard, Signal signal,
                                                     const u32* message) {
  const auto address = read_as<Header>(message);
  TimelineState* timeline = find_timeline(node.groups, address);
  if (timeline == nullptr) return;
  const Windows windows{*timeline, address};
  if (signal == Signal::watermark)
    return windows.note(read_as<Watermark>(message)).take(node, *timeline, shard);
  const auto arrival = read_as<Arrival>(message);
  if (windows.arrive(arrival)) windows.conclude(arrival.window).take(node, *timeline, shard);
}

}  // namespace ringlet::detail
