// A node's timers. An actor's request is one too: a timer that the answer may end first.
//
// Only its owner's handlers change a record's plan. Sweepers and answerers just read whom to tell,
// and the owner checks what they send against the record, so a message that crosses a cancellation,
// or a second answer, finds nothing.
//
// Each leaf knows the earliest deadline of its 32 records, or an earlier one. A sweeper empties the
// leaf and then reads the deadlines; an owner stores a deadline and then raises the leaf. With a
// fence between on both sides, one of them counts it.
#pragma once

#include <ringlet/free_list.cuh>
#include <ringlet/homes.cuh>

namespace ringlet::detail {

inline constexpr u64 never_due = ~u64{0};
inline constexpr u32 max_timer_bytes = 32;
inline constexpr u32 timers_per_leaf = 32;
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
  /// As an epoch: it outlives a restart of its owner.
  static constexpr u64 any_epoch = ~u64{0};

  u64 due;
  u64 period;  ///< Zero for once.
  u64 epoch;
  TimerPayload payload;
};

struct TimerRecord {
  u64 owner;  ///< The header of what it sends; zero while it is free.
  u64 serial;
  u64 given_up;  ///< The TimerToken of a request whose answer was lost.
  TimerPlan plan;
};

struct Claimed {
  TimerPayload payload;
  bool answer_lost;
};

struct TimerTable {
  /// The urgency of a record whose owner has been told. Zero is none, and any other is a deadline
  /// with its bits flipped.
  static constexpr u64 fired = 1;

  TimerRecord* records;
  u64* urgencies;
  u64* leaves;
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

  // For the owner.

  /// Null if the table is full.
  RINGLET_DETAIL_INLINE TimerToken open(Header owner, const TimerPlan& plan) const {
    const u64 taken = free.take([this](u32 n) { return n * nodes + self + 1; });
    if (taken == 0) return {};
    const auto number = static_cast<u32>(taken - 1);
    TimerRecord& record = records[number];
    const u64 serial = observe(record.serial);
    record.plan = plan;
    publish(record.owner, owner.bits);
    // Releases the owner to sweepers, and to whoever answers the request.
    fence<Scope::node>();
    schedule(number, plan.due);
    return TimerToken::of(number, serial);
  }

  RINGLET_DETAIL_INLINE void schedule(u32 number, u64 due) const {
    if (due == never_due) return publish(urgencies[number], u64{0});
    publish(urgencies[number], ~due);
    raise_leaf(number, ~due);
  }

  RINGLET_DETAIL_INLINE void raise_leaf(u32 number, u64 urgency) const {
    fence<Scope::node>();
    raise_to(leaves[number / timers_per_leaf], urgency);
  }

  /// The owner is read first: if it is the caller, nobody else is changing the record.
  RINGLET_DETAIL_INLINE bool belongs_to(Header actor, TimerToken token) const {
    return token.record() < size && actor.group() != null_group &&
           Header{observe(records[token.record()].owner)}.receiver() == actor.receiver() &&
           static_cast<u32>(observe(records[token.record()].serial)) == token.serial();
  }

  /// Two shards may both try this for an owner whose group is gone, so the serial decides.
  RINGLET_DETAIL_INLINE bool close(Header actor, TimerToken token) const {
    if (token.bits == 0 || !belongs_to(actor, token)) return false;
    TimerRecord& record = records[token.record()];
    if (!replace(record.serial, token.serial(), token.serial() + 1)) return false;
    publish(record.owner, u64{0});
    publish(urgencies[token.record()], u64{0});
    free.give(token.record() + 1);
    return true;
  }

