// A node's timers. An actor's request is one too: a timer that the answer may end first.
//
// Only its owner's handlers change a record's plan. Sweepers and answerers just read whom to tell,
// and the owner checks what they send against the record, so a message that crosses a cancellation,
// or a second answer, finds nothing.
//
// The timers of an actor that can end are a list from its Life, which only its own shard uses, so
// that its end or its restart frees them.
#pragma once

#include <ringlet/detail/node/deadlines.hpp>
#include <ringlet/detail/wire/free_list.hpp>
#include <ringlet/detail/wire/homes.hpp>

namespace ringlet::detail {

/// A record's number plus one, or zero for none.
using Link = u32;

inline constexpr u32 max_timer_bytes = 32;
inline constexpr u32 max_timers = 1 << 26;

/// How many of the first `count` records are every `nodes`th from `self` on.
constexpr u32 share_of_timers(u32 count, u32 nodes, u32 self) {
  return (count + nodes - 1 - self) / nodes;
}

/// One use of a record: its number, a status, and the record's serial.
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

/// What an owner asks for.
struct TimerPlan {
  u64 due;
  u64 period;  ///< Zero for once.
  TimerPayload payload;
};

struct TimerLinks {
  Link next;
  Link previous : 31;
  Link is_request : 1;  ///< Then it outlives a restart of its owner.
};

struct TimerRecord {
  u64 owner;  ///< The header of what it sends; zero while it is free.
  u64 serial;
  u64 given_up;  ///< The TimerToken of a request whose answer was lost.
  TimerPlan plan;
  TimerLinks links;
};

struct Claimed {
  TimerPayload payload;
  bool answer_lost;
};

struct TimerTable {
  TimerRecord* records;
  Deadlines deadlines;
  FreeList free;
  u32 size;  ///< Zero until an actor that needs timers is spawned.

  // Nodes share out the records' numbers, which tokens keep when an actor moves. Each node has a
  // whole table, and uses only its own records: every `nodes`th, but for the first few once any has
  // moved.
  u32 nodes;
  u32 self;
  u32 listed;
  const u16* homes;  ///< Of those first `listed` ones.

  RINGLET_DETAIL_INLINE u32 home_of(u32 record) const {
    return record < listed ? homes[record] : size == 0 ? gateway : record % nodes;
  }

  // For the owner. `list` is its Life's, or null if it has none.

  /// Null if the table is full.
  RINGLET_DETAIL_INLINE TimerToken open(Header owner, const TimerPlan& plan, bool is_request,
                                        Link* list) const {
    const u64 taken = free.take([this](u32 n) { return n * nodes + self + 1; });
    if (taken == 0) return {};
    const auto number = static_cast<u32>(taken - 1);
    TimerRecord& record = records[number];
    const u64 serial = observe(record.serial);
    record.plan = plan;
    record.links = {list != nullptr ? *list : 0, 0, is_request};
    if (list != nullptr) {
      if (*list != 0) set_previous(*list, number + 1);
      *list = number + 1;
    }
    publish(record.owner, owner.bits);
    // Releases the owner to sweepers, and to whoever answers the request.
    fence<Scope::node>();
    deadlines.schedule(number, plan.due);
    return TimerToken::of(number, serial);
  }

  RINGLET_DETAIL_INLINE void set_previous(Link of, Link previous) const {
    records[of - 1].links.previous = previous & 0x7FFFFFFF;
  }

  /// The owner is read first: if it is the caller, nobody else is changing the record.
  RINGLET_DETAIL_INLINE bool belongs_to(Header actor, TimerToken token) const {
    return token.record() < size && actor.group() != null_group &&
           Header{observe(records[token.record()].owner)}.receiver() == actor.receiver() &&
           static_cast<u32>(observe(records[token.record()].serial)) == token.serial();
  }

  /// Two shards may both try this for an owner whose group is gone, so the serial decides.
  RINGLET_DETAIL_INLINE bool close(Header actor, TimerToken token, Link* list) const {
    if (token.bits == 0 || !belongs_to(actor, token)) return false;
    TimerRecord& record = records[token.record()];
    if (!replace(record.serial, token.serial(), token.serial() + 1)) return false;
    if (list != nullptr) {
      const TimerLinks links = record.links;
      (links.previous != 0 ? records[links.previous - 1].links.next : *list) = links.next;
      if (links.next != 0) set_previous(links.next, links.previous);
    }
    publish(record.owner, u64{0});
    deadlines.clear(token.record());
    free.give(token.record() + 1);
    return true;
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

  /// Whether a `timed` message still counts. If so, its timer is closed or set for its next period.
  RINGLET_DETAIL_INLINE bool claim(Header actor, TimerToken token, Link* list, u64 now,
                                   Claimed& claimed) const {
    if (!belongs_to(actor, token)) return false;
    TimerRecord& record = records[token.record()];
    TimerPlan& plan = record.plan;
    if (token.status() == status_due) {
      // A sweeper that crossed a cancellation may have joined one use's header to the next's
      // serial.
      if (Header{observe(record.owner)}.selector() != actor.selector() ||
          observe(deadlines.urgencies[token.record()]) != Deadlines::fired) {
        return false;
      }
      if (plan.due > now) {
        // This and `give_up` are both read-modify-writes, so either that comes later or it is seen.
        replace(deadlines.urgencies[token.record()], Deadlines::fired, ~plan.due);
        deadlines.raise_leaf(token.record(), ~plan.due);
        claimed.answer_lost =
            observe(record.given_up) == TimerToken::of(token.record(), token.serial()).bits;
        if (!claimed.answer_lost) return false;
      }
    }
    claimed.payload = plan.payload;
    if (plan.period == 0) {
      close(actor, token, list);
    } else {
      const u64 missed = now > plan.due ? (now - plan.due) / plan.period : 0;
      plan.due += (missed + 1) * plan.period;
      deadlines.schedule(token.record(), plan.due);
    }
    return true;
  }

  // For anyone.

  /// Where the answer to a request goes; null if it has ended.
  RINGLET_DETAIL_INLINE Header asker_of(TimerToken token) const {
    if (token.record() >= size) return {};
    const TimerRecord& record = records[token.record()];
    const Header owner{observe(record.owner)};
    return static_cast<u32>(observe(record.serial)) == token.serial() ? owner : Header{};
  }

  /// Makes a request due at once. If it has just ended, the record's next use fires early instead,
  /// and its owner sets it again.
  RINGLET_DETAIL_INLINE void give_up(TimerToken token) const {
    if (asker_of(token).bits == 0) return;
    publish(records[token.record()].given_up, token.bits);
    fence<Scope::node>();
    raise_to(deadlines.urgencies[token.record()], ~u64{0});
    deadlines.raise_leaf(token.record(), ~u64{0});
  }

  /// No record from here on has been used, if the free list has given out that many fresh ones.
  RINGLET_DETAIL_INLINE u32 extent(u32 fresh) const {
    const u32 dealt = fresh * nodes < size ? fresh * nodes : size;
    return dealt > listed ? dealt : listed;
  }

  RINGLET_DETAIL_INLINE u32 leaves_in_use() const {
    return size == 0 ? 0 : leaves_for(extent(free.ever_used()));
  }
};

}  // namespace ringlet::detail
