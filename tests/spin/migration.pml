// A model of message order across a stopped move. It follows src/runtime/moves/stopped_move.cpp,
// Routing::place_for in src/mailbox/send/routing.hpp, InFlight in
// src/runtime/checkpoint/in_flight.cpp, QueueDraft in queue_draft.cpp, and RingRules::route in
// device/common/ring_rules.cuh.
//
// The host and an actor each send numbered messages to one receiver, or the actor sends them to an
// inbox. Meanwhile the receiver and that actor move between two nodes. Each message must be handled
// once, in order, where its receiver lives. Node 1 is either in the host's process, with a lane and
// an egress ring of its own, or in another, with node 0 as its proxy.

#define LANES_ARE_NOT_EMPTIED (PLANTED == 1)
#define SENDERS_DO_NOT_WAIT (PLANTED == 2)
#define ROUTE_IS_MARKED_WITHOUT_EXCLUSION (PLANTED == 3)
#define PORT_MESSAGES_STAY_QUEUED (PLANTED == 4)
#define EGRESS_RINGS_ARE_NOT_DRAINED (PLANTED == 5)
#define CHANNELS_COME_FIRST (PLANTED == 6)
#define CHANNEL_QUEUE_COMES_BEFORE_ITS_RING (PLANTED == 7)
#define RINGS_ARE_NOT_RESET (PLANTED == 8)
#define MESSAGES_ARE_FORWARDED (PLANTED == 9)
#define NO_SAFE_POINT (PLANTED == 10)
#define HOST_QUEUE_IS_READ_FIRST (PLANTED == 11)
#define HOST_QUEUE_DOES_NOT_WAIT (PLANTED == 12)

#define MESSAGES 3
#define MOVES 2
#define HOST 0
#define ACTOR 1
#define ALL (2 * MESSAGES)

// A message is its sender and its number. The arrays are indexed by node. A link's channel is a
// queue, `channel_queue`, followed by a `ring`, and both are indexed by the node that the channel
// leaves.
chan lane[2] = [2] of { bit, byte };
chan actor_queue[2] = [ALL] of { bit, byte };
chan host_queue[2] = [MESSAGES] of { bit, byte };
chan channel_queue[2] = [ALL] of { bit, byte };
chan ring[2] = [1] of { bit, byte };
chan egress_queue[2] = [MESSAGES] of { bit, byte };
chan egress_ring[2] = [1] of { bit, byte };
chan draft = [2 * ALL] of { bit, byte };

// Whether both nodes are in the host's process, and whether the messages are for the inbox.
bool is_local, to_inbox;
// The nodes' tables.
bit receiver_home, sender_home;
// The receiver's GroupRoute, and whether the host's sender is in a LaneSet::Writing.
bit route_place;
bool is_moving, writing;
// HostOrder: how many messages of the actors' queue the host queue still waits for.
byte awaited[2];
// Under a Hold, only an intake lease runs, and it runs no handler.
bool held, intake;
// How many workers are in the middle of routing a message. A lease ends only when none is.
byte working;
byte handled[2];

#define runs (!held || intake)
#define lanes_empty (len(lane[0]) + len(lane[1]) == 0)
#define destination(node) (to_inbox -> (is_local -> node : 0) : receiver_home)

inline route(node) {
  home = destination(node);
  d_step {
    if
    :: home != node -> channel_queue[node] ! from, number
    :: home == node && to_inbox -> egress_queue[node] ! from, number
    :: home == node && !to_inbox && from == HOST -> host_queue[node] ! from, number
    :: else -> actor_queue[node] ! from, number
    fi;
    working--;
    home = 0; from = 0; number = 0
  }
}

proctype Host() {
  byte sent;
  bit place;
  do
  :: d_step {
       sent < MESSAGES && (!is_moving || SENDERS_DO_NOT_WAIT) && len(lane[route_place]) < 2 ->
       writing = true;
       place = route_place
     }
     d_step { sent++; lane[place] ! HOST, sent; writing = false; place = 0 }
  :: sent == MESSAGES -> break
  od
}

proctype Actor() {
  byte sent, number;
  bit from, home, here;
  do
  :: d_step {
       sent < MESSAGES && !held ->
       working++; sent++; here = sender_home; from = ACTOR; number = sent
     }
     atomic { route(here); here = 0 }
  :: sent == MESSAGES -> break
  od
}

inline accept() {
  handled[from]++;
  assert(number == handled[from]);
  from = 0; number = 0
}

inline handle(queue) {
  queue ? from, number;
#if MESSAGES_ARE_FORWARDED
  if :: receiver_home != me -> channel_queue[me] ! from, number :: else -> accept() fi
#else
  assert(receiver_home == me);
  accept()
#endif
}

inline pass(queue, to) { queue ? from, number; to ! from, number; from = 0; number = 0 }

