// The code of an actor type on a timeline: filing an event that has arrived, and running an actor's
// events of a window. Both backends run this.
//
// Filing calls none of the user's code, so it does not matter when an event arrives. An event for
// a key that has no actor takes a slot at once. That slot stays `unstarted`, and is hidden from
// ordinary messages, until the event's tick has come.
#pragma once

#include <ringlet/detail/dispatch/lifecycle.hpp>

namespace ringlet::detail {

/// An actor runs at most this many events at a time, so that its shard's other work goes on.
inline constexpr u32 events_per_turn = 64;

template <class A>
class EventHandling {
  using Lives = Lifecycle<A>;
  using Key = KeyOf<A>;
  using Events = EventsOf<A>;
  using Event = typename Events::Event;
  using Fault = EventFault::Kind;

 public:
  /// Does what `file` does, if that needs no lookup and no memory. Otherwise it returns false.
  /// It moves `at` to the last message that it has filed.
  RINGLET_DETAIL_INLINE static bool file_plainly(Batch& batch, Cursor& at,
                                                 const Delivery& delivery) {
    if (delivery.header.pooled()) return false;
    const GroupDetails& group = batch.node.groups.details_of(delivery.header);
    EventQueue& stored = queue_of(batch.node, {delivery.header, delivery.position});
    EventQueue queue = load_whole(stored);
    const Wakeups wakeups{group.timeline->wakeups, batch.queue};
    // An actor of a Group that has a wakeup has not ended.
    if (queue.wakeup == 0 || !Events{queue}.has_room()) return false;
    wakeups.lower(queue.wakeup - 1, append_run(batch, at, delivery, 0, queue));
    store_whole(stored, queue);
    return true;
  }

  /// Puts an event into its receiver's queue. Returns `status_ok`, or the reason to reject it.
  RINGLET_DETAIL_INLINE static u32 file(Worker& worker, const Delivery& delivery) {
    Cursor at = worker.at();
    if (!on_gpu && file_plainly(worker.batch(), at, delivery)) return status_ok;
    const Node& node = worker.node();
    const GroupDetails& group = node.groups.details_of(delivery.header);
    const u64 tick = stamp_in(delivery.message()).tick;
    ActorLocation site{delivery.header.receiver(), delivery.position};
    u8 flags = 0;
    if constexpr (traits_of<A>().lifecycle) {
      const Lookup found = Lives::find(group, delivery);
      site = found.site;
      if constexpr (Lives::keyed) {
        if (found.with_key)
          flags = EventStamp::by_key | (found.may_create ? EventStamp::creates : 0);
        if (site.index == no_actor && found.with_key && group.closed == 0) {
          site = worker.out_of_line([delivery, tick](Worker& callee) {
            return await_key(callee, delivery, delivery.position, Lives::key_in(delivery), tick);
          });
          if (site.index == no_actor) return status_ok;
        }
      }
      if (site.index == no_actor) return status_of(DeadLetterReason::no_receiver);
    }
    EventQueue queue = load_whole(queue_of(node, site));
    const u32 shard = worker.batch().queue;
    const Wakeups wakeups{group.timeline->wakeups, shard};
    if (queue.wakeup == 0) queue.wakeup = Wakeups::take(wakeups, site.self, site.index);
    if (queue.wakeup != 0 && Events{queue}.make_room({node.heap, shard})) [[likely]] {
      if (Lives::keyed && flags == 0) group.lives[site.index].note_personal_event(tick);
      wakeups.lower(queue.wakeup - 1, append_run(worker.batch(), at, delivery, flags, queue));
      worker.skip_to(at.slot);
    } else {
      report_fault_of(node, site, {}, Fault::memory, tick);
    }
    store_whole(queue_of(node, site), queue);
    return status_ok;
  }

