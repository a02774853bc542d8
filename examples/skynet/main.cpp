// Adds up a million numbers with a tree of actors that spawn one another.
#include <chrono>
#include <cstdio>
#include <ringlet/actors/skynet.hpp>
#include <ringlet/ringlet.hpp>
#include <string_view>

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

bool run() {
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
  return total.sum == expected_sum && total.actors == expected_actors && alive == 0 &&
         dead_letters == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) {
    const std::string_view word = argv[1];
    const bool help = word == "--help" || word == "-h";
    std::fputs(usage, help ? stdout : stderr);
    return help ? 0 : 2;
  }
  if (run()) return 0;
  std::fprintf(stderr, "skynet: expected sum %lu from %u actors, none alive and no dead letter\n",
               expected_sum, expected_actors);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "skynet: %s\n", error.what());
  return 1;
}
