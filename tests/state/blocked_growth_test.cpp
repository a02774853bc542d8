// CUDA holds back copies and launches while a thread is in some calls, which wait for the lease.
#include <thread>

#include "actors/growers.hpp"
#include "actors/hoarders.hpp"
#include "foreign/calls.hpp"
#include "state/common.hpp"

namespace test {
namespace {

RINGLET_SUITE(BlockedGrowth, cuda);

TEST_P(BlockedGrowth, GoesOnWhileAnotherThreadIsInABlockingCall) {
  for (const foreign::Call& call : foreign::blocking_calls()) {
    SCOPED_TRACE(call.name);
    System system{options()};
    const auto pool = system.pool<Cell>();
    const auto hoarders = system.spawn<Hoarder>(20'000);
    const auto breeders = system.spawn<SlowBreeder>(1000);
    call.prepare();
    // The handlers stall first, so the call is waiting for their lease when they spawn.
    system.broadcast(breeders, Populate{pool, 200, 30ms});
    system.broadcast(hoarders, Store{100});
    std::this_thread::sleep_for(10ms);
    call.run();
    expect_all_handled(system);
    EXPECT_EQ(system.metrics().of("test::Cell").living, 200'000);
  }
}

}  // namespace
}  // namespace test
