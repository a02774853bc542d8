#include <set>

#include "actors/growers.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(KeysInAndOut, cpu, cuda);

TEST_P(KeysInAndOut, StatesComeWithTheirKeysInOrder) {
  System system{options()};
  const auto accounts = system.keyed<Account>();
  for (const std::uint64_t key : {~0UL, 5UL, 0UL, 5UL}) system.tell(accounts[key], Bump{});
  system.tell(accounts[4], Divide{});
  system.wait_idle();
  std::vector<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (const auto& [key, account] : system.states_by_key(accounts))
    seen.emplace_back(key, account.value);
  EXPECT_EQ(seen, (decltype(seen){{0, 1}, {4, 0}, {5, 3}, {~0UL, 1}}));

  const auto words = system.keyed<Term>(10);
  for (const char* word : {"pear", "apple", "pear"}) system.tell(words[word], Bump{});
  const auto by_word = system.states_by_key(words);
  ASSERT_EQ(by_word.size(), 2);
  EXPECT_EQ(by_word[0].first, "apple");
  EXPECT_EQ(by_word[1].second.value, 2);
}

TEST_P(KeysInAndOut, AskingAnExistingKeyCreatesNoActor) {
  System system{options()};
  const auto accounts = system.keyed<Account>();
  const auto words = system.keyed<Term>(10);
  system.tell(accounts[1], Bump{});
  system.tell(accounts.existing(1), Bump{});
  system.tell(words["a"], Bump{});
  EXPECT_EQ(system.ask(accounts.existing(1), Worth{}).get(), 2);
  EXPECT_EQ(system.ask(words.existing("a"), Worth{}).get(), 1);
  EXPECT_THROW(system.ask(accounts.existing(2), Worth{}).get(), Undeliverable);
  EXPECT_THROW(system.ask(words.existing("b"), Worth{}).get(), Undeliverable);

  const auto auditor = system.spawn<Auditor>(1);
  system.tell(auditor[0], LookUp{accounts, 1});
  system.tell(auditor[0], LookUp{accounts, 3});
  expect_all_handled(system);
  EXPECT_EQ(system.states(auditor)[0].found, 2);
  EXPECT_EQ(system.states(auditor)[0].missing, 1);

  system.tell(accounts.existing(4), Bump{});
  system.wait_idle();
  EXPECT_EQ(system.dead_letters().no_receiver, 1);
  EXPECT_EQ(system.states(accounts).size() + system.states(words).size(), 2);
}

TEST_P(KeysInAndOut, AMessageForAnExistingKeyIsSavedAsOne) {
  const ScratchFolder folder;
  const auto path = folder.path() / "lookups";
  {
    System system{options()};
    const auto accounts = system.keyed<Account>(100);
    system.remember("accounts", accounts);
    system.pause();
    system.tell(accounts[1], Bump{});
    for (const std::uint64_t key : {1U, 2U}) system.tell(accounts.existing(key), Bump{});
    system.checkpoint(path);
    system.shutdown(Shutdown::cancel);
  }
  System system{options()};
  system.restore<Account>(path);
  system.wait_idle();
  const auto states = system.states_by_key(system.recall<Keyed<Account>>("accounts"));
  ASSERT_EQ(states.size(), 1);
  EXPECT_EQ(states[0].second.value, 2);
}

TEST_P(KeysInAndOut, KeysThatCollideInOneGroupAreSpreadInAnother) {
  System system{options()};
  const auto bucket = [](auto address) { return detail::Access::id(address).index(); };
  const auto known = system.keyed<Account>(100);
  const auto next = system.keyed<Account>(100);
  const auto known_words = system.keyed<Term>(100);
  const auto next_words = system.keyed<Term>(100);
  std::set<std::uint32_t> buckets;
  std::set<std::uint32_t> word_buckets;
  for (std::uint64_t key = 0; key < 200'000; ++key) {
    if (bucket(known[key]) == bucket(known[0])) buckets.insert(bucket(next[key]));
    const std::string word = std::to_string(key);
    if (bucket(known_words[word]) == bucket(known_words["0"]))
      word_buckets.insert(bucket(next_words[word]));
  }
  EXPECT_GT(buckets.size(), 100);
  EXPECT_GT(word_buckets.size(), 100);
}

TEST_P(KeysInAndOut, ABulkSpawnGivesEachStateItsAddress) {
  System system{options()};
  std::vector<Cell> states(20'000);
  for (std::size_t i = 0; i < states.size(); ++i) states[i].value = i;
  const std::vector<Ref<Cell>> cells = system.spawn_many(system.pool<Cell>(), states);
  const std::vector<std::uint64_t> values =
      system.ask_many(cells, std::vector<Worth>(cells.size())).get();
  for (std::size_t i = 0; i < states.size(); ++i) ASSERT_EQ(values[i], i);
  EXPECT_TRUE(system.spawn_many(system.pool<Cell>(1), 0).empty());
  EXPECT_THROW(system.spawn_many(Pool<Cell>{}, 1), InvalidArgument);
}

TEST_P(KeysInAndOut, ABulkSpawnPastACapacityIsALossUnlessItIsTested) {
  System system{options()};
  const auto pool = system.pool<Cell>(10, on_last(system));
  const auto cells = system.spawn_many(pool, 13);
  EXPECT_EQ(std::ranges::count(cells, Ref<Cell>{}), 3);
  system.wait_idle();
  system.spawn_many(pool, 2);
  EXPECT_THAT([&] { system.wait_idle(); }, ThrowsMessage<OutOfMemory>(HasSubstr("capacity of 10")));
}

}  // namespace
}  // namespace test