  /// Runs the events of the batch's window for the actor of a wakeup, or as many as one turn
  /// allows. Returns the number of events.
  RINGLET_DETAIL_INLINE static u32 run(Batch& batch, const Delivery& delivery) {
    const GroupDetails& group = batch.node.groups.details_of(delivery.header);
    const ActorLocation site{delivery.header.receiver(), delivery.position};
    prefetch_state<A>(delivery.states, site.index);
    EventTurn turn{load_whole(queue_of(batch.node, site)),
                   site.self.pooled() ? Lives::identity_of(group, site)
                                      : site.self.index() - delivery.group.first,
                   group.origin};
    const Events events{turn.queue};
    bool is_unstarted = Lives::keyed && group.lives[site.index].stage == LifeStage::unstarted;
    bool stops = false;
    u32 count = 0;
    RINGLET_DETAIL_ROLLED
    for (u32 steps = 0; turn.next < batch.window.end && !stops && turn.has_failed == 0; ++steps) {
      if (steps == events_per_turn || (on_gpu && count != 0 && batch.is_late())) break;
      Worker worker{batch, event_cursor};
      const FirstEvent first = events.first();
      turn.next = first.tick;
      if (first.tick >= batch.window.end) break;
      if (Lives::keyed && is_unstarted && events[first.place].stamp.has(EventStamp::creates)) {
        is_unstarted = false;
        group.lives[site.index].stage = LifeStage::running;
        turn.tick = first.tick;
        batch.own_bounds().note_handled(first.tick);
        stops = run_hook<true>(worker, delivery.states, site, turn);
        // The hook may have scheduled an earlier event. If it has stopped the actor, this one must
        // not create another.
        if (stops) drop_creator(worker, site, turn);
        continue;
      }
      turn.next = first.rest;
      const Event event = events.take(first);
      if (event.stamp.has(EventStamp::tombstone)) [[unlikely]] {
        if (first.rest == first.tick) turn.queue = without_cancelled(turn.queue, event.stamp);
        continue;
      }
      turn.tick = first.tick;
      turn.message = event.stamp.message;
      if (first.tick < batch.window.start) [[unlikely]] {
        EventSends<A>{worker, site, turn}.fail(Fault::overtaken, {}, batch.window.start);
      } else if (Lives::keyed && is_unstarted) {
        drop(worker, site, event.stamp);
        if (event.stamp.has(EventStamp::own))
          restart_serials(turn, ~group.lives[site.index].inverted_personal_end);
      } else if (traits_of<A>().lifecycle && event.stamp.is_start()) [[unlikely]] {
        batch.own_bounds().note_handled(first.tick);
        stops = run_hook<true>(worker, delivery.states, site, turn);
      } else {
        batch.own_bounds().note_handled(first.tick);
        stops = handle(DeclarationOf<A>{}, worker, delivery, turn, event);
        worker.flush();
        ++count;
      }
    }
    Worker worker{batch, event_cursor};
    if constexpr (traits_of<A>().lifecycle) {
      if (stops || (is_unstarted && events.size() == 0)) [[unlikely]] {
        if (stops) run_hook<false>(worker, delivery.states, site, turn);
        worker.out_of_line([states = delivery.states, site, turn](Worker& callee) {
          end(callee, states, site, turn);
        });
      } else {
        rest(worker, site, turn);
      }
    } else {
      rest(worker, site, turn);
    }
    return count;
  }

 private:
  RINGLET_DETAIL_INLINE static EventQueue& queue_of(const Node& node, ActorLocation site) {
    return node.groups.event_queue(site.self, site.index);
  }

  /// Appends the event to a queue that has room for it. On a GPU it goes on through the run, for as
  /// long as the key is the same and there is room. It returns the earliest of the ticks.
  RINGLET_DETAIL_INLINE static u64 append_run(Batch& batch, Cursor& at, Delivery delivery, u8 flags,
                                              EventQueue& queue) {
    u64 earliest = never_tick;
    RINGLET_DETAIL_ROLLED
    for (;;) {
      const Event event = event_in(delivery, flags, queue.arrivals++);
      Events{queue}.append(event);
      earliest = event.stamp.tick < earliest ? event.stamp.tick : earliest;
      // A staged message is in no chain. It has slot zero, and is never handled in place.
      const bool has_chain =
          on_gpu && at.mode != Mode::unpaid && (at.slot != 0 || at.mode == Mode::in_place);
      if (!has_chain || !Events{queue}.has_room()) return earliest;
      const u32 next = batch.next[at.slot];
      if (next >= Batch::capacity) return earliest;
      Delivery following = delivery;
      following.body = batch.body(next, delivery.header);
      if constexpr (Lives::keyed) {
        if (flags == 0 || !(Lives::key_in(following) == Lives::key_in(delivery))) return earliest;
      }
      at.slot = batch.finish(at.slot);
      delivery = following;
    }
  }

  RINGLET_DETAIL_INLINE static Event event_in(const Delivery& delivery, u8 flags, u32 serial) {
    Event event{stamp_in(delivery.message()), {}};
    if (!event.stamp.has(EventStamp::numbered)) event.stamp.serial = serial;
    event.stamp.flags = flags;
    const u32 key_parts = flags != 0 ? wire_size<Key>() / 4 : 0;
    if (!event.stamp.is_start()) {
      copy_message(DeclarationOf<A>{}, event,
                   delivery.message() + EventStamp::wire_parts + key_parts);
    }
    return event;
  }

