/// @file
/// The one header that a host program includes; an actor's header includes `<ringlet/actor.hpp>`
/// instead.
#pragma once

#include <ringlet/detail/wire/hide_macros.hpp>

#include <ringlet/actor.hpp>
#include <ringlet/checkpoint.hpp>
#include <ringlet/error.hpp>
#include <ringlet/future.hpp>
#include <ringlet/health.hpp>
#include <ringlet/inbox.hpp>
#include <ringlet/metrics.hpp>
#include <ringlet/options.hpp>
#include <ringlet/packed.hpp>
#include <ringlet/reload.hpp>
#include <ringlet/sender.hpp>
#include <ringlet/system.hpp>
#include <ringlet/timeline.hpp>

#include <ringlet/detail/wire/restore_macros.hpp>
