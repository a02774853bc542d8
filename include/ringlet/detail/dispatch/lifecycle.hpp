// Finding, starting, supervising and ending the actors of a type that has a lifecycle.
//
// `handle_as` enters through `Lifecycle::receiver` for a user's message, `handle_signal` for a
// signal, and `settle` after a handler has stopped or failed. All of it runs on the shard that owns
// the actor's position, so it needs no lock.
#pragma once

#include <ringlet/context.hpp>
#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/dispatch/reject.hpp>
#include <ringlet/detail/node/thread_group.hpp>

namespace ringlet::detail {

/// The index that names no actor. It is also what a null Link gives when one is subtracted.
inline constexpr u32 no_actor = 0xFFFFFFFF;

template <class A>
RINGLET_DETAIL_INLINE A& state_at(std::byte* states, u32 index) {
  // States are packed from an aligned start. Saying so lets neighbouring fields share one access.
  constexpr std::size_t alignment = sizeof(A) % 16 == 0 ? 16 : sizeof(A) & (0 - sizeof(A));
  if constexpr (on_gpu && traits_of<A>().team == TeamSize::dedicated) {
    return *static_cast<A*>(__builtin_assume_aligned(states, 16));
  } else {
    return *in_node_memory(
        static_cast<A*>(__builtin_assume_aligned(states + index * sizeof(A), alignment)));
  }
}

/// Starts to load the start of a state, unless that is in shared memory.
template <class A>
RINGLET_DETAIL_INLINE void prefetch_state(const std::byte* states, u32 index) {
  prefetch_if(traits_of<A>().team != TeamSize::dedicated, states + index * sizeof(A));
}

/// The result of looking for a message's receiver. `site.index` is `no_actor` if there is none.
struct Lookup {
  ActorLocation site{{}, no_actor};
  u32 next = no_actor;     ///< The next receiver of a broadcast to a bucket.
  u32 status = status_ok;  ///< If there is no receiver, `status_ok` or the reason to reject.
  bool with_key = false;   ///< Whether the message carries a key.
  bool may_create = false;
  bool unstarted = false;
};

/// Except for `receiver`, the functions that take a Worker run inside `Worker::out_of_line`.
template <class A>
struct Lifecycle {
  using Key = KeyOf<A>;
  static constexpr bool keyed = !std::is_same_v<Key, NoKey>;
  static constexpr bool on_timeline = traits_of<A>().timeline;

  /// Whether a keyed group's slot only holds events, none of which has created its actor yet.
  RINGLET_DETAIL_INLINE static bool awaits_event(const GroupDetails& group, u32 index) {
    return keyed && on_timeline && group.lives[index].stage == LifeStage::unstarted;
  }

  RINGLET_DETAIL_INLINE static Lookup at(const GroupDetails& group, u32 index, bool broadcast) {
    while (on_timeline && broadcast && index != no_actor && awaits_event(group, index))
      index = group.entries[index].next - 1;
    if (index == no_actor) return {};
    return {{group.lives[index].address, index},
            broadcast ? group.entries[index].next - 1 : no_actor};
  }

  RINGLET_DETAIL_INLINE static Key key_in(const Delivery& delivery) {
    if (on_timeline && is_signal(delivery.header, Signal::event))
      return read_as<Key>(delivery.message() + EventStamp::wire_parts);
    const bool after_head = delivery.header.packed() || delivery.header.signal();
    return read_as<Key>(delivery.message() + (after_head ? 2 : 0));
  }

  RINGLET_DETAIL_INLINE static bool has_key(const GroupDetails& group, u32 index, BucketEntry entry,
                                            const Key& key) {
    if constexpr (std::is_integral_v<Key>) {
      return entry.key == key;
    } else {
      return reinterpret_cast<const Key*>(group.keys)[index] == key;
    }
  }

