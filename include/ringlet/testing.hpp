/// @file
/// Includes Harness and Simulation, the tools for testing your own actors. Both run on the CPU, in
/// the calling thread. See [Testing your actors](docs/testing.md).
#pragma once

#include <ringlet/detail/wire/hide_macros.hpp>

#include <ringlet/ringlet.hpp>
#include <ringlet/testing/harness.hpp>
#include <ringlet/testing/simulation.hpp>

#include <ringlet/detail/wire/restore_macros.hpp>
