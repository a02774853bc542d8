#include <future>
#include <map>
#include <random>
#include <ringlet/gpu.hpp>

#include "actors/digests.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::System;
using testing::ElementsAre;

template <class T>
gpu::DeviceArray<T> on_device(const std::vector<T>& values) {
  return gpu::DeviceArray<T>{std::span{values}};
}

/// Random columns, and what one actor after another would make of them.
template <class Key, class M>
struct Traffic {
  std::vector<Key> keys;
  std::vector<M> messages;

  /// A quarter of the messages go to the first key.
  Traffic(std::size_t count, std::int64_t first, std::int64_t end) : messages(count) {
    std::mt19937_64 random{count};
    for (M& message : messages) {
      const auto offset =
          static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(end - first));
      keys.push_back(static_cast<Key>(random() % 4 == 0 ? first : first + offset));
      if constexpr (!std::is_empty_v<M>) {
        for (std::uint8_t& value : message.values) value = static_cast<std::uint8_t>(random());
      }
    }
  }

  auto run_on(std::map<std::int64_t, Digesting>& actors) const {
    std::vector<decltype(Digesting{}.on(M{}))> answers;
    for (std::size_t i = 0; i < keys.size(); ++i)
      answers.push_back(actors[static_cast<std::int64_t>(keys[i])].on(messages[i]));
    return answers;
  }
};

/// The actors run on either backend, and the columns lie on a GPU.
class DeviceColumns : public BackendTest {
 protected:
  void SetUp() override { skip_for(why_no_device()); }

  /// Tells a column and then asks it, with no wait between them.
  template <class Key, class M, class Actors>
  void expect_answers(System& system, Actors actors, const Traffic<Key, M>& traffic) {
    const gpu::Stream stream;
    const auto keys = on_device(traffic.keys);
    const auto messages = on_device(traffic.messages);
    traffic.run_on(model_);
    const auto expected = traffic.run_on(model_);
    const gpu::DeviceArray<typename decltype(expected)::value_type> answers{expected.size()};
    gpu::tell_many(system, stream, actors, keys, messages);
    auto asked = gpu::ask_many(system, stream, actors, keys, messages, answers);
    stream.synchronize();
    EXPECT_TRUE(answers.read() == expected) << sizeof(M) << " bytes";
    asked.get();
  }

  void expect_states(System& system, ringlet::Group<Digester> group) {
    std::int64_t index = 0;
    for (const Digester& state : system.states(group))
      ASSERT_EQ(state.digest, model_[index++].digest);
  }

  std::map<std::int64_t, Digesting> model_;
};
INSTANTIATE_TEST_SUITE_P(, DeviceColumns,
                         testing::Values(cpu, cuda, cuda_tiny, Rig{cuda.backend, false, "00"},
                                         Rig{cuda.backend, true, "00", true},
                                         Rig{cuda.backend, false, "0c"}),
                         [](const auto& each) { return each.param.name(); });

