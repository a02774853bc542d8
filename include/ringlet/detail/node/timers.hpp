// A node's table of timers. An actor's request is a timer too, which the answer may end before it
// is due.
//
// Each timer has a record from a free list and a deadline (deadlines.hpp). A TimerToken names one
// use of a record, and closing the timer changes the record's serial. The timers of an actor that
// has a lifecycle form a list from its Life, so that its end or its restart frees them.
//
// Only the owner's shard changes a record's plan or its list. A sweeper, or a worker that answers a
// request, only reads whom to tell and sends a `timed` message, which the owner checks against the
// record in `claim`. The five races:
// - A `timed` message crosses a cancellation, or a second answer follows the first. Its serial is
//   out of date, so it finds nothing.
// - A sweeper reads a record while it is reused, and joins the old header to the new serial. So
//   `claim` also checks the selector, and that the deadline has fired.
// - The old deadline of a SpareTimer fires. Setting or clearing the deadline then removes that
//   mark, so `claim` drops the message.
// - Any worker may `give_up` a request just as it ends. The record's next use then fires early, and
//   its owner sets the deadline again.
// - Two shards both close a timer whose owner's group is gone. A compare-and-swap on the serial
//   lets only one of them free it.
#pragma once

#include <ringlet/detail/node/deadlines.hpp>
#include <ringlet/detail/wire/block.hpp>
#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/homes.hpp>

namespace ringlet::detail {

/// A record's number plus one, or zero for none.
using Link = u32;

inline constexpr u32 max_timer_bytes = 32;
inline constexpr u32 max_timers = 1 << 26;

/// Returns how many of the first `count` records belong to node `self`, which has every `nodes`th.
constexpr u32 share_of_timers(u32 count, u32 nodes, u32 self) {
  return (count + nodes - 1 - self) / nodes;
}

/// Names one use of a record. It holds the record's number, a status, and the record's serial.
struct TimerToken {
  u64 bits = 0;

  static constexpr TimerToken of(u32 record, u64 serial) {
    return {request_token_bit | u64{static_cast<u32>(serial)} << 30 | record};
  }
  constexpr u32 record() const { return static_cast<u32>(bits) % max_timers; }
  constexpr u32 status() const { return static_cast<u32>(bits) >> 26 & 15; }
  constexpr u32 serial() const { return static_cast<u32>(bits >> 30); }
  constexpr TimerToken with_status(u32 status) const { return {bits | status << 26}; }
};

/// A timer's message, or a request's tag.
struct TimerPayload {
  u32 parts[max_timer_bytes / 4];
};

/// When a timer is due, how it repeats, and what it delivers.
struct TimerPlan {
  u64 due;
  u64 period;  ///< Zero for a timer that fires once.
  TimerPayload payload;
};

struct TimerLinks {
  Link next;
  Link previous : 31;
  Link is_request : 1;  ///< A request outlives a restart of its owner, and a plain timer does not.
};

struct TimerRecord {
  u64 owner;  ///< The header of the message that it sends, or zero while the record is free.
  u64 serial;
  u64 given_up;  ///< The TimerToken of a request whose answer was lost.
  TimerPlan plan;
  TimerLinks links;
};

/// The record of a timer that has ended, while the handler of its message runs. If that handler
/// starts a timer, it takes this record. That needs neither the free list nor, as a rule, a fence.
struct SpareTimer {
  TimerToken next_use;  ///< Null if there is no such record.
  u32 selector = 0;     ///< That of the record's `owner`.
};

/// What `TimerTable::claim` copies out of a record for the handler.
struct Claimed {
  TimerPayload payload;
  bool answer_lost;
  SpareTimer spare;
};

struct TimerTable {
  TimerRecord* records;
  Deadlines deadlines;
  FreeList free;
  u32 size;  ///< The most records. Zero until an actor that needs timers is spawned.

  // The nodes share one range of record numbers, so that a token stays valid when its actor moves.
  // Each node has a whole table, but uses only its own records. Those are every `nodes`th, except
  // that once an actor has moved, `homes` gives the node of each of the first `listed` records.
  u32 nodes;
  u32 self;
  u32 listed;
  const u16* homes;  ///< The node of each of the first `listed` records.

  RINGLET_DETAIL_INLINE u32 home_of(u32 record) const {
    return record < listed ? homes[record] : size == 0 ? 0 : record % nodes;
  }

  /// Whether this node has memory for that record, as it has for any that it has given out.
  RINGLET_DETAIL_INLINE bool has(u32 record) const {
    return record < size && free.covers(nodes == 1 ? record : record / nodes);
  }

  // For the owner. `list` is the head of the list in its Life, or null if it has no Life.

  /// Starts a timer, and returns its token. The token is null if the table is full.
  RINGLET_DETAIL_INLINE TimerToken open(Header owner, const TimerPlan& plan, bool is_request,
                                        Link* list, SpareTimer& spare) const {
    const bool keeps_owner = spare.next_use.bits != 0 && spare.selector == owner.selector();
    const TimerToken token = spare.next_use.bits != 0 ? spare.next_use : take_record();
    spare = {};
    if (token.bits == 0) return {};
    const u32 number = token.record();
    TimerRecord& record = in_node_memory(records)[number];
    if (!keeps_owner) {
      publish(record.owner, owner.bits);
      // Releases `owner` to whoever answers the request, and to the sweepers: it pairs with the
      // second fence in `Deadlines::sweep`.
      release_fence();
    }
    deadlines.schedule(number, plan.due);
    record.plan = plan;
    record.links = {list != nullptr ? *list : 0, 0, is_request};
    if (list != nullptr) {
      if (*list != 0) set_previous(*list, number + 1);
      *list = number + 1;
    }
    return token;
  }