  template <class... Messages>
  RINGLET_DETAIL_INLINE static void copy_message(Declared<A, Messages...> /*declared*/,
                                                 Event& event, const u32* from) {
    u32 number = 0;
    u32 bytes = 0;
    ((bytes = event.stamp.message == number++ ? wire_size<Messages>() : bytes), ...);
    if constexpr (sizeof event.message <= 128) {
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < sizeof event.message / 4; ++i)
        event.message[i] = 4 * i < bytes ? from[i] : 0;
    } else {
      for (u32 i = 0; 4 * i < bytes; ++i) event.message[i] = from[i];
    }
  }

  /// Calls the event's handler, and returns whether that has stopped the actor.
  template <class... Messages>
  RINGLET_DETAIL_INLINE static bool handle(Declared<A, Messages...> /*declared*/, Worker& worker,
                                           const Delivery& delivery, EventTurn& turn,
                                           const Event& event) {
    const ActorLocation site{delivery.header.receiver(), delivery.position};
    HandlerEnding ending;
    Context<A> context = Access::make<Context<A>>(worker, site, delivery.group, ending, &turn);
    [[maybe_unused]] A& actor = state_at<A>(delivery.states, site.index);
    [[maybe_unused]] u32 number = 0;
    static_cast<void>((
        (event.stamp.message == number++ && (call<Messages>(actor, context, event), true)) || ...));
    Access::leave(context, SingleThread{});
    if (ending.failed) [[unlikely]]
      fail(worker, site, turn, FailureRecord::own(worker.batch()).failure());
    return ending.stop;
  }

  /// Nobody gets a value that the handler returns, or the answer to its promise.
  template <class M>
  RINGLET_DETAIL_INLINE static void call(A& actor, Context<A>& context, const Event& event) {
    if constexpr (can_be_event<M>) {
      using Handler = HandlerOf<A, M>;
      const M message = copy_of<M>(event.message);
      const auto run = [&](auto... promise) {
        if constexpr (Handler::takes_context) {
          static_cast<void>(actor.on(context, message, promise...));
        } else {
          static_cast<void>(actor.on(message, promise...));
        }
      };
      if constexpr (Handler::takes_promise) {
        run(Promise<typename Handler::Reply>{});
      } else {
        run();
      }
    }
  }

  RINGLET_DETAIL_INLINE static void fail(Worker& worker, ActorLocation site, EventTurn& turn,
                                         Failure failure) {
    worker.node().count_for(site.self, &TypeMeters::failures);
    EventSends<A>{worker, site, turn}.fail(Fault::failed, {}, 0, &failure);
  }

  /// Runs `on_start` or `on_stop` at the turn's tick, and returns whether it has stopped the actor.
  template <bool Starting>
  RINGLET_DETAIL_INLINE static bool run_hook(Worker& worker, std::byte* states, ActorLocation site,
                                             EventTurn& turn) {
    if constexpr (Starting ? has_start_hook<A> : has_stop_hook<A>) {
      struct Outcome {
        EventTurn turn;
        bool stops;
      };
      const Outcome outcome = worker.out_of_line([states, site, turn](Worker& callee) {
        EventTurn own = turn;
        own.in_hook = true;
        const HandlerOutcome ending = Lives::run_hook(callee, states, site, Starting, &own);
        if (ending.failed) fail(callee, site, own, ending.failure);
        own.in_hook = false;
        return Outcome{own, ending.stop};
      });
      turn = outcome.turn;
      return outcome.stops;
    } else {
      return false;
    }
  }

  /// Removes what a tombstone that has just left the queue cancels. That may be other tombstones.
  RINGLET_DETAIL_OUT_OF_LINE static EventQueue without_cancelled(EventQueue queue,
                                                                 EventStamp tombstone) {
    const Events events{queue};
    RINGLET_DETAIL_ROLLED
    while (events.size() != 0) {
      const FirstEvent first = events.first();
      if (!events[first.place].stamp.has_place_of(tombstone)) break;
      events.take(first);
    }
    return queue;
  }

  /// Makes a dead letter of an event that no actor is left to handle.
  RINGLET_DETAIL_INLINE static void drop(Worker& worker, ActorLocation site, EventStamp stamp) {
    worker.out_of_line([site, stamp](Worker& callee) { report_dropped(callee, site, stamp); });
  }

  /// Drops the first event that would create the actor.
  RINGLET_DETAIL_INLINE static void drop_creator(Worker& worker, ActorLocation site,
                                                 EventTurn& turn) {
    turn.queue = worker.out_of_line([site, own = turn.queue, tick = turn.tick](Worker& callee) {
      EventQueue queue = own;
      const Events events{queue};
      if (const FirstEvent first = events.first();
          events[first.place].stamp.has(EventStamp::creates)) {
        report_dropped(callee, site, events.take(first).stamp);
        return queue;
      }
      bool is_first = true;
      events.filter(
          [&](const EventStamp& stamp) {
            if (!is_first || !stamp.has(EventStamp::creates)) return true;
            report_dropped(callee, site, stamp);
            return is_first = false;
          },
          tick + 1);
      return queue;
    });
  }

