// Compiles with the macros `A`, `M` and others on the command line, and `N` and `T` from names.hpp.
#include "names.hpp"

#include <ringlet/dynamic.hpp>
#include <ringlet/gpu.hpp>
#include <ringlet/ringlet.hpp>
#include <ringlet/testing.hpp>

static_assert(N == 64 && sizeof(T) == 4 && A + I + K + M + R == 5);
