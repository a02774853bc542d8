#include <future>

#include "../timing.hpp"
#include "../zipf.hpp"
#include "workloads.hpp"

namespace bench::peer {
namespace {

using Total = caf::stateful_actor<std::uint64_t>;

std::vector<caf::actor> everyone;

template <class Behave>
void spawn_everyone(caf::actor_system& system, std::uint32_t count, Behave behave) {
  everyone.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) everyone.push_back(system.spawn(behave, i));
}

/// Sends `tokens` tokens between random actors, with more hops each time until it takes long
/// enough.
double relay(caf::actor_system& system, std::uint32_t actors, std::uint32_t tokens,
             std::uint32_t hops) {
  spawn_everyone(system, actors, [](Total* self, std::uint32_t index) -> caf::behavior {
    self->state = 0;
    return {[self, index](std::uint32_t seed, std::uint32_t hops_left) {
      report(1);
      self->state += seed;
      if (hops_left == 0) return;
      const std::uint32_t next =
          scramble(static_cast<std::uint32_t>(self->state) + index * 0x9E3779B1U + hops_left);
      self->send(everyone[next & (everyone.size() - 1)], next, hops_left - 1);
    }};
  });
  for (std::uint64_t expected = 0;;) {
    const auto start = Clock::now();
    for (std::uint32_t i = 0; i < tokens; ++i) caf::anon_send(everyone[i], i, hops - 1);
    await_reports(expected += std::uint64_t{tokens} * hops);
    const double seconds = seconds_since(start);
    if (seconds >= sustained.count()) return seconds / tokens / hops;
    hops = static_cast<std::uint32_t>(hops * 1.3 * sustained.count() / seconds) + 1;
  }
}

}  // namespace

double ask(caf::actor_system& system, Size /*size*/) {
  const caf::actor adder = system.spawn([](Total* self) -> caf::behavior {
    self->state = 0;
    return {[self](std::uint64_t amount) { return self->state += amount; }};
  });
  caf::scoped_actor asker{system};
  std::uint64_t total = 0;
  const Latencies times = time_round_trips(sustained / 4, [&](std::uint32_t i) {
    asker->request(adder, caf::infinite, std::uint64_t{i})
        .receive([&](std::uint64_t answer) { require(answer == (total += i), "CAF's answer"); },
                 [](const caf::error&) { require(false, "CAF's request failed"); });
  });
  return times.p50 / 1e6;
}

double hop(caf::actor_system& system, Size /*size*/) { return relay(system, 1 << 14, 1, 100'000); }

double random(caf::actor_system& system, Size /*size*/) {
  return relay(system, actor_count, actor_count, 4);
}

double skew(caf::actor_system& system, Size /*size*/) {
  spawn_everyone(system, actor_count, [](Total* self, std::uint32_t /*index*/) -> caf::behavior {
    self->state = 0;
    return {[self](std::uint64_t amount) {
      self->state += amount;
      report(amount);
    }};
  });
  const std::vector<std::uint32_t> draws = zipf_draws();
  const auto start = Clock::now();
  std::vector<std::future<std::uint64_t>> senders;
  for (std::uint32_t thread = 0; thread < sending_threads; ++thread) {
    senders.push_back(std::async(std::launch::async, [&, thread] {
      std::uint64_t sent = 0;
      for (std::size_t at = draws.size() / sending_threads * thread;
           Clock::now() - start < sustained; at %= draws.size()) {
        for (int i = 0; i < 1024; ++i) caf::anon_send(everyone[draws[at++]], ++sent);
      }
      return sent;
    }));
  }
  std::uint64_t messages = 0;
  std::uint64_t sum = 0;
  for (auto& sender : senders) {
    const std::uint64_t sent = sender.get();
    messages += sent;
    sum += sent * (sent + 1) / 2;
  }
  await_reports(sum);
  return seconds_since(start) / static_cast<double>(messages);
}

}  // namespace bench::peer