  RINGLET_DETAIL_OUT_OF_LINE TimerToken take_record() const {
    const u64 taken = free.take([this](u32 n) { return n * nodes + self + 1; });
    if (taken == 0) return {};
    const auto number = static_cast<u32>(taken - 1);
    return TimerToken::of(number, observe(records[number].serial));
  }

  RINGLET_DETAIL_INLINE void set_previous(Link of, Link previous) const {
    records[of - 1].links.previous = previous & 0x7FFFFFFF;
  }

  /// Whether the token names an open timer of that actor. The owner is read before the serial: if
  /// the owner is the caller, nobody else is changing the record.
  RINGLET_DETAIL_INLINE bool belongs_to(Header actor, TimerToken token) const {
    return actor.group() != null_group && asker_of(token).receiver() == actor.receiver();
  }

  /// Frees a timer, and returns false if it was not open. Two shards may both try this for an owner
  /// whose group is gone, so a compare-and-swap on the serial decides.
  RINGLET_DETAIL_INLINE bool close(Header actor, TimerToken token, Link* list) const {
    if (token.bits == 0 || !belongs_to(actor, token) || !end_use(token, list)) return false;
    free_record(token.record());
    return true;
  }

  /// The first half of `close`, which makes the token out of date.
  RINGLET_DETAIL_INLINE bool end_use(TimerToken token, Link* list) const {
    TimerRecord& record = records[token.record()];
    if (!replace(record.serial, token.serial(), token.serial() + 1)) return false;
    if (list != nullptr) {
      const TimerLinks links = record.links;
      (links.previous != 0 ? records[links.previous - 1].links.next : *list) = links.next;
      if (links.next != 0) set_previous(links.next, links.previous);
    }
    return true;
  }

  RINGLET_DETAIL_OUT_OF_LINE void free_record(u32 number) const {
    publish(records[number].owner, u64{0});
    deadlines.clear(number);
    free.give(number + 1);
  }

  RINGLET_DETAIL_OUT_OF_LINE void close_all(Header actor, Link& list, bool keep_requests) const {
    for (Link link = list; link != 0;) {
      const TimerRecord& record = records[link - 1];
      const TimerLinks links = record.links;
      if (!keep_requests || links.is_request == 0)
        close(actor, TimerToken::of(link - 1, observe(record.serial)), &list);
      link = links.next;
    }
  }

  /// Whether a `timed` message should still be handled. If so, this fills `claimed`, and ends the
  /// timer or sets it for its next period. The caller must free a spare record that it does not
  /// use.
  RINGLET_DETAIL_INLINE bool claim(Header actor, TimerToken token, Link* list, u64 now,
                                   Claimed& claimed) const {
    if (!has(token.record())) return false;
    TimerRecord& record = records[token.record()];
    TimerPlan& plan = record.plan;
    // Prefetching overlaps the plan's load with the loads in `belongs_to`.
    prefetch_if(true, bytes_of(plan.period));
    if (!belongs_to(actor, token)) return false;
    if (token.status() == status_due) {
      // A sweeper that raced with a cancellation may have read the header of one use of the record
      // and the serial of the next.
      if (Header{observe(record.owner)}.selector() != actor.selector() ||
          observe(deadlines.inverted_deadlines[token.record()]) != Deadlines::fired) {
        return false;
      }
      if (plan.due > now) {
        // The timer fired early, because of a `give_up`, so set it again. This and `give_up` both
        // change the urgency by read-modify-write. So either `give_up` comes later and fires the
        // timer again, or its store to `given_up` is seen below.
        replace(deadlines.inverted_deadlines[token.record()], Deadlines::fired, ~plan.due);
        deadlines.raise_leaf(token.record(), ~plan.due);
        acquire_fence();
        claimed.answer_lost =
            observe(record.given_up) == TimerToken::of(token.record(), token.serial()).bits;
        if (!claimed.answer_lost) return false;
      }
    }
    claimed.payload = plan.payload;
    if (plan.period == 0) {
      if (end_use(token, list))
        claimed.spare = {TimerToken::of(token.record(), token.serial() + 1), actor.selector()};
    } else {
      const u64 missed = now > plan.due ? (now - plan.due) / plan.period : 0;
      plan.due += (missed + 1) * plan.period;
      deadlines.schedule(token.record(), plan.due);
    }
    return true;
  }

  // For any worker.

  /// Returns the header for the answer to a request, or null if the request has ended.
  RINGLET_DETAIL_INLINE Header asker_of(TimerToken token) const {
    if (!has(token.record())) return {};
    const TimerRecord& record = records[token.record()];
    const Header owner{observe(record.owner)};
    return static_cast<u32>(observe(record.serial)) == token.serial() ? owner : Header{};
  }

  /// Makes a request due at once, because its answer was lost. If the request has just ended, the
  /// record's next use fires early instead, and its owner sets it again.
  RINGLET_DETAIL_INLINE void give_up(TimerToken token) const {
    if (asker_of(token).bits == 0) return;
    publish(records[token.record()].given_up, token.bits);
    fence<Scope::node>();
    // That fence releases `given_up`. It pairs with the `acquire_fence` in `claim`.
    raise_to(deadlines.inverted_deadlines[token.record()], ~u64{0});
    deadlines.raise_leaf(token.record(), ~u64{0});
  }

  /// Returns a bound on the numbers of the records ever used, given that the free list has handed
  /// out `fresh` unused ones.
  RINGLET_DETAIL_INLINE u32 extent(u32 fresh) const {
    const u32 dealt = fresh * nodes < size ? fresh * nodes : size;
    return dealt > listed ? dealt : listed;
  }

  RINGLET_DETAIL_INLINE u32 leaves_in_use() const {
    return size == 0 ? 0 : leaves_for(extent(free.ever_used()));
  }
};

}  // namespace ringlet::detail
