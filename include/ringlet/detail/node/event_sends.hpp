// What an event's handler sends: events for itself and for others, and results for the host.
// Context calls these functions.
#pragma once

#include <ringlet/detail/node/life_requests.hpp>
#include <ringlet/tick.hpp>

namespace ringlet::detail {

template <class M>
inline constexpr bool can_be_event = !is_packed<M> && sizeof(M) <= max_event_bytes;

template <class Message>
struct EventMustHaveAFixedSizeOfAtMost1KiB;

template <class M>
inline constexpr bool is_event =
    is_message<M> && sizeof(Unless<can_be_event<M>, EventMustHaveAFixedSizeOfAtMost1KiB<M>>) != 0;

/// Whether an address of that type is known to name an actor whose type has `Traits::timeline`.
template <class To>
inline constexpr bool names_timeline_actor = false;
template <class A>
inline constexpr bool names_timeline_actor<Ref<A>> = traits_of<A>().timeline;
template <class A>
inline constexpr bool names_timeline_actor<Group<A>> = traits_of<A>().timeline;
template <class A>
inline constexpr bool names_timeline_actor<Pool<A>> = traits_of<A>().timeline;
template <class A>
inline constexpr bool names_timeline_actor<Keyed<A>> = traits_of<A>().timeline;
template <class A, class K>
inline constexpr bool names_timeline_actor<KeyRef<A, K>> = traits_of<A>().timeline;

template <class T>
concept Real = std::is_floating_point_v<T>;

template <class To>
inline constexpr bool is_recipient = false;
template <class M, class R>
inline constexpr bool is_recipient<Recipient<M, R>> = true;

/// Whether an event may be scheduled for an address of that type. A Recipient is checked later.
template <class To>
inline constexpr bool takes_events = sizeof(Unless<is_recipient<To> || names_timeline_actor<To>,
                                                   ActorNeedsTimelineInItsTraits<To>>) != 0;

/// The size of each event in the queue of an actor with those messages.
template <class A, class... Messages>
constexpr u32 event_bytes_of(Declared<A, Messages...> /*declared*/) {
  u32 most = 0;
  ((most = can_be_event<Messages> && sizeof(Messages) > most ? sizeof(Messages) : most), ...);
  return queued_event_bytes(most);
}

template <class A>
using EventsOf = PendingEvents<event_bytes_of(DeclarationOf<A>{})>;

/// An event has no slot in the batch, and no credit for its handler to spend.
inline constexpr Cursor event_cursor{0, Mode::unpaid};

/// What the handlers of one actor share while it runs its events of a window.
struct EventTurn {
  EventQueue queue;  ///< A copy, which is stored again afterwards.
  u64 sender;        ///< With `origin`, the actor's rank; see EventStamp.
  u16 origin;
  u8 message = 0;  ///< The number of the message being handled, unless `in_hook`.
  bool in_hook = false;
  u32 has_failed = 0;  ///< A bool would leave padding, whose bytes a GPU keeps one by one.
  u64 tick = 0;        ///< That of the event being handled.
  u64 next = 0;        ///< No event in the queue is earlier.

  constexpr u64 hash_of_rank() const { return scatter(sender + widened(origin)); }
  constexpr u32 owner() const { return static_cast<u32>(hash_of_rank()) | 1; }
};

/// Ends the run after the present window, and tells the host why if this is the node's first fault.
/// `key` is the actor's, of that size.
RINGLET_DETAIL_COLD void report_fault(const Node& node, TimelineState& timeline, EventFault fault,
                                      const std::byte* key, u32 key_bytes) {
  if (exchange(timeline.failed, event_fault) != no_failure) return;
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0; i < key_bytes; ++i) writable_bytes_of(fault.key)[i] = key[i];
  const Word head{header_of_note(timeline.port).bits, 0};
  post_with_overdraft(node, node.queue_at(node.destination_of(head)), head,
                      NoteWith<EventFault>::of(stamp_of_note(Note::fault), fault));
}

