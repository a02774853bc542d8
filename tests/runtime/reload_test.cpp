#include <thread>

#include "actors/latecomer.hpp"
#include "actors/reloaded.hpp"
#include "actors/volley.hpp"
#include "backend/interface.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::InvalidArgument;
using ringlet::System;

class Reloads : public BackendTest {
 protected:
  static std::filesystem::path header(const char* name) {
    return std::filesystem::path{__FILE__}.parent_path() / "../actors" / name;
  }

  /// A copy of reloaded.hpp, as Windows would save it.
  ringlet::ReloadOptions edited(const std::string& before, const std::string& after) const {
    std::string text = ringlet::detail::read_file(header("reloaded.hpp")).value();
    text.replace(text.find(before), before.size(), after);
    std::string saved = "\xEF\xBB\xBF";
    for (const char c : text) saved += c == '\n' ? "\r\n" : std::string{c};
    return {{folder_.write("édited.hpp", saved)}};
  }

  const ScratchFolder folder_;
  const ScopedVariable cache_{"RINGLET_CACHE_DIR", folder_.path()};
};
INSTANTIATE_TEST_SUITE_P(, Reloads,
                         testing::Values(cpu, cuda, Rig{ringlet::Backend::cuda, false, "0c"}),
                         [](const auto& each) { return each.param.name(); });

TEST_P(Reloads, SwapHandlersUnderLoadAndKeepStatesAndQueuedMessages) {
  System system{options()};
  const auto actors = system.spawn<Versioned>(100);
  std::uint32_t steps = 0;
  std::jthread load{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(50us))
      system.broadcast(actors, Step{steps++});
  }};
  const ringlet::ReloadInfo info = system.reload(edited("return 1;", "return 2;")).get();
  EXPECT_THAT(info.actors, testing::UnorderedElementsAre("test::Versioned", "test::Labeller"));
  EXPECT_EQ(system.ask(actors[7], Which{}).get(), 2U);
  load = {};
  expect_all_handled(system);

  system.pause();
  system.broadcast(actors, Step{steps++});
  ringlet::ReloadOptions again = edited("return 1;", "return VERSION;");
  again.defines = {{"VERSION", "3"}};
  system.reload(again).get();
  system.resume();
  expect_all_handled(system);
  EXPECT_THAT(system.states(actors), testing::Each(testing::FieldsAre(steps, 0, 3)));
  EXPECT_EQ(system.ask(system.spawn<Versioned>(1)[0], Which{}).get(), 3U);
}

TEST_P(Reloads, AreRefusedWithTheCauseAndTheOldCodeRunsOn) {
  System system{options()};
  const auto actor = system.spawn<Versioned>(1)[0];
  const auto reloading = [&](const std::string& before, const std::string& after) {
    return [&, options = edited(before, after)] { system.reload(options).get(); };
  };
  const auto refused = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  using ringlet::CompileError;
  EXPECT_THAT(reloading("return 1;", "return one;"),
              testing::Throws<CompileError>(testing::AllOf(
                  testing::Property(&CompileError::line, 23),
                  testing::Property(&CompileError::file, testing::EndsWith("édited.hpp")))));
  EXPECT_THAT(reloading("std::uint32_t steps", "std::uint64_t steps"),
              refused("the field steps was uint32, and is uint64"));
  EXPECT_THAT(
      reloading("count = 0;\n  RINGLET_FIELDS(text, count)", "n = 0; RINGLET_FIELDS(text, n)"),
      refused("the field count is gone"));
  EXPECT_THAT(reloading("float level", "int level"),
              refused("test::Reading differs from the program's: the field level was float32"));
  EXPECT_THAT(reloading("return 1;", "static std::uint32_t calls; return ++calls;"),
              ThrowsMessage<CompileError>(HasSubstr("on(test::Which)::calls")));
  EXPECT_THAT(reloading("Step, Which", "Which, Step"),
              refused("test::Which is in the place of test::Step"));
  EXPECT_THAT(reloading("void on(Step step)", "void on(Step step, ringlet::Promise<void>)"),
              refused("takes a Promise"));
  EXPECT_THAT([&] { system.reload({{folder_.write("empty.hpp", "")}}).get(); },
              refused("no RINGLET_ACTOR"));
  EXPECT_THAT([&] { (void)system.reload({{"absent.hpp"}}); }, refused("absent.hpp is no file"));
  EXPECT_THAT(
      [&] {
        (void)system.reload({{header("reloaded.hpp")}, {}, {{"A -o", ""}}});
      },
      refused("no identifier"));
  EXPECT_EQ(system.ask(actor, Which{}).get(), 1U);
}

