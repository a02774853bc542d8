// A model of a shard's rounds on a GPU. It follows Batch and Worker in include/ringlet/detail/node,
// Handled::flush in dispatch/delivery.hpp, Handling::handle_run in dispatch/handling.hpp, and
// Runner::run_chain, ShardStage::put_back and Outbox::send in device/scheduler.
//
// Two threads each run the chain of one actor, whose handlers make any sends. A chain may stop before
// any message but the batch's first, and what is left goes back into the queue. Each message must be
// handled once, whole and in order, and each actor's sends must leave the shard once, whole and in
// order. The arena always has credit for the spill queue.

#define OVERWRITES_AFTER_AN_APPEND (PLANTED == 1)
#define CHAIN_FORGETS_ITS_MODE (PLANTED == 2)
#define OVERWRITES_PAST_THE_MESSAGE (PLANTED == 3)
#define POST_OVERTAKES_THE_HELD_TELL (PLANTED == 4)
#define LAST_TELL_IGNORES_SPENT (PLANTED == 5)
#define RUN_DOES_NOT_MARK_HANDLED (PLANTED == 6)
#define APPEND_IS_NOT_ATOMIC (PLANTED == 7)
#define OUTBOX_IS_NOT_CLOSED (PLANTED == 8)
#define SPILL_QUEUE_GOES_FIRST (PLANTED == 9)
#define UNHANDLED_ARE_NOT_MOVED (PLANTED == 10)

// The words in the queue, which all fit in a batch.
#define WORDS 6
// How many words may be appended to a batch.
#define ROOM 2
#define sends_of(actor) (3 - (actor))
#define NO_SLOT 255
#define HANDLED_SLOT 254

// A word has its actor, its message's number counted from 1, and the flags below. The actor is the
// receiver of a word in the queue, and the sender of a word in the outbox.
#define MORE 1
#define CONTINUATION 2
#define SEND 4
#define word(actor, number, flags) ((actor) << 6 | (number) << 3 | (flags))
#define actor_of(word) ((word) >> 6)
#define number_of(word) ((word) >> 3 & 7)
#define has(word, flag) (((word) & (flag)) != 0)
#define head_of(slot) ((slot) - has(flags[slot], CONTINUATION))

// The calls of Worker that send.
mtype = { TELL, POST, OUT_OF_LINE };

byte queue[WORDS], head;
// The batch. A send overwrites `parts` and sets `sent`, and leaves `flags` alone.
byte flags[WORDS], next[WORDS], parts[WORDS + ROOM];
bool sent[WORDS + ROOM];
byte reserved, limit;
chan spill_queue = [5] of { byte };

// For each actor: the slot of its chain's first message, and whether its thread is still running.
byte start[2];
bool running[2];
// For each actor, how many messages it has handled, how many it has sent, and how many have left.
byte handled[2], made[2], delivered[2];

// The threads share only `reserved` and the spill queue. So that there are few states, a thread runs
// atomically, and lets the other one in before each use of those.
chan turn = [0] of { bit };
inline yield() { turn ? eval(me) }

active proctype Scheduler() {
end:
  do :: turn ! 0 :: turn ! 1 od
}

inline put(to, number, words) {
  // The head is stored last, since it is also the last word of a message of one word.
  parts[to + words - 1] = word(me, number, SEND | CONTINUATION);
  parts[to] = word(me, number, SEND | (words == 2 -> MORE : 0));
  sent[to + words - 1] = true;
  sent[to] = true
}

inline start_appending() { in_place = OVERWRITES_AFTER_AN_APPEND; reusable = (in_place -> reusable : 0) }

// Batch::append, and the stores into the slots that it gives. It clears `unsent` if there was room.
inline append() {
#if APPEND_IS_NOT_ATOMIC
  room = reserved;
#endif
  yield();
  d_step {
    room = (APPEND_IS_NOT_ATOMIC -> room : reserved);
    reserved = room + length;
    if :: room + length <= limit -> put(room, unsent, length); unsent = 0 :: else fi;
    room = 0
  }
}

// Worker::take_slots, and then Worker::take_room if that fails. A send that is `out_of_line` starts at
// `take_room`, and one that is `too_long` for a batch is never appended.
inline send() {
  if
  :: d_step {
       !out_of_line && spent + length <= reusable ->
       put(slot + spent, unsent, length);
       spent = spent + length;
       unsent = 0
     }
  :: d_step { out_of_line || spent + length > reusable -> start_appending() }
     if :: !out_of_line -> append() :: else fi;
     if :: unsent != 0 && !too_long -> append() :: else fi;
     if
     :: unsent != 0 ->
        yield();
        reserved = (OUTBOX_IS_NOT_CLOSED -> reserved : limit + 1);
        yield();
        d_step { spill_queue ! word(me, unsent, SEND); unsent = 0 }
     :: else
     fi
  fi;
  d_step { length = 0; out_of_line = false; too_long = false }
}

inline flush() { unsent = held_tell; length = 1; held_tell = 0; send() }

