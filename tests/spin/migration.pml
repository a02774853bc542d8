// A model of message order across a move. It follows src/runtime/migration.cpp, InFlight in
// src/runtime/checkpoint/in_flight.cpp, Node::route in include/ringlet/detail/node/node.hpp, and
// LinkReceiver::route in device/links/link_receiver.cuh.
//
// The host and an actor each send numbered messages to one receiver, while the receiver and that
// actor move between two nodes. Each message must be handled once, in order, where the receiver
// lives. Each value of PLANTED below plants a bug that the check must find.

#define CHANNELS_COME_FIRST (PLANTED == 1)
#define CHANNEL_QUEUE_COMES_BEFORE_ITS_RING (PLANTED == 2)
#define RINGS_ARE_NOT_RESET (PLANTED == 3)
#define MESSAGES_ARE_FORWARDED (PLANTED == 4)
#define NO_SAFE_POINT (PLANTED == 5)

#define MESSAGES 3
#define MOVES 2
#define HOST 0
#define ACTOR 1
#define ALL (2 * MESSAGES)

// A message is its sender and its number. The arrays are indexed by node. A link's channel is a
// queue, `channel_queue`, followed by a `ring`, and both are indexed by the node that the channel leaves.
chan lane = [2] of { bit, byte };
chan shard[2] = [ALL] of { bit, byte };
chan channel_queue[2] = [ALL] of { bit, byte };
chan ring[2] = [1] of { bit, byte };
chan draft = [2 * ALL] of { bit, byte };

bit receiver_home, sender_home;
bool withheld;
// How many workers are in the middle of routing a message. A lease ends only when none is.
byte working;
byte handled[2];

inline route(node) {
  home = receiver_home;
  d_step {
    if :: home == node -> shard[node] ! from, number :: else -> channel_queue[node] ! from, number fi;
    working--;
    home = 0; from = 0; number = 0
  }
}

active proctype Host() {
  byte sent;
  for (sent : 1 .. MESSAGES) { lane ! HOST, sent }
}

active proctype Actor() {
  byte sent, number;
  bit from, home, here;
  for (sent : 1 .. MESSAGES) {
    d_step { !withheld -> working++; here = sender_home; from = ACTOR; number = sent }
    route(here)
  }
}

proctype Node(bit me) {
  byte number;
  bit from, home;
end:
  do
  :: d_step { !withheld && me == 0 && nempty(lane) -> lane ? from, number; working++ }
     route(me)
  :: d_step { !withheld && nempty(ring[1 - me]) -> ring[1 - me] ? from, number; working++ }
     route(me)
  :: d_step {
       !withheld && nempty(channel_queue[me]) && nfull(ring[me]) ->
       channel_queue[me] ? from, number;
       ring[me] ! from, number;
       from = 0; number = 0
     }
  :: d_step {
       !withheld && nempty(shard[me]) ->
       shard[me] ? from, number;
#if MESSAGES_ARE_FORWARDED
       if
       :: receiver_home != me -> channel_queue[me] ! from, number
       :: else -> handled[from]++; assert(number == handled[from])
       fi;
#else
       handled[from]++;
       assert(receiver_home == me && number == handled[from]);
#endif
       from = 0; number = 0
     }
  od
}

inline empty_into(to, queue) {
  do :: nempty(queue) -> queue ? from, number; to ! from, number :: empty(queue) -> break od
}

inline read_ring(node) {
#if RINGS_ARE_NOT_RESET
  if :: nempty(ring[node]) -> ring[node] ? <from, number>; draft ! from, number :: empty(ring[node]) fi
#else
  empty_into(draft, ring[node])
#endif
}

inline read_channel(node) {
#if CHANNEL_QUEUE_COMES_BEFORE_ITS_RING
  empty_into(draft, channel_queue[node]);
#endif
  read_ring(node);
  empty_into(draft, channel_queue[node])
}

active proctype Mover() {
  byte moves, number;
  bit from;
  for (moves : 1 .. MOVES) {
    withheld = true;
    NO_SAFE_POINT || working == 0;
    if :: receiver_home = 1 - receiver_home :: sender_home = 1 - sender_home fi;
#if !MESSAGES_ARE_FORWARDED
    atomic {
#if CHANNELS_COME_FIRST
      read_channel(0);
#endif
      empty_into(draft, shard[0]);
      empty_into(draft, shard[1]);
      read_channel(0);
      read_channel(1);
      empty_into(shard[receiver_home], draft);
      from = 0; number = 0
    }
#endif
    withheld = false
  }
}

init {
  atomic { run Node(0); run Node(1) }
  timeout;
  assert(handled[HOST] == MESSAGES && handled[ACTOR] == MESSAGES)
}
