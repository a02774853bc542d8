// A model of message order across a live move. It follows src/runtime/moves/live_move.cpp,
// Node::destination_of in include/ringlet/detail/node/node.hpp, and the leases for transit.
//
// An actor sends numbered messages to a receiver or to an inbox. One of the two actors moves, or
// both do, and a move may be undone. Each message must be handled once, in order, where its receiver
// lives, and a moving actor must not run while its state is copied. A link has two channels: a
// sender uses the second, and held messages are released into the first.

#define MESSAGES_ARE_NOT_HELD (PLANTED == 1)
#define NO_FLUSH (PLANTED == 2)
#define LINKS_ARE_NOT_EMPTIED (PLANTED == 3)
#define HANDLERS_RUN_DURING_THE_RELEASE (PLANTED == 4)
#define EGRESS_IS_NOT_EMPTIED (PLANTED == 5)
#define AN_UNDO_DOES_NOT_EMPTY_THE_LINKS (PLANTED == 6)

#define MESSAGES 3
#define MOVES 2
// The sender keeps itself going with this message, so it too is held when the sender moves.
#define AGAIN 0

// The arrays are indexed by node, and a channel by the node that it leaves.
chan shard[2] = [MESSAGES + 1] of { byte };
chan held[2] = [MESSAGES + 1] of { byte };
chan own_channel[2] = [MESSAGES + 1] of { byte };
chan first_channel[2] = [MESSAGES + 1] of { byte };
chan egress[2] = [MESSAGES] of { byte };

bool to_inbox;
bit sender_home, receiver_home;
bool sender_moves, receiver_moves;
bool holds, copying, runs_handlers = true, releases;
byte sent, handled;

#define home_of(message) (message == AGAIN -> sender_home : receiver_home)
#define is_moving(message) (message == AGAIN -> sender_moves : receiver_moves)
#define links_empty (len(own_channel[0]) + len(own_channel[1]) + len(first_channel[0]) + len(first_channel[1]) == 0)
#define nothing_held (len(held[0]) + len(held[1]) == 0)
#define egress_empty (len(egress[0]) + len(egress[1]) == 0)

inline send(message, channel) {
  if
  :: to_inbox && message != AGAIN -> egress[me] ! message
  :: else ->
     if
     :: holds && is_moving(message) && !MESSAGES_ARE_NOT_HELD -> held[me] ! message
     :: else ->
        if :: home_of(message) == me -> shard[me] ! message :: else -> channel ! message fi
     fi
  fi
}

inline accept() { handled++; assert(number == handled) }

proctype Node(bit me) {
  byte number;
end:
  do
  :: d_step {
       runs_handlers && nempty(shard[me]) ->
       shard[me] ? number;
       assert(home_of(number) == me && !(copying && is_moving(number)));
       if
       :: number == AGAIN ->
          sent++;
          send(sent, own_channel[me]);
          if :: sent < MESSAGES -> send(AGAIN, own_channel[me]) :: else fi
       :: else -> accept()
       fi;
       number = 0
     }
  :: d_step { nempty(own_channel[1 - me]) -> own_channel[1 - me] ? number; shard[me] ! number; number = 0 }
  :: d_step { nempty(first_channel[1 - me]) -> first_channel[1 - me] ? number; shard[me] ! number; number = 0 }
  :: d_step { nempty(egress[me]) -> egress[me] ? number; accept(); number = 0 }
  :: d_step { releases && nempty(held[me]) -> held[me] ? number; send(number, first_channel[me]); number = 0 }
  od
}

// Whether a message for a moving actor is in a shard's queue or a link.
#define has_again(queue) (queue[0] ?? [AGAIN] || queue[1] ?? [AGAIN])
#define has_number(queue) (queue[0] ?? [1] || queue[0] ?? [2] || queue[0] ?? [3] || queue[1] ?? [1] || queue[1] ?? [2] || queue[1] ?? [3])
#define is_flushed (!(sender_moves && has_again(shard)) && !(receiver_moves && (has_number(shard) || has_number(own_channel))))

proctype Mover() {
  byte moves;
  bool undoes;
  for (moves : 1 .. MOVES) {
    atomic {
      if :: sender_moves = true :: sender_moves = false fi;
      if :: !to_inbox -> receiver_moves = true :: sender_moves -> receiver_moves = false :: else -> sender_moves = true fi;
      holds = true
    }
    if
    :: undoes = true
    :: NO_FLUSH || is_flushed -> undoes = false; copying = true
    fi;
    d_step {
      runs_handlers = HANDLERS_RUN_DURING_THE_RELEASE;
      if :: !undoes -> sender_home = sender_home ^ sender_moves; receiver_home = receiver_home ^ receiver_moves :: else fi;
      copying = false;
      holds = false;
      // An undo finds older messages in the senders' own channels.
      releases = !undoes || AN_UNDO_DOES_NOT_EMPTY_THE_LINKS
    }
    if :: !releases -> links_empty; releases = true :: else fi;
    nothing_held && (links_empty || LINKS_ARE_NOT_EMPTIED) && (egress_empty || EGRESS_IS_NOT_EMPTIED);
    d_step { releases = false; runs_handlers = true; undoes = false; sender_moves = false; receiver_moves = false }
  }
}

init {
  atomic {
    if :: to_inbox = true :: skip fi;
    if :: receiver_home = 1 :: skip fi;
    shard[0] ! AGAIN;
    run Node(0);
    run Node(1);
    run Mover()
  }
  timeout;
  assert(handled == MESSAGES)
}