  /// Whether a `timed` message still counts. If so, its timer is closed or set for its next period.
  RINGLET_DETAIL_INLINE bool claim(Header actor, TimerToken token, u64 epoch, u64 now,
                                   Claimed& claimed) const {
    if (!belongs_to(actor, token)) return false;
    TimerRecord& record = records[token.record()];
    TimerPlan& plan = record.plan;
    if (token.status() == status_due) {
      // A sweeper that crossed a cancellation may have joined one use's header to the next's
      // serial.
      if (Header{observe(record.owner)}.selector() != actor.selector() ||
          observe(urgencies[token.record()]) != fired) {
        return false;
      }
      if (plan.due > now) {
        // This and `give_up` are both read-modify-writes, so either that comes later or it is seen.
        replace(urgencies[token.record()], fired, ~plan.due);
        raise_leaf(token.record(), ~plan.due);
        claimed.answer_lost =
            observe(record.given_up) == TimerToken::of(token.record(), token.serial()).bits;
        if (!claimed.answer_lost) return false;
      }
    }
    const bool current = plan.epoch == epoch || plan.epoch == TimerPlan::any_epoch;
    claimed.payload = plan.payload;
    if (plan.period == 0 || !current) {
      close(actor, token);
    } else {
      const u64 missed = now > plan.due ? (now - plan.due) / plan.period : 0;
      plan.due += (missed + 1) * plan.period;
      schedule(token.record(), plan.due);
    }
    return current;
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
    raise_to(urgencies[token.record()], ~u64{0});
    raise_leaf(token.record(), ~u64{0});
  }

  /// No record from here on has been used, if the free list has given out that many fresh ones.
  RINGLET_DETAIL_INLINE u32 extent(u32 fresh) const {
    const u32 dealt = fresh * nodes < size ? fresh * nodes : size;
    return dealt > listed ? dealt : listed;
  }

  RINGLET_DETAIL_INLINE u32 leaves_in_use() const {
    return size == 0 ? 0 : (extent(free.ever_used()) + timers_per_leaf - 1) / timers_per_leaf;
  }

  /// The earliest deadline, or an earlier time, among every `step`th leaf from `first` on.
  RINGLET_DETAIL_INLINE u64 earliest(u32 first, u32 step) const {
    u64 most = 0;
    for (u32 leaf = first, end = leaves_in_use(); leaf < end; leaf += step) {
      const u64 urgency = observe(leaves[leaf]);
      if (urgency > most) most = urgency;
    }
    return ~most;
  }

  // For the one sweeper that has the leaf.

  RINGLET_DETAIL_INLINE bool is_due(u32 leaf, u64 now) const {
    return observe(leaves[leaf]) >= ~now;
  }

  /// Calls `send(owner, token)` for each due record. One that it refuses stays due.
  template <class Send>
  RINGLET_DETAIL_INLINE void sweep(u32 leaf, u64 now, Send send) const {
    take_cell(leaves[leaf]);
    fence<Scope::node>();
    u64* first = urgencies + std::size_t{leaf} * timers_per_leaf;
    u64 left = 0;
    u32 due = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < timers_per_leaf; ++i) {
      const u64 urgency = observe(first[i]);
      if (urgency >= ~now) {
        due |= 1U << i;
      } else if (urgency > left) {
        left = urgency;
      }
    }
    for (u32 i = 0; due != 0; ++i, due >>= 1) {
      // Threads of a warp skip ahead apart, and then send together.
      for (; (due & 1) == 0; due >>= 1) ++i;
      const u64 urgency = observe(first[i]);
      if (urgency < ~now || !replace(first[i], urgency, fired)) continue;
      // Acquires the owner, which was released before the deadline.
      fence<Scope::node>();
      const u32 number = leaf * timers_per_leaf + i;
      const Header owner{observe(records[number].owner)};
      const TimerToken token = TimerToken::of(number, observe(records[number].serial));
      if (owner.bits == 0 || send(owner, token.with_status(status_due))) continue;
      if (replace(first[i], fired, urgency)) left = urgency > left ? urgency : left;
    }
    if (left > fired) raise_to(leaves[leaf], left);
  }
};

}  // namespace ringlet::detail