inline run_handler() {
  handled[me]++;
  assert(parts[slot] == flags[slot] && number_of(parts[slot]) == handled[me]);
  assert(!has(flags[slot], MORE) || parts[slot + 1] == word(me, handled[me], CONTINUATION));
  // Worker::reuse, which is not called for a message that the handler reads where it lies.
  if
  :: in_place -> reusable = 1 + has(flags[slot], MORE) + OVERWRITES_PAST_THE_MESSAGE
  :: reusable = 0
  fi;
  do
  :: made[me] < sends_of(me) ->
     if :: kind = TELL :: kind = POST :: kind = OUT_OF_LINE fi;
     out_of_line = kind == OUT_OF_LINE && held_tell != 0;
     if :: kind == POST && POST_OVERTAKES_THE_HELD_TELL || held_tell == 0 :: else -> flush() fi;
     made[me]++;
     if
     :: kind == TELL -> held_tell = made[me]; kind = 0
     :: else ->
        if
        :: kind == POST -> if :: length = 1 :: length = 2 fi
        :: else -> length = 1; out_of_line = true; if :: too_long = true :: skip fi
        fi;
        unsent = made[me];
        kind = 0;
        send()
     fi
  :: break
  od
}

inline finish(forgets) {
  room = next[slot];
  next[slot] = (forgets -> room : HANDLED_SLOT);
  slot = room;
  spent = 0; reusable = 0; room = 0
}

proctype Thread(bit me) {
  // The Worker. `held_tell` and `unsent` are the numbers of sends, or zero.
  byte slot, spent, reusable, held_tell, unsent, length, room;
  bool in_place, out_of_line, too_long;
  mtype kind;
end:
  do
  :: atomic {
       running[me] ->
       slot = start[me]; start[me] = 0; in_place = true;
       do
       :: slot != 0 -> break  // The chain has ended, or the time slice has.
       :: slot != NO_SLOT ->
          run_handler();
          if
          :: next[slot] != NO_SLOT && in_place && spent + (held_tell != 0) <= reusable ->
             // Worker::move_to, in a run of messages with the same header.
             if :: held_tell != 0 -> put(slot + spent, held_tell, 1); held_tell = 0 :: else fi;
             finish(RUN_DOES_NOT_MARK_HANDLED)
          :: true ->
             // Handled::flush, and then Batch::finish.
             reusable = 0;
             if
             :: held_tell == 0
             :: held_tell != 0 && in_place && (spent == 0 || LAST_TELL_IGNORES_SPENT) ->
                put(slot, held_tell, 1);
                held_tell = 0
             :: else -> flush()
             fi;
             finish(false);
             in_place = in_place || CHAIN_FORGETS_ITS_MODE
          fi
       od;
       slot = 0; in_place = false; running[me] = false
     }
  od
}

inline deliver(head_word) {
  delivered[actor_of(head_word)]++;
  assert(has(head_word, SEND) && number_of(head_word) == delivered[actor_of(head_word)])
}

inline send_spill_queue() {
  do :: nempty(spill_queue) -> spill_queue ? taken; deliver(taken) :: empty(spill_queue) -> break od
}

inline plan_batch() {
  words = WORDS - head;
  start[0] = NO_SLOT;
  start[1] = NO_SLOT;
  for (i : 1 .. words) {
    at = words - i;
    flags[at] = queue[head + at];
    parts[at] = flags[at];
    if
    :: !has(flags[at], CONTINUATION) -> next[at] = start[actor_of(flags[at])]; start[actor_of(flags[at])] = at
    :: else
    fi
  }
  reserved = words;
  limit = words + ROOM;
  running[0] = true;
  running[1] = true;
  i = 0; at = 0
}

// Moves the unhandled messages to the end of the batch's slots, and passes the rest.
inline put_back() {
  taken = words;
  for (i : 1 .. words) {
    at = words - i;
    if
    :: next[head_of(at)] != HANDLED_SLOT ->
       taken--;
       queue[head + taken] = (UNHANDLED_ARE_NOT_MOVED -> queue[head + taken] : parts[at])
    :: else
    fi
  }
  assert(taken != 0);
  for (i : 1 .. taken) { queue[head] = 0; head++ }
}

inline send_outbox() {
#if SPILL_QUEUE_GOES_FIRST
  send_spill_queue();
#endif
  for (at : 0 .. (reserved < limit -> reserved : limit) - 1) {
    if
    :: sent[at] && !has(parts[at], CONTINUATION) ->
       deliver(parts[at]);
       assert(!has(parts[at], MORE) || sent[at + 1] && parts[at + 1] == parts[at] - MORE + CONTINUATION)
    :: else
    fi
  }
  send_spill_queue();
  assert(delivered[0] == made[0] && delivered[1] == made[1]);
  for (at : 0 .. WORDS + ROOM - 1) { parts[at] = 0; sent[at] = false }
  for (at : 0 .. WORDS - 1) { flags[at] = 0; next[at] = 0 }
  reserved = 0; limit = 0; words = 0; taken = 0; i = 0; at = 0
}

init {
  byte words, taken, at, i;
  atomic {
    queue[0] = word(0, 1, MORE);
    queue[1] = word(0, 1, CONTINUATION);
    queue[2] = word(1, 1, 0);
    queue[3] = word(0, 2, 0);
    queue[4] = word(0, 3, 0);
    queue[5] = word(1, 2, 0);
    run Thread(0);
    run Thread(1)
  }
  do
  :: d_step { head != WORDS -> plan_batch() }
     d_step { !running[0] && !running[1] -> put_back(); send_outbox() }
  :: head == WORDS -> break
  od;
  assert(handled[0] == 3 && handled[1] == 2)
}
