// The peer's side of the benchmarks, on the C++ Actor Framework 0.17. Each workload checks its
// result.
#pragma once

#include <caf/all.hpp>
#include <cstdint>
#include <functional>

namespace bench::peer {

struct Size {
  std::uint32_t copies;
  std::uint32_t length;
};

// Each gives the seconds for one message.
double ask(caf::actor_system& system, Size);
double hop(caf::actor_system& system, Size);
double random(caf::actor_system& system, Size);
double skew(caf::actor_system& system, Size);

// Each gives the seconds for the whole; see savina.hpp.
double ping_pong(caf::actor_system& system, Size size);
double thread_ring(caf::actor_system& system, Size size);
double counting(caf::actor_system& system, Size size);
double fork_join(caf::actor_system& system, Size size);
double big(caf::actor_system& system, Size size);
double chameneos(caf::actor_system& system, Size size);
double fibonacci(caf::actor_system& system, Size size);
double skynet(caf::actor_system& system, Size size);

/// Waits until `count` actors have called `note_started`. CAF sets up an actor on a worker, some
/// time after `spawn` has returned, and no timer should include that.
void await_started(std::uint64_t count);
void note_started();

/// Queues messages with `inject()` while no handler runs. Returns the seconds from when the
/// handlers start until the reports add up to `total`.
double time_after_injecting(caf::actor_system& system, std::uint64_t total,
                            const std::function<void()>& inject);

/// What the handlers report. Each thread has its own part, so that reporting costs them little.
void report(std::uint64_t amount);
std::uint64_t reported();
/// Waits until the reports add up to `total`, and throws if they pass it or stop short.
void await_reports(std::uint64_t total);

}  // namespace bench::peer
