#include <fmt/format.h>

#include "actors.hpp"
#include "children.hpp"
#include "studies.hpp"
#include "timing.hpp"

namespace bench {
namespace savina {
namespace {

struct Size {
  std::uint32_t copies;
  std::uint32_t length;
};

/// The seconds from the start of `work()` until the system is idle.
template <class Work>
double time_to_rest(ringlet::System& system, Work work) {
  const auto start = Clock::now();
  work();
  system.wait_idle();
  const double seconds = seconds_since(start);
  require(system.dead_letters().total() == 0, "there were dead letters");
  return seconds;
}

template <class A>
void require_count(ringlet::System& system, ringlet::Group<A> actors, std::uint64_t total) {
  for (const A& actor : system.states(actors)) total -= actor.count;
  require(total == 0, "the sum of the actors' counts");
}

/// Sends with `inject()` while the system is paused, and times the work that follows. The actors'
/// counts must then add up to `total`.
template <class A, class Inject>
double time_after_injecting(ringlet::System& system, ringlet::Group<A> actors, std::uint64_t total,
                            Inject inject) {
  system.pause();
  inject();
  const double seconds = time_to_rest(system, [&] { system.resume(); });
  require_count(system, actors, total);
  return seconds;
}

double ring(ringlet::System& system, std::size_t copies, std::uint32_t size, std::uint32_t hops) {
  const auto members = system.spawn<RingMember>(copies * size);
  return time_after_injecting(system, members, copies * hops, [&] {
    for (std::size_t copy = 0; copy < copies; ++copy)
      system.tell(members[copy * size], Token{size, hops - 1});
  });
}

double ping_pong(ringlet::System& system, Size size) {
  return ring(system, size.copies, 2, 2 * size.length);
}

double thread_ring(ringlet::System& system, Size size) {
  return ring(system, size.copies, ring_actors, size.length);
}

double counting(ringlet::System& system, Size size) {
  const auto counters = system.spawn<Counter>(size.copies);
  const auto producers = system.spawn<Producer>(size.copies, Producer{counters});
  return time_after_injecting(system, counters, std::uint64_t{size.copies} * size.length,
                              [&] { system.broadcast(producers, Produce{size.length}); });
}

double fork_join(ringlet::System& system, Size size) {
  const auto workers = system.spawn<Counter>(std::size_t{size.copies} * fork_actors);
  const double seconds = time_to_rest(system, [&] {
    for (std::uint32_t i = 0; i < size.length; ++i) {
      for (std::size_t worker = 0; worker < workers.size(); ++worker)
        system.tell(workers[worker], Task{angle});
    }
  });
  require_count(system, workers, std::uint64_t{workers.size()} * size.length);
  return seconds;
}

double big(ringlet::System& system, Size size) {
  const auto pingers =
      system.spawn<Pinger>(std::size_t{size.copies} * big_actors, Pinger{size.length});
  return time_after_injecting(system, pingers, std::uint64_t{pingers.size()} * size.length,
                              [&] { system.broadcast(pingers, Pong{}); });
}

double chameneos(ringlet::System& system, Size size) {
  const auto malls = system.spawn<Mall>(size.copies, Mall{{}, size.length});
  const auto all = system.spawn<Creature>(std::size_t{size.copies} * creatures, Creature{malls});
  system.broadcast(malls, all);
  system.wait_idle();
  return time_after_injecting(system, all, std::uint64_t{size.copies} * size.length * 2,
                              [&] { system.broadcast(all, Open{}); });
}

/// Spawns `root(inbox)` for each copy, and expects `is_right` of each one's answer. The time
/// includes making and freeing the pool, since CAF allocates and frees each actor as it goes.
template <class A, class Answer, class Root, class IsRight>
double tree(ringlet::System& system, std::uint32_t copies, std::uint64_t actors_each, Root root,
            IsRight is_right) {
  ringlet::Inbox<Answer> answers{system};
  const double seconds = time_to_rest(system, [&] {
    const auto pool = system.pool<A>(copies * actors_each);
    std::vector<ringlet::Future<ringlet::Ref<A>>> roots;
    for (std::uint32_t copy = 0; copy < copies; ++copy)
      roots.push_back(system.spawn(pool, root(answers.recipient())));
    for (auto& spawned : roots) spawned.get();
    system.wait_idle();
    system.stop(pool);
  });
  for (std::uint32_t copy = 0; copy < copies; ++copy)
    require(is_right(answers.try_receive().value_or(Answer{})), "a tree's answer");
  return seconds;
}

double fibonacci(ringlet::System& system, Size size) {
  const std::uint64_t value = fibonacci_of(size.length);
  return tree<Fibonacci, Term>(
      system, size.copies, 2 * value - 1,
      [&](auto to) {
        return Fibonacci{to, size.length};
      },
      [&](Term term) { return term.value == value; });
}

double skynet(ringlet::System& system, Size size) {
  using ringlet::actors::Skynet;
  using ringlet::actors::SkynetTotal;
  const std::uint64_t leaves = size.length;
  return tree<Skynet, SkynetTotal>(
      system, size.copies, leaves * 10 / 9,
      [&](auto to) {
        return Skynet{to, 0, size.length};
      },
      [&](SkynetTotal total) { return total.sum == leaves * (leaves - 1) / 2; });
}

struct Workload {
  const char* name;
  double (*run)(ringlet::System&, Size);
  std::uint32_t length;
  Size filling_gpu;
  Size filling_cpu;
  double messages_per_length;  ///< Or for a tree, its actors.
};

const Workload workloads[] = {
    {"PingPong", ping_pong, 40'000, {1 << 17, 4'000}, {256, 4'000}, 2},
    {"ThreadRing", thread_ring, 100'000, {1 << 17, 10'000}, {256, 10'000}, 1},
    {"Counting", counting, 1'000'000, {1 << 15, 20'000}, {128, 20'000}, 1},
    {"ForkJoin", fork_join, 10'000, {1024, 1'000}, {16, 500}, fork_actors},
    {"Big", big, 20'000, {4096, 1'000}, {16, 1'000}, 2 * big_actors},
    {"Chameneos", chameneos, 200'000, {1 << 14, 5'000}, {128, 5'000}, 4},
    {"Fibonacci", fibonacci, 25, {64, 25}, {8, 25}, 150'049.0 / 25},
    {"Skynet", skynet, 1'000'000, {4, 1'000'000}, {1, 1'000'000}, 1.111111}};

double seconds_on(const ringlet::Options& options, const Workload& workload, Size size) {
  ringlet::System system{options};
  return workload.run(system, size);
}

}  // namespace
}  // namespace savina

std::vector<Row> study_savina() {
  const ringlet::Options roomy_gpu{.backend = ringlet::Backend::cuda,
                                   .queue_bytes = std::size_t{4} << 30};
  std::vector<Row> rows;
  for (const savina::Workload& workload : savina::workloads) {
    const auto name = [&](const char* what) { return fmt::format("{}{}", workload.name, what); };
    const savina::Size one{1, workload.length};
    rows.push_back({name(": GPU"), seconds_on(on_gpu, workload, one) * 1e3, 0, "ms"});
    rows.push_back({"  CPU, and CAF", seconds_on(on_cpu, workload, one) * 1e3,
                    caf_seconds(workload.name, 1, one.length) * 1e3, "ms"});

    const auto rate = [&](savina::Size size, double seconds) {
      return seconds != 0 ? workload.messages_per_length * size.copies * size.length / seconds / 1e6
                          : 0;
    };
    const savina::Size gpu = workload.filling_gpu;
    const savina::Size cpu = workload.filling_cpu;
    rows.push_back(
        {"  many copies: GPU", rate(gpu, seconds_on(roomy_gpu, workload, gpu)), 0, "M/s"});
    rows.push_back({"  many copies: CPU, and CAF", rate(cpu, seconds_on(on_cpu, workload, cpu)),
                    rate(cpu, caf_seconds(workload.name, cpu.copies, cpu.length)), "M/s"});
  }
  return rows;
}

}  // namespace bench
