// The park and wake handshake: src/mailbox/common/gate.cpp, LaneFront::publish_tail and announce in
// lane_front.hpp and lanes.cpp, and LaunchThread::loop, collect and park in
// src/runtime/launch_thread.cpp.
//
// Every send that was not refused is taken from its lane, and none that was refused, even if the
// system is shut down meanwhile. A sender's store of its tail may wait in a store buffer.

#define NO_MEMBARRIER (PLANTED == 1)
#define LANES_ARE_READ_FIRST (PLANTED == 2)
#define STATE_IS_PARKED_LAST (PLANTED == 3)
#define SENDER_LOOKS_FIRST (PLANTED == 4)
#define NO_REFUSAL_AFTER_THE_END (PLANTED == 5)

#define SENDERS 2
#define SENDS 2

// The lanes. `stored` is what each sender sees of its own tail.
byte stored[SENDERS], tail[SENDERS], head[SENDERS], accepted[SENDERS];
// Gate.
bool gate_parked = true, closed, connected = true, gate_lock;
// LaunchThread, whose State is `active` if `wanted`, `parked` if `parked`, and else `idle`. Each
// atomic step on these is under its mutex.
bool wanted, parked = true, cancelling;

#define lanes_empty (tail[0] == head[0] && tail[1] == head[1])

inline lock() { atomic { !gate_lock -> gate_lock = true } }

active proctype StoreBuffers() {
end:
  do
  :: d_step { tail[0] != stored[0] -> tail[0]++ }
  :: d_step { tail[1] != stored[1] -> tail[1]++ }
  od
}

proctype Sender(byte me) {
  bool listening, refused;
  do
  :: closed || refused || accepted[me] == SENDS -> break
  :: else ->
#if SENDER_LOOKS_FIRST
     listening = gate_parked;
     stored[me]++;
#else
     stored[me]++;
     listening = gate_parked;
#endif
     if
     :: listening ->
        // A read-modify-write empties the store buffer.
        d_step { tail[me] = stored[me]; listening = gate_parked }
     :: else
     fi;
     if
     :: listening ->
        lock();
        if
        :: !connected -> refused = !NO_REFUSAL_AFTER_THE_END && head[me] != stored[me]
        :: connected && gate_parked -> gate_parked = false; d_step { wanted = true; parked = false }
        :: else
        fi;
        gate_lock = false
     :: else
     fi;
     accepted[me] = accepted[me] + !refused
  od
}

inline try_park() {
  lock();
#if LANES_ARE_READ_FIRST
  drained = lanes_empty;
#endif
  gate_parked = true;
#if !NO_MEMBARRIER
  tail[0] = stored[0];
  tail[1] = stored[1];
#endif
#if !LANES_ARE_READ_FIRST
  drained = tail[0] == head[0];
  drained = drained && tail[1] == head[1];
#endif
  if
  :: !drained -> gate_parked = false
  :: else -> connected = !for_good
  fi;
  gate_lock = false
}

active proctype LaunchThread() {
  bool for_good, drained;
end:
  do
  :: wanted ->
     // A lease takes any of the messages that it can see.
     if :: head[0] = tail[0] :: skip fi;
     if :: head[1] = tail[1] :: skip fi;
     drained = lanes_empty;
     wanted = !drained
  :: atomic { !wanted && (!parked || cancelling) -> for_good = cancelling; parked = !STATE_IS_PARKED_LAST }
     try_park();
     atomic {
       if
       :: !drained -> parked = false; wanted = true
       :: drained && for_good -> break
       :: else -> parked = parked || STATE_IS_PARKED_LAST
       fi
     }
  od
}

init {
  atomic { run Sender(0); run Sender(1) }
  if :: closed = true; cancelling = true :: skip fi;
  timeout;
  assert(head[0] == accepted[0] && head[1] == accepted[1]);
  assert(gate_parked && connected == !closed)
}