proctype Node(bit me) {
  byte number;
  bit from, home;
end:
  do
  :: d_step { runs && nempty(lane[me]) -> lane[me] ? from, number; working++ }
     route(me)
  :: d_step { runs && nempty(ring[1 - me]) -> ring[1 - me] ? from, number; working++ }
     route(me)
  :: d_step {
       runs && nempty(channel_queue[me]) && nfull(ring[me]) ->
       pass(channel_queue[me], ring[me])
     }
  :: d_step {
       runs && nempty(egress_queue[me]) && nfull(egress_ring[me]) ->
       pass(egress_queue[me], egress_ring[me])
     }
  :: d_step {
       !held && nempty(actor_queue[me]) ->
       awaited[me] = (awaited[me] != 0 -> awaited[me] - 1 : 0);
       handle(actor_queue[me])
     }
  :: d_step { !held && awaited[me] == 0 && nempty(host_queue[me]) -> handle(host_queue[me]) }
  od
}

proctype ProgressThread() {
  byte number;
  bit from;
end:
  do
  :: d_step { nempty(egress_ring[0]) -> egress_ring[0] ? from, number; accept() }
  :: d_step { nempty(egress_ring[1]) -> egress_ring[1] ? from, number; accept() }
  od
}

inline empty_into(to, queue) { do :: nempty(queue) -> pass(queue, to) :: empty(queue) -> break od }

inline deliver(queue) {
  do :: nempty(queue) -> queue ? from, number; accept() :: empty(queue) -> break od
}

inline read_queues(node) {
#if HOST_QUEUE_IS_READ_FIRST
  empty_into(draft, host_queue[node]);
#endif
  empty_into(draft, actor_queue[node]);
#if !PORT_MESSAGES_STAY_QUEUED
  empty_into(draft, egress_queue[node]);
#endif
  empty_into(draft, host_queue[node])
}

inline read_channel(node) {
#if CHANNEL_QUEUE_COMES_BEFORE_ITS_RING
  empty_into(draft, channel_queue[node]);
#endif
#if RINGS_ARE_NOT_RESET
  if :: nempty(ring[node]) -> ring[node] ? <from, number>; draft ! from, number :: empty(ring[node]) fi;
#else
  empty_into(draft, ring[node]);
#endif
  empty_into(draft, channel_queue[node])
}

inline redraft() {
#if CHANNELS_COME_FIRST
  for (node : 0 .. 1) { read_channel(node) }
#endif
  for (node : 0 .. 1) { read_queues(node) }
  for (node : 0 .. 1) { read_channel(node) }
  if :: to_inbox -> deliver(draft) :: else -> empty_into(actor_queue[receiver_home], draft) fi;
  // The host's earlier messages are now in the actors' queue, so its later ones must wait.
  for (node : 0 .. 1) { awaited[node] = (HOST_QUEUE_DOES_NOT_WAIT -> 0 : len(actor_queue[node])) }
  node = 0
}

proctype Mover() {
  byte moves, number, node;
  bit from;
  bool moves_receiver;
  for (moves : 1 .. MOVES) {
    // SendersWait. Sends to a receiver that stays where it is go on, and are not waited for here.
    atomic {
      !writing || ROUTE_IS_MARKED_WITHOUT_EXCLUSION;
      if :: !to_inbox -> moves_receiver = true :: moves_receiver = false fi;
      is_moving = moves_receiver
    }
    // The nodes may empty the lanes before the Hold, as await_lanes lets them. In a paused system,
    // take_in_lanes does that under the Hold.
    held = true;
#if !LANES_ARE_NOT_EMPTIED
    if
    :: is_moving && !lanes_empty -> intake = true; lanes_empty; intake = false
    :: else
    fi;
#endif
    NO_SAFE_POINT || working == 0;
#if !EGRESS_RINGS_ARE_NOT_DRAINED
    d_step { deliver(egress_ring[0]); deliver(egress_ring[1]); skip }
#endif
    d_step {
      if
      :: moves_receiver -> receiver_home = 1 - receiver_home
      :: else -> sender_home = 1 - sender_home
      fi;
#if !MESSAGES_ARE_FORWARDED
      redraft()
#endif
    }
    // Groups::set_route. Senders may use the new route before the Hold ends.
    d_step {
      !writing || !is_moving ->
      route_place = (is_local -> receiver_home : 0);
      is_moving = false;
      moves_receiver = false
    }
    held = false
  }
}

init {
  atomic {
    if :: is_local = true :: skip fi;
    if :: to_inbox = true; run ProgressThread() :: run Host() fi;
    run Actor();
    run Node(0);
    run Node(1);
    run Mover()
  }
  timeout;
  assert(handled[HOST] == (to_inbox -> 0 : MESSAGES) && handled[ACTOR] == MESSAGES)
}
