// How a channel wakes a parked node: announce_input and end_lease_on_channel in
// device/links/channel_state.cuh, LaunchThread::loop, advance, launch and collect in
// src/runtime/nodes/launch_thread.cpp, and LocalRank::receive in local_rank.cpp.
//
// Two nodes lease and park independently, and send to each other through a channel each way. No
// word may stay for ever in the ring of a parked node, even if the other node never parks. A word
// becomes visible some time after it is stored, so an announcement without a fence may overtake it.
// A lease may end without taking the words that it can see. parking.pml checks the lanes.

#define FLAG_IS_CLEARED_AFTER_THE_LEASE (PLANTED == 1)
#define LEASE_ENDS_WITHOUT_ANNOUNCING (PLANTED == 2)
#define LEASE_ENDS_WITHOUT_A_FENCE (PLANTED == 3)
#define INCOMING_RING_IS_NOT_REPORTED (PLANTED == 4)
#define PARKED_THREAD_DOES_NOT_POLL (PLANTED == 5)

// How many words may cross the channels.
#define WORDS 3
#define QUEUED_LEASES 2

mtype = { parked, activated, idle };

// The arrays are indexed by node. `on_the_way` and `ring` count the words for that node that are
// not yet visible to it, and those that are.
byte on_the_way[2], ring[2];
// LeaseControl::has_input.
bool has_input[2];
// Whether the node has a message to handle, and whether it has sent past ChannelState::announced.
bool has_work[2], unannounced[2];
// The leases that have not ended, and `busy` from the reports that have not been collected.
byte launched[2];
chan reports[2] = [QUEUED_LEASES] of { bool };
// LaunchThread::State, whose `active` is a keyword here, and LocalRank::running_.
mtype state[2] = parked;
bool running[2];
// Whether the launch thread is waiting on its condition variable, and has not been notified.
bool asleep[2];

byte words = WORDS;

#define peer (1 - me)
#define peers_running (running[0] || running[1])
#define leases (launched[me] + len(reports[me]))

active proctype Memory() {
end:
  do
  :: d_step { on_the_way[0] != 0 -> on_the_way[0]--; ring[0]++ }
  :: d_step { on_the_way[1] != 0 -> on_the_way[1]--; ring[1]++ }
  od
}

proctype Node(bit me) {
end:
  do
  :: d_step { launched[me] != 0 && ring[me] != 0 -> ring[me]--; has_work[me] = true }
  :: d_step { launched[me] != 0 && has_work[me] -> has_work[me] = false }
  :: d_step {
       launched[me] != 0 && has_work[me] && words != 0 ->
       words--;
       on_the_way[peer]++;
       unannounced[me] = true
     }
     has_input[peer] = true
  :: d_step {
       launched[me] != 0 ->
#if !LEASE_ENDS_WITHOUT_A_FENCE
       ring[peer] = ring[peer] + on_the_way[peer];
       on_the_way[peer] = 0;
#endif
     }
     d_step {
       has_input[peer] = has_input[peer] || unannounced[me] && !LEASE_ENDS_WITHOUT_ANNOUNCING;
       unannounced[me] = false
     }
     d_step {
       reports[me] ! (has_work[me] || ring[me] != 0 && !INCOMING_RING_IS_NOT_REPORTED);
       launched[me]--
     }
  od
}

// Every launch thread is notified when the first node starts running, and when the last one stops.
inline send_news(is_running) {
  if
  :: running[me] != is_running && !running[peer] -> asleep[peer] = false
  :: else
  fi;
  running[me] = is_running
}

proctype LaunchThread(bit me) {
  bool busy;
  do
  :: d_step {
       state[me] == activated && leases < QUEUED_LEASES ->
       has_input[me] = has_input[me] && FLAG_IS_CLEARED_AFTER_THE_LEASE
     }
     launched[me]++;
     d_step { send_news(true) }
  :: atomic {
       (state[me] == idle || leases == QUEUED_LEASES) && len(reports[me]) != 0 ->
       reports[me] ? busy;
       has_input[me] = has_input[me] && !FLAG_IS_CLEARED_AFTER_THE_LEASE;
       // A node without work stays active until `park_after` has passed.
       if :: state[me] = activated :: !busy -> state[me] = idle fi;
       busy = false
     }
  :: d_step { state[me] == idle && leases == 0 -> state[me] = parked }
  // The node runs for ever, and sends nothing more.
  :: state[me] == idle && leases == 0 -> break
  :: d_step { state[me] == parked && has_input[me] -> state[me] = activated }
  :: state[me] == parked && !has_input[me] && running[me] -> d_step { send_news(false) }
  :: d_step { state[me] == parked && !has_input[me] && !running[me] -> asleep[me] = true }
end:
     d_step {
       // A poll that finds nothing changes nothing, and is left out.
       !asleep[me] || peers_running && has_input[me] && !PARKED_THREAD_DOES_NOT_POLL ->
       asleep[me] = false
     }
  od
}

#define is_stranded(node) (state[node] == parked && (ring[node] != 0 || has_work[node]))

init {
  atomic {
    has_work[0] = true;
    state[0] = activated;
    if :: has_work[1] = true; state[1] = activated :: skip fi;
    run Node(0);
    run Node(1);
    run LaunchThread(0);
    run LaunchThread(1)
  }
  timeout;
  assert(!is_stranded(0) && !is_stranded(1))
}
