#include <ringlet/testing.hpp>

#include "actors/growers.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(GroupConstants, cpu, cuda);

Scaler::Constants factor_of(std::uint64_t factor) {
  Scaler::Constants constants{.factor = factor};
  constants.table[499] = 0.5 * static_cast<double>(factor);
  return constants;
}

TEST_P(GroupConstants, AreEachGroupsOwnFromItsStartAndAreStoredOnce) {
  System system{options()};
  const auto plain = system.spawn<Scaler>(10);
  const auto tripled = system.spawn<Scaler>(10'000, factor_of(3));
  const auto pool = system.pool<Scaler>(5, {factor_of(7), on_last(system)});
  system.spawn_many(pool, 1);
  EXPECT_EQ(system.states(plain)[9].at_start, 1);
  EXPECT_EQ(system.states(tripled)[9999].at_start, 3);
  EXPECT_EQ(system.states(pool)[0].at_start, 7);
  EXPECT_EQ(system.ask(tripled[9999], Worth{}).get(), 1.5);
  EXPECT_LT(system.metrics().of("test::Scaler").memory_bytes, 10'000 * 100);
  EXPECT_EQ(system.ask(system.spawn<Offset>(1)[0], 1).get(), 6);
  EXPECT_EQ(system.ask(system.spawn(system.pool<Scaler>(factor_of(4))).get(), Worth{}).get(), 2);
}

TEST_P(GroupConstants, ChangeAfterTheCallersSends) {
  System system{options()};
  const auto group = system.spawn<Scaler>(1000, factor_of(2));
  system.broadcast(group, Bump{});
  system.set_constants(group, factor_of(10));
  system.broadcast(group, Bump{});
  for (const Scaler& each : system.states(group)) ASSERT_EQ(each.total, 12);
  EXPECT_THROW(system.set_constants(group.slice(0, 1), factor_of(1)), InvalidArgument);
}

TEST_P(GroupConstants, SurviveAMoveAndARestore) {
  const ScratchFolder folder;
  const auto path = folder.path() / "constants";
  {
    System system{options()};
    const auto group = system.spawn<Offset>(100, {Offset::Constants{20}, Placement::on(0)});
    system.move(group, on_last(system));
    EXPECT_EQ(system.ask(group[99], 1).get(), 21);
    system.set_constants(group, {30});
    system.remember("group", group);
    system.checkpoint(path);
  }
  System system{options()};
  system.restore<Offset>(path);
  EXPECT_EQ(system.ask(system.recall<Group<Offset>>("group")[99], 1).get(), 31);
}

TEST(HarnessConstants, AreSetThroughItsSystem) {
  Harness<Offset> harness;
  EXPECT_EQ(harness.ask(1).get(), 6);
  harness.system().set_constants(harness.actors(), {20});
  EXPECT_EQ(harness.ask(1).get(), 21);
}

struct OldConstants {
  int half;
};

TEST_P(GroupConstants, WithOtherFieldsNeedAnUpgrade) {
  const ScratchFolder folder;
  const auto path = folder.path() / "constants";
  {
    System system{options()};
    system.remember("group", system.spawn<Offset>(3, Offset::Constants{20}));
    system.checkpoint(path);
  }
  detail::Image image = detail::read_image(path);
  image.types.at(0).constants = detail::TypeDescription::of(detail::stored_layout<OldConstants>());
  detail::write_image(path, image);
  System system{options()};
  EXPECT_THAT([&] { system.restore<Offset>(path); },
              ThrowsMessage<CheckpointError>(HasSubstr("half")));
  system.restore<Offset>(path, {upgrade_constants<Offset, OldConstants>([](OldConstants old) {
                           return Offset::Constants{2 * old.half};
                         })});
  EXPECT_EQ(system.ask(system.recall<Group<Offset>>("group")[2], 1).get(), 41);
}

}  // namespace
}  // namespace test
