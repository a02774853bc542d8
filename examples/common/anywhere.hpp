#pragma once

#include <functional>

#ifdef EXAMPLE_WITH_CLUSTER
#include <ringlet/cluster.hpp>
#endif

namespace example {

/// Under mpirun, the program's actors are spread over all the ranks.
inline int run_anywhere(const std::function<int()>& program) {
#ifdef EXAMPLE_WITH_CLUSTER
  return ringlet::cluster::run(program);
#else
  return program();
#endif
}

}  // namespace example
