// From a Delivery to the call of a user's handler. Both backends run this.
//
// Start at `handle_as`, at the end of the file. It finds the actor (`find_receiver`), lets Handling
// choose the handler, read the message and make the call, and then acts on any stop or failure
// (`after_handler`). Each step that a type's traits do not ask for compiles to nothing.
#pragma once

#include <ringlet/detail/dispatch/event_handling.hpp>
#include <ringlet/detail/dispatch/failures.hpp>
#include <ringlet/team.hpp>

namespace ringlet::detail {

/// A message up to this size is copied before its handler runs. A longer one is always in the
/// aligned scratch, and is used in place.
inline constexpr u32 max_copied_bytes = head_bytes + (short_words - 1) * continuation_bytes;

/// A handler is quick if it takes fewer cycles than this, with its dispatch.
inline constexpr u64 quick_cycles = 300;

/// Counts the handlers that one call of a type's entry runs.
struct HandlerCount {
  u32& tally;  ///< The shard's, for this type.
  u32 count = 0;
  bool tallies_each = true;  ///< If not, whoever calls the handlers adds to the tally.
};

/// The actor that one call of a handler is for, and the timer that caused it, if any.
struct Invocation : Lookup {
  Claimed timer{};  ///< Set only if the message is `timed`.
};

/// Runs the handler of one message, or of a run, for one actor of type A. `Members` is the
/// ThreadGroup that runs it, and every member has its own Handling. `Entry` is the number of the
/// type's entry that calls it.
template <class A, class Members, u32 Entry>
class Handling {
 public:
  RINGLET_DETAIL_INLINE Handling(Members thread_group, Worker& worker, const Delivery& delivery,
                                 const Invocation& invocation, HandlerEnding& ending,
                                 HandlerCount& handlers)
      : thread_group_(thread_group),
        worker_(worker),
        delivery_(delivery),
        invocation_(invocation),
        ending_(ending),
        handlers_(handlers) {}

  /// Runs the handler that the header's selector names. False if the type has no such message.
  template <class... Messages>
  RINGLET_DETAIL_INLINE bool one_of(Declared<A, Messages...> /*declared*/) {
    return (handle_if_selected<Messages>() || ...);
  }

  /// The token of an ask that the handler has left without an answer, since it failed or returns no
  /// value. Otherwise zero.
  RINGLET_DETAIL_INLINE u64 unanswered() const { return unanswered_; }

 private:
  template <class M>
  RINGLET_DETAIL_INLINE bool handle_if_selected() {
    constexpr u32 number = DeclarationOf<A>::template position_of<M>();
    if constexpr (Entry == general_entry ||
                  (Entry == tell_entry_for(number) && !is_answer<M> && !is_packed<M>)) {
      // A header's selector has the message's number above eight bits of flags.
      if (delivery_.header.selector() != number << 8) return false;
      handle<M>();
      return true;
    } else {
      return false;
    }
  }

  template <class M>
  RINGLET_DETAIL_INLINE void handle() {
    if constexpr (on_gpu && HandlerOf<A, M>::takes_team != (Members::size > 1)) {
      // The scheduler has given this message to another kind of thread group.
      return;
    } else if constexpr (is_answer<M>) {
      M answer{};
      read_answer(answer);
      if (!delivery_.header.packed()) reuse_message<M>();
      call(state(), answer);
      if (delivery_.header.packed()) release();
    } else if constexpr (is_packed<M>) {
      M message{};
      Deserializer from = open_packed(worker_.node().bodies, delivery_.message(),
                                      invocation_.with_key ? wire_size<KeyOf<A>>() : 0);
      if (!read_whole(from, message)) return refuse(from);
      call(state(), message);
      release();
    } else if constexpr (sizeof(M) > max_copied_bytes) {
      call(state(), *in_node_memory(reinterpret_cast<const M*>(fixed_message<M>())));
    } else if constexpr (Members::parallel && sizeof(M) > max_timer_bytes && alignof(M) <= 4) {
      // A team reads it in the batch, since each member would keep a copy in memory of its own.
      call(state(), *reinterpret_cast<const M*>(fixed_message<M>()));
    } else {
      handle_short<M>();
    }
  }