  /// Looks for the receiver by position, address or key. A broadcast that finds nobody at an open
  /// address is no dead letter, so its status stays `status_ok`.
  RINGLET_DETAIL_INLINE static Lookup find(const GroupDetails& group, const Delivery& delivery) {
    const Header to = delivery.header;
    bool open = to.pooled() && group.is_open_address(to);
    Lookup found;
    if constexpr (keyed) {
      found.may_create = open;
      open = open || group.is_lookup(to);
      u32 index = in_node_memory(group.buckets)[delivery.position].first - 1;
      if (open && to.form() == Form::broadcast) return at(group, index, true);
      const Key key = open ? key_in(delivery) : Key{};
      for (BucketEntry entry; index != no_actor; index = entry.next - 1) {
        entry = read_once(in_node_memory(group.entries)[index]);
        prefetch_state<A>(delivery.states, index);
        const Header address = group.address_at(delivery.position, entry.generation);
        if (open ? has_key(group, index, entry, key) : address == to.receiver()) {
          found.site = {address, index};
          break;
        }
      }
      found.with_key = open;
      // On a timeline, only an event creates an actor.
      if (on_timeline && !is_signal(to, Signal::event)) {
        found.may_create = false;
        if (index != no_actor && awaits_event(group, index)) found.site.index = no_actor;
      }
    } else {
      // A stale address may name a position that a growing pool has no memory for yet.
      const Presence life = !to.pooled() || group.free.covers(delivery.position)
                                ? read_once<Presence>(group.lives[delivery.position])
                                : Presence{{}, LifeStage::ended, 0};
      found.unstarted = life.stage == LifeStage::unstarted;
      if (!to.pooled()) {
        if (life.stage != LifeStage::ended) found.site = {to.receiver(), delivery.position};
      } else if (life.stage == LifeStage::running && (open || life.address == to.receiver())) {
        found.site = {life.address, delivery.position};
      } else if (open) {
        return found;
      }
    }
    if (found.site.index == no_actor) found.status = status_of(DeadLetterReason::no_receiver);
    return found;
  }

  /// Finds the receiver of a user's message, and creates or starts it if this is its first message.
  RINGLET_DETAIL_INLINE static Lookup receiver(Worker& worker, const Delivery& delivery) {
    GroupDetails& group = worker.node().groups.details_of(delivery.header);
    const Lookup found = find(group, delivery);
    if (!keyed && delivery.header.form() == Form::broadcast && delivery.body[1] != 0 &&
        found.site.index != no_actor) {
      const BroadcastNumber number{delivery.body[1]};
      group.broadcasts.note_begun(number);
      if (!group.lives[found.site.index].birth.admits(number)) return {};
    }
    const bool first = found.site.index == no_actor ? found.may_create : found.unstarted;
    if (!first) return found;
    return worker.out_of_line(
        [delivery, found](Worker& callee) { return activate(callee, delivery, found); });
  }

  /// Gives a key a slot and a state in that bucket. The result has no actor if there is no room.
  RINGLET_DETAIL_INLINE static ActorLocation add_key(const Node& node, GroupDetails& group,
                                                     std::byte* states, u32 bucket,
                                                     const Key& key) {
    u64 integer = 0;
    if constexpr (std::is_integral_v<Key>) integer = key;
    const ActorLocation site = at(group, join_bucket(node, group, bucket, integer) - 1, false).site;
    if (site.index == no_actor) return site;
    reinterpret_cast<Key*>(group.keys)[site.index] = key;
    make_state(group, states, site, group.initial);
    return site;
  }

  /// Prepares a new slot of a pool or a keyed group on a timeline, once it has its state.
  RINGLET_DETAIL_INLINE static void begin_events(Worker& worker, ActorLocation site) {
    const GroupDetails& group = worker.node().groups.details_of(site.self);
    group.event_queues[site.index] = {};
    if constexpr (keyed) group.lives[site.index].inverted_personal_end = ~u64{0};
    if (worker.batch().own_fault() == 0) return;
    worker.batch().own_fault() = 0;
    report_fault_of(worker.node(), site, {}, EventFault::Kind::memory, 0);
  }

  /// Drops the events of an actor that ends. A window frees its wakeup once that is due.
  RINGLET_DETAIL_INLINE static void end_events(Worker& worker, ActorLocation site) {
    const GroupDetails& group = worker.node().groups.details_of(site.self);
    EventQueue& queue = group.event_queues[site.index];
    const u32 shard = worker.batch().queue;
    // Whoever stops a whole timeline means its events to go.
    if (group.closed == 0) {
      EventsOf<A>{queue}.filter(
          [&](const EventStamp& event) { return report_dropped(worker, site, event), false; });
    }
    EventMemory{worker.node().heap, shard}.give(queue.events, sizeof(typename EventsOf<A>::Event));
    if (queue.wakeup != 0) Wakeups{group.timeline->wakeups, shard}.assign(queue.wakeup - 1, {}, 0);
    queue = {};
  }

