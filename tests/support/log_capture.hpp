#pragma once

#include <spdlog/sinks/ringbuffer_sink.h>

#include <memory>
#include <string>
#include <vector>

#include "support/log.hpp"

namespace test {

/// Diverts Ringlet's log while it lives. It must outlive the System.
class LogCapture {
 public:
  LogCapture() {
    sink_->set_pattern("%l %v");
    for (spdlog::logger* logger : loggers_) {
      saved_.push_back(std::exchange(logger->sinks(), {sink_}));
    }
  }
  ~LogCapture() {
    for (std::size_t i = 0; i < loggers_.size(); ++i) loggers_[i]->sinks() = saved_[i];
  }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  std::vector<std::string> lines() const { return sink_->last_formatted(); }

 private:
  std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt> sink_ =
      std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(100);
  std::vector<spdlog::logger*> loggers_{&ringlet::detail::log(), &ringlet::detail::actor_log()};
  std::vector<std::vector<spdlog::sink_ptr>> saved_;
};

}  // namespace test
