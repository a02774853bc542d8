// Ringlet's loggers.
#pragma once

#include <spdlog/logger.h>

namespace ringlet::detail {

/// The spdlog logger named "ringlet", if the application registered one first. Otherwise our own,
/// which writes to stderr at the level in RINGLET_LOG, warnings by default.
spdlog::logger& log();

/// The logger for what handlers log. It is like `log`, but our own shows the info level by default.
spdlog::logger& actor_log();

}  // namespace ringlet::detail