  /// Starts an actor for its first message. A keyed actor is created first.
  RINGLET_DETAIL_INLINE static Lookup activate(Worker& worker, const Delivery& delivery,
                                               Lookup found) {
    if constexpr (keyed) {
      GroupDetails& group = worker.node().groups.details_of(delivery.header);
      if (group.closed != 0) return found;
      found = {add_key(worker.node(), group, delivery.states, delivery.position, key_in(delivery))};
      if (found.site.index == no_actor) {
        worker.node().note(Cause::keys, delivery.header);
        return {.status = status_of(DeadLetterReason::out_of_memory)};
      }
      found.with_key = true;
    }
    if (start(worker, delivery.states, found.site)) return found;
    return {.status = status_of(DeadLetterReason::no_receiver)};
  }

  /// `from` may lie in a message, where it is not aligned. Its containers are then empty.
  RINGLET_DETAIL_INLINE static void copy_state(A& to, const std::byte* from) {
    if constexpr (!std::is_trivially_copyable_v<A>) {
      if (reinterpret_cast<u64>(from) % alignof(A) == 0)
        return static_cast<void>(::new (static_cast<void*>(&to))
                                     A(*reinterpret_cast<const A*>(from)));
    }
    copy_bytes(writable_bytes_of(to),
               static_cast<const std::byte*>(
                   __builtin_assume_aligned(from, alignof(A) < 4 ? alignof(A) : 4)),
               sizeof(A));
  }

  /// Gives a new or restarted actor its state.
  RINGLET_DETAIL_INLINE static void make_state(const GroupDetails& group, std::byte* states,
                                               ActorLocation site, const std::byte* from) {
    A& state = state_at<A>(states, site.index);
    copy_state(state, from);
    // The host has given the generators in a Group's restart states their streams.
    const bool is_old = !site.self.pooled() && from != group.initial;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; sizeof(A) >= sizeof(GeneratorState) && i < group.generator_count; ++i)
      group.generators[i].give_stream(writable_bytes_of(state), identity_of(group, site), is_old);
  }

  /// A number that tells the actor from all others that its pool or keyed group has had.
  RINGLET_DETAIL_INLINE static u64 identity_of(const GroupDetails& group, ActorLocation site) {
    if constexpr (!keyed && on_timeline) {
      return group.lives[site.index].parent.bits;
    } else if constexpr (!keyed) {
      return number_in_pool(site.self) - number_in_pool(group.first);
    } else if constexpr (std::is_integral_v<Key>) {
      return reinterpret_cast<const Key*>(group.keys)[site.index];
    } else {
      return hash_of_key(reinterpret_cast<const Key*>(group.keys)[site.index].view());
    }
  }

  /// Frees a state's containers. Their destructors leave them empty, so the host may still read it.
  RINGLET_DETAIL_INLINE static void free_containers([[maybe_unused]] A& state) {
    if constexpr (!std::is_trivially_copyable_v<A>) {
      keep_stores(&state);
      state.~A();
    }
  }

  /// Ends the life of an actor whose `on_stop` has run.
  RINGLET_DETAIL_INLINE static void finish(Worker& worker, std::byte* states, ActorLocation site,
                                           EndCause cause, const Failure& failure) {
    if constexpr (!std::is_trivially_copyable_v<A>) {
      free_containers(state_at<A>(states, site.index));
      if (std::byte* kept = worker.node().groups.details_of(site.self).restart_states)
        free_containers(reinterpret_cast<A*>(kept)[site.index]);
    }
    if constexpr (on_timeline) end_events(worker, site);
    end_life(worker, site, cause, failure);
  }