/// Does the same for an actor that exists.
RINGLET_DETAIL_COLD void report_fault_of(const Node& node, ActorLocation site, Header handled,
                                         EventFault::Kind kind, u64 tick, Header to = {},
                                         u64 wanted_tick = 0, const Failure* failure = nullptr) {
  const GroupDetails& group = node.groups.details_of(site.self);
  report_fault(node, *group.timeline,
               {kind,
                index_in_group(node, site),
                {site.self.bits | handled.bits},
                tick,
                to,
                wanted_tick,
                failure != nullptr ? *failure : Failure{},
                {}},
               group.keys + std::size_t{site.index} * group.key_bytes, group.key_bytes);
}

/// A packed message for an inbox or a service, on its way to the timeline's port.
template <class M>
struct PackedResult {
  EventStamp stamp;
  const M* message;
};

template <class M>
struct Codec<PackedResult<M>> : CodecBase<true> {
  RINGLET_DETAIL_INLINE static void write(Serializer& to, const PackedResult<M>& result) {
    to.raw(bytes_of(result.stamp), sizeof result.stamp);
    Codec<M>::write(to, *result.message);
  }
};

/// Where a message from an event's handler goes.
enum class Reach {
  timeline,  ///< To an actor on the same timeline, or to nobody.
  other_timeline,
  no_timeline,
};

/// The sends of an actor of type A during its turn. A send that is refused fails the run.
template <class A>
class EventSends {
 public:
  RINGLET_DETAIL_INLINE EventSends(Worker& worker, ActorLocation site, EventTurn& turn)
      : worker_(worker), site_(site), turn_(turn) {}

  /// The first tick for which it may schedule an event for another actor.
  RINGLET_DETAIL_INLINE u64 soonest() const {
    return ticks_after(turn_.tick, worker_.batch().window.lookahead);
  }

  RINGLET_DETAIL_INLINE Reach reach_of(Header to) const {
    if (to.group() == site_.self.group()) return Reach::timeline;
    const GroupTables& groups = worker_.node().groups;
    const GroupDetails* there = in_node_memory(groups.details)[to.group()];
    if (there != nullptr && in_node_memory(there)->event_queues != nullptr)
      return in_node_memory(there)->timeline == &timeline() ? Reach::timeline
                                                            : Reach::other_timeline;
    return to.group() == host_group || groups.entry_of(to).holds(to) ? Reach::no_timeline
                                                                     : Reach::timeline;
  }

  template <class To, class M>
  RINGLET_DETAIL_INLINE EventId schedule(const To& address, const M& message, u64 tick) const {
    const Header to = header_for<M>(address);
    using Key = std::remove_cvref_t<decltype(key_of(address))>;
    if constexpr (std::is_same_v<To, KeyRef<A, Key>>) {
      const GroupDetails& group = worker_.node().groups.details_of(site_.self);
      if (key_of(address) == reinterpret_cast<const Key*>(group.keys)[site_.index] &&
          group.names_bucket(to) && first_id_of(to) == first_id_of(site_.self)) {
        const u8 creates = group.is_open_address(to) ? EventStamp::creates : 0;
        return schedule_own(message, tick, EventStamp::by_key | creates);
      }
    } else if constexpr (may_be_own<To, M>()) {
      if (to.receiver() == site_.self) return schedule_own(message, tick);
    }
    if (!admits(to, tick)) return {};
    const EventStamp stamp = numbered(stamp_for(to, tick));
    if (!std::is_empty_v<Key> || !add_to_calendar(to, stamp, message))
      post(to, stamp, key_of(address), message);
    return {};
  }

  template <class M>
  RINGLET_DETAIL_INLINE EventId schedule_own(const M& message, u64 tick, u8 flags = 0) const {
    const Header to{site_.self.bits | Accepted<A, M>::bits};
    if (tick < turn_.tick || tick == never_tick) [[unlikely]] {
      fail(tick == never_tick ? EventFault::Kind::endless : EventFault::Kind::past, to, tick);
      return {};
    }
    typename EventsOf<A>::Event event{stamp_for(to, tick), {}};
    event.stamp.flags = flags | EventStamp::own;
    event.stamp.serial = turn_.queue.own++;
    copy_bytes(writable_bytes_of(event.message), bytes_of(message), wire_size<M>());
    append(event);
    return {tick, event.stamp.serial, turn_.owner()};
  }

