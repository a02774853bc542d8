#include "support/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "support/environment.hpp"

namespace ringlet::detail {
namespace {

std::shared_ptr<spdlog::logger> make_logger(spdlog::level::level_enum by_default) {
  if (auto registered = spdlog::get("ringlet")) return registered;
  auto logger = std::make_shared<spdlog::logger>("ringlet",
                                                 std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_level(by_default);
  if (const auto name = environment("RINGLET_LOG")) {
    // spdlog reads any unknown name as "off".
    const auto level = spdlog::level::from_str(*name);
    if (level != spdlog::level::off || *name == "off") {
      logger->set_level(level);
    } else {
      logger->warn("RINGLET_LOG is '{}'; it takes debug, info, warn, error or off", *name);
    }
  }
  return logger;
}

}  // namespace

spdlog::logger& log() {
  // Never destroyed: a System with static storage may log from its destructor.
  static const auto* const logger =
      new std::shared_ptr<spdlog::logger>{make_logger(spdlog::level::warn)};
  return **logger;
}

spdlog::logger& actor_log() {
  static const auto* const logger =
      new std::shared_ptr<spdlog::logger>{make_logger(spdlog::level::info)};
  return **logger;
}

}  // namespace ringlet::detail