  /// Lets the key's next actor count its own events from zero, unless that would repeat a serial.
  /// Whether other senders' later events have arrived yet must not matter. All of its own are
  /// before `own_end`.
  RINGLET_DETAIL_INLINE static void restart_serials(EventTurn& turn, u64 own_end) {
    const Events events{turn.queue};
    const bool may_repeat = own_end > turn.tick || events.first().tick == turn.tick;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; may_repeat && i < events.size(); ++i) {
      const EventStamp& stamp = events[i].stamp;
      if (stamp.has(EventStamp::own) || (stamp.has(EventStamp::creates) && stamp.tick == turn.tick))
        return;
    }
    turn.queue.own = 0;
  }

  /// Ends the turn of an actor that lives on.
  RINGLET_DETAIL_INLINE static void rest(Worker& worker, ActorLocation site, EventTurn& turn) {
    Batch& batch = worker.batch();
    const Wakeups wakeups{batch.window.wakeups, batch.queue};
    const u64 next = turn.has_failed != 0 ? never_tick : turn.next;
    if (traits_of<A>().lifecycle && site.self.pooled() && turn.next == never_tick) {
      wakeups.give(turn.queue.wakeup - 1);
      turn.queue.wakeup = 0;
    } else {
      wakeups.set(turn.queue.wakeup - 1, next);
    }
    next < batch.window.end ? store_in_block(batch.window.has_more, 1U)
                            : batch.own_bounds().note_pending(next);
    store_whole(queue_of(worker.node(), site), turn.queue);
  }

  /// Ends an actor whose `on_stop` has run. The events for its key go on to the key's next actor.
  RINGLET_DETAIL_INLINE static void end(Worker& worker, std::byte* states, ActorLocation site,
                                        EventTurn turn) {
    const Node& node = worker.node();
    const GroupDetails& group = node.groups.details_of(site.self);
    const Wakeups wakeups{worker.batch().window.wakeups, worker.batch().queue};
    const Events events{turn.queue};
    u64 own_end = 0;
    events.filter(
        [&](const EventStamp& stamp) {
          if (!stamp.has(EventStamp::by_key)) return report_dropped(worker, site, stamp), false;
          if (stamp.has(EventStamp::own)) own_end = stamp.tick + 1;
          return true;
        },
        Lives::keyed ? ~group.lives[site.index].inverted_personal_end : never_tick);
    restart_serials(turn, own_end);
    [[maybe_unused]] Key key{};
    if constexpr (Lives::keyed) key = reinterpret_cast<const Key*>(group.keys)[site.index];
    queue_of(node, site) = {};
    Lives::finish(worker, states, site, EndCause::stopped, {});
    if constexpr (Lives::keyed) {
      const u32 bucket = node.groups.entry_of(site.self).position_of(site.self);
      turn.next = events.first().tick;
      const ActorLocation heir =
          events.size() != 0
              ? await_key(worker, {{states, 0}, {}, site.self, nullptr}, bucket, key, turn.next)
              : ActorLocation{{}, no_actor};
      if (heir.index != no_actor) {
        wakeups.assign(turn.queue.wakeup - 1, heir.self, heir.index);
        group.lives[heir.index].inverted_personal_end = ~own_end;
        return rest(worker, heir, turn);
      }
    }
    EventMemory{node.heap, worker.batch().queue}.give(turn.queue.events, sizeof(Event));
    wakeups.give(turn.queue.wakeup - 1);
  }

  /// Takes a slot for the actor that an event at that tick may create. If there is no room, it
  /// fails the run and returns no actor.
  RINGLET_DETAIL_INLINE static ActorLocation await_key(Worker& worker, const Delivery& delivery,
                                                       u32 bucket, const Key& key, u64 tick) {
    const Node& node = worker.node();
    GroupDetails& group = node.groups.details_of(delivery.header);
    const ActorLocation site = Lives::add_key(node, group, delivery.states, bucket, key);
    if (site.index != no_actor) {
      Lives::begin_events(worker, site);
    } else {
      report_fault(node, *group.timeline,
                   {Fault::keys, 0, delivery.header.receiver(), tick, {}, 0, {}, {}}, bytes_of(key),
                   sizeof key);
    }
    return site;
  }
};

}  // namespace ringlet::detail
