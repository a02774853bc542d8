// usage: cluster-member [own|single|started|killed|frozen|cut|stuck|outlives|throws|reload|timer]
// A rank of a job that starts or ends in an unusual way. With WIDER defined, its actor differs.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ringlet/cluster.hpp>
#include <ringlet/ringlet.hpp>
#include <thread>

struct WhichProcess {};
struct Raise {
  int signal;
};
struct Throw {};
struct Sleep {
  unsigned seconds;
};

struct Witness {
#ifdef WIDER
  std::uint64_t more[2];
#endif

  static pid_t on(WhichProcess /*query*/) { return getpid(); }
  static int on(Raise what) { return std::raise(what.signal); }
  static void on(Throw /*order*/) { throw std::runtime_error{"on purpose"}; }
  static void on(Sleep order) { sleep(order.seconds); }
};
RINGLET_ACTOR(Witness, WhichProcess, Raise, Throw, Sleep);

struct Snooze {};
struct Ring {};

/// Answers once a timer has fired, for which its node has parked.
struct Alarm {
  static constexpr ringlet::Traits traits{.timers = true};
  ringlet::Promise<bool> waiter;

  void on(ringlet::Context<Alarm>& ctx, Snooze /*ask*/, ringlet::Promise<bool> promise) {
    waiter = promise;
    ctx.after(std::chrono::milliseconds{300}, Ring{});
  }
  void on(ringlet::Context<Alarm>& ctx, Ring /*timer*/) const { ctx.answer(waiter, true); }
};
RINGLET_ACTOR(Alarm, Snooze, Ring);

namespace {

using namespace std::chrono_literals;

int lead(const std::string& mode) {
  ringlet::Options options{.backend = ringlet::Backend::cpu, .cpu_threads = 1};
  if (mode == "stuck") options.handler_deadline = options.shutdown_timeout = 100ms;
  ringlet::System system{options};
  const auto witnesses = system.spawn<Witness>(system.node_count());
  const auto last = witnesses[witnesses.size() - 1];
  std::printf("%u nodes, the last in %s process\n", system.node_count(),
              system.ask(last, WhichProcess{}).get() == getpid() ? "this" : "another");
  std::fflush(stdout);
  if (mode == "killed" || mode == "frozen")
    system.ask(last, Raise{mode == "killed" ? SIGKILL : SIGSTOP}, ringlet::forever).get();
  // Messages keep crossing the last rank's link until the test cuts it and the job is aborted.
  if (mode == "cut") {
    for (;;) system.ask(last, WhichProcess{}, ringlet::forever).get();
  }
  if (mode == "stuck") {
    system.tell(last, Sleep{100});
    while (system.health().condition != ringlet::Condition::stuck)
      std::this_thread::sleep_for(10ms);
  }
  if (mode == "timer") {
    const auto alarms = system.spawn<Alarm>(1, ringlet::Placement::on(system.node_count() - 1));
    if (system.ask(alarms[0], Snooze{}, 10s).get()) std::printf("the timer fired\n");
  }
  if (mode == "throws") system.ask(last, Throw{}, ringlet::forever).get();
  if (mode == "reload") system.reload({{"/proc/self/cwd/new.hpp"}}).get();
  return 0;
}

/// A system outlives the program, in a lease that is longer than the silence timeout. Meanwhile a
/// thread is blocked reading a FILE, so flushing every stream would hang.
int with_leftovers() {
  std::optional<ringlet::System> system;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return 1;
  std::jthread reader{[file = fdopen(ends[0], "r")] { std::fgetc(file); }};
  const auto program = [&] {
    system.emplace(ringlet::Options{
        .backend = ringlet::Backend::cpu, .cpu_threads = 1, .lease = 1s, .park_after = 10s});
    return system->ask(system->spawn<Witness>(1)[0], WhichProcess{}).get() == getpid() ? 0 : 1;
  };
  const int status = ringlet::cluster::run(program, {.silence_timeout = 700ms});
  close(ends[1]);
  std::printf("run returned\n");
  return status;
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
  if (mode == "outlives") return with_leftovers();
  if (mode == "single") return with_own_communicator(MPI_THREAD_SINGLE);
  const auto program = [&] {
    if (int started = 0; mode == "started") {
      MPI_Initialized(&started);
      std::printf("MPI %s\n", started != 0 ? "runs" : "does not run");
      return 0;
    }
    const int status = lead(mode);
    // With no newline, this text stays in the buffer, and an aborted job loses it unless flushed.
    std::printf("the program returned. ");
    return status;
  };
  const bool loses_a_rank = mode == "frozen" || mode == "cut" || mode == "stuck";
  return ringlet::cluster::run(program, {.silence_timeout = loses_a_rank ? 2s : 30s});
} catch (const ringlet::Error& error) {
  std::fprintf(stderr, "caught: %s\n", error.what());
  return 1;
}