TEST_P(Reloads, KeepTheDefinesOfTheBuildUnlessTheyGiveOthers) {
  System system{options()};
  const auto actor = system.spawn<Labeller>(1)[0];
  ringlet::ReloadOptions reload = edited("* LABEL_FACTOR", "* LABEL_FACTOR + 1");
  system.reload(reload).get();
  EXPECT_EQ(system.ask(actor, Label{"a", 3}).get(), 31U);
  reload.defines = {{"LABEL_FACTOR", "100"}};
  system.reload(reload).get();
  EXPECT_EQ(system.ask(actor, Label{"a", 3}).get(), 301U);
}

TEST_P(Reloads, AddATypeThatTheKernelLacked) {
  System system{options()};
  const auto old = system.spawn<Versioned>(1)[0];
  if (on_gpu()) {
    EXPECT_THAT([&] { system.spawn<Latecomer>(1); },
                ThrowsMessage<InvalidArgument>(HasSubstr("reload")));
  }
  // A GPU's senders take other channels once its kernel has a block team.
  const std::array sides{system.spawn<Volley>(500, ringlet::Placement::on(0)),
                         system.spawn<Volley>(500, on_last(system))};
  for (const std::size_t side : {0U, 1U}) system.broadcast(sides[side], Serve{sides[1 - side]});
  system.reload({{header("latecomer.hpp")}, {}, {{"LATE_BONUS", "100"}}}).get();
  const std::uint32_t received = system.states(sides[1])[0].received;
  EXPECT_TRUE(eventually([&] { return system.states(sides[1])[0].received - received > 200; }));
  for (const auto side : sides) {
    EXPECT_THAT(system.states(side), testing::Each(testing::Field(&Volley::out_of_order, 0U)));
    system.stop(side);
  }

  Bulky bulky{};
  bulky.values[9999] = 5;
  EXPECT_EQ(system.ask(system.spawn<Latecomer>(3)[2], bulky).get(), 105U);
  EXPECT_EQ(system.ask(old, Which{}).get(), 1U);
}

TEST(Interfaces, TellTemplatesHooksAndNamesakesApart) {
  using namespace ringlet::detail;
  const ActorType& type = actor_type<Versioned>();
  const auto refused = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  ActorInterface code = ActorInterface::of(type);
  Interfaces interfaces;
  interfaces.admit(type);
  interfaces.replace({code});
  ActorType namesake = type;
  namesake.state.size *= 2;
  EXPECT_THAT([&] { interfaces.admit(namesake); }, refused("it had 24 bytes"));
  code.parts[0].dispatch_flags.bits |= 8;
  EXPECT_THAT([&] { interfaces.check({code}); }, refused("hooks"));

  MessageType message = type.messages[0];
  message.message.identity = &typeid(std::pair<std::byte, int>);
  ActorType templated = type;
  templated.messages = {&message, 1};
  Interfaces others;
  others.admit(templated);
  code = ActorInterface::of(templated);
  code.parts[1].type.name = "std::pair<std::__4::byte, int>";
  EXPECT_NO_THROW(others.check({code}));
  code.parts[1].type.name = "Other<std::byte, int>";
  EXPECT_THAT([&] { others.check({code}); }, refused("in the place of"));
}

TEST_P(Reloads, AreCancelledWithTheirSystem) {
  std::future<ringlet::ReloadInfo> first;
  std::future<ringlet::ReloadInfo> second;
  {
    System system{options()};
    first = system.reload(edited("return 1;", "return 2;"));
    second = system.reload({{header("latecomer.hpp")}});
    std::this_thread::sleep_for(20ms);
  }
  EXPECT_THROW(first.get(), ringlet::Cancelled);
  EXPECT_THROW(second.get(), ringlet::Cancelled);
}

}  // namespace
}  // namespace test
