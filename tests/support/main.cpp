// Under mpirun, rank 0 runs the tests, and each of their systems has the nodes of every rank.
#include <gmock/gmock.h>

#ifdef RINGLET_TEST_CLUSTER
#include <ringlet/cluster.hpp>
#endif

int main(int argc, char** argv) {
  const auto tests = [&] {
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
  };
#ifdef RINGLET_TEST_CLUSTER
  return ringlet::cluster::run(tests);
#else
  return tests();
#endif
}
