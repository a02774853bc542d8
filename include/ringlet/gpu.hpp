// The tools for ordinary kernels. Each of these headers works alone too.
#pragma once

#include <ringlet/gpu/compiler.hpp>
#include <ringlet/gpu/fusion.hpp>
#include <ringlet/gpu/generator.hpp>
#include <ringlet/gpu/graph.hpp>
#include <ringlet/gpu/kernel.hpp>
#include <ringlet/gpu/pipeline.hpp>
