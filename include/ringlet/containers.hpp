/// @file
/// Containers that grow, for an actor's state and for a handler's local variables. See
/// [Containers](docs/containers.md).
#pragma once

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/hide_macros.hpp>
#endif

#include <ringlet/containers/deque.hpp>
#include <ringlet/containers/hash_map.hpp>
#include <ringlet/containers/priority_queue.hpp>
#include <ringlet/containers/string.hpp>
#include <ringlet/containers/vector.hpp>

#ifndef __CUDACC_RTC__
#include <ringlet/detail/wire/restore_macros.hpp>
#endif