  /// Runs the actor's `on_start` or `on_stop`, if it has one. In a window, it has a `turn`.
  RINGLET_DETAIL_OUT_OF_LINE static HandlerOutcome run_hook(Worker& worker, std::byte* states,
                                                            ActorLocation site, bool starting,
                                                            EventTurn* turn = nullptr) {
    HandlerEnding ending;
    [[maybe_unused]] A& actor = state_at<A>(states, site.index);
    Context<A> context =
        Access::make<Context<A>>(worker, site, worker.node().groups.entry_of(site.self).extent(),
                                 ending, on_timeline ? turn : nullptr);
    if (starting && !std::is_trivially_copyable_v<A> && worker.batch().own_fault() != 0) {
      // The heap had no room for the state's containers, and `leave` makes that a failure.
    } else if (starting) {
      if constexpr (requires { actor.on_start(context); }) {
        actor.on_start(context);
      } else if constexpr (has_start_hook<A>) {
        actor.on_start();
      }
    } else if constexpr (requires { actor.on_stop(context); }) {
      actor.on_stop(context);
    } else if constexpr (has_stop_hook<A>) {
      actor.on_stop();
    }
    Access::leave(context, SingleThread{});
    worker.flush();
    const HandlerOutcome outcome = ending.outcome(worker.batch());
    if (outcome.failed && turn == nullptr) {
      if (fails_uncaught<A>(worker.node(), site)) note_uncaught(worker, site, outcome.failure);
      note_failure(worker, site, outcome.failure);
    }
    return outcome;
  }

  RINGLET_DETAIL_INLINE static void note_failure(Worker& worker, ActorLocation site,
                                                 const Failure& failure) {
    worker.node().count_for(site.self, &TypeMeters::failures);
    if (!worker.node().groups.details_of(site.self).supervision.log_failures) return;
    record_failure(worker, site, LineKind::failed, failure);
  }

  /// Starts an actor, and returns whether it is still alive. An actor that fails in `on_start` is
  /// not restarted, since that could repeat for ever. On a timeline, an event runs that hook.
  RINGLET_DETAIL_OUT_OF_LINE static bool start(Worker& worker, std::byte* states,
                                               ActorLocation site) {
    life_of(worker.node().groups, site).stage = LifeStage::running;
    if constexpr (on_timeline) return true;
    const HandlerOutcome ending = run_hook(worker, states, site, true);
    if (ending.failed) {
      end_in_failure(worker, states, site, ending.failure, true);
    } else if (ending.stop) {
      end(worker, states, site, EndCause::stopped);
    }
    return !ending.failed && !ending.stop;
  }

  RINGLET_DETAIL_INLINE static void end(Worker& worker, std::byte* states, ActorLocation site,
                                        EndCause cause) {
    run_hook(worker, states, site, false);
    finish(worker, states, site, cause, {});
  }

  RINGLET_DETAIL_OUT_OF_LINE static void end_in_failure(Worker& worker, std::byte* states,
                                                        ActorLocation site, const Failure& failure,
                                                        bool at_limit) {
    const Supervision& policy = worker.node().groups.details_of(site.self).supervision;
    run_hook(worker, states, site, false);
    if (policy.on_failure == OnFailure::escalate || (at_limit && policy.escalate_at_limit)) {
      escalate(worker, site, failure);
    }
    finish(worker, states, site, EndCause::failed, failure);
  }

  /// Ends an actor that has asked to stop, or applies the group's Supervision to one that has
  /// failed.
  RINGLET_DETAIL_OUT_OF_LINE static void settle(Worker& worker, std::byte* states,
                                                ActorLocation site, const HandlerOutcome& ending) {
    if (!ending.failed) return end(worker, states, site, EndCause::stopped);
    note_failure(worker, site, ending.failure);
    const GroupDetails& group = worker.node().groups.details_of(site.self);
    if (on_timeline && ending.stop) return end(worker, states, site, EndCause::stopped);
    const OnFailure action = on_timeline ? OnFailure::resume : group.supervision.on_failure;
    if (action == OnFailure::resume && !ending.stop) return;
    const bool restart = action == OnFailure::restart && !ending.stop;
    if (!restart || !try_count_restart(group.supervision, group.lives[site.index])) {
      return end_in_failure(worker, states, site, ending.failure, restart);
    }
    run_hook(worker, states, site, false);
    if constexpr (traits_of<A>().timers)
      worker.node().timers.close_all(site.self, group.lives[site.index].timers, true);
    worker.node().count_for(site.self, &TypeMeters::restarts);
    free_containers(state_at<A>(states, site.index));
    make_state(group, states, site,
               group.restart_states != nullptr ? group.restart_states + site.index * sizeof(A)
                                               : group.initial);
    start(worker, states, site);
  }

