#include "../savina.hpp"

#include <cmath>
#include <deque>

#include "../timing.hpp"
#include "workloads.hpp"

namespace bench::peer {
namespace {

using namespace savina;
using Actor = caf::event_based_actor;
using Cast = std::vector<caf::actor>;
using Start = caf::atom_constant<caf::atom("start")>;
using Ping = caf::atom_constant<caf::atom("ping")>;
using Pong = caf::atom_constant<caf::atom("pong")>;

/// Each copy's actors, which last as long as the process.
std::deque<Cast> casts;

/// `behave(self, cast, index)` gives each actor's behaviour, and must not yet look at the cast.
template <class Behave>
void spawn_casts(caf::actor_system& system, std::uint32_t copies, std::uint32_t actors,
                 Behave behave) {
  for (std::uint32_t copy = 0; copy < copies; ++copy) {
    Cast& cast = casts.emplace_back();
    for (std::uint32_t i = 0; i < actors; ++i) {
      cast.push_back(
          system.spawn([behave, &cast, i](Actor* self) { return behave(self, cast, i); }));
    }
  }
}

template <class Begin>
double time_until(std::uint64_t total, Begin begin) {
  const auto start = Clock::now();
  begin();
  await_reports(total);
  return seconds_since(start);
}

double ring(caf::actor_system& system, std::uint32_t copies, std::uint32_t actors,
            std::uint32_t hops) {
  spawn_casts(system, copies, actors,
              [](Actor* self, const Cast& cast, std::uint32_t i) -> caf::behavior {
                return {[self, &cast, i](std::uint32_t left) {
                  report(1);
                  if (left != 0) self->send(cast[(i + 1) % cast.size()], left - 1);
                }};
              });
  return time_until(std::uint64_t{copies} * hops, [&] {
    for (const Cast& cast : casts) caf::anon_send(cast[0], hops - 1);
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
  spawn_casts(system, size.copies, 2,
              [size](Actor* self, const Cast& cast, std::uint32_t) -> caf::behavior {
                return {[self, &cast, size](Start) {
                          for (std::uint32_t i = 0; i < size.length; ++i)
                            self->send(cast[1], Ping::value);
                        },
                        [](Ping) { report(1); }};
              });
  return time_until(std::uint64_t{size.copies} * size.length, [] {
    for (const Cast& cast : casts) caf::anon_send(cast[0], Start::value);
  });
}

double fork_join(caf::actor_system& system, Size size) {
  spawn_casts(
      system, 1, size.copies * fork_actors,
      [](Actor*, const Cast&, std::uint32_t) -> caf::behavior {
        return {[](double given) { report(std::sin(given) * std::sin(given) > 0 ? 1 : 0); }};
      });
  return time_until(casts[0].size() * size.length, [&] {
    for (std::uint32_t i = 0; i < size.length; ++i) {
      for (const caf::actor& worker : casts[0]) caf::anon_send(worker, angle);
    }
  });
}

double big(caf::actor_system& system, Size size) {
  spawn_casts(
      system, size.copies, big_actors,
      [size](Actor* self, const Cast& cast, std::uint32_t i) -> caf::behavior {
        return {[self, &cast](Ping, std::uint32_t from) { self->send(cast[from], Pong::value); },
                [self, &cast, i, size, pings = 0U](Pong) mutable {
                  if (pings == size.length) return report(pings);
                  self->send(cast[scramble(i * 0x9E3779B1U + pings++) % big_actors], Ping::value,
                             i);
                }};
      });
  return time_until(std::uint64_t{size.copies} * big_actors * size.length, [] {
    for (const Cast& cast : casts) {
      for (const caf::actor& actor : cast) caf::anon_send(actor, Pong::value);
    }
  });
}

double chameneos(caf::actor_system& system, Size size) {
  // The last of the cast is the mall.
  spawn_casts(
      system, size.copies, creatures + 1,
      [size](Actor* self, const Cast& cast, std::uint32_t i) -> caf::behavior {
        if (i == creatures) {
          return {[self, &cast, left = size.length, waiting = creatures](
                      std::uint32_t from, std::uint32_t colour) mutable {
            if (left == 0) return;
            if (waiting == creatures) {
              waiting = from;
              return;
            }
            --left;
            self->send(cast[std::exchange(waiting, creatures)], from, colour);
          }};
        }
        const auto colour = std::make_shared<std::uint32_t>(i % 3);
        const auto go_on = [self, &cast, i, colour](std::uint32_t next) {
          report(1);
          self->send(cast[creatures], i, *colour = next);
        };
        return {go_on, [self, &cast, colour, go_on](std::uint32_t other, std::uint32_t its_colour) {
                  const std::uint32_t next = complement(*colour, its_colour);
                  self->send(cast[other], next);
                  go_on(next);
                }};
      });
  return time_until(std::uint64_t{size.copies} * size.length * 2, [] {
    for (const Cast& cast : casts) {
      for (std::uint32_t i = 0; i < creatures; ++i) caf::anon_send(cast[creatures], i, i % 3);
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