  template <class B, class M>
  RINGLET_DETAIL_INLINE void schedule_all(Group<B> actors, const M& message, u64 tick) const {
    const GroupId to = headers_for<M>(actors);
    if (!actors) return static_cast<void>(schedule(Ref<B>{}, message, tick));
    if (!admits(to.first, tick)) return;
    const auto wire = WireEvent<NoKey, M>::of(numbered(stamp_for(to.first, tick)), {}, message);
    const Header first = signal_to(to.first, Signal::event, Form::continuation);
    // Its event for itself must take its serial now, to keep its order with the others.
    const u32 own = actors.index_of(Access::make<AnyRef>(site_.self));
    if (own != 0) post_to_range(first, first.index() + own, wire);
    if constexpr (std::is_same_v<A, B>) {
      if (own != to.count) schedule_own(message, tick);
      if (own + 1 < to.count)
        post_to_range(first.with_index(first.index() + own + 1), to.end(), wire);
    }
  }

  RINGLET_DETAIL_INLINE void cancel(EventId event) const {
    if (event.owner != turn_.owner() || event.tick < turn_.tick) return;
    append({{event.tick, turn_.sender, turn_.origin, 0, EventStamp::own | EventStamp::tombstone,
             event.serial},
            {}});
    EventsOf<A>{turn_.queue}.limit_tombstones(
        scatter(turn_.tick + widened(event.serial + turn_.queue.events.size)));
  }

  /// Does what `Context::tell` means for an actor on a timeline or for a port. Returns false for
  /// any other receiver.
  template <class To, class M>
  RINGLET_DETAIL_INLINE bool tell(const To& address, const M& message) const {
    const Header to = header_for<M>(address);
    if constexpr (is_recipient<To>) {
      if (to.group() == host_group) return send_result(to, message), true;
      if (to.group() == null_group || reach_of(to) == Reach::no_timeline) return false;
    }
    if constexpr (!is_recipient<To> && !names_timeline_actor<To>) {
      return false;
    } else if constexpr (can_be_event<M>) {
      return schedule(address, message, soonest()), true;
    } else {
      return fail(EventFault::Kind::unfit, to, 0), true;
    }
  }

  /// Returns the identity of the actor's next child in that pool, or zero if it cannot have one.
  RINGLET_DETAIL_INLINE u64 name_child(Header pool) const {
    if (!admits({pool.bits | signal_bit}, soonest())) return 0;
    const u64 hash = scatter(scatter(turn_.hash_of_rank() + turn_.tick) + turn_.queue.own++);
    return hash != 0 ? hash : 1;
  }

  /// Has a new child's `on_start` run one lookahead from now.
  RINGLET_DETAIL_INLINE void start_child(Header child) const {
    post(child, {soonest(), 0, start_origin, 0, 0, 0}, NoKey{}, NoValue{});
  }

  RINGLET_DETAIL_INLINE void fail(EventFault::Kind kind, Header to = {}, u64 wanted_tick = 0,
                                  const Failure* failure = nullptr) const {
    turn_.has_failed = 1;
    const Header handled =
        turn_.in_hook ? Header{signal_bit} : Header{}.with_message(turn_.message);
    report_fault_of(worker_.node(), site_, handled, kind, turn_.tick, to, wanted_tick, failure);
  }

 private:
  RINGLET_DETAIL_INLINE TimelineState& timeline() const { return *worker_.batch().window.timeline; }

  template <class To, class M>
  static constexpr bool may_be_own() {
    return (std::is_same_v<To, Ref<A>> ||
            is_recipient<To>)&&DeclarationOf<A>::template listings_of<M> != 0;
  }

  constexpr EventStamp stamp_for(Header to, u64 tick) const {
    return {tick, turn_.sender, turn_.origin, static_cast<u8>(to.message()), 0, 0};
  }

  /// Gives the event a serial if the sender is in a Group. A keyed sender cannot, since its key's
  /// next actor would repeat the serials. A pool's actor needs all 64 bits of `sender`.
  RINGLET_DETAIL_INLINE EventStamp numbered(EventStamp stamp) const {
    if (site_.self.pooled()) return stamp;
    stamp.flags = EventStamp::numbered;
    stamp.serial = turn_.queue.own++;
    return stamp;
  }

