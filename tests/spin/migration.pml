// A model of message order across a move. It follows src/runtime/migration.cpp, InFlight in
// src/runtime/checkpoint/in_flight.cpp, QueueDraft::post in queue_draft.cpp, Node::route in
// include/ringlet/detail/node/node.hpp, and RingRules::route in device/common/ring_rules.cuh.
//
// The host and an actor each send numbered messages to one receiver, while the receiver and that
// actor move between two nodes. Each message must be handled once, in order, where the receiver
// lives. Each value of PLANTED below plants a bug that the check must find.

#define CHANNELS_COME_FIRST (PLANTED == 1)
#define CHANNEL_QUEUE_COMES_BEFORE_ITS_RING (PLANTED == 2)
#define RINGS_ARE_NOT_RESET (PLANTED == 3)
#define MESSAGES_ARE_FORWARDED (PLANTED == 4)
#define NO_SAFE_POINT (PLANTED == 5)
#define HOST_QUEUE_IS_READ_FIRST (PLANTED == 6)
#define HOST_QUEUE_DOES_NOT_WAIT (PLANTED == 7)

#define MESSAGES 3
#define MOVES 2
#define HOST 0
#define ACTOR 1
#define ALL (2 * MESSAGES)

// A message is its sender and its number. The arrays are indexed by node. A link's channel is a
// queue, `channel_queue`, followed by a `ring`, and both are indexed by the node that the channel leaves.
chan lane = [2] of { bit, byte };
chan actor_queue[2] = [ALL] of { bit, byte };
// Only node 0 reads the lane, so only its shard's host queue is used.
chan host_queue = [MESSAGES] of { bit, byte };
chan channel_queue[2] = [ALL] of { bit, byte };
chan ring[2] = [1] of { bit, byte };
chan draft = [2 * ALL] of { bit, byte };

bit receiver_home, sender_home;
// HostOrder on node 0: how many messages of the actors' queue the host queue still waits for.
byte awaited;
bool withheld;
// How many workers are in the middle of routing a message. A lease ends only when none is.
byte working;
byte handled[2];

inline route(node, queue_here) {
  home = receiver_home;
  d_step {
    if :: home == node -> queue_here ! from, number :: else -> channel_queue[node] ! from, number fi;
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
    route(here, actor_queue[here])
  }
}

inline handle(queue) {
  queue ? from, number;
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

proctype Node(bit me) {
  byte number;
  bit from, home;
end:
  do
  :: d_step { !withheld && me == 0 && nempty(lane) -> lane ? from, number; working++ }
     route(me, host_queue)
  :: d_step { !withheld && nempty(ring[1 - me]) -> ring[1 - me] ? from, number; working++ }
     route(me, actor_queue[me])
  :: d_step {
       !withheld && nempty(channel_queue[me]) && nfull(ring[me]) ->
       channel_queue[me] ? from, number;
       ring[me] ! from, number;
       from = 0; number = 0
     }
  :: d_step {
       !withheld && nempty(actor_queue[me]) ->
       if :: me == 0 && awaited != 0 -> awaited-- :: else fi;
       handle(actor_queue[me])
     }
  :: d_step { !withheld && me == 0 && awaited == 0 && nempty(host_queue) -> handle(host_queue) }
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
#if HOST_QUEUE_IS_READ_FIRST
      empty_into(draft, host_queue);
#endif
      empty_into(draft, actor_queue[0]);
      empty_into(draft, host_queue);
      empty_into(draft, actor_queue[1]);
      read_channel(0);
      read_channel(1);
      // The host's earlier messages are now in the actors' queue, so its later ones must wait.
      empty_into(actor_queue[receiver_home], draft);
      awaited = (HOST_QUEUE_DOES_NOT_WAIT -> 0 : len(actor_queue[0]));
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
