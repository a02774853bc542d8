// usage: mpirun -n 2 --bind-to none ringlet-bench-cluster
// Prints the messages per second between two ranks on the CPU backend, and the 16-byte slots per
// second that bare MPI moves between them.
#include <cstdio>
#include <ringlet/cluster.hpp>

#include "relays.hpp"

namespace bench {
namespace {

/// The best of some batch sizes, with both ranks sending at once as the actors do.
double bare_slot_rate(int rank) {
  constexpr int slot_bytes = 16;
  double best = 0;
  for (const int bytes : {1 << 18, 1 << 20, 1 << 22}) {
    const std::vector<char> out(static_cast<std::size_t>(bytes), static_cast<char>(rank + 1));
    std::vector<char> in(out.size());
    const auto start = Clock::now();
    double slots = 0;
    for (int more = 1; more != 0; MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
      for (int i = 0; i < 64; ++i, slots += 2.0 * bytes / slot_bytes) {
        MPI_Sendrecv(out.data(), bytes, MPI_BYTE, 1 - rank, 0, in.data(), bytes, MPI_BYTE, 1 - rank,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
      more = Clock::now() - start < sustained ? 1 : 0;
    }
    best = std::max(best, slots / seconds_since(start));
    require(in.back() == 2 - rank, "the bytes that MPI moved");
  }
  return best;
}

double crossing_rate() {
  constexpr std::uint32_t count = 1 << 16;
  ringlet::System system{{.backend = ringlet::Backend::cpu}};
  const auto relays = system.spawn<Relay>(count);
  // A stride of half the group always ends on the other rank.
  require(system.node_of(relays[count / 2 - 1]) == 0 && system.node_of(relays[count / 2]) == 1,
          "the placement");
  return relay_rate(
      system, relays, count,
      [&](std::uint32_t hops) {
        system.broadcast(relays, Stride{count / 2, hops});
      },
      100);
}

}  // namespace
}  // namespace bench

int main() try {
  int threads = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2) throw std::runtime_error{"it takes two ranks"};
  const double bare = bench::bare_slot_rate(rank);
  ringlet::cluster::run([&] { return std::printf("%.0f %.0f\n", bench::crossing_rate(), bare); });
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "ringlet-bench-cluster: %s\n", error.what());
  return 1;
}
