/// @file
/// Includes all the tools for ordinary kernels: the compiler, the generator, the launcher, graphs,
/// fusion and pipelines. Each of their headers also works alone.
#pragma once

#include <ringlet/detail/wire/hide_macros.hpp>

#include <ringlet/gpu/columns.hpp>
#include <ringlet/gpu/compiler.hpp>
#include <ringlet/gpu/fusion.hpp>
#include <ringlet/gpu/generator.hpp>
#include <ringlet/gpu/graph.hpp>
#include <ringlet/gpu/kernel.hpp>
#include <ringlet/gpu/pipeline.hpp>

#include <ringlet/detail/wire/restore_macros.hpp>
