// A model of the flow between nodes. It follows include/ringlet/detail/node/turnover.hpp,
// RingRules::limits in device/common/ring_rules.cuh, and publish_pressure in
// device/links/channel_state.cuh.
//
// The host sends without end, to either node or to both. A message from node 0's lane goes on to
// node 1 and back to node 0, and one from node 1's lane goes on to node 0. The actors of either node
// may also keep half of its credit in flight for ever, so both nodes may be short of credit at once.
// The messages must never come to a stop, and neither node may overfill, however slow the other is.
// The model assumes that a node sees its peer's pressure at once.

#define CHANNELS_HAVE_NO_ALLOWANCE (PLANTED == 1)
#define OWN_TURNOVER_WAITS_FOR_CHANNELS (PLANTED == 2)
#define OWN_TURNOVER_WAITS_FOR_PEERS (PLANTED == 3)
#define LANES_IGNORE_PEERS_TURNOVERS (PLANTED == 4)
#define PRESSURE_SHUTS_THE_LANES (PLANTED == 5)

#define QUARTER 1
#define HALF 2
// The most messages that a node may come to hold. An allowance is one message, so the bound is a few
// allowances above half of the credit.
#define MOST 12
// How many leases each node may have to end before some message can move.
#define PATIENCE 3

// The queues on a message's way. The odd ones are channels, and lie in the node that sends.
#define QUEUES 5
#define node_of(queue) ((queue) / 2 % 2)
#define after_lane(node) (2 * (node))
#define channel_from(node) (2 * (node) + 1)

// How many messages each queue holds, and how many of them it held when its turnover began.
byte words[QUEUES], old[QUEUES];
// What each node's actors keep in flight by themselves, and whether the host sends to the node.
byte kept[2];
bool is_fed[2];
// Whether the allowance is used up: of the channel that enters each node, and of its lane.
bool channel_spent[2], lane_spent[2];
// Whether the node's peer has the node's present pressure as its `counted_pressure`.
bool counted[2];
// How many leases each node has had to end since a message last moved.
byte stalls;

#define own(counts, node) ((node) == 0 -> counts[0] + counts[4] : counts[2])
#define held(node) (own(words, node) + words[channel_from(node)])
#define is_short(node) (kept[node] + held(node) >= QUARTER)
#define pressure (is_short(0) || is_short(1))
#define has_room(node) (kept[node] + own(words, node) < HALF)

inline take(queue) {
  words[queue]--;
  old[queue] = (old[queue] != 0 -> old[queue] - 1 : 0);
  stalls = 0
}

inline put(queue) {
  words[queue]++;
  assert(held(node_of(queue)) <= MOST);
  stalls = 0
}

inline take_from_lane(node) {
  d_step {
    is_fed[node] && (!pressure || !lane_spent[node] && !PRESSURE_SHUTS_THE_LANES) ->
    lane_spent[node] = lane_spent[node] || pressure;
    put(after_lane(node))
  }
}

inline receive(from, node) {
  d_step {
    words[channel_from(from)] != 0 &&
    (has_room(node) || !channel_spent[node] && !CHANNELS_HAVE_NO_ALLOWANCE) ->
    channel_spent[node] = channel_spent[node] || !has_room(node);
    take(channel_from(from));
    put(channel_from(from) + 1)
  }
}

// The members of Lagging.
#define links_lag(node) (old[channel_from(node)] != 0)
#define own_lags(node) (own(old, node) != 0)
#define peers_lag(node) (is_short(1 - node) && counted[1 - node] && !LANES_IGNORE_PEERS_TURNOVERS)

inline end_turnovers(node) {
  if
  :: own_lags(node)
#if OWN_TURNOVER_WAITS_FOR_CHANNELS
  :: links_lag(node)
#elif OWN_TURNOVER_WAITS_FOR_PEERS
  :: peers_lag(node)
#endif
  :: else ->
     old[after_lane(node)] = words[after_lane(node)];
     old[4] = (node == 0 -> words[4] : old[4]);
     channel_spent[node] = false;
     if
     :: links_lag(node)
     :: else ->
        old[channel_from(node)] = words[channel_from(node)];
        counted[node] = false;
        if
        :: peers_lag(node)
        :: else -> lane_spent[node] = false; counted[1 - node] = is_short(1 - node)
        fi
     fi
  fi
}

proctype Leases() {
  do
  :: d_step { end_turnovers(0) }
  :: d_step { end_turnovers(1) }
  od
}

init {
  atomic {
    if :: kept[0] = 0 :: kept[0] = HALF fi;
    if :: kept[1] = 0 :: kept[1] = HALF fi;
    if :: is_fed[0] = true :: is_fed[1] = true :: is_fed[0] = true; is_fed[1] = true fi;
    run Leases()
  }
  do
  :: take_from_lane(0)
  :: take_from_lane(1)
  :: receive(0, 1)
  :: receive(1, 0)
  :: d_step { words[0] != 0 -> take(0); put(1) }
  :: d_step { words[2] != 0 -> take(2); put(3) }
  :: d_step { words[4] != 0 -> take(4) }
  :: else -> d_step { assert(stalls < PATIENCE); stalls++; end_turnovers(0); end_turnovers(1) }
  od
}
