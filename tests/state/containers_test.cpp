#include <deque>
#include <map>
#include <ringlet/testing.hpp>
#include <set>
#include <sstream>

#include "actors/hoarders.hpp"
#include "state/common.hpp"

namespace test {
namespace {

/// What a Collection must hold, in the standard's containers.
struct ExpectedCollection {
  std::vector<std::uint32_t> vector;
  std::deque<std::string> deque;
  std::map<std::uint32_t, std::vector<std::uint16_t>> lists;
  std::map<std::string, int> words;
  std::multiset<std::uint32_t> queue;
  std::array<std::string, 2> texts;
  std::vector<std::pair<int, std::size_t>> tree;

  bool operator==(const ExpectedCollection&) const = default;

  void apply(Edit edit) {
    const std::uint32_t value = edit.value;
    std::string word;
    for (std::uint32_t rest = value; rest != 0; rest /= 3)
      word += static_cast<char>('a' + rest % 3);
    if (edit.kind == Edit::Kind::append) {
      vector.push_back(value);
      deque.push_back(word);
      lists[value].push_back(static_cast<std::uint16_t>(vector.size()));
      ++words[word];
      queue.insert(value);
      texts[value % 2] += word;
    } else if (edit.kind == Edit::Kind::shrink) {
      if (!vector.empty()) vector.pop_back();
      if (!deque.empty()) value % 2 == 0 ? deque.pop_front() : deque.pop_back();
      if (!queue.empty()) queue.erase(queue.begin());
      texts[0].erase(0, value);
    } else if (edit.kind == Edit::Kind::insert) {
      vector.insert(vector.begin() + static_cast<int>(value % (vector.size() + 1)), value);
      deque.push_front(word);
      tree.emplace_back(value, value % 3);
    } else if (edit.kind == Edit::Kind::erase) {
      std::erase(vector, value);
      std::erase_if(queue, [&](std::uint32_t each) { return each % 100 == value; });
      lists.erase(value);
      words.erase(word);
    } else if (edit.kind == Edit::Kind::reset) {
      lists.clear();
      deque.clear();
    }
  }

  static ExpectedCollection after(Edits edits) {
    ExpectedCollection expected;
    Random random{edits.seed, 0};
    for (std::uint32_t i = 0; i < edits.count; ++i) expected.apply(draw_edit(random));
    return expected;
  }

  static ExpectedCollection from(Collection state) {
    ExpectedCollection seen;
    seen.vector.assign(state.vector.begin(), state.vector.end());
    for (const String& each : state.deque) seen.deque.emplace_back(each.view());
    for (const auto& [key, list] : state.lists) {
      EXPECT_EQ(&state.lists.at(key), &list);
      seen.lists[key].assign(list.begin(), list.end());
    }
    for (const auto& [word, count] : state.words)
      seen.words[std::string{word}] = state.words.at(word);
    for (std::uint32_t last = 0; !state.queue.empty(); state.queue.pop()) {
      EXPECT_LE(std::exchange(last, state.queue.top()), state.queue.top());
      seen.queue.insert(last);
    }
    seen.texts = {std::string{state.texts[0]}, std::string{state.texts[1]}};
    for (const Branch& each : state.tree.branches)
      seen.tree.emplace_back(each.label, each.branches.size());
    return seen;
  }
};

TEST(HostContainers, AgreeWithTheStandardsUnderRandomEdits) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Collection collector;
    collector.on(Edits{seed, 3000});
    EXPECT_TRUE(ExpectedCollection::from(collector) == ExpectedCollection::after({seed, 3000}))
        << seed;
  }
}

TEST(HostContainers, ThrowForAnElementThatDoesNotExist) {
  Vector<int> vector{1};
  Deque<int> deque;
  const HashMap<int, int> map;
  EXPECT_THROW(vector[1], std::out_of_range);
  EXPECT_THROW(deque.pop_front(), std::out_of_range);
  EXPECT_THROW(map.at(3), std::out_of_range);
  EXPECT_THROW(vector.reserve(std::size_t{1} << 32), std::length_error);
  EXPECT_EQ(vector, Vector<int>{1});
}