  RINGLET_DETAIL_INLINE static void create(Worker& worker, const Delivery& delivery) {
    GroupDetails& group = worker.node().groups.details_of(delivery.header);
    const ActorLocation site{delivery.header.receiver(), delivery.position};
    const bool given = signal_of(delivery.header) == Signal::create && !std::is_empty_v<A>;
    const std::byte* state =
        given ? bytes_of(*delivery.message()) + Joined<Header, A>::second_offset : group.initial;
    const bool ordered = delivery.header.form() == Form::birth;
    begin_life(group, site, read_as<Header>(delivery.message()),
               ordered ? read_as<SpawnOrder>(delivery.body) : SpawnOrder{});
    group.occupancy.set(site.self.index() & (static_cast<u32>(group.generation_step()) - 1));
    make_state(group, delivery.states, site, state);
    if (group.restart_states != nullptr)
      copy_state(state_at<A>(group.restart_states, site.index), state);
    if constexpr (on_timeline) begin_events(worker, site);
    start(worker, delivery.states, site);
  }

  /// Spawns an actor into the pool at the host's request, and answers with its address.
  RINGLET_DETAIL_INLINE static void spawn_for_host(Worker& worker, const Delivery& delivery) {
    const bool given = signal_of(delivery.header) == Signal::spawn && !std::is_empty_v<A>;
    const Header born = spawn_into(
        worker, delivery.header, given ? Signal::create : Signal::create_default,
        bytes_of(*delivery.message()),
        given && fits_in_spawn<A> ? wire_size<Joined<Header, A>>() : wire_size<Header>());
    const u64 token = delivery.asker();
    token != 0 && is_cell(token)
        ? reply(token, status_ok, born)
        : answer_bytes(worker, token, status_ok, bytes_of(born), sizeof born);
  }

  /// Ends a keyed actor whose deadline has fired, or sets a new deadline if it has had a message
  /// since.
  RINGLET_DETAIL_INLINE static void expire(Worker& worker, const Delivery& delivery,
                                           ActorLocation site) {
    const Node& node = worker.node();
    const GroupDetails& group = node.groups.details_of(site.self);
    const u64 due = later_by(group.lives[site.index].last_message, group.expire_after);
    if (due > node.clock.now()) return group.expiries.schedule(site.index, due);
    end(worker, delivery.states, site, EndCause::expired);
  }

  RINGLET_DETAIL_INLINE static void apply_signal(Worker& worker, const Delivery& delivery,
                                                 ActorLocation site) {
    Life& life = life_of(worker.node().groups, site);
    const Signal signal = signal_of(delivery.header);
    if (signal == Signal::monitor) {
      add_monitor(worker, site.self, life, read_as<Header>(delivery.message()));
    } else if (signal == Signal::demonitor) {
      const auto watcher = read_as<Header>(delivery.message());
      worker.node().monitors.remove(life.monitors, {watcher.bits & ~every_monitor_bit},
                                    watcher.has(every_monitor_bit));
    } else if (signal == Signal::stop) {
      settle(worker, delivery.states, site, {true, false, {}});
    } else if (signal == Signal::escalate) {
      settle(worker, delivery.states, site,
             {false, true, read_as<Escalation>(delivery.message()).failure});
    } else if constexpr (keyed) {
      if (signal == Signal::expire) expire(worker, delivery, site);
    }
  }

  /// Handles a signal. Returns `status_ok`, or the reason to reject it.
  RINGLET_DETAIL_INLINE static u32 handle_signal(Worker& worker, const Delivery& delivery) {
    const GroupDetails& group = worker.node().groups.details_of(delivery.header);
    const Signal signal = signal_of(delivery.header);
    if (signal >= Signal::create) {
      // A signal for an earlier pool with these ids has a lower number.
      if (keyed || signal > (on_timeline ? Signal::create_default : Signal::spawn_default) ||
          !delivery.header.pooled() ||
          number_in_pool(delivery.header) < number_in_pool(group.first)) {
        return status_of(DeadLetterReason::no_receiver);
      }
      if constexpr (!keyed) {
        signal >= Signal::spawn ? spawn_for_host(worker, delivery) : create(worker, delivery);
      }
      return status_ok;
    }
    Lookup found = find(group, delivery);
    const u32 status = found.status;
    for (; found.site.index != no_actor; found = at(group, found.next, true)) {
      if (group.lives[found.site.index].stage == LifeStage::unstarted &&
          !start(worker, delivery.states, found.site)) {
        return status_of(DeadLetterReason::no_receiver);
      }
      apply_signal(worker, delivery, found.site);
    }
    return status;
  }
};

}  // namespace ringlet::detail
