// usage: cluster-member own|single|killed|frozen|throws|reload
// A rank of a job that starts or ends in an unusual way. With WIDER defined, its actor differs.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ringlet/cluster.hpp>
#include <ringlet/ringlet.hpp>

struct WhichProcess {};
struct Raise {
  int signal;
};
struct Throw {};

struct Witness {
#ifdef WIDER
  std::uint64_t more[2];
#endif

  static pid_t on(WhichProcess /*query*/) { return getpid(); }
  static int on(Raise what) { return std::raise(what.signal); }
  static void on(Throw /*order*/) { throw std::runtime_error{"on purpose"}; }
};
RINGLET_ACTOR(Witness, WhichProcess, Raise, Throw);

namespace {

int lead(const std::string& mode) {
  ringlet::System system{{.backend = ringlet::Backend::cpu, .cpu_threads = 1}};
  const auto witnesses = system.spawn<Witness>(system.node_count());
  const auto last = witnesses[witnesses.size() - 1];
  std::printf("%u nodes, the last in %s process\n", system.node_count(),
              system.ask(last, WhichProcess{}).get() == getpid() ? "this" : "another");
  std::fflush(stdout);
  if (mode == "killed" || mode == "frozen")
    system.ask(last, Raise{mode == "killed" ? SIGKILL : SIGSTOP}, ringlet::forever).get();
  if (mode == "throws") system.ask(last, Throw{}, ringlet::forever).get();
  if (mode == "reload") system.reload({{"/proc/self/cwd/new.hpp"}}).get();
  return 0;
}

/// The even ranks and the odd ones each run two programs, and go on using MPI.
int with_own_communicator(int threads) {
  MPI_Init_thread(nullptr, nullptr, threads, &threads);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
  int led = 0;
  for (int i = 0; i < 2; ++i) led += ringlet::cluster::run([] { return 1 + lead("own"); }, {half});
  MPI_Allreduce(MPI_IN_PLACE, &led, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%d programs ran\n", led);
  return MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "own") return with_own_communicator(MPI_THREAD_SERIALIZED);
  if (mode == "single") return with_own_communicator(MPI_THREAD_SINGLE);
  const std::chrono::seconds silence{mode == "frozen" ? 2 : 30};
  return ringlet::cluster::run([&] { return lead(mode); }, {.silence_timeout = silence});
} catch (const ringlet::Error& error) {
  std::fprintf(stderr, "caught: %s\n", error.what());
  return 1;
}
