#include <gmock/gmock.h>

#include <random>

#include "actors/collective.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using namespace ringlet;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

RINGLET_LINKED_SUITE(Columns, cpu, cuda, cpu_tiny, cuda_tiny);

TEST_P(Columns, EachActorGetsItsMessagesInTheirOrder) {
  constexpr std::size_t actors = 50;
  System system{options()};
  const auto group = system.spawn<Holder>(actors + 3).slice(3, actors);
  const auto keyed = system.keyed<KeyedHolder>(actors);
  std::mt19937 random{1};
  std::vector<std::int16_t> indices;
  std::vector<Hold> holds;
  std::vector<std::int32_t> last(actors);
  std::vector<std::uint32_t> times(actors);
  std::vector<std::uint32_t> expected_times;
  for (std::int32_t i = 1; i <= 5000; ++i) {
    const std::size_t index = random() % actors;
    indices.push_back(static_cast<std::int16_t>(index));
    holds.push_back({1.0 * i});
    last[index] = i;
    expected_times.push_back(++times[index]);
  }
  system.tell_many(group, indices, holds);
  system.tell_many(keyed, indices, holds);
  EXPECT_EQ(system.ask_many(group, AsInt{}).get(), last);
  for (std::size_t key = 0; key < actors; ++key)
    EXPECT_EQ(system.ask(keyed[key], AsInt{}).get(), last[key]);

  const std::vector questions(indices.size(), FailAt{-1});
  EXPECT_EQ(system.ask_many(group, indices, questions).get(), expected_times);
  std::vector<std::uint32_t> answers(indices.size());
  system.ask_many(keyed, indices, questions).get_into(answers);
  EXPECT_EQ(answers, expected_times);
  expect_all_handled(system);
}

TEST_P(Columns, KeysMayBeTextsAndAnswersMayBeLong) {
  System system{options()};
  const auto named = system.keyed<NamedHolder>(10);
  const std::vector<std::string> names{"ab", "", "ab", "c"};
  system.tell_many(named, names, std::vector<Hold>{{1}, {2}, {3}, {4}});
  const std::array<std::string_view, 3> asked{"c", "ab", ""};
  std::array<Moments, 3> answers;
  system.ask_many(named, asked, std::array<AsMoments, 3>{}).get_into(answers);
  EXPECT_THAT(answers, ElementsAre(Moments{4, 16, 1}, Moments{3, 9, 1}, Moments{2, 4, 1}));

  const auto group = system.spawn<Holder>(2, {{5}});
  EXPECT_THAT(system.ask_many(group, std::array{1, 0}, std::array{IsAbove{4}, IsAbove{6}}).get(),
              ElementsAre(true, false));
}

TEST_P(Columns, ABadColumnIsNamedAndNothingIsSent) {
  System system{options()};
  const auto group = system.spawn<Holder>(3);
  const auto named = system.keyed<NamedHolder>(10);
  const std::vector<Hold> holds{{1}, {2}};
  const auto refused = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  EXPECT_THAT(([&] {
                system.tell_many(group, std::array{0, 3}, holds);
              }),
              refused("element 1 of a bulk send's indices is 3, but the group has 3 actors"));
  EXPECT_THAT(([&] { system.ask_many(group, std::array{0, -1}, holds).get(); }), refused("is -1"));
  EXPECT_THAT(([&] {
                system.tell_many(group, std::array{0LL, 1LL << 32}, holds);
              }),
              refused("is 4294967296"));
  EXPECT_THAT([&] { system.tell_many(group, std::array{0}, holds); },
              refused("1 receivers but 2 messages"));
  EXPECT_THAT(([&] {
                system.tell_many(Keyed<KeyedHolder>{}, std::array{0, 1}, holds);
              }),
              refused("null"));
  const std::vector<std::string> names{"short", std::string(64, 'x')};
  EXPECT_THAT([&] { system.tell_many(named, names, holds); },
              refused("element 1 of the keys has over 63 bytes"));

  auto values = system.ask_many(group, AsInt{});
  std::vector<std::int32_t> answers(2, 9);
  EXPECT_THAT([&] { values.get_into(answers); }, refused("has 3 answers, but the array has 2"));
  EXPECT_THAT(values.get(), ElementsAre(0, 0, 0));
  EXPECT_THAT(system.states(named), testing::IsEmpty());
}

}  // namespace
}  // namespace test
