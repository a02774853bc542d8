// A model of how a node finds that a phase is quiet. It follows include/ringlet/detail/node/waves.hpp
// and device/scheduler/phase_watcher.cuh.
//
// Two shards have actors of one group. Each handler may send a message to either shard, while the
// work lasts. A shard's stamp may reach memory late, until the shard releases it. The watcher must
// not find the group quiet while it has work, and must find it quiet in the end. The model's shards put
// no message back; see PutBack in queues.hpp.

#define TAILS_ARE_NOTED_BEFORE_ROUNDS (PLANTED == 1)
#define PROGRESS_COMES_BEFORE_THE_SENDS (PLANTED == 2)
#define PROGRESS_IS_NO_RELEASE (PLANTED == 3)
#define THE_WAVE_DOES_NOT_WAIT (PLANTED == 4)

#define SHARDS 2
#define FURTHER_MESSAGES 3

// The queues' tails, and each shard's Progress.
byte tail[SHARDS], handled[SHARDS], rounds[SHARDS];
// Each shard's stamp as others see it, and as the shard has stored it.
byte stamp[SHARDS], stored_stamp[SHARDS];
// The messages that are queued or being handled, and those that may yet be sent.
byte open, left = FURTHER_MESSAGES;

inline publish_progress(shard) {
  d_step {
    stamp[shard] = (PROGRESS_IS_NO_RELEASE -> stamp[shard] : stored_stamp[shard]);
    handled[shard]++;
    rounds[shard]++
  }
}

proctype Shard(byte shard) {
end:
  do
  :: handled[shard] != tail[shard] ->
     stored_stamp[shard] = rounds[shard] + 1;
#if PROGRESS_COMES_BEFORE_THE_SENDS
     publish_progress(shard);
#endif
     if
     :: d_step { left != 0 -> left--; tail[0]++ }
     :: d_step { left != 0 -> left--; tail[1]++ }
     :: open--
     fi;
#if !PROGRESS_COMES_BEFORE_THE_SENDS
     publish_progress(shard)
#endif
  od
}

proctype Memory(byte shard) {
end:
  do
  :: d_step { stamp[shard] != stored_stamp[shard] -> stamp[shard] = stored_stamp[shard] }
  od
}

#define note(to, from) to[0] = from[0]; to[1] = from[1]

proctype Watcher() {
  byte noted_rounds[SHARDS], noted_tails[SHARDS];
  bool busy = true;
  do
  :: busy ->
#if TAILS_ARE_NOTED_BEFORE_ROUNDS
     note(noted_tails, tail);
     note(noted_rounds, rounds);
#else
     note(noted_rounds, rounds);
     note(noted_tails, tail);
#endif
     handled[0] >= noted_tails[0] || THE_WAVE_DOES_NOT_WAIT;
     handled[1] >= noted_tails[1] || THE_WAVE_DOES_NOT_WAIT;
     busy = stamp[0] > noted_rounds[0];
     busy = busy || stamp[1] > noted_rounds[1]
  :: else -> break
  od;
  assert(open == 0)
}

init {
  atomic {
    open = 1;
    tail[1] = 1;
    run Shard(0);
    run Shard(1);
    run Memory(0);
    run Memory(1);
    run Watcher()
  }
}
