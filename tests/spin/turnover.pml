// A model of the flow between nodes. It follows include/ringlet/detail/node/turnover.hpp and
// RingRules::limits in device/common/ring_rules.cuh.
//
// The host sends without end. Each message goes from the gateway to node 1, on to node 2, and back to
// node 1. The actors of either node may also keep half of its credit in flight for ever. The system must
// never come to a stop, and no node may overfill, however slow node 2 is. The model assumes that the
// gateway sees a node's pressure at once.

#define CHANNELS_HAVE_NO_ALLOWANCE (PLANTED == 1)
#define OWN_TURNOVER_WAITS_FOR_CHANNELS (PLANTED == 2)
#define LANES_IGNORE_OTHER_NODES_TURNOVERS (PLANTED == 3)
#define PRESSURE_SHUTS_THE_LANES (PLANTED == 4)

#define QUARTER 1
#define HALF 2
// The most messages that a node may come to hold. An allowance is one message, so the bound is a few
// allowances above half of the credit.
#define MOST 10

// The queues on a message's way. The even ones are channels, and lie in the node that sends.
#define QUEUES 6
#define node_of(queue) ((queue) == 0 -> 0 : ((queue) == 3 || (queue) == 4 -> 2 : 1))
#define channel_from(node) (2 * (node))

// How many messages each queue holds, and how many of them it held when its turnover began.
byte words[QUEUES], old[QUEUES];
// What each node's actors keep in flight by themselves.
byte kept[3];
// Whether the allowance is used up: of the channel that leaves each node, and of the lane.
bool spent[3], lane_spent;
// Whether a node has ended a full turnover since the gateway's last one.
bool turned[3];

#define own(node) ((node) == 1 -> words[1] + words[5] : ((node) == 2 -> words[3] : 0))
#define own_old(node) ((node) == 1 -> old[1] + old[5] : ((node) == 2 -> old[3] : 0))
#define held(node) (own(node) + words[channel_from(node)])
#define is_short(node) (kept[node] + held(node) >= QUARTER)
#define pressure (is_short(1) || is_short(2))
#define has_room(node) (kept[node] + own(node) < HALF)
#define holds_back(node) (is_short(node) && !turned[node] && !LANES_IGNORE_OTHER_NODES_TURNOVERS)

inline take(queue) {
  words[queue]--;
  old[queue] = (old[queue] != 0 -> old[queue] - 1 : 0)
}

inline put(queue) {
  words[queue]++;
  assert(held(node_of(queue)) <= MOST)
}

inline receive(from, to) {
  d_step {
    words[channel_from(from)] != 0 && (has_room(to) || (!spent[from] && !CHANNELS_HAVE_NO_ALLOWANCE)) ->
    spent[from] = spent[from] || !has_room(to);
    take(channel_from(from));
    put(channel_from(from) + 1)
  }
}

#define channel_lags(node) (old[channel_from(node)] != 0)
#define may_end_own(node) (own_old(node) == 0 && !(OWN_TURNOVER_WAITS_FOR_CHANNELS && channel_lags(node)))
// A turnover that would change nothing is left out, so that a stop shows as a state with no step.
#define changes(node, any_spent) \
  (own(node) != 0 || (any_spent) || (!channel_lags(node) && (!turned[node] || words[channel_from(node)] != 0)))

inline end_full_turnover(node) {
  turned[node] = turned[node] || !channel_lags(node);
  old[channel_from(node)] = (channel_lags(node) -> old[channel_from(node)] : words[channel_from(node)])
}

init {
  if :: kept[1] = 0 :: kept[1] = HALF fi;
  if :: kept[2] = 0 :: kept[2] = HALF fi;
  do
  :: d_step { !pressure && !is_short(0) -> put(0) }
  :: d_step {
       (pressure || is_short(0)) && !lane_spent && !(pressure && PRESSURE_SHUTS_THE_LANES) ->
       lane_spent = true;
       put(0)
     }
  :: receive(0, 1)
  :: receive(1, 2)
  :: receive(2, 1)
  :: d_step { words[1] != 0 -> take(1); put(2) }
  :: d_step { words[3] != 0 -> take(3); put(4) }
  :: d_step { words[5] != 0 -> take(5) }
  :: d_step {
       !channel_lags(0) && !holds_back(1) && !holds_back(2) && (lane_spent || words[0] != 0) ->
       old[0] = words[0];
       lane_spent = false;
       turned[1] = false;
       turned[2] = false
     }
  :: d_step {
       may_end_own(1) && changes(1, spent[0] || spent[2]) ->
       old[1] = words[1];
       old[5] = words[5];
       spent[0] = false;
       spent[2] = false;
       end_full_turnover(1)
     }
  :: d_step {
       may_end_own(2) && changes(2, spent[1]) ->
       old[3] = words[3];
       spent[1] = false;
       end_full_turnover(2)
     }
  od
}
