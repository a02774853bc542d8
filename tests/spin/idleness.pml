// Idle detection on two nodes: report_if_last in device/scheduler/scheduler.cuh,
// end_lease_on_channel in device/links/channel_state.cuh, and Leases::wait_idle, is_busy and
// idle_since in src/runtime/leases.cpp.
//
// `wait_idle` returns only when nothing is in flight, and once nothing is, fresh reports say so.
// Messages go through a lane to either node, through a channel each way, and through a node's
// egress ring to a job on the host, which may send again. Each node reports at any time and then
// goes on, so the host's two reports may be of any two ages. waking.pml checks that a parked node
// gets its messages.

#define BALANCE_IS_IGNORED (PLANTED == 1)
#define BALANCE_IS_A_PLAIN_SUM (PLANTED == 2)
#define EGRESS_RING_IS_NOT_DRAINED (PLANTED == 3)
#define LANES_ARE_READ_ONCE (PLANTED == 4)
#define JOBS_ARE_READ_ONCE (PLANTED == 5)
#define ONE_NODES_LANE_IS_IGNORED (PLANTED == 6)

// How many sends there may be after the first.
#define SENDS 4

typedef Report { bool busy; byte lane_head, sent, received }

// The arrays are indexed by node. `sent` counts the words that a node has put into its channel's
// ring, and `received` those that it has taken from the other's.
byte lane_tail[2], lane_head[2], queued[2], for_peer[2], sent[2], received[2], egress_ring[2];
bool egress_ring_lock[2];
byte jobs_queued, jobs_done;
// NodeView::report, and whether it was made after the last message ended.
Report latest[2];
bool is_fresh[2];
// Whether `wait_idle` has taken its totals, after which it reads no newer report.
bool has_totals;

byte sends = SENDS;
byte in_flight = 1;

#define may_send(to) :: sends != 0 -> sends--; in_flight++; to++

#if BALANCE_IS_A_PLAIN_SUM
#define balanced (latest[0].sent + latest[1].sent == latest[0].received + latest[1].received)
#else
#define balanced (latest[0].sent == latest[1].received && latest[1].sent == latest[0].received)
#endif
#define is_busy (latest[0].busy || latest[1].busy || !(balanced || BALANCE_IS_IGNORED))
#define is_consumed(node) (lane_tail[node] == latest[node].lane_head)

// A report here is not busy for a word in the incoming ring, since that word may not be visible yet.
inline report() {
  latest[me].busy = queued[me] != 0 || for_peer[me] != 0;
  // The host uses nothing else of a busy report.
  latest[me].lane_head = (latest[me].busy -> 0 : lane_head[me]);
  latest[me].sent = (latest[me].busy -> 0 : sent[me]);
  latest[me].received = (latest[me].busy -> 0 : received[me]);
  is_fresh[me] = in_flight == 0;
  assert(!is_fresh[0] || !is_fresh[1] || !is_busy && is_consumed(0) && is_consumed(1))
}

proctype Node(bit me) {
end:
  do
  :: d_step { lane_head[me] != lane_tail[me] -> lane_head[me]++; queued[me]++ }
  :: d_step { for_peer[me] != 0 -> for_peer[me]--; sent[me]++ }
  :: d_step { received[me] != sent[1 - me] -> received[me]++; queued[me]++ }
  :: atomic {
       queued[me] != 0 ->
       do
       may_send(for_peer[me])
       may_send(egress_ring[me])
       :: break
       od;
       queued[me]--;
       in_flight--
     }
  :: d_step { !has_totals -> report() }
  od
}

inline drain_egress_ring(node) {
  d_step {
    !egress_ring_lock[node] ->
    egress_ring_lock[node] = true;
    taken = egress_ring[node];
    egress_ring[node] = 0
  }
  d_step { jobs_queued = jobs_queued + taken; taken = 0; egress_ring_lock[node] = false }
}

active proctype ProgressThread() {
  byte taken;
end:
  do
  :: egress_ring[0] != 0 -> drain_egress_ring(0)
  :: egress_ring[1] != 0 -> drain_egress_ring(1)
  od
}

active proctype Jobs() {
end:
  do
  :: atomic {
       jobs_done != jobs_queued ->
       if
       may_send(lane_tail[0])
       may_send(lane_tail[1])
       :: skip
       fi
     }
     d_step { jobs_done++; in_flight-- }
  od
}

#define require(condition) if :: condition :: else -> goto busy fi

inline require_consumed_lanes() {
  require(is_consumed(0));
  require(is_consumed(1) || ONE_NODES_LANE_IS_IGNORED)
}

init {
  byte done, taken;
  atomic {
    if :: lane_tail[0] = 1 :: lane_tail[1] = 1 fi;
    run Node(0);
    run Node(1)
  }
  // Each look that fails starts again, and so is the same as a later first look.
  d_step { !is_busy -> has_totals = true }
  require_consumed_lanes();
  done = jobs_done;
  require(jobs_queued == done);
  drain_egress_ring(0);
#if !EGRESS_RING_IS_NOT_DRAINED
  drain_egress_ring(1);
#endif
#if !LANES_ARE_READ_ONCE
  require_consumed_lanes();
#endif
  require(jobs_queued == done || JOBS_ARE_READ_ONCE);
  assert(in_flight == 0);
busy:
  skip
}
