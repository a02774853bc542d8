#include "actors/hoarders.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(SavedContainers, cpu, cuda);

bool are_alike(const Collection& a, const Collection& b) {
  return a.vector == b.vector && a.texts == b.texts && a.deque.size() == b.deque.size() &&
         std::ranges::equal(a.queue, b.queue) && a.lists.size() == b.lists.size() &&
         std::ranges::all_of(
             a.lists, [&](const auto& each) { return b.lists.at(each.first) == each.second; }) &&
         std::equal(a.deque.begin(), a.deque.end(), b.deque.begin());
}

struct Keepers {
  Group<Collection> collectors;
  Pool<Hoarder> hoarders;
  Keyed<Journal> journals;
};

Keepers fill_keepers(System& system) {
  const Supervision restart{.on_failure = OnFailure::restart, .log_failures = false};
  const Keepers all{system.spawn<Collection>(40), system.pool(Hoarder{.items = {8, 9}}, restart),
                    system.keyed<Journal>()};
  for (std::uint32_t i = 0; i < 40; ++i) system.tell(all.collectors[i], Edits{i, 300});
  const auto hoarders = system.spawn_many(all.hoarders, 300);
  system.broadcast(all.hoarders, Store{5});
  for (std::size_t i = 0; i < 100; ++i) system.tell(hoarders[i], Quit{});
  for (std::uint32_t key = 1; key <= 500; ++key) system.tell(all.journals[key], Store{key});
  return all;
}

/// Checks what `fill_keepers` made, and that its containers can still grow and be freed.
void expect_kept(System& system, const Keepers& all) {
  for (std::uint32_t i = 0; i < 40; ++i) system.tell(all.collectors[i], Edits{100 + i, 300});
  const std::vector<Collection> states = system.states(all.collectors);
  for (std::uint32_t i = 0; i < 40; ++i) {
    Collection expected;
    expected.on(Edits{i, 300});
    expected.on(Edits{100 + i, 300});
    ASSERT_TRUE(are_alike(states[i], expected)) << i;
  }
  EXPECT_EQ(system.reduce(all.hoarders, Peek{6}, Reduce::sum).get(), 200 * 6);
  system.broadcast(all.hoarders, Crash{});
  system.spawn_many(all.hoarders, 10);
  EXPECT_EQ(system.reduce(all.hoarders, Stored{}, Reduce::sum).get(), 210 * 2);
  EXPECT_EQ(system.reduce(all.journals, Sum{}, Reduce::sum).get(), 500 * 501 * 1001 / 6);
  system.stop(all.collectors);
  system.stop(all.hoarders);
  system.stop(all.journals);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(SavedContainers, SurviveACheckpointOntoOtherNodes) {
  const ScratchFolder folder;
  const auto path = folder.path() / "keepers";
  {
    System system{options()};
    system.remember("all", fill_keepers(system));
    system.checkpoint(path);
  }
  for (const Options& next : {options(), Options{.backend = Backend::cpu, .cpu_threads = 3}}) {
    System system{next};
    system.restore<Collection, Hoarder, Journal>(path);
    expect_kept(system, system.recall<Keepers>("all"));
  }
}

TEST_P(SavedContainers, SurviveMoves) {
  System system{options()};
  const Keepers all = fill_keepers(system);
  for (const Placement& placement : {on_last(system), Placement::on(0), Placement::hash()}) {
    system.move(all.collectors, placement);
    system.move(all.hoarders, placement);
    system.move(all.journals, placement);
  }
  expect_kept(system, all);
}

TEST_P(SavedContainers, AreFreedWhenARestoreIsRefused) {
  const ScratchFolder folder;
  const auto path = folder.path() / "large";
  {
    System system{options()};
    system.broadcast(system.spawn<Hoarder>(10), Store{10});
    system.broadcast(system.spawn<Hoarder>(8), Store{100'000});
    system.wait_idle();
    system.checkpoint(path);
  }
  Options capped = options();
  capped.heap_bytes = 1 << 20;
  System system{capped};
  EXPECT_THAT([&] { system.restore<Hoarder>(path); },
              ThrowsMessage<Error>(HasSubstr("heap_bytes")));
  EXPECT_EQ(heap_in_use(system), 0);
}

struct OldHoarder {
  Vector<std::uint64_t> items;
  int generation;
};

TEST_P(SavedContainers, PassThroughAnUpgrade) {
  const ScratchFolder folder;
  const auto path = folder.path() / "old";
  {
    System system{options()};
    const auto group = system.spawn<Hoarder>(50);
    system.broadcast(group, Store{3});
    system.wait_idle();
    system.remember("group", group);
    system.checkpoint(path);
  }
  detail::Image image = detail::read_image(path);
  image.types.at(0).upgraded_from.clear();
  detail::write_image(path, image);
  System system{options()};
  system.restore(path, {upgrade<OldHoarder>([](const OldHoarder& old) {
                   Hoarder upgraded{old.items, 1};
                   upgraded.items.push_back(77);
                   return upgraded;
                 })});
  EXPECT_EQ(system.states(system.recall<Group<Hoarder>>("group"))[49].items,
            (Vector<std::uint64_t>{0, 1, 2, 77}));
}

}  // namespace
}  // namespace test