  /// Returns false if the event must travel as a message.
  template <class M>
  RINGLET_DETAIL_INLINE bool add_to_calendar(Header to, const EventStamp& stamp,
                                             const M& message) const {
    constexpr u32 bytes = queued_event_bytes(wire_size<M>());
    if constexpr (bytes <= CalendarTable::max_event_bytes) {
      const Node& node = worker_.node();
      if (!stamp.has(EventStamp::numbered) || stamp.origin > CalendarStamp::last_origin ||
          to.pooled() || !node.groups.entry_of(to).holds(to))
        return false;
      const u32 shard = node.destination_of({signal_to(to, Signal::event).bits, 0});
      CalendarEvent<bytes> event{CalendarStamp::of(to, stamp), {}};
      copy_bytes(writable_bytes_of(event.message), bytes_of(message), wire_size<M>());
      return shard < node.queues.shards.count &&
             worker_.batch().window.calendars.add_event(node.heap, shard, event);
    } else {
      return false;
    }
  }

  /// Checks an event for another actor, and notes its tick.
  RINGLET_DETAIL_INLINE bool admits(Header to, u64 tick) const {
    using Kind = EventFault::Kind;
    if (turn_.has_failed != 0) return false;
    const bool is_outside = reach_of(to) != Reach::timeline;
    if (is_outside || tick < soonest() || tick == never_tick) [[unlikely]] {
      fail(is_outside           ? Kind::outside
           : tick == never_tick ? Kind::endless
           : tick < turn_.tick  ? Kind::past
                                : Kind::lookahead,
           to, tick);
      return false;
    }
    worker_.batch().own_bounds().note_pending(tick);
    return true;
  }

  template <class Key, class M>
  RINGLET_DETAIL_INLINE void post(Header to, const EventStamp& stamp, const Key& key,
                                  const M& message) const {
    if (!worker_.post(signal_to(to, Signal::event), 0, WireEvent<Key, M>::of(stamp, key, message)))
        [[unlikely]]
      fail(EventFault::Kind::queues, to, stamp.tick);
  }

  template <class Wire>
  RINGLET_DETAIL_INLINE void post_to_range(Header first, u32 end, const Wire& wire) const {
    const bool is_sent = worker_.out_of_line([first, end, wire = held(wire)](Worker& callee) {
      bool is_whole = true;
      broadcast_bytes<4>(callee, first, end, bytes_of(*wire), sizeof(Wire),
                         [&](const BroadcastPart& /*part*/) { is_whole = false; });
      return is_whole;
    });
    if (!is_sent) fail(EventFault::Kind::queues, first);
  }

  template <class Event = typename EventsOf<A>::Event>
  RINGLET_DETAIL_INLINE void append(const std::type_identity_t<Event>& event) const {
    if (turn_.has_failed != 0) return;
    if (event.stamp.tick < turn_.next) turn_.next = event.stamp.tick;
    const EventsOf<A> events{turn_.queue};
    if (!events.make_room({worker_.node().heap, worker_.batch().queue})) [[unlikely]]
      return fail(EventFault::Kind::memory);
    events.append(event);
    if constexpr (traits_of<A>().key != KeyKind::none) {
      in_node_memory(
          worker_.node().groups.fixed_detail(site_.self, &GroupDetails::lives))[site_.index]
          .note_personal_event(event.stamp.tick);
    }
  }

  template <class M>
  RINGLET_DETAIL_INLINE void send_result(Header to, const M& message) const {
    static_assert(is_message<M> && sizeof(NoteWith<M>) <= max_message_bytes,
                  "an event's message for an inbox or a service has at most 65,504 bytes");
    EventStamp stamp = stamp_for(to, turn_.tick);
    stamp.message = static_cast<u8>(is_packed<M> ? Note::packed_result : Note::result);
    stamp.serial = to.index();
    const Header port = header_of_note(timeline().port);
    bool is_sent = false;
    if constexpr (is_packed<M>) {
      is_sent =
          try_send(worker_, port, 0, NoKey{}, PackedResult<M>{stamp, &message}) == Cause::none;
    } else {
      is_sent = worker_.post(port, 0, NoteWith<M>::of(stamp, message));
    }
    if (!is_sent) return fail(EventFault::Kind::queues, to);
    add(worker_.batch().window.tally->results, u64{1});
  }

  Worker& worker_;
  ActorLocation site_;
  EventTurn& turn_;
};

}  // namespace ringlet::detail
