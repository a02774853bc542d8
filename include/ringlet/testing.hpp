// For testing your own actors. Both tools run on the CPU, in the calling thread.
#pragma once

#include <ringlet/ringlet.hpp>
#include <ringlet/testing/harness.hpp>
#include <ringlet/testing/simulation.hpp>
