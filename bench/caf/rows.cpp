#include <atomic>
#include <future>
#include <thread>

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
  for (std::uint32_t i = 0; i < count; ++i) {
    everyone.push_back(system.spawn([behave, i](Total* self) {
      self->state = 0;
      note_started();
      return behave(self, i);
    }));
  }
  await_started(count);
}

/// Gives a token to each of the first `tokens` actors, with more hops each time until the run takes
/// long enough. Returns the last run's seconds for each hop.
double time_hops(caf::actor_system& system, std::uint32_t tokens, std::uint32_t hops) {
  for (std::uint64_t expected = 0;;) {
    const double seconds =
        time_after_injecting(system, expected += std::uint64_t{tokens} * hops, [&] {
          for (std::uint32_t i = 0; i < tokens; ++i) caf::anon_send(everyone[i], i, hops - 1);
        });
    if (seconds >= sustained.count()) return seconds / tokens / hops;
    hops = static_cast<std::uint32_t>(hops * 1.3 * sustained.count() / seconds) + 1;
  }
}

}  // namespace

double ask(caf::actor_system& system, Size /*size*/) {
  spawn_everyone(system, actor_count, [](Total* self, std::uint32_t /*index*/) -> caf::behavior {
    return {[self](std::uint64_t amount) { return self->state += amount; }};
  });
  caf::scoped_actor asker{system};
  std::vector<std::uint64_t> totals(actor_count);
  std::vector<std::uint64_t> answers(std::size_t{1} << 21);
  std::uint32_t asks = 0;
  const Latencies times = time_round_trips(sustained / 4, [&](std::uint32_t i) {
    asker->request(everyone[scramble(i) % actor_count], caf::infinite, std::uint64_t{i})
        .receive([&](std::uint64_t answer) { answers[asks++] = answer; },
                 [](const caf::error&) { require(false, "CAF's request failed"); });
  });
  for (std::uint32_t i = 1; i <= asks; ++i)
    require(answers[i - 1] == (totals[scramble(i) % actor_count] += i), "CAF's answer");
  return times.p50 / 1e6;
}

double hop(caf::actor_system& system, Size /*size*/) {
  spawn_everyone(system, hop_actors, [](Total* self, std::uint32_t index) -> caf::behavior {
    return {[self, index](std::uint32_t seed, std::uint32_t hops_left) {
      report(1);
      if (hops_left != 0)
        self->send(everyone[(index + hop_stride) % hop_actors], seed, hops_left - 1);
    }};
  });
  return time_hops(system, 1, 100'000);
}

double random(caf::actor_system& system, Size /*size*/) {
  spawn_everyone(system, actor_count, [](Total* self, std::uint32_t index) -> caf::behavior {
    return {[self, index](std::uint32_t seed, std::uint32_t hops_left) {
      report(1);
      self->state += seed;
      if (hops_left == 0) return;
      const std::uint32_t next =
          scramble(static_cast<std::uint32_t>(self->state) + index * 0x9E3779B1U + hops_left);
      self->send(everyone[next % actor_count], next, hops_left - 1);
    }};
  });
  return time_hops(system, actor_count, 3);
}

double skew(caf::actor_system& system, Size /*size*/) {
  spawn_everyone(system, actor_count, [](Total* self, std::uint32_t /*index*/) -> caf::behavior {
    return {[self](std::uint64_t amount) {
      self->state += amount;
      report(1);
    }};
  });
  const std::vector<std::uint32_t> draws = zipf_draws();
  const auto start = Clock::now();
  // CAF's mailboxes have no limit, and it would take minutes to work off what these threads can
  // send.
  constexpr std::uint64_t most_waiting = 1 << 18;
  constexpr std::uint64_t burst = 1024;
  std::atomic<std::uint64_t> messages{0};
  std::vector<std::future<void>> senders;
  for (std::uint32_t thread = 0; thread < sending_threads; ++thread) {
    senders.push_back(std::async(std::launch::async, [&, thread] {
      for (std::size_t at = draws.size() / sending_threads * thread;
           Clock::now() - start < sustained; at %= draws.size()) {
        if (messages > reported() + most_waiting) {
          std::this_thread::sleep_for(std::chrono::microseconds{200});
          continue;
        }
        messages += burst;
        for (std::uint64_t i = 0; i < burst; ++i) caf::anon_send(everyone[draws[at++]], i);
      }
    }));
  }
  for (auto& sender : senders) sender.get();
  await_reports(messages);
  return seconds_since(start) / static_cast<double>(messages);
}

}  // namespace bench::peer
