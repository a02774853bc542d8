// Guarantee 6, and what only a GPU has.
#include "actors/basics.hpp"
#include "foreign/calls.hpp"
#include "foreign/cuda_check.hpp"
#include "support/backends.hpp"

namespace test {
namespace {

using ringlet::System;

RINGLET_SUITE(Neighbours, cuda, {cuda.backend, false, "00"});

TEST_P(Neighbours, EveryBlockingCallReturnsUnderLoad) {
  System system{options()};
  system.broadcast(system.spawn<Relay>(100'000), Token{Stamp::of(0, 1), 0xFFFFFFFF, {}});
  for (const foreign::Call& call : foreign::blocking_calls()) {
    call.prepare();
    EXPECT_NO_THROW(call.run()) << call.name;
  }
  system.shutdown(ringlet::Shutdown::cancel);
  EXPECT_EQ(system.dead_letters().cancelled, 100'000U);
}

TEST_P(Neighbours, AStreamCaptureInGlobalModeIsNotSpoiled) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  System system{options()};
  foreign::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  foreign::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(system.ask(system.spawn<Counter>(1, Counter{6})[0], Total{}).get(), 6);
  system.wait_idle();
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  foreign::check(cudaGraphDestroy(graph));
  foreign::check(cudaStreamDestroy(stream));
}

/// Exits with the number of waiters that got a DeviceFault.
void trap_and_wait(const ringlet::Options& options) {
  int told = 0;
  {
    System system{options};
    ringlet::Inbox<Stamp> inbox{system};
    const auto counters = system.spawn<Counter>(1);
    const std::vector<std::function<void()>> waits{
        [&] { system.ask(counters[0], Trap{}).get(); }, [&] { inbox.receive(patience); },
        [&] { system.wait_idle(); }, [&] { system.tell(counters[0], Total{}); }};
    for (const auto& wait : waits) {
      if (testing::Value(wait, testing::Throws<ringlet::DeviceFault>())) ++told;
    }
  }
  std::exit(told);
}

// In a child process, since a trap spoils the context for good.
TEST_P(Neighbours, ATrapIsReportedToEveryWaiterAndTheProcessCanExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(trap_and_wait(options()), testing::ExitedWithCode(4), "the backend failed");
}

struct Unlisted {
  static void on(Total /*query*/) {}
};
RINGLET_ACTOR(Unlisted, Total);

TEST_P(Neighbours, AnActorOutsideTheKernelIsRefusedAndNotRunOnTheHost) {
  System system{options()};
  EXPECT_THAT([&] { system.spawn<Unlisted>(1); },
              ThrowsMessage<ringlet::InvalidArgument>(
                  testing::AllOf(HasSubstr("Unlisted"), HasSubstr("ringlet_add_actors"))));
}

}  // namespace
}  // namespace test
