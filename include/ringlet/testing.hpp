/// @file
/// Includes Harness and Simulation, the tools for testing your own actors. Both run on the CPU, in
/// the calling thread. See [Testing your actors](docs/testing.md).
#pragma once

#include <ringlet/ringlet.hpp>
#include <ringlet/testing/harness.hpp>
#include <ringlet/testing/simulation.hpp>