  RINGLET_DETAIL_INLINE A& state() const {
    return state_at<A>(delivery_.states, invocation_.site.index);
  }

  /// Handles a message that is short enough to copy.
  template <class M>
  RINGLET_DETAIL_INLINE void handle_short() {
    // A published message has a token, which may make it long.
    constexpr bool may_be_long = words_for(token_bytes + wire_size<M>()) > short_words;
    if constexpr (Entry == general_entry || traits_of<A>().lifecycle || may_be_long) {
      call_with_copy<M>(state());
    } else if constexpr (sizeof(A) != 4 && sizeof(A) != 8 && sizeof(A) != 16) {
      handle_run<M>(state());
    } else {
      // The state is copied into registers, where it stays through the run.
      auto* home = static_cast<std::byte*>(__builtin_assume_aligned(&state(), sizeof(A)));
      alignas(sizeof(A)) std::byte held[sizeof(A)];
      copy_bytes(held, home, sizeof(A));
      handle_run<M>(*reinterpret_cast<A*>(held));
      copy_bytes(home, held, sizeof(A));
    }
  }

  /// Handles the message and the rest of its run; see `tell_entries`.
  template <class M>
  RINGLET_DETAIL_INLINE void handle_run(A& actor) {
    const Batch& batch = worker_.batch();
    RINGLET_DETAIL_ROLLED
    for (u64 before = 0;;) {
      // The link and the deadline load while the handler runs.
      const u32 slot = worker_.at().slot;
      const u32 next = batch.next[slot];
      const u64 deadline = batch.deadline;
      call_with_copy<M>(actor);
      if (next >= Batch::capacity || ending_.failed) return;
      const u64 now = cycles();
      if (now >= deadline || !move_to(next)) return;
      // With a Context, a handler would take too long for this to be worth more copies of its code.
      // With a container, it could fail.
      if constexpr (!HandlerOf<A, M>::takes_context && !HandlerOf<A, M>::takes_promise &&
                    !may_use_containers<A>) {
        if (now - before < quick_cycles && next - slot == words_for(wire_size<M>()))
          handle_adjacent<M>(actor);
        before = now;
      }
    }
  }

  /// Goes on through a run for as long as its messages lie side by side and are quick. It
  /// takes several at a time, so that their loads overlap. It leaves a message that is yet to be
  /// handled.
  template <class M>
  RINGLET_DETAIL_INLINE void handle_adjacent(A& actor) {
    constexpr u32 together = 16;
    constexpr u32 stride = words_for(wire_size<M>());
    const Batch& batch = worker_.batch();
    RINGLET_DETAIL_ROLLED
    for (u64 before = cycles(); worker_.at().slot + together * stride < Batch::capacity;) {
      // A link past a gap may be another thread's and changing, but then it does not matter.
      const u32 first = worker_.at().slot;
      u32 gaps[4]{};
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i)
        gaps[i % 4] |= batch.next[first + i * stride] - first - (i + 1) * stride;
      if ((gaps[0] | gaps[1] | gaps[2] | gaps[3]) != 0) return;
      handlers_.tallies_each = false;
      for (u32 i = 0; i < together; ++i) {
        call_with_copy<M>(actor);
        move_to(worker_.at().slot + stride);
      }
      handlers_.tallies_each = true;
      fetch_add_in_block(handlers_.tally, together);
      const u64 now = cycles();
      if (now - before >= together * quick_cycles || now >= batch.deadline) return;
      before = now;
    }
  }

  RINGLET_DETAIL_INLINE bool move_to(u32 slot) {
    const u32 parts = 3 * (slot - worker_.at().slot);
    if (!worker_.move_to(slot)) return false;
    delivery_.body += parts;
    return true;
  }

  template <class M>
  RINGLET_DETAIL_INLINE void call_with_copy(A& actor) {
    // An M need not have a default constructor.
    alignas(M) std::byte copy[sizeof(M)];
    copy_from(copy, fixed_message<M>());
    if constexpr (traits_of<A>().timers && sizeof(M) <= max_timer_bytes) {
      if (delivery_.header.form() == Form::timed) copy_from(copy, invocation_.timer.payload.parts);
    }
    reuse_message<M>();
    call(actor, *reinterpret_cast<const M*>(copy));
  }

