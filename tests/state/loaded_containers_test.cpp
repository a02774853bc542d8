// Containers in an actor type that is compiled while the program runs.
#include <ringlet/dynamic.hpp>

#include "actors/diary.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_SUITE(LoadedContainers, cpu, cuda);

std::filesystem::path diary_header() {
  return std::filesystem::path{__FILE__}.parent_path() / "../actors/diary.hpp";
}

TEST_P(LoadedContainers, SurviveAReload) {
  System system{options()};
  system.reload({.headers = {diary_header()}}).get();
  const auto group = system.spawn<Diary>(100, Diary::Constants{3});
  system.broadcast(group, 1.0F);
  system.wait_idle();
  system.reload({.headers = {diary_header()}, .defines = {{"DIARY_REPEATS", "20"}}}).get();
  system.broadcast(group, 2);
  Vector<int> expected(21, 2);
  expected[0] = 3;
  EXPECT_EQ(system.states(group)[99].days, expected);
  EXPECT_THAT([&] { system.ask(group[0], -1).get(); },
              ThrowsMessage<ActorFailed>(HasSubstr("an element that a container does not have")));
  for (int i = 0; i < 200; ++i) system.tell(group[1], -1);
  EXPECT_THROW(system.wait_idle(), InvalidArgument);
  EXPECT_EQ(system.metrics().of("test::Diary").failures, 201);
  EXPECT_THAT(
      [&] {
        system.reload({.headers = {diary_header()}, .defines = {{"DIARY_FACTOR", "float"}}}).get();
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("the field factor was int32")));
  system.stop(group);
  EXPECT_EQ(heap_in_use(system), 0);
}

TEST_P(LoadedContainers, WorkWithoutTheirTypeButAreNotReadAsBytes) {
  const ringlet::dynamic::Actor& diary =
      ringlet::dynamic::load({.headers = {diary_header()}}).actor("Diary");
  System system{options()};
  const ringlet::dynamic::Group group = ringlet::dynamic::spawn(system, diary, 10);
  const int entry = 7;
  ringlet::dynamic::broadcast(system, group, diary.messages()[0],
                              std::as_bytes(std::span{&entry, 1}));
  EXPECT_EQ(heap_in_use(system), 10 * 16);
  EXPECT_THAT([&] { ringlet::dynamic::states(system, group); },
              ThrowsMessage<InvalidArgument>(HasSubstr("have containers")));
}

}  // namespace
}  // namespace test