TEST(HostContainers, TakeTheirOwnElementsAsArguments) {
  String text = "0123456789abcdef";
  text += text.view().substr(10);
  EXPECT_EQ(text.view(), "0123456789abcdefabcdef");
  Branch tree{1, {Branch{2, {Branch{3, {}}}}}};
  tree.branches = std::move(tree.branches[0].branches);
  EXPECT_EQ(tree.branches[0].label, 3);
}

TEST(HostContainers, AreReadThroughAHarness) {
  Harness<Hoarder> harness{Hoarder{.items = {7}}};
  harness.tell(Store{2});
  EXPECT_EQ(harness.state().items, (Vector<std::uint64_t>{7, 1, 2}));
}

struct Sometimes {
  std::optional<Vector<int>> maybe;
  void on(int) {}
};
RINGLET_ACTOR(Sometimes, int);

TEST(HostContainers, AreRefusedInAnOptional) {
  Simulation system{1};
  EXPECT_THAT(
      [&] { system.spawn<Sometimes>(1); },
      ThrowsMessage<InvalidArgument>(HasSubstr("Sometimes.maybe is a container in a union")));
}

RINGLET_LINKED_SUITE(Containers, cpu, cuda);

TEST_P(Containers, AgreeWithTheStandardsUnderRandomEdits) {
  System system{options()};
  const auto group = system.spawn<Collection>(on_gpu() ? 600 : 60);
  for (std::uint32_t i = 0; i < group.size(); ++i) system.tell(group[i], Edits{i, 1000});
  const std::vector<Collection> states = system.states(group);
  for (std::uint32_t i = 0; i < group.size(); ++i)
    ASSERT_TRUE(ExpectedCollection::from(states[i]) == ExpectedCollection::after({i, 1000})) << i;
  EXPECT_EQ(system.states(group.slice(7, 1))[0].vector, states[7].vector);
  system.stop(group);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Containers, StartAsCopiesOfTheHostsOwn) {
  System system{options()};
  const auto alike = system.spawn(100, Hoarder{.items = {5, 6}});
  const std::vector<Hoarder> each{{.items = {1}}, {}, {.items = {2, 3}}};
  const auto differing = system.spawn<Hoarder>(each);
  system.tell(alike[99], Store{1});
  EXPECT_EQ(system.states(alike)[0].items, (Vector<std::uint64_t>{5, 6}));
  EXPECT_EQ(system.states(alike)[99].items, (Vector<std::uint64_t>{5, 6, 2}));
  for (std::size_t i = 0; i < each.size(); ++i)
    EXPECT_EQ(system.states(differing)[i].items, each[i].items);
}

TEST_P(Containers, AreFreedWhenTheirActorEndsOrRestarts) {
  System system{options()};
  const Supervision restart{.on_failure = OnFailure::restart, .log_failures = false};
  const auto pool = system.pool(Hoarder{.items = {9}}, restart);
  const std::uint64_t empty_pool = heap_in_use(system);
  const std::vector<Ref<Hoarder>> actors = system.spawn_many(pool, 1000);
  const std::uint64_t fresh = heap_in_use(system);
  system.broadcast(pool, Store{500});
  EXPECT_GT(heap_in_use(system), 1000 * 500 * 8);
  system.broadcast(pool, Crash{});
  EXPECT_EQ(heap_in_use(system), fresh);
  EXPECT_EQ(system.ask(actors[3], Peek{0}).get(), 9);
  system.broadcast(pool, Quit{});
  EXPECT_EQ(heap_in_use(system), empty_pool);
  system.stop(pool);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Containers, AreEmptyInTheStateOfAnActorThatHasEnded) {
  System system{options()};
  const auto group = system.spawn(2, Hoarder{.items = {1}, .generation = 4});
  system.tell(group[0], Quit{});
  const std::vector<Hoarder> states = system.states(group);
  EXPECT_TRUE(states[0].items.empty());
  EXPECT_EQ(states[0].generation, 4);
  EXPECT_EQ(states[1].items.size(), 1);
}

