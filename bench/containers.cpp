// Containers against fixed arrays.
#include "children.hpp"
#include "container_actors.hpp"
#include "rows.hpp"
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

}  // namespace

std::vector<Row> measure_containers() {
  ringlet::System system{on_gpu};
  system
      .reload({.headers = {source_file("container_actors.hpp")},
               .include_paths = {RINGLET_ACTOR_HEADERS}})
      .get();
  return {against_array<VectorLog<false>, ArrayLog>(system, "vector"),
          against_array<VectorLog<true>, ArrayLog>(system, "vector_freed"),
          against_array<DequeWindow, ArrayWindow>(system, "deque"),
          against_array<MapCounts, ArrayCounts>(system, "hash_map"),
          against_array<Trading<ringlet::actors::OrderBook>, Trading<FixedBook>>(
              system, "order_book", 1 << 16)};
}

}  // namespace bench
