// Idle detection on two nodes: report_if_last in device/scheduler/scheduler.cuh, balance_of in
// ring_rules.cuh, NodeSet::await, and LaunchThread::wait_idle and idle_since.
//
// `wait_idle` returns only when nothing is in flight, and once nothing is, a fresh report says so.
// Messages go from the lane to node 0, between the nodes, and through the egress ring to a job on the
// host, which may send again. The nodes leave a lease at different times, with the next one queued.

#define LINKS_ARE_IGNORED (PLANTED == 1)
#define BALANCE_IS_A_PLAIN_SUM (PLANTED == 2)
#define EGRESS_RING_IS_NOT_DRAINED (PLANTED == 3)
#define LANE_IS_READ_ONCE (PLANTED == 4)
#define JOBS_ARE_READ_ONCE (PLANTED == 5)

// How many sends there may be after the first.
#define SENDS 4

typedef Report { bool busy; byte lane_head, forwarded, received }

byte lane_tail = 1, lane_head, egress_ring, jobs_queued, jobs_done;
bool egress_ring_lock;
// For each node. `forwarded` counts the words that it has put into its channel, and `received` those that
// it has taken from the other's.
byte queued[2], for_peer[2], forwarded[2], received[2];
// Reports that the launch thread has not collected: two for each node, the older first.
Report reports[4];
byte reported[2];
// LaunchThread::report_.
bool last_busy;
byte last_lane_head;

byte sends = SENDS;
byte in_flight = 1;

#define may_send(to) :: sends != 0 -> sends--; in_flight++; to++

proctype Node(byte me) {
  do
  :: d_step { reported[me] < 2 && me == 0 && lane_head != lane_tail -> lane_head++; queued[me]++ }
  :: d_step { reported[me] < 2 && for_peer[me] != 0 -> for_peer[me]--; forwarded[me]++ }
  :: d_step { reported[me] < 2 && received[me] != forwarded[1 - me] -> received[me]++; queued[me]++ }
  :: atomic {
       reported[me] < 2 && queued[me] != 0 ->
       do
       may_send(for_peer[me])
       :: me == 0 && sends != 0 -> sends--; in_flight++; egress_ring++
       :: break
       od;
       queued[me]--;
       in_flight--
     }
  :: d_step {
       reported[me] < 2 ->
       reports[2 * me + reported[me]].busy = queued[me] != 0 || for_peer[me] != 0;
       reports[2 * me + reported[me]].lane_head = (me == 0 -> lane_head : 0);
       reports[2 * me + reported[me]].forwarded = forwarded[me];
       reports[2 * me + reported[me]].received = received[me];
       reported[me]++
     }
  od
}

inline shift(i) {
  reports[i].busy = reports[i + 1].busy;
  reports[i].lane_head = reports[i + 1].lane_head;
  reports[i].forwarded = reports[i + 1].forwarded;
  reports[i].received = reports[i + 1].received;
  reports[i + 1].busy = false;
  reports[i + 1].lane_head = 0;
  reports[i + 1].forwarded = 0;
  reports[i + 1].received = 0;
  reported[i / 2]--
}

#if BALANCE_IS_A_PLAIN_SUM
#define balanced(a, b) (a.forwarded + b.forwarded == a.received + b.received)
#else
#define balanced(a, b) (LINKS_ARE_IGNORED || a.forwarded == b.received && b.forwarded == a.received)
#endif

active proctype LaunchThread() {
  // How many reports have been collected since the last message ended.
  byte since;
  do
  :: d_step {
       reported[0] != 0 && reported[1] != 0 ->
       last_busy = reports[0].busy || reports[2].busy || !balanced(reports[0], reports[2]);
       last_lane_head = reports[0].lane_head;
       shift(0);
       shift(2);
       if
       :: in_flight == 0 && since < 2 -> since++
       :: else -> assert(in_flight != 0 || !last_busy && last_lane_head == lane_tail)
       fi
     }
  od
}

inline drain_egress_ring() {
  atomic { !egress_ring_lock -> egress_ring_lock = true; taken = egress_ring; egress_ring = 0 }
  atomic { jobs_queued = jobs_queued + taken; taken = 0; egress_ring_lock = false }
}

active proctype ProgressThread() {
  byte taken;
  do :: egress_ring != 0 -> drain_egress_ring() od
}

active proctype Jobs() {
  do
  :: jobs_done != jobs_queued ->
     atomic { if may_send(lane_tail) :: skip fi }
     d_step { jobs_done++; in_flight-- }
  od
}

init {
  byte seen_head, done, taken;
  atomic { run Node(0); run Node(1) }
  // Each look that fails starts again, and so is the same as a later first look.
  d_step { !last_busy -> seen_head = last_lane_head }
  if :: lane_tail != seen_head -> goto busy :: else fi;
  done = jobs_done;
  if :: jobs_queued != done -> goto busy :: else fi;
#if !EGRESS_RING_IS_NOT_DRAINED
  drain_egress_ring();
#endif
  if :: !LANE_IS_READ_ONCE && lane_tail != seen_head -> goto busy :: else fi;
  if :: !JOBS_ARE_READ_ONCE && jobs_queued != done -> goto busy :: else fi;
  assert(in_flight == 0);
busy:
  skip
}
