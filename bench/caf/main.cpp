// usage: ringlet-bench-caf sleeping|spinning COPIES LENGTH WORKLOAD
// Prints a time in seconds. Idle workers sleep as they do by default, or never do.
#include <cstdio>
#include <map>
#include <thread>

#include "../timing.hpp"
#include "workloads.hpp"

int main(int argc, char** argv) try {
  using namespace bench::peer;
  const std::map<std::string, double (*)(caf::actor_system&, Size)> workloads{
      {"ask", ask},
      {"hop", hop},
      {"random", bench::peer::random},
      {"skew", skew},
      {"PingPong", ping_pong},
      {"ThreadRing", thread_ring},
      {"Counting", counting},
      {"ForkJoin", fork_join},
      {"Big", big},
      {"Chameneos", chameneos},
      {"Fibonacci", fibonacci},
      {"Skynet", skynet}};
  if (argc != 5 || workloads.count(argv[4]) == 0) {
    throw std::runtime_error{
        "it takes sleeping or spinning, the copies, the length and a workload"};
  }
  const std::string workload = argv[4];

  caf::actor_system_config config;
  // The threads that send or wait keep their cores.
  const unsigned others = workload == "skew" ? bench::sending_threads : 1;
  config.set("scheduler.max-threads",
             std::max(std::thread::hardware_concurrency(), others + 1) - others);
  if (std::string{argv[1]} == "spinning")
    config.set("work-stealing.aggressive-poll-attempts", 1'000'000'000);
  caf::actor_system system{config};

  const auto number = [&](int i) { return static_cast<std::uint32_t>(std::stoul(argv[i])); };
  int status = 0;
  try {
    std::printf("%.6g\n", workloads.at(workload)(system, {number(2), number(3)}));
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    status = 1;
  }
  // The system's destructor would wait for every actor to end.
  std::fflush(stdout);
  std::_Exit(status);
} catch (const std::exception& error) {
  std::fprintf(stderr, "ringlet-bench-caf: %s\n", error.what());
  return 1;
}