  /// Lets the handler's sends overwrite its message, which has been copied.
  template <class M>
  RINGLET_DETAIL_INLINE void reuse_message() {
    // A key or a token may lengthen it, and a timer's message is not in the batch at all.
    constexpr bool is_bare = Entry != general_entry && !Lifecycle<A>::keyed;
    worker_.reuse(is_bare ? words_for(wire_size<M>())
                          : worker_.batch().words(worker_.at().slot, delivery_.header));
  }

  /// Returns the start of a message of fixed size, past any key.
  template <class M>
  RINGLET_DETAIL_INLINE const u32* fixed_message() const {
    const bool after_key = Lifecycle<A>::keyed && !std::is_empty_v<M> && invocation_.with_key;
    return delivery_.message() + (after_key ? Joined<KeyOf<A>, M>::second_offset / 4 : 0);
  }

  /// Builds the Answer to a request from its timer's tag, the token's status and the message.
  template <class R, class Tag>
  RINGLET_DETAIL_INLINE void read_answer(Answer<R, Tag>& answer) const {
    copy_from(answer.tag, invocation_.timer.payload.parts);
    u32 status = invocation_.timer.answer_lost ? status_of(DeadLetterReason::out_of_memory)
                                               : TimerToken{token_of(delivery_.body)}.status();
    if (status == status_failed || status == status_of(DeadLetterReason::malformed)) {
      copy_from(answer.failure, delivery_.message());
    } else if constexpr (is_packed<R>) {
      if (status == status_ok) {
        Deserializer from = open_packed(worker_.node().bodies, delivery_.message(), 0);
        if (!read_whole(from, answer.value)) {
          answer.failure = failure_of(from);
          status = status_of(DeadLetterReason::malformed);
        }
      }
    } else if constexpr (wire_size<R>() != 0) {
      if (status == status_ok) copy_from(answer.value, delivery_.message());
    }
    if (status == status_ok) return;
    answer.outcome = status == status_due      ? Outcome::timed_out
                     : status == status_failed ? Outcome::failed
                                               : Outcome::undeliverable;
    if (answer.outcome == Outcome::undeliverable) answer.reason = reason_of(status);
  }

  RINGLET_DETAIL_INLINE void release() const {
    thread_group_.run_on_leader([&] { release_body(worker_.node().bodies, delivery_.message()); });
  }

  /// Rejects a packed message that could not be read.
  RINGLET_DETAIL_INLINE void refuse(const Deserializer& from) const {
    thread_group_.run_on_leader([&] {
      worker_.out_of_line(
          [site = invocation_.site, header = delivery_.header, body = delivery_.body,
           from](Worker& callee) { reject_malformed(callee, site, header, body, from); });
    });
  }

  /// Calls the user's handler with the arguments that it takes, and sends any value that it returns
  /// to the asker.
  template <class M>
  RINGLET_DETAIL_INLINE void call(A& actor, const M& message) {
    using Handler = HandlerOf<A, M>;
    using Reply = typename Handler::Reply;
    Context<A> context =
        Access::make<Context<A>>(worker_, invocation_.site, delivery_.group, ending_);
    const u64 token = delivery_.asker();
    constexpr bool has_value = !Handler::takes_promise && !std::is_void_v<Reply>;
    constexpr bool answers = has_value || Handler::takes_promise;
    // The scheduler will answer this ask, and reads its token again.
    if (!answers && token != 0) worker_.start_appending();

    const auto run = [&](auto... promise) -> decltype(auto) {
      if constexpr (Handler::takes_team) {
        Team<A> team = Access::make<Team<A>>(thread_group_, actor, context);
        return static_cast<const A&>(actor).on(team, message, promise...);
      } else if constexpr (Handler::takes_context) {
        return actor.on(context, message, promise...);
      } else {
        return actor.on(message, promise...);
      }
    };
    const auto finish = [&]([[maybe_unused]] const auto& value) {
      // Returning the null Ref of a refused spawn to an asker counts as testing it.
      if constexpr (is_ref<Reply> && !Handler::takes_promise) {
        if (token != 0) is_checked_non_null(Access::id(value));
      }
      Access::leave(context, thread_group_);
      unanswered_ = ending_.failed || !answers ? token : 0;
      thread_group_.run_on_leader([&] {
        if constexpr (has_value) {
          if (token != 0 && !ending_.failed) respond(token, value);
          if constexpr (Entry == general_entry) {
            if (delivery_.header.is_question() && !ending_.failed) answer_question(value);
          }
        }
        if (handlers_.tallies_each) count_in_block(handlers_.tally);
      });
      ++handlers_.count;
    };

    if constexpr (Handler::takes_promise) {
      run(Access::make<Promise<Reply>>(token));
      finish(NoValue{});
    } else if constexpr (std::is_void_v<Reply>) {
      run();
      finish(NoValue{});
    } else {
      finish(run());
    }
  }