TEST_P(DeviceColumns, AGroupGetsMessagesOfAnySizeInTheirOrder) {
  System system{options()};
  const auto group = system.spawn<Digester>(30'003).slice(3, 30'000);
  const std::size_t many = GetParam().tiny ? 5000 : 300'001;
  expect_answers(system, group, Traffic<std::uint32_t, Plain>{many, 0, 30'000});
  expect_answers(system, group, Traffic<std::int16_t, Odd>{4099, 7, 30'000});
  expect_answers(system, group, Traffic<std::int64_t, Aligned>{3000, 0, 30'000});
  expect_answers(system, group, Traffic<std::uint8_t, Lengthy>{300, 0, 256});
  expect_answers(system, group, Traffic<int, Tick>{1, 29'999, 30'000});
  expect_answers(system, group, Traffic<int, Plain>{0, 0, 1});
  expect_states(system, group);
  expect_all_handled(system);
}

TEST_P(DeviceColumns, AKeyNamesTheSameActorInEveryIntegerType) {
  System system{options()};
  const auto keyed = system.keyed<KeyedDigester>(4000);
  expect_answers(system, keyed, Traffic<std::int64_t, Plain>{5000, -1000, 1000});
  expect_answers(system, keyed, Traffic<std::int8_t, Odd>{999, -128, 128});
  expect_answers(system, keyed, Traffic<std::uint8_t, Aligned>{999, 0, 256});
  expect_answers(system, keyed, Traffic<std::int32_t, Lengthy>{200, -1000, 1000});
  expect_answers(system, keyed, Traffic<std::uint64_t, Tick>{999, 1LL << 40, (1LL << 40) + 50});
  EXPECT_EQ(system.ask(keyed[std::uint64_t{0} - 128], Tick{}).get(), model_[-128].digest + 1);
  expect_all_handled(system);
}

TEST_P(DeviceColumns, TheyFollowTheStreamsEarlierWorkAndPrecedeTheThreadsLaterSends) {
  System system{options()};
  const auto group = system.spawn<Digester>(100);
  const gpu::Stream stream;
  const Numbers index = numbers({0});
  const auto message = on_device(std::vector{Odd{{1, 2, 3}}});
  // These are more than the sends that may be unfinished at once.
  for (unsigned i = 1; i <= 40; ++i) {
    late_store(index, i, i == 1 ? 50 : 0).enqueue(stream);
    system.tell(group[i], Tick{});
    gpu::tell_many(system, stream, group, index, message);
    system.tell(group[i], Odd{{4, 5, 6}});
    model_[i].on(Tick{});
    model_[i].on(Odd{{1, 2, 3}});
    model_[i].on(Odd{{4, 5, 6}});
  }
  late_store(index, 1000, 0).enqueue(stream);
  expect_states(system, group);
  expect_all_handled(system);
}

TEST_P(DeviceColumns, SeveralThreadsSendAtOnceAndACapLosesNothing) {
  ringlet::Options capped = options();
  if (!GetParam().tiny) capped.queue_bytes = std::size_t{4} << 20;
  System system{capped};
  const auto group = system.spawn<Digester>(3000);
  const Traffic<int, Plain> traffic{GetParam().tiny ? 5000U : 200'000U, 0, 1000};
  const auto keys = on_device(traffic.keys);
  const auto messages = on_device(traffic.messages);
  on_threads(3, [&](std::size_t thread) {
    const gpu::Stream stream;
    for (int i = 0; i < 2; ++i)
      gpu::tell_many(system, stream, group.slice(1000 * thread, 1000), keys, messages);
    stream.synchronize();
  });
  traffic.run_on(model_);
  traffic.run_on(model_);
  for (std::size_t thread = 0; thread < 3; ++thread)
    expect_states(system, group.slice(1000 * thread, 1000));
  expect_all_handled(system);
}

TEST_P(DeviceColumns, AColumnThatWaitsForItsStreamHoldsUpNoOtherSender) {
  System system{options()};
  const auto group = system.spawn<Digester>(1);
  const gpu::Stream stream;
  const Numbers index = numbers({0});
  const gpu::DeviceArray<Tick> tick{1};
  const auto send_column = [&] { gpu::tell_many(system, stream, group, index, tick); };
  on_threads(1, [&](unsigned /*thread*/) { send_column(); });
  system.wait_idle();

  // The stream waits for an answer that only a new sender's message brings.
  auto held = system.ask(group[0], Hold{});
  gpu::wait(system, stream, held);
  auto sent = std::async(std::launch::async, send_column);
  sent.wait_for(200ms);
  system.sender().tell(group[0], Release{});
  EXPECT_TRUE(held.wait_for(patience / 2));
  sent.get();
  stream.synchronize();
  expect_all_handled(system);
  EXPECT_EQ(system.states(group)[0].digest, 2U);
}

TEST_P(DeviceColumns, ALongColumnIsProgressForTheSendsBehindIt) {
  ringlet::Options impatient = options();
  impatient.tell_timeout = 400ms;
  impatient.lane_bytes = 4096;
  System system{impatient};
  const auto group = system.spawn<Dawdler>(1);
  const gpu::Stream stream;
  // Together they take a second.
  constexpr std::size_t count = 200'000;
  const auto indices = on_device(std::vector<int>(count));
  const auto dawdles = on_device(std::vector(count, Dawdle{5us}));
  gpu::tell_many(system, stream, group, indices, dawdles);
  system.tell_many(group[0], std::vector<Tick>(1000));
  EXPECT_EQ(system.ask(group[0], Tick{}).get(), count + 1001);
}

TEST_P(DeviceColumns, AFullInboxKeepsAllThatAColumnCauses) {
  if (!on_gpu()) GTEST_SKIP() << "the host sends the column, and the inbox holds that back";
  ringlet::Options capped = options();
  capped.queue_bytes = 2 << 20;
  capped.lane_bytes = 4096;
  System system{capped};
  ringlet::Inbox<Plain> inbox{system, {.capacity = 10}};
  const auto group = system.spawn<Digester>(1000);
  const gpu::Stream stream;
  constexpr std::size_t count = 1'200'000;
  const auto indices = on_device(Traffic<int, Tick>{count, 0, 1000}.keys);
  const auto forwards = on_device(std::vector(count, Forward{inbox.recipient()}));
  gpu::tell_many(system, stream, group, indices, forwards);
  expect_all_handled(system);
  std::vector<Plain> received(count + 1);
  EXPECT_EQ(inbox.receive_many(received, patience), count);
}

TEST_P(DeviceColumns, PromisesAnswerTooAndAFailedAskLeavesZeros) {
  System system{options()};
  const auto group = system.spawn<Digester>(3);
  const gpu::Stream stream;
  const Numbers indices = numbers({2, 0, 2});
  const gpu::DeviceArray<std::uint64_t> sums{3};
  const auto deferred = on_device(std::vector<Deferred>{{1}, {2}, {4}});
  gpu::ask_many(system, stream, group, indices, deferred, sums).get();
  stream.synchronize();
  EXPECT_THAT(sums.read(), ElementsAre(1, 2, 5));

  const Numbers answers = numbers({9, 9, 9});
  const auto questions = on_device(std::vector<NotZero>{{7}, {0}, {8}});
  EXPECT_THAT([&] { gpu::ask_many(system, stream, group, indices, questions, answers).get(); },
              refused<ringlet::ActorFailed>("it is zero"));
  stream.synchronize();
  EXPECT_THAT(answers.read(), ElementsAre(7, 0, 8));
}

TEST_P(DeviceColumns, AfterATimeoutTheStreamGoesOnAndTheArrayIsLeftAlone) {
  System system{options()};
  const auto group = system.spawn<Digester>(2);
  const gpu::Stream stream;
  const Numbers indices = numbers({0, 1});
  const gpu::DeviceArray<Tick> ticks{2};
  const auto answers = on_device(std::vector<std::uint64_t>{9, 9});
  system.pause();
  auto asked = gpu::ask_many(system, stream, group, indices, ticks, answers, 100ms);
  stream.synchronize();
  EXPECT_THROW(asked.get(), ringlet::Timeout);
  system.resume();
  model_ = {{0, {1}}, {1, {1}}};
  expect_states(system, group);
  EXPECT_THAT(answers.read(), ElementsAre(0, 0));
}

TEST_P(DeviceColumns, AnIndexOutsideTheGroupIsALossAndTheRestArrive) {
  System system{options()};
  const auto group = system.spawn<Digester>(4).slice(0, 2);
  const gpu::Stream stream;
  const auto indices = on_device(std::vector<std::int64_t>{1, 2, -1, 1LL << 32, 1});
  const gpu::DeviceArray<Tick> ticks{5};
  gpu::tell_many(system, stream, group, indices, ticks);
  EXPECT_THAT([&] { system.wait_idle(); }, refused<ringlet::Error>("was outside the group"));
  EXPECT_EQ(system.dead_letters().no_receiver, 3U);
  model_[1].digest = 2;
  expect_states(system, group);

  const gpu::DeviceArray<std::uint64_t> answers{5};
  EXPECT_THROW(gpu::ask_many(system, stream, group, indices, ticks, answers).get(),
               ringlet::Undeliverable);
  stream.synchronize();
  EXPECT_THAT(answers.read(), ElementsAre(3, 0, 0, 0, 4));
}

TEST_P(DeviceColumns, BadArraysAreNamedAndNothingIsSent) {
  System system{options()};
  const auto group = system.spawn<Digester>(2);
  const gpu::Stream stream;
  const Numbers indices = numbers({0, 1});
  const gpu::DeviceArray<Plain> messages{2};
  const auto tell = [&](auto actors, const auto& keys, const auto& values) {
    return [&, actors, keys, values] { gpu::tell_many(system, stream, actors, keys, values); };
  };
  EXPECT_THAT(tell(decltype(group){}, indices, messages), refused("null"));
  EXPECT_THAT(tell(group, indices.span().first(1), messages), refused("1 receivers but 2"));
  EXPECT_THAT(tell(group, std::array{0, 1}, messages), refused("its indices or keys"));
  EXPECT_THAT(tell(group, indices, std::array<Plain, 2>{}), refused("its messages"));
  constexpr std::size_t huge = (std::size_t{1} << 31) + 1;
  EXPECT_THAT(tell(group, std::span{indices.data(), huge}, std::span{messages.data(), huge}),
              refused("the limit"));
  const gpu::DeviceArray<Plain> one{1};
  EXPECT_THAT([&] { gpu::ask_many(system, stream, group, indices, messages, one).get(); },
              refused("room for 1 answers"));
  gpu::Graph::capture("captured", [&](gpu::StreamRef into) {
    EXPECT_THAT([&] { gpu::tell_many(system, into, group, indices, messages); },
                refused("cannot be captured"));
  });
  expect_states(system, group);
}

TEST_P(DeviceColumns, ACheckpointHasWhatIsNotYetQueuedAndAMoveKeepsItsOrder) {
  const ScratchFolder folder;
  const Traffic<int, Plain> traffic{on_gpu() && !GetParam().tiny ? 400'000U : 4000U, 0, 5000};
  const auto keys = on_device(traffic.keys);
  const auto messages = on_device(traffic.messages);
  const Numbers unused{1};
  const gpu::Stream stream;
  traffic.run_on(model_);
  traffic.run_on(model_);
  ringlet::Group<Digester> group;
  {
    System system{options()};
    group = system.spawn<Digester>(5000);
    gpu::tell_many(system, stream, group, keys, messages);
    late_store(unused, 0, 30).enqueue(stream);
    gpu::tell_many(system, stream, group, keys, messages);
    if (system.node_count() > 1) system.move(group.slice(0, 2500), on_last(system));
    system.pause();
    system.checkpoint(folder.path() / "state");
    system.resume();
    expect_states(system, group);
  }
  System restored{options()};
  restored.restore<Digester>(folder.path() / "state");
  expect_all_handled(restored);
  expect_states(restored, group);
}

}  // namespace
}  // namespace test
