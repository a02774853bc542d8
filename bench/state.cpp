// Containers against fixed arrays, and groups that grow against given capacities.
// usage: ringlet-bench-state [Google Benchmark's flags] [SUMMARY.json]
#include "container_actors.hpp"
#include "growing_actors.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace bench {
namespace {

struct StoreRun {
  double rate;  ///< In G messages a second.
  std::uint64_t digest;
};

/// The time includes the containers' growth from empty.
template <class Store>
StoreRun use_stores(ringlet::System& system, std::uint32_t actors) {
  constexpr std::uint32_t rounds = 1024;
  const auto group = system.spawn<StoreUser<Store>>(actors);
  system.wait_idle();
  const auto began = Clock::now();
  for (std::uint32_t round = 0; round < rounds; ++round) system.broadcast(group, UseStore{});
  const std::uint64_t digest = system.reduce(group, GetDigest{}, ringlet::Reduce::sum).get();
  const double seconds = seconds_since(began);
  system.stop(group);
  return {static_cast<double>(actors) * rounds / seconds / 1e9, digest};
}

template <class Container, class Array>
Row against_array(ringlet::System& system, const std::string& name,
                  std::uint32_t actors = actor_count) {
  const StoreRun with_container = use_stores<Container>(system, actors);
  const StoreRun with_array = use_stores<Array>(system, actors);
  require(with_container.digest == with_array.digest, name + "'s digest");
  return {name, with_container.rate, with_array.rate, "G/s"};
}

std::vector<Row> measure_containers() {
  ringlet::System system{on_gpu};
  return {against_array<VectorLog<false>, ArrayLog>(system, "vector"),
          against_array<VectorLog<true>, ArrayLog>(system, "vector_freed"),
          against_array<DequeWindow, ArrayWindow>(system, "deque"),
          against_array<MapCounts, ArrayCounts>(system, "hash_map"),
          against_array<Trading<ringlet::actors::OrderBook>, Trading<FixedBook>>(
              system, "order_book", 1 << 16)};
}

constexpr std::uint32_t depth = 22;

/// The median milliseconds from making a group until 2^`depth` actors live in it.
template <class Fill>
double filling_ms(ringlet::System& system, Fill fill) {
  std::vector<double> times;
  for (int run = 0; run < 5; ++run) {
    const auto began = Clock::now();
    const auto group = fill();
    system.wait_idle();
    times.push_back(seconds_since(began) * 1e3);
    require(system.reduce(group, CountOne{}, ringlet::Reduce::sum).get() == 1U << depth,
            "the living actors");
    system.stop(group);
  }
  return median(times);
}

std::vector<Row> measure_growth() {
  ringlet::System system{on_gpu};
  const auto pool_ms = [&](std::size_t capacity) {
    return filling_ms(system, [&] {
      const auto pool = system.pool<PooledCell>(capacity);
      system.tell(system.spawn(pool).get(), Divide{depth});
      return pool;
    });
  };
  const auto keyed_ms = [&](std::size_t capacity) {
    return filling_ms(system, [&] {
      const auto keyed = system.keyed<KeyedCell>(capacity);
      system.tell(keyed[0], Divide{depth});
      return keyed;
    });
  };
  return {{"pool_growth", pool_ms(ringlet::unlimited), pool_ms(1U << depth), "ms"},
          {"keyed_growth", keyed_ms(ringlet::unlimited), keyed_ms(1U << depth), "ms"}};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_benchmarks(
      argc, argv, {{"containers", bench::measure_containers}, {"growth", bench::measure_growth}});
}