  template <class R>
  RINGLET_DETAIL_INLINE void respond(u64 token, const R& value) {
    if (is_cell(token)) {
      if constexpr (is_packed<R>) {
        reply(token, status_ok, NoValue{});
      } else {
        reply(token, status_ok, value);
      }
    } else if constexpr (wire_size<R>() != 0) {
      answer(worker_, token, value);
    } else {
      end_ask(worker_, token, status_ok, NoValue{});
    }
  }

  /// Gives a reduction its answer.
  template <class R>
  RINGLET_DETAIL_INLINE void answer_question(const R& value) {
    if constexpr (number_kind_of<R>() != NumberKind::none) {
      collect(worker_, delivery_.header, static_cast<Widened<R>>(value), [&] { return u64{0}; });
    } else if constexpr (has_own_reduction<R>()) {
      collect(worker_, delivery_.header, value, [&] { return scatter(identity()); });
    }
  }

  /// A number that tells the actor from the others of its pool or keyed group, wherever it lives.
  RINGLET_DETAIL_INLINE u64 identity() const {
    if (!Lifecycle<A>::keyed && !(traits_of<A>().timeline && delivery_.header.pooled()))
      return delivery_.header.index() - delivery_.group.first;
    return Lifecycle<A>::identity_of(worker_.node().groups.details_of(delivery_.header),
                                     invocation_.site);
  }

  Members thread_group_;
  Worker& worker_;
  Delivery delivery_;  ///< Its body moves on through a run.
  const Invocation& invocation_;
  HandlerEnding& ending_;
  HandlerCount& handlers_;
  u64 unanswered_ = 0;
};

/// Checks a `timed` message against its timer. The Invocation has no actor if the message is out of
/// date: a timer that was cancelled after it fired is dropped, and a late answer is rejected.
template <class A>
RINGLET_DETAIL_INLINE Invocation claim_timer(const Node& node, Header header, TimerToken token,
                                             Lookup found) {
  Invocation invocation{found};
  if (node.timers.claim(header, token, timers_of<A>(node.groups, found.site), node.clock.now(),
                        invocation.timer))
    return invocation;
  const bool spurious = token.status() == status_due;
  return Invocation{{.status = spurious ? status_ok : status_of(DeadLetterReason::no_receiver)}};
}

/// Finds a message's first receiver. Only a broadcast to a keyed group's bucket has further ones.
template <class A>
RINGLET_DETAIL_INLINE Invocation find_receiver(Worker& worker, const Delivery& delivery) {
  const ActorLocation site{delivery.header.receiver(), delivery.position};
  if constexpr (!traits_of<A>().lifecycle && !traits_of<A>().timers) {
    return {{site}};
  } else {
    // Prefetching overlaps the state's load with that of the actor's Life or timer record.
    if constexpr (!Lifecycle<A>::keyed) prefetch_state<A>(delivery.states, site.index);
    Lookup found{site};
    if constexpr (traits_of<A>().lifecycle) found = Lifecycle<A>::receiver(worker, delivery);
    if constexpr (traits_of<A>().timers) {
      if (delivery.header.form() == Form::timed && found.site.index != no_actor)
        return claim_timer<A>(worker.node(), delivery.header, {token_of(delivery.body)}, found);
    }
    return {found};
  }
}

