// The park and wake handshake, and the end of the launch threads: src/mailbox/common/gate.cpp,
// LaneFront::publish_tail and announce in lane_front.hpp and lane.cpp, LaunchThread::advance,
// collect and park in src/runtime/nodes/launch_thread.cpp, and Leases::list_lanes, receive and
// end_if_cancelled in src/runtime/leases.cpp.
//
// Every send that was not refused is taken from its lane, and none that was refused, even if the
// system is shut down meanwhile. A shutdown ends both launch threads, and leaves no word in the
// channel. A sender's store of its tail may wait in a store buffer. Node 0 may pass one message on to
// node 1, which then runs although its parked flag is still set.

#define NO_MEMBARRIER (PLANTED == 1)
#define LANES_ARE_READ_FIRST (PLANTED == 2)
#define STATE_IS_PARKED_LAST (PLANTED == 3)
#define SENDER_LOOKS_FIRST (PLANTED == 4)
#define NO_REFUSAL_AFTER_THE_END (PLANTED == 5)
#define END_IGNORES_PARKED_FLAGS (PLANTED == 6)
#define END_IGNORES_RUNNING_NODES (PLANTED == 7)
#define END_IGNORES_THE_CHANNEL (PLANTED == 8)
#define LANES_ARE_LISTED_AFTER_THE_END (PLANTED == 9)

// How many sends the two senders make between them.
#define SENDS 2
#define LANES 4
#define lane_of(sender, node) (2 * (sender) + (node))

// The lanes. `stored` is what each sender sees of its own tail.
byte stored[LANES], tail[LANES], head[LANES], accepted[LANES];
byte sends = SENDS;
// The channel from node 0 to node 1, and each node's end of it in that node's latest report.
bool sent, received, reported[2];
// Node 1's LeaseControl::has_input, and whether node 0 has set it, which it does as a lease ends.
// It starts set, as an earlier word may have left it.
bool has_input = true, announced;
// Gate.
bool parked_flag[2] = true, closed, connected = true, gate_lock;
// Each LaunchThread, whose State is `active` if `wanted`, `parked` if `parked`, and else `idle`.
// Each atomic step on these is under its mutex.
bool wanted[2], parked[2] = true;
// Leases.
bool running[2], cancelling, ending;

#define is_empty(sender) (tail[lane_of(sender, me)] == head[lane_of(sender, me)])

inline lock() { atomic { !gate_lock -> gate_lock = true } }

active proctype StoreBuffers() {
end:
  do
  :: d_step { tail[0] != stored[0] -> tail[0]++ }
  :: d_step { tail[1] != stored[1] -> tail[1]++ }
  :: d_step { tail[2] != stored[2] -> tail[2]++ }
  :: d_step { tail[3] != stored[3] -> tail[3]++ }
  od
}

#define lane lane_of(me, node)

proctype Sender(bit me) {
  bit node;
  bool listening, refused;
end:
  do
  :: atomic { !closed && sends != 0 -> sends--; if :: node = 0 :: node = 1 fi }
#if SENDER_LOOKS_FIRST
     listening = parked_flag[node];
     stored[lane]++;
#else
     stored[lane]++;
     listening = parked_flag[node];
#endif
     // Gate::announce. Its read-modify-write empties the store buffer.
     d_step {
       if :: listening -> tail[lane] = stored[lane]; listening = parked_flag[node] :: else fi
     }
     d_step {
       !listening || !gate_lock ->
       if
       :: listening && !connected -> refused = !NO_REFUSAL_AFTER_THE_END && head[lane] != stored[lane]
       :: listening && connected && parked_flag[node] ->
          parked_flag[node] = false;
          wanted[node] = true;
          parked[node] = false
       :: else
       fi;
       accepted[lane] = accepted[lane] + !refused;
       node = 0; listening = false; refused = false
     }
  od
}

inline try_park() {
  lock();
#if LANES_ARE_READ_FIRST
  drained = is_empty(0) && is_empty(1);
#endif
  parked_flag[me] = true;
#if !NO_MEMBARRIER
  d_step {
    tail[lane_of(0, me)] = stored[lane_of(0, me)];
    tail[lane_of(1, me)] = stored[lane_of(1, me)]
  }
#endif
#if !LANES_ARE_READ_FIRST
  drained = is_empty(0);
  drained = drained && is_empty(1);
#endif
  d_step { drained = drained || !connected; parked_flag[me] = drained; gate_lock = false }
}

// Gate::try_disconnect holds the gate's lock, and its callback holds that of Leases.
inline end_if_cancelled() {
  d_step {
    !gate_lock ->
    if
    :: (parked_flag[0] && parked_flag[1] || END_IGNORES_PARKED_FLAGS) &&
       (!running[0] && !running[1] || END_IGNORES_RUNNING_NODES) &&
       (reported[0] == reported[1] || END_IGNORES_THE_CHANNEL) ->
       ending = true;
       connected = false
    :: else
    fi
  }
}

// Leases::receive, of news that gives `field` that value.
inline send_news(field, value) {
  d_step { field = value; is_cancelling = cancelling && !ending }
  if :: atomic { is_cancelling -> is_cancelling = false } end_if_cancelled() :: else fi
}

// A lease may take the messages that it can see.
inline take_from(sender) {
  atomic {
    if
    :: listed && !is_empty(sender) ->
       head[lane_of(sender, me)] = tail[lane_of(sender, me)];
       if :: me == 0 && !sent -> sent = true :: skip fi
    :: skip
    fi
  }
}

#define position (me == 0 && sent || me == 1 && received)

proctype LaunchThread(bit me) {
  bool listed, drained, is_cancelling;
end:
  do
  :: d_step { !ending && wanted[me] -> has_input = has_input && me == 0 }
     d_step { listed = !ending || LANES_ARE_LISTED_AFTER_THE_END; running[me] = true }
     take_from(0);
     take_from(1);
     d_step {
       if
       :: me == 0 -> has_input = has_input || sent && !announced; announced = sent
       :: else -> received = sent
       fi;
       listed = false
     }
     drained = is_empty(0) && is_empty(1);
     d_step { wanted[me] = !drained; drained = false }
     send_news(reported[me], position)
  :: d_step { !ending && !wanted[me] && !parked[me] -> parked[me] = !STATE_IS_PARKED_LAST }
     try_park();
     d_step {
#if STATE_IS_PARKED_LAST
       parked[me] = true;
       wanted[me] = false;
#endif
       if :: !drained -> parked[me] = false; wanted[me] = true :: else fi;
       drained = false
     }
  :: d_step { !ending && parked[me] && me == 1 && has_input -> parked[me] = false; wanted[me] = true }
  :: !ending && parked[me] && !(me == 1 && has_input) && running[me] -> send_news(running[me], false)
  od
}

#define is_settled(i) (head[i] == accepted[i])

init {
  atomic { run Sender(0); run Sender(1); run LaunchThread(0); run LaunchThread(1) }
  if :: closed = true; cancelling = true; end_if_cancelled() :: skip fi;
  timeout;
  assert(is_settled(0) && is_settled(1) && is_settled(2) && is_settled(3));
  assert(sent == received);
  assert(parked_flag[0] && parked_flag[1] && ending == closed)
}
