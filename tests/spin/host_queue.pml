// A model of the order between a shard's two queues, as a GPU runs it. It follows ShardInput in
// include/ringlet/detail/node/shard_input.hpp, and ShardStage, LoneWarp and stage_or_hold in
// device/scheduler. Both queues get messages without end, and every position counts from a head.
//
// Each run checks one of three properties:
// - HOST_FOLLOWS: a host's message that `follows_actors` never overtakes its cause.
// - HOST_IS_FIRST: what a host's message causes does not overtake the host's earlier ones. No message
//   `follows_actors` in these runs, since a wait of the host queue lets the actors' queue pass.
// - NONE_STARVES: a message at the head of a queue waits for few batches of the other queue.

#define HOST_QUEUE_NEVER_WAITS (PLANTED == 1)
#define BATCH_REACHES_PAST_UNTIL (PLANTED == 2)
#define UNTIL_IS_READ_FIRST (PLANTED == 3)
#define WAIT_CLEARS_NOTHING (PLANTED == 4)
#define BATCH_DOES_NOT_YIELD (PLANTED == 5)
#define LOOKS_WHILE_ACTORS_ARE_DUE (PLANTED == 6)
#define LONE_WARP_STAGES_OUT_OF_TURN (PLANTED == 7)
#define HOST_BATCH_REACHES_PAST_THE_LOOK (PLANTED == 8)
#define HOST_TAIL_IS_READ_FIRST (PLANTED == 9)

#define ACTORS 0
#define HOST 1
#define CAPACITY 3
#define REACH 3
#define LONE_SLOTS 2
// How many batches of the other queue a message at a head may wait for.
#define PATIENCE 6

// A message is one word of these flags. LATER marks one that must not overtake the one that is marked
// EARLIER, which is in the other queue.
#define FOLLOWS_ACTORS 1
#define BROADCAST 2
#define EARLIER 4
#define LATER 8
#define at(source, offset) slots[(source) * CAPACITY + (offset)]
#define has(source, offset, flag) ((at(source, offset) & (flag)) != 0)

mtype = { HOST_FOLLOWS, HOST_IS_FIRST, NONE_STARVES, ALONE, BATCH, STAGED };
mtype property;

byte slots[2 * CAPACITY], tail[2];
// Whether the queue's last ticket has been drawn and not yet written.
bool unwritten[2];
#define arrived(source) (tail[source] - unwritten[source])

// ShardInput and its HostOrder.
byte found[2], until, cleared;
bool waiting, staged, actors_due;
// ShardState.
mtype step;
bit source;
byte outside[2], arrivals;

// Only the assertions depend on these.
bool earlier_is_queued;
byte waited[2];

#define least(a, b) ((a) < (b) -> (a) : (b))
#define less(a, b) ((a) > (b) -> (a) - (b) : 0)
#define up_to_until (BATCH_REACHES_PAST_UNTIL -> REACH : least(until, REACH))
#define up_to_look (HOST_BATCH_REACHES_PAST_THE_LOOK -> REACH : least(found[HOST], REACH))
#define window(source) (source == HOST -> (waiting -> 0 : up_to_look) : (waiting -> up_to_until : REACH))
#define admits(source, offset) \
  (offset < cleared || !has(source, offset, FOLLOWS_ACTORS) || HOST_QUEUE_NEVER_WAITS)
#define blocks(source, offset) (has(source, offset, BROADCAST) || !admits(source, offset))

// The order of a queue's own messages changes only in a batch of three, so only the queue with the
// EARLIER message gets that long.
#define room_in(source) (CAPACITY - (property != (source == HOST -> HOST_IS_FIRST : HOST_FOLLOWS)))

#define may_send(to, flags, condition) \
  :: d_step { \
       condition && tail[to] < room_in(to) && !unwritten[to] -> \
       at(to, tail[to]) = flags; \
       tail[to]++; \
       unwritten[to] = true; \
       earlier_is_queued = earlier_is_queued || ((flags) & EARLIER) != 0 \
     }

