// Handlers that fault. Each runs in a child process, since a GPU's fault spoils its context for
// good.
#include <future>

#include "actors/saboteurs.hpp"
#include "support/backends.hpp"
#include "support/child.hpp"
#include "support/scratch.hpp"

namespace sabotage {
namespace {

using namespace test;
using ringlet::DeviceFault;
using ringlet::System;

RINGLET_SUITE(Faults, cpu, cuda, {cpu.backend, false, "cc"}, {cuda.backend, false, "00"});
RINGLET_SUITE(NamedFaults, cpu, cuda);

using Call = std::pair<const char*, std::function<void()>>;

template <class Message>
void expect_every_call_to_fault(ringlet::Options options) {
  options.lane_bytes = 4096;
  const ScratchFolder folder;
  System system{options};
  ringlet::Inbox<int> inbox{system};
  ringlet::Inbox<int> full{system, {.capacity = 1}};
  ringlet::Sender sender = system.sender();
  const auto actors = system.spawn<Saboteur>(8, on_last(system));
  const auto bystanders = system.spawn<Bystander>(100);
  const auto buffer = system.allocate<int>(1);
  system.broadcast(bystanders, Noise{});
  system.tell(full.recipient(), 1);
  std::promise<void> called_back;
  system.ask(bystanders[0], Poke{}).then([&](ringlet::Future<int> ended) {
    EXPECT_THROW(ended.get(), DeviceFault);
    called_back.set_value();
  });

  const std::vector<Call> waits{{"a promise", [&] { system.ask(bystanders[1], Poke{}).get(); }},
                                {"an inbox", [&] { inbox.receive(patience); }},
                                {"a full inbox", [&] { system.tell(full.recipient(), 2); }},
                                {"wait_idle", [&] { system.wait_idle(); }},
                                {"the ask", [&] {
                                   std::this_thread::sleep_for(50ms);
                                   system.ask(actors[5], Message{}).get();
                                   system.wait_idle();
                                 }}};
  on_threads(static_cast<unsigned>(waits.size()),
             [&](unsigned i) { EXPECT_THROW(waits[i].second(), DeviceFault) << waits[i].first; });
  called_back.get_future().get();

  const std::vector<Call> later{{"tell", [&] { system.tell(actors[0], Poke{}); }},
                                {"a Sender's tell", [&] { sender.tell(actors[0], Poke{}); }},
                                {"try_tell", [&] { (void)system.try_tell(actors[0], Poke{}); }},
                                {"broadcast", [&] { system.broadcast(actors, Poke{}); }},
                                {"ask", [&] { system.ask(actors[0], Poke{}).get(); }},
                                {"sender", [&] { system.sender(); }},
                                {"spawn", [&] { system.spawn<Saboteur>(1); }},
                                {"stop", [&] { system.stop(actors); }},
                                {"states", [&] { system.states(actors); }},
                                {"move", [&] { system.move(actors, ringlet::Placement::on(0)); }},
                                {"topic", [&] { system.topic<int>(); }},
                                {"serve", [&] { system.serve<int>([](int /*message*/) {}); }},
                                {"allocate", [&] { system.allocate<int>(1); }},
                                {"read", [&] { system.read(buffer); }},
                                {"pause", [&] { system.pause(); }},
                                {"checkpoint", [&] { system.checkpoint(folder.path() / "cut"); }},
                                {"wait_idle", [&] { system.wait_idle(); }}};
  for (const auto& [name, call] : later) EXPECT_THROW(call(), DeviceFault) << name;
  EXPECT_EQ(system.health().condition, ringlet::Condition::faulted);
  EXPECT_THAT(system.health().problem, HasSubstr("the backend failed"));
  EXPECT_FALSE(system.shutdown());
}

TEST_P(Faults, ATrapReachesEveryWaiterAndLaterCallAndTheProcessExits) {
  EXPECT_IN_CHILD(expect_every_call_to_fault<Trap>(options()));
}

TEST_P(Faults, SoDoesAnIllegalAccess) {
  EXPECT_IN_CHILD(expect_every_call_to_fault<Stray>(options()));
}

/// Other handlers are running at the time.
template <class Actor, class Message>
void expect_fault_in(const ringlet::Options& options, const std::string& handler) {
  System system{options};
  const auto actors = system.spawn<Actor>(3);
  const auto saboteurs = system.spawn<Saboteur>(3);
  system.broadcast(system.spawn<Bystander>(100), Noise{});
  EXPECT_EQ(system.ask(saboteurs[0], Poke{}).get(), 1U);
  system.tell(actors[2], Message{});
  EXPECT_THROW(system.wait_idle(), DeviceFault);
  EXPECT_THAT(system.health().problem, testing::EndsWith(", in sabotage::" + handler));
}

TEST_P(NamedFaults, TheDebugOptionNamesTheActorAndTheMessage) {
  ringlet::Options debug = options();
  debug.debug = true;
  EXPECT_IN_CHILD((expect_fault_in<Saboteur, Trap>(debug, "Saboteur[2] handling sabotage::Trap")));
  EXPECT_IN_CHILD((expect_fault_in<Gang, Trap>(debug, "Gang[2] handling sabotage::Trap")));
  EXPECT_IN_CHILD((expect_fault_in<Hermit, Trap>(debug, "Hermit[2] handling sabotage::Trap")));
  const ScopedVariable variable{"RINGLET_DEBUG", "1"};
  EXPECT_IN_CHILD(
      (expect_fault_in<Saboteur, Stray>(options(), "Saboteur[2] handling sabotage::Stray")));
}

TEST(DebugVariable, IsZeroOrOne) {
  const ScopedVariable variable{"RINGLET_DEBUG", "yes"};
  EXPECT_THAT([] { System{}; }, ThrowsMessage<ringlet::InvalidArgument>(HasSubstr("'yes'")));
}

}  // namespace
}  // namespace sabotage
