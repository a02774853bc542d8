#include "../savina.hpp"

#include <cmath>
#include <deque>

#include "../timing.hpp"
#include "workloads.hpp"

namespace bench::peer {
namespace {

using namespace savina;
using Actor = caf::event_based_actor;
using Actors = std::vector<caf::actor>;
using Start = caf::atom_constant<caf::atom("start")>;
using Ping = caf::atom_constant<caf::atom("ping")>;
using Pong = caf::atom_constant<caf::atom("pong")>;

/// The actors of each copy, which last as long as the process.
std::deque<Actors> all_copies;

/// `behave(self, actors, index)` gives each actor's behaviour, and must not yet look at the actors.
template <class Behave>
void spawn_copies(caf::actor_system& system, std::uint32_t copies, std::uint32_t count,
                  Behave behave) {
  for (std::uint32_t copy = 0; copy < copies; ++copy) {
    Actors& actors = all_copies.emplace_back();
    for (std::uint32_t i = 0; i < count; ++i) {
      actors.push_back(system.spawn([behave, &actors, i](Actor* self) {
        note_started();
        return behave(self, actors, i);
      }));
    }
  }
  await_started(std::uint64_t{copies} * count);
}

/// For the workloads whose sends or spawns from the host are part of the work.
template <class Begin>
double time_until(std::uint64_t total, Begin begin) {
  const auto start = Clock::now();
  begin();
  await_reports(total);
  return seconds_since(start);
}

double ring(caf::actor_system& system, std::uint32_t copies, std::uint32_t count,
            std::uint32_t hops) {
  spawn_copies(system, copies, count,
               [](Actor* self, const Actors& actors, std::uint32_t i) -> caf::behavior {
                 return {[self, &actors, i](std::uint32_t left) {
                   report(1);
                   if (left != 0) self->send(actors[(i + 1) % actors.size()], left - 1);
                 }};
               });
  return time_after_injecting(system, std::uint64_t{copies} * hops, [&] {
    for (const Actors& actors : all_copies) caf::anon_send(actors[0], hops - 1);
  });
}

struct Sum {
  std::uint64_t total = 0;
  std::uint32_t parts = 0;
};

/// Passes the sum of `parts` numbers to `parent`, or else reports it.
caf::behavior add_up(caf::stateful_actor<Sum>* self, const caf::actor& parent,
                     std::uint32_t parts) {
  return {[self, parent, parts](std::uint64_t part) {
    self->state.total += part;
    if (++self->state.parts != parts) return;
    parent ? self->send(parent, self->state.total) : report(self->state.total);
    self->quit();
  }};
}

caf::behavior fibonacci_actor(caf::stateful_actor<Sum>* self, const caf::actor& parent,
                              std::uint32_t n) {
  if (n <= 2) {
    self->send(parent, std::uint64_t{1});
    return {};
  }
  for (const std::uint32_t less : {1U, 2U})
    self->spawn(fibonacci_actor, caf::actor_cast<caf::actor>(self), n - less);
  return add_up(self, parent, 2);
}

caf::behavior skynet_actor(caf::stateful_actor<Sum>* self, const caf::actor& parent,
                           std::uint32_t first, std::uint32_t count) {
  constexpr std::uint32_t fan_out = 10;
  if (count == 1) {
    self->send(parent, std::uint64_t{first});
    return {};
  }
  for (std::uint32_t child = 0; child < fan_out; ++child) {
    self->spawn(skynet_actor, caf::actor_cast<caf::actor>(self), first + child * (count / fan_out),
                count / fan_out);
  }
  return add_up(self, parent, fan_out);
}

}  // namespace

double ping_pong(caf::actor_system& system, Size size) {
  return ring(system, size.copies, 2, 2 * size.length);
}

double thread_ring(caf::actor_system& system, Size size) {
  return ring(system, size.copies, ring_actors, size.length);
}

double counting(caf::actor_system& system, Size size) {
  spawn_copies(system, size.copies, 2,
               [size](Actor* self, const Actors& actors, std::uint32_t) -> caf::behavior {
                 return {[self, &actors, size](Start) {
                           for (std::uint32_t i = 0; i < size.length; ++i)
                             self->send(actors[1], Ping::value);
                         },
                         [](Ping) { report(1); }};
               });
  return time_after_injecting(system, std::uint64_t{size.copies} * size.length, [] {
    for (const Actors& actors : all_copies) caf::anon_send(actors[0], Start::value);
  });
}

double fork_join(caf::actor_system& system, Size size) {
  spawn_copies(
      system, 1, size.copies * fork_actors,
      [](Actor*, const Actors&, std::uint32_t) -> caf::behavior {
        return {[](double given) { report(std::sin(given) * std::sin(given) > 0 ? 1 : 0); }};
      });
  return time_until(all_copies[0].size() * size.length, [&] {
    for (std::uint32_t i = 0; i < size.length; ++i) {
      for (const caf::actor& worker : all_copies[0]) caf::anon_send(worker, angle);
    }
  });
}

double big(caf::actor_system& system, Size size) {
  spawn_copies(
      system, size.copies, big_actors,
      [size](Actor* self, const Actors& actors, std::uint32_t i) -> caf::behavior {
        return {
            [self, &actors](Ping, std::uint32_t from) { self->send(actors[from], Pong::value); },
            [self, &actors, i, size, pings = 0U](Pong) mutable {
              if (pings == size.length) return report(pings);
              self->send(actors[scramble(i * 0x9E3779B1U + pings++) % big_actors], Ping::value, i);
            }};
      });
  return time_after_injecting(system, std::uint64_t{size.copies} * big_actors * size.length, [] {
    for (const Actors& actors : all_copies) {
      for (const caf::actor& actor : actors) caf::anon_send(actor, Pong::value);
    }
  });
}

double chameneos(caf::actor_system& system, Size size) {
  // The last actor is the mall.
  spawn_copies(system, size.copies, creatures + 1,
               [size](Actor* self, const Actors& actors, std::uint32_t i) -> caf::behavior {
                 if (i == creatures) {
                   return {[self, &actors, left = size.length, waiting = creatures](
                               std::uint32_t from, std::uint32_t colour) mutable {
                     if (left == 0) return;
                     if (waiting == creatures) {
                       waiting = from;
                       return;
                     }
                     --left;
                     self->send(actors[std::exchange(waiting, creatures)], from, colour);
                   }};
                 }
                 const auto colour = std::make_shared<std::uint32_t>(i % 3);
                 const auto go_on = [self, &actors, i, colour](std::uint32_t next) {
                   report(1);
                   self->send(actors[creatures], i, *colour = next);
                 };
                 return {go_on, [self, &actors, colour, go_on](std::uint32_t other,
                                                               std::uint32_t its_colour) {
                           const std::uint32_t next = complement(*colour, its_colour);
                           self->send(actors[other], next);
                           go_on(next);
                         }};
               });
  return time_after_injecting(system, std::uint64_t{size.copies} * size.length * 2, [] {
    for (const Actors& actors : all_copies) {
      for (std::uint32_t i = 0; i < creatures; ++i) caf::anon_send(actors[creatures], i, i % 3);
    }
  });
}

double fibonacci(caf::actor_system& system, Size size) {
  return time_until(size.copies * fibonacci_of(size.length), [&] {
    for (std::uint32_t copy = 0; copy < size.copies; ++copy)
      system.spawn(fibonacci_actor, caf::actor{}, size.length);
  });
}

double skynet(caf::actor_system& system, Size size) {
  return time_until(std::uint64_t{size.length} * (size.length - 1) / 2 * size.copies, [&] {
    for (std::uint32_t copy = 0; copy < size.copies; ++copy)
      system.spawn(skynet_actor, caf::actor{}, 0U, size.length);
  });
}

}  // namespace bench::peer
