#include <ringlet/ringlet.hpp>

#include "actors.hpp"

struct Note {
  int number;
  const char* title;
};

void play(ringlet::System& system, ringlet::Group<Player> players) {
  system.tell(players[0], Ping{});
#if defined(WRONG_MESSAGE)
  system.tell(players[0], Pong{});
#elif defined(WRONG_ASK)
  system.ask(players[0], Pong{}).get();
#elif defined(WRONG_RECIPIENT)
  system.tell(ringlet::Recipient<Ping>{players[0]}, Pong{});
#elif defined(SERVICE_WITHOUT_REPLY_TYPE)
  system.serve<Ping>([](Ping, ringlet::Promise<int>) {});
#elif defined(CALLBACK_WITHOUT_FUTURE)
  system.ask(players[0], Ping{}).then([] {});
#elif defined(POINTER_TO_AN_INBOX)
  const ringlet::Inbox<Note> notes{system};
#elif defined(GROUP_WITHOUT_TIMELINE)
  system.timeline({}, players);
#elif defined(NO_LIFECYCLE)
  system.stop(players[0]);
#endif
}