proctype Senders() {
  do
  may_send(ACTORS, 0, true)
  may_send(HOST, 0, true)
  may_send(HOST, FOLLOWS_ACTORS, property != HOST_IS_FIRST)
  may_send(HOST, BROADCAST, property == NONE_STARVES)
  may_send(ACTORS, EARLIER, property == HOST_FOLLOWS && !earlier_is_queued)
  may_send(HOST, FOLLOWS_ACTORS | LATER, property == HOST_FOLLOWS && earlier_is_queued)
  may_send(HOST, EARLIER, property == HOST_IS_FIRST && !earlier_is_queued)
  may_send(ACTORS, LATER, property == HOST_IS_FIRST && earlier_is_queued)
  :: d_step { unwritten[ACTORS] -> unwritten[ACTORS] = false }
  :: d_step { unwritten[HOST] -> unwritten[HOST] = false }
  od
}

hidden byte i, kept;

inline forget_order() {
  for (i : 0 .. 2 * CAPACITY - 1) { slots[i] = slots[i] & ~(EARLIER | LATER) }
  earlier_is_queued = false
}

// Handles the messages whose bits are in `chosen`, puts the others back, and does ShardInput::advance.
inline consume() {
  for (i : 0 .. CAPACITY - 1) { assert((chosen >> i & 1) == 0 || !has(source, i, LATER)) }
  kept = 0;
  for (i : 0 .. CAPACITY - 1) {
    if
    :: (chosen >> i & 1) != 0 -> handled++; order_ends = order_ends || has(source, i, EARLIER)
    :: else ->
       at(source, kept) = at(source, i);
       kept++
    fi
  }
  for (i : kept .. CAPACITY - 1) { at(source, i) = 0 }
  if :: order_ends -> forget_order() :: else fi;
  tail[source] = tail[source] - handled;
  found[source] = less(found[source], handled);
  outside[source] = less(outside[source], handled);
  if
  :: source == HOST -> cleared = less(cleared, handled)
  :: else -> until = less(until, handled); waiting = waiting && until != 0; actors_due = false
  fi;
  waited[source] = 0;
  waited[1 - source] = waited[1 - source] + (property == NONE_STARVES && arrived(1 - source) != 0);
  assert(waited[1 - source] <= PATIENCE);
  chosen = 0; order_ends = false
}

#define may_stage (!waiting || source == ACTORS)

inline stage_or_hold() {
  if
  :: !may_stage || arrived(source) == 0
  :: d_step {
       may_stage && arrived(source) != 0 && admits(source, 0) ->
       chosen = 1; consume(); handled = 0; staged = true
     }
  :: may_stage && arrived(source) != 0 && !admits(source, 0) ->
     // ShardInput::hold_host.
#if UNTIL_IS_READ_FIRST
     until = tail[ACTORS];
#endif
     cleared = (WAIT_CLEARS_NOTHING -> 0 : tail[HOST]);
     d_step { until = (UNTIL_IS_READ_FIRST -> until : tail[ACTORS]); waiting = until != 0 }
  fi
}

// ShardInput::look.
inline look(actor_tail, host_tail) {
  if
  :: !actors_due || waiting || LOOKS_WHILE_ACTORS_ARE_DUE ->
     found[ACTORS] = actor_tail;
     found[HOST] = host_tail;
     actors_due = found[ACTORS] != 0
  :: else
  fi
}

inline look_outside() { outside[ACTORS] = tail[ACTORS]; outside[HOST] = tail[HOST] }

inline choose_step() {
  source = found[HOST] != 0 && !waiting;
  if
  :: staged -> step = STAGED
  :: !staged && !waiting && found[1 - source] == 0 && found[source] < LONE_SLOTS && arrivals < LONE_SLOTS ->
     step = ALONE
  :: else -> step = BATCH
  fi;
  arrivals = 0; handled = 0; outside[ACTORS] = 0; outside[HOST] = 0
}

