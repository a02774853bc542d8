#include "actors/hoarders.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_SUITE(Heaps, cpu, cuda);

std::uint64_t heap_size(System& system) { return total(system, &NodeMetrics::heap_bytes); }

TEST_P(Heaps, GrowUnderLoad) {
  System system{options()};
  const auto group = system.spawn<Hoarder>(100'000);
  system.broadcast(group, Store{60});
  system.tell(group[0], Store{3'000'000});
  EXPECT_EQ(system.reduce(group, Peek{59}, Reduce::sum).get(), 59 * 100'000);
  EXPECT_EQ(system.ask(group[0], Peek{3'000'059}).get(), 3'000'059);
  EXPECT_EQ(heap_in_use(system), 99'999 * 512 + (32 << 20));
}

TEST_P(Heaps, ReuseWhatAnyShardOrTheHostHasFreed) {
  System system{options()};
  const auto cycle = [&] {
    const auto group = system.spawn(3000, Hoarder{.items = Vector<std::uint64_t>(100)});
    system.broadcast(group, Store{100});
    system.broadcast(group.slice(0, 1500), Quit{});
    system.stop(group);
  };
  cycle();
  const std::uint64_t first = heap_size(system);
  for (int i = 0; i < 12; ++i) cycle();
  // A GPU may have asked for one more step ahead of need.
  EXPECT_LE(heap_size(system), 2 * first);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Heaps, SplitLargeBlocksOnceTheyAreFull) {
  Options capped = options();
  capped.heap_bytes = 1 << 20;
  System system{capped};
  const auto large = system.spawn<Hoarder>(1);
  system.tell(large[0], Store{65'536});
  system.stop(large);
  const auto small = system.spawn<Hoarder>(2000);
  for (std::uint32_t i = 0; i < small.size(); ++i) system.ask(small[i], Store{16}).get();
  EXPECT_EQ(heap_in_use(system), 2000 * 128);
}

}  // namespace
}  // namespace test
