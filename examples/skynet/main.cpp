// Adds up a million numbers with a tree of actors that spawn one another.
#include <chrono>
#include <cstdio>
#include <ringlet/actors/skynet.hpp>
#include <ringlet/ringlet.hpp>
#include <stdexcept>

#include "../common/command_line.hpp"

namespace {

using ringlet::actors::Skynet;
using ringlet::actors::SkynetTotal;

constexpr const char* usage =
    "usage: skynet\n"
    "\n"
    "Adds up the numbers below a million with a tree of 1,111,111 actors, and checks the result.\n";

constexpr std::uint32_t leaves = 1'000'000;
constexpr std::uint64_t expected_sum = std::uint64_t{leaves} * (leaves - 1) / 2;
constexpr std::uint32_t expected_actors = (leaves * Skynet::fan_out - 1) / (Skynet::fan_out - 1);

void run() {
  ringlet::System system;
  ringlet::Inbox<SkynetTotal> totals{system};
  // All may be alive at once, since nothing says which branch runs first.
  const auto pool = system.pool<Skynet>(expected_actors);

  const auto start = std::chrono::steady_clock::now();
  system.spawn(pool, Skynet{totals.recipient(), 0, leaves}).get();
  system.wait_idle();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const SkynetTotal total = totals.try_receive().value_or(SkynetTotal{});
  const std::size_t alive = system.states(pool).size();
  const std::uint64_t dead_letters = system.dead_letters().total();
  std::printf("sum %lu from %lu actors, %zu left alive, %lu dead letters, in %.3f s on %s\n",
              total.sum, total.actors, alive, dead_letters, elapsed.count(),
              system.device_name().c_str());
  if (total.sum != expected_sum || total.actors != expected_actors || alive != 0 ||
      dead_letters != 0) {
    throw std::runtime_error{"expected the sum " + std::to_string(expected_sum) + " from " +
                             std::to_string(expected_actors) +
                             " actors, none alive and no dead letter"};
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"skynet", usage}, argc, argv, [](const example::Arguments&) { run(); });
}
