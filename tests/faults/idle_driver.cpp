// Each function of the driver that Ringlet loads, as a weak symbol that succeeds and does nothing.
#include "toolkit/cuda/driver.hpp"
#include "toolkit/cuda/shared_library.hpp"

extern "C" CUresult succeed() { return CUDA_SUCCESS; }

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a function's name
#define RINGLET_IDLE(name) \
  asm(".weak " RINGLET_SYMBOL(name) "; " RINGLET_SYMBOL(name) " = succeed");
RINGLET_DRIVER_FUNCTIONS(RINGLET_IDLE)