#define must_look_after(source) \
  (source == ACTORS || waiting || found[HOST] + found[ACTORS] == 0)

inline pass_round() {
  if :: chosen != 0 -> consume() :: else fi;
  if :: step == ALONE || must_look_after(source) -> look(outside[ACTORS], outside[HOST]) :: else fi;
  if :: step != ALONE && source == ACTORS -> arrivals = handled :: else fi;
  choose_step()
}

// ShardStage::read_slots loads the slots, and then the host queue's tail.
inline read_slots() {
  do
  :: words < least(arrived(source), window(source)) && !blocks(source, words) -> words++
  :: else -> break
  od;
  skip
}

inline yield_to_host() {
  host_waits = (HOST_TAIL_IS_READ_FIRST -> host_waits : source == ACTORS && tail[HOST] != 0);
  words = (host_waits && !BATCH_DOES_NOT_YIELD -> least(words, found[ACTORS]) : words);
  host_waits = false
}

// LoneWarp::await_messages. `seen` is how many words each half of the warp takes.
inline poll() {
  for (i : ACTORS .. HOST) {
    seen[i] = least(arrived(i), LONE_SLOTS);
    blocked[i] = seen[i] != 0 && blocks(i, 0) || seen[i] == 2 && blocks(i, 1)
  }
  skip
}

#define crowded \
  (seen[ACTORS] == LONE_SLOTS || seen[HOST] == LONE_SLOTS || seen[ACTORS] != 0 && tail[HOST] != 0)

#define has_turn (source == ACTORS || !actors_due || LONE_WARP_STAGES_OUT_OF_TURN)

inline forget_poll() { seen[ACTORS] = 0; seen[HOST] = 0; blocked[ACTORS] = false; blocked[HOST] = false }

proctype Shard() {
  byte words, chosen, handled, seen[2];
  bool host_waits, order_ends, blocked[2];
  do
  :: d_step { step == BATCH -> host_waits = HOST_TAIL_IS_READ_FIRST && source == ACTORS && tail[HOST] != 0 }
     d_step { read_slots() }
     d_step { yield_to_host() }
     if
     :: atomic {
          // The time slice may leave any message but the first unhandled.
          words != 0 ->
          if
          :: chosen = 1
          :: words > 1 -> chosen = 3
          :: words > 2 -> chosen = 5
          :: words > 2 -> chosen = 7
          fi;
          words = 0
        }
     :: words == 0 && found[source] != 0 -> stage_or_hold()
     :: words == 0 && found[source] == 0
     fi;
     look_outside();
     d_step { pass_round() }
  :: d_step { step == STAGED -> staged = false }
     look_outside();
     d_step { pass_round() }
  :: d_step { step == ALONE && arrived(ACTORS) + arrived(HOST) != 0 -> poll() }
     if
     :: d_step {
          !crowded && !blocked[HOST] ->
          source = seen[HOST] != 0; chosen = 1; consume(); handled = 0; forget_poll()
        }
     :: atomic {
          // LoneWarp::hand_over.
          crowded || blocked[HOST] ->
          source = tail[HOST] != 0;
          arrivals = (seen[source] != 0 && blocked[source] && blocks(source, 0) && has_turn -> 0 : LONE_SLOTS);
          forget_poll()
        }
        if :: arrivals == 0 -> stage_or_hold() :: else fi;
        look_outside();
        d_step { pass_round() }
     fi
  :: d_step {
       // The lease ends, and the next one starts with ShardInput::load.
       look(tail[ACTORS], tail[HOST]);
       choose_step()
     }
  od
}

init {
  atomic {
    if :: property = HOST_FOLLOWS :: property = HOST_IS_FIRST :: property = NONE_STARVES fi;
    step = ALONE;
    run Senders();
    run Shard()
  }
}
