#pragma once

#include <functional>
#include <string>
#include <vector>

namespace foreign {

/// Starts the CUDA runtime, which from then on keeps the primary context.
void start_runtime();

std::size_t free_device_bytes();

struct Call {
  std::string name;
  std::function<void()> prepare;
  std::function<void()> run;  ///< Throws if it fails or computes a wrong result.
};

/// The calls that would never return beside a kernel that never ends. Run them in order. Those that
/// do something for the first time block only once in a process.
std::vector<Call> blocking_calls();

/// Kernels whose blocks each need a whole SM: one in several waves, and one that is cooperative.
/// Throws if either has not ended after 20 s, or computes a wrong result.
void fill_the_chip();

}  // namespace foreign