TEST_P(Containers, MustBeEmptyInASpawnedState) {
  System system{options()};
  const auto pool = system.pool<Hoarder>();
  const Ref<Hoarder> parent = system.spawn(pool, {.items = {}, .generation = 1}).get();
  system.tell(parent, Store{3});
  system.ask(parent, Breed{false}).get();
  EXPECT_THAT([&] { system.ask(parent, Breed{true}).get(); },
              ThrowsMessage<ActorFailed>(HasSubstr("containers are not empty")));
  EXPECT_THROW(system.wait_idle(), InvalidArgument);
  EXPECT_THAT([&] { return system.spawn(pool, {.items = {1}}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("must have empty containers")));
  std::multiset<int> generations;
  for (const Hoarder& each : system.states(pool)) generations.insert(each.generation);
  EXPECT_EQ(generations, (std::multiset{1, 2}));
}

TEST_P(Containers, MayHaveHadElementsBeforeASpawn) {
  System system{options()};
  Collection emptied;
  emptied.deque.push_back("once");
  emptied.deque.pop_back();
  for (std::uint32_t key = 0; key < 20; ++key) emptied.lists[key].push_back(1);
  erase_if(emptied.lists, [](const auto& /*entry*/) { return true; });
  const auto pool = system.pool<Collection>();
  system.tell(system.spawn(pool, emptied).get(), Edits{1, 100});
  EXPECT_TRUE(ExpectedCollection::from(system.states(pool).at(0)) ==
              ExpectedCollection::after({1, 100}));
}

TEST_P(Containers, FailTheHandlerThatUsesAMissingElement) {
  System system{options()};
  const auto hoarder = system.spawn(1, Hoarder{.items = {4}})[0];
  EXPECT_THAT([&] { system.ask(hoarder, Peek{1}).get(); },
              ThrowsMessage<ActorFailed>(HasSubstr("an element that a container does not have")));
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<InvalidArgument>(HasSubstr("Hoarder")));
  EXPECT_EQ(system.ask(hoarder, Peek{0}).get(), 4);

  const auto reader = system.spawn<Reader>(1)[0];
  EXPECT_THROW(system.ask(reader, Store{4}).get(), ActorFailed);
  EXPECT_THROW(system.wait_idle(), InvalidArgument);
  EXPECT_EQ(system.ask(reader, Store{3}).get(), 6);
}

TEST_P(Containers, LoseNothingToTheStandInForAMissingElement) {
  System system{options()};
  const auto journals = system.keyed(Journal{}, {.supervision = {.log_failures = false}});
  for (std::uint64_t key = 0; key < 2000; ++key) system.tell(journals[key], Store{10});
  const std::uint64_t before = heap_in_use(system);
  system.broadcast(journals, Misuse{});
  EXPECT_THROW(system.wait_idle(), InvalidArgument);
  EXPECT_EQ(heap_in_use(system), before);
  EXPECT_EQ(system.reduce(journals, Sum{}, Reduce::sum).get(), 2000 * 100);
}

TEST_P(Containers, FailTheHandlerAndStayWholeWhenTheHeapIsFull) {
  Options capped = options();
  capped.heap_bytes = 1 << 20;
  System system{capped};
  const auto hoarder = system.spawn<Hoarder>(1)[0];
  EXPECT_THAT([&] { system.ask(hoarder, Store{200'000}).get(); },
              ThrowsMessage<ActorFailed>(HasSubstr("the heap is full")));
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("heap_bytes")));
  EXPECT_EQ(system.ask(hoarder, Stored{}).get(), 65'536);
  EXPECT_EQ(system.ask(hoarder, Peek{65'535}).get(), 65'535);

  EXPECT_THAT([&] { system.spawn(4, Hoarder{.items = Vector<std::uint64_t>(100'000)}); },
              ThrowsMessage<OutOfMemory>(HasSubstr("heap_bytes")));
  system.tell(hoarder, Quit{});
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Containers, WorkWithAlgorithmsAndHaveTheStandardsRarerCalls) {
  System system{options()};
  std::ostringstream text;
  text << String{system.ask(system.spawn<Speller>(1)[0], Sum{}).get()};
  EXPECT_EQ(text.str(), "> quince pear 3fig 1apple < quince");
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(Containers, ServeAsLocalVariablesOfAnyActor) {
  System system{options()};
  const auto group = system.spawn<Scribbler>(5000);
  EXPECT_EQ(system.reduce(group, Store{100}, Reduce::sum).get(), 5000 * 102);
  EXPECT_THROW(system.ask(group[0], Store{0}).get(), ActorFailed);
  EXPECT_THROW(system.wait_idle(), InvalidArgument);
  EXPECT_EQ(heap_in_use(system), 0);
}

}  // namespace
}  // namespace test