/// Notes the time for an actor that can expire, and acts on a handler's stop or failure. `token` is
/// that of an unanswered ask, or zero. Returns the status for the scheduler.
template <class A>
RINGLET_DETAIL_INLINE u32 after_handler(Worker& worker, const Delivery& delivery,
                                        ActorLocation site, const HandlerEnding& ending,
                                        u64 token) {
  if constexpr (Lifecycle<A>::keyed) {
    const GroupDetails& group = worker.node().groups.details_of(delivery.header);
    if (group.expire_after != never_due)
      group.lives[site.index].last_message = worker.node().clock.now();
  }
  if (!ending.failed && !ending.stop) return token != 0 ? status_unanswered : status_ok;
  if (ending.failed) {
    FailureRecord& record = FailureRecord::own(worker.batch());
    record.is_for_question = delivery.header.is_question();
    record.is_uncaught = fails_uncaught<A>(worker.node(), site);
    record.site = site;
    record.token = token;
  }
  if constexpr (traits_of<A>().lifecycle) {
    worker.finish_out_of_line([token, states = delivery.states, site, ending](Worker& callee) {
      const HandlerOutcome outcome = ending.outcome(callee.batch());
      if (outcome.failed) {
        pass_on_failure(callee, outcome.failure);
      } else {
        answer_bytes(callee, token, status_ok);
      }
      Lifecycle<A>::settle(callee, states, site, outcome);
    });
    return status_ok;
  } else {
    // The report may send an answer, which must follow whatever the handler has sent.
    worker.start_appending();
    return status_unreported;
  }
}

/// Handles a message or a signal for an actor of type A. Every member of the thread group calls it.
/// Returns the status for the scheduler, whose values `Handled::status` lists.
template <class A, u32 Entry, class Members>
RINGLET_DETAIL_INLINE u32 handle_as(Members thread_group, Worker& worker, const Delivery& delivery,
                                    HandlerCount& handlers) {
  constexpr Traits traits = traits_of<A>();
  if constexpr (traits.phases) {
    const Batch& batch = worker.batch();
    Stamp* stamps = in_node_memory(batch.node.groups.details_of(delivery.header).stamps);
    publish(stamps[batch.queue].round, batch.rounds + 1);
  }
  if constexpr (traits.timeline && Entry == general_entry) {
    if (is_signal(delivery.header, Signal::event)) return EventHandling<A>::file(worker, delivery);
  }
  if constexpr (traits.lifecycle && !Members::parallel && Entry == general_entry) {
    if (delivery.header.signal()) {
      return worker.out_of_line(
          [delivery](Worker& callee) { return Lifecycle<A>::handle_signal(callee, delivery); });
    }
  }

  constexpr bool may_be_absent = traits.lifecycle || traits.timers;
  const auto find = [&] { return find_receiver<A>(worker, delivery); };
  Invocation invocation = may_be_absent ? thread_group.run_on_leader(find) : find();
  if (may_be_absent && invocation.site.index == no_actor) return invocation.status;
  for (;;) {
    HandlerEnding ending;
    Handling<A, Members, Entry> handling{thread_group, worker, delivery,
                                         invocation,   ending, handlers};
    if (traits.timers && thread_group.leads()) ending.spare = invocation.timer.spare;
    const bool handled = handling.one_of(DeclarationOf<A>{});
    if (traits.timers && ending.spare.next_use.bits != 0)
      worker.node().timers.free_record(ending.spare.next_use.record());
    if (!handled) return status_of(DeadLetterReason::no_receiver);
    const u32 status = thread_group.leads() ? after_handler<A>(worker, delivery, invocation.site,
                                                               ending, handling.unanswered())
                                            : status_ok;
    if (status != status_ok) return status;
    if (!Lifecycle<A>::keyed || invocation.next == no_actor) return status_ok;
    invocation = thread_group.run_on_leader([&] {
      return Invocation{Lifecycle<A>::at(worker.node().groups.details_of(delivery.header),
                                         invocation.next, true)};
    });
    if (traits.timeline && invocation.site.index == no_actor) return status_ok;
  }
}

}  // namespace ringlet::detail
