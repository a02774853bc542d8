// The typed calls with which the host schedules events, for both Timeline and Source.
#pragma once

#include <ringlet/detail/host/bulk_send.hpp>
#include <ringlet/detail/node/event_sends.hpp>
#include <span>

namespace ringlet::detail {

/// The way into a timeline for some events.
struct EventEntry {
  LaneSet& lanes;
  u64 sender;  ///< With `origin`, as in EventStamp.
  u16 origin;
  Tick earliest;  ///< An event before this tick is late.

  EventStamp stamp_for(Header to, Tick tick) const {
    return {tick, sender, origin, static_cast<u8>(to.message()), 0, 0};
  }
};

/// Throws InvalidArgument for an event at `end_of_time`.
[[noreturn]] void throw_endless_event();

/// The typed side of a BulkSend of the events from `first` on.
template <class To, class M>
struct BulkEvents {
  using Key = std::remove_cvref_t<decltype(key_of(std::declval<const AddressIn<To>&>()))>;
  using Wire = WireEvent<Key, M>;

  const EventEntry& entry;
  const To& to;
  const M* messages;
  const Tick* ticks;
  std::size_t first;

  BulkSend untyped(std::size_t count, bool has_one_group) const {
    return {count, sizeof(Wire), true, has_one_group, this, &header_at, nullptr, &write};
  }

  static Header header_at(const void* source, std::size_t i) {
    const auto& own = *static_cast<const BulkEvents*>(source);
    return signal_to(Access::id(receiver_at(own.to, own.first + i)), Signal::event);
  }

  static void write(const void* source, LaneRun run) {
    constexpr u32 words = words_for(sizeof(Wire));
    const BulkEvents own = *static_cast<const BulkEvents*>(source);
    for (std::size_t i = own.first + run.first, end = i + run.count; i != end; ++i) {
      const auto receiver = receiver_at(own.to, i);
      const Header header = header_for<M>(receiver);
      const Wire wire =
          Wire::of(own.entry.stamp_for(header, own.ticks[i]), key_of(receiver), own.messages[i]);
      const auto sent = envelope(signal_to(header, Signal::event), 0, wire);
      prefetch_after(&run.ring.slot(run.position));
      [&]<u32... Number>(std::integer_sequence<u32, Number...>) {
        (run.ring.write(run.position + Number, sent.word(Number)), ...);
      }
      (std::make_integer_sequence<u32, words>{});
      run.position += words;
    }
  }
};

/// The calls that schedule events from the host. `Timeline` and `Source` both have them.
///
/// An event's message has a fixed size of at most 1 KiB. The calls wait for room as `System::tell`
/// does, and throw what that throws. They also throw `InvalidArgument` if a receiver is not on the
/// timeline, or a tick is `end_of_time`. `Timeline` and `Source` each say which ticks they accept.
template <class Self>
class Scheduling {
 public:
  /// Schedules an event for one actor.
  /// @param to A `Ref`, a `KeyRef` or a `Recipient`.
  /// @param message The event.
  /// @param at Its tick.
  template <class To, class M>
  void schedule(const To& to, const M& message, Tick at) {
    static_assert(takes_events<To> && is_event<M>);
    const Header header = not_null(header_for<M>(to));
    const EventEntry entry = self().enter(header);
    if (!is_timely(entry, at, 1)) return;
    using Wire = WireEvent<std::remove_cvref_t<decltype(key_of(to))>, M>;
    tell(entry.lanes, signal_to(header, Signal::event),
         wire_bytes(Wire::of(entry.stamp_for(header, at), key_of(to), message)));
  }

  /// Schedules the same event for each actor of a group.
  /// @param actors The group, or a slice of it.
  /// @param message The event.
  /// @param at Its tick.
  template <class A, class M>
  void schedule_all(Group<A> actors, const M& message, Tick at) {
    static_assert(has_timeline<A> && is_event<M>);
    const GroupId to = headers_for<M>(actors);
    const EventEntry entry = self().enter(not_null(to.first));
    if (!is_timely(entry, at, to.count)) return;
    broadcast(entry.lanes, {signal_to(to.first, Signal::event, Form::continuation), to.count},
              wire_bytes(WireEvent<NoKey, M>::of(entry.stamp_for(to.first, at), {}, message)));
  }

  /// A tick is a whole number, so round a real one first.
  template <class To, class M, Real At>
  void schedule(const To& to, const M& message, At at) = delete;
  /// A tick is a whole number, so round a real one first.
  template <class A, class M, Real At>
  void schedule_all(Group<A> actors, const M& message, At at) = delete;

  /// Schedules many events, much faster than one call for each would.
  /// @param to The receivers, in any form that `System::tell_many` takes: a contiguous range of
  ///   addresses, a `Group`, or one address for all.
  /// @param messages A contiguous range with one event for each receiver.
  /// @param ticks One tick for each event, in any order.
  /// @throws InvalidArgument if the numbers differ. Nothing is scheduled then.
  template <class To, Contiguous Messages>
  void schedule_many(const To& to, const Messages& messages, std::span<const Tick> ticks) {
    using M = ElementOf<Messages>;
    static_assert(takes_events<AddressIn<To>> && is_event<M>);
    check_on_host<To, Messages>();
    const std::size_t count = std::size(messages);
    const bool has_one_group = check_bulk(to, count).has_one_group;
    check_receivers(ticks.size(), count);
    if (count == 0) return;
    const auto id_at = [&](std::size_t i) { return Access::id(receiver_at(to, i)); };
    const EventEntry entry = self().enter(id_at(0));
    for (std::size_t i = 1; !has_one_group && i < count; ++i) {
      if (id_at(i).group() != id_at(i - 1).group()) self().enter(id_at(i));
    }

    std::size_t late = 0;
    Tick earliest = end_of_time;
    for (const Tick tick : ticks) {
      if (tick == end_of_time) throw_endless_event();
      late += tick < entry.earliest ? 1 : 0;
      earliest = tick < earliest ? tick : earliest;
    }
    is_timely(entry, earliest, late);
    for (std::size_t first = 0, end = 0; first < count; first = ++end) {
      if (late == 0) end = count;
      while (end < count && ticks[end] >= entry.earliest) ++end;
      const BulkEvents<To, M> events{entry, to, std::data(messages), ticks.data(), first};
      tell_many(entry.lanes, events.untyped(end - first, has_one_group));
    }
  }

  /// Schedules many events for the actors with the given indices or keys.
  /// @param actors A `Group` or a `Keyed`.
  /// @param keys A contiguous range with the index or the key of each event's receiver.
  /// @param messages A contiguous range of events.
  /// @param ticks One tick for each event, in any order.
  /// @throws InvalidArgument if the numbers differ, or an index is out of range. Nothing is
  ///   scheduled then.
  template <class Actors, Contiguous Keys, Contiguous Messages>
  void schedule_many(Actors actors, const Keys& keys, const Messages& messages,
                     std::span<const Tick> ticks) {
    schedule_many(select(actors, keys), messages, ticks);
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }

  /// If the tick is too early, that many events are late.
  bool is_timely(const EventEntry& entry, Tick tick, std::size_t events) {
    if (tick == end_of_time) throw_endless_event();
    if (tick < entry.earliest) self().note_late(events, tick, entry.earliest);
    return tick >= entry.earliest;
  }
};

template <template <class> class Many, class A>
GroupId timeline_id(Many<A> actors) {
  static_assert(has_timeline<A>);
  return Access::id(actors);
}

}  // namespace ringlet::detail
