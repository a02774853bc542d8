#pragma once

#include <map>
#include <mutex>
#include <ringlet/health.hpp>

#include "mailbox/losses/cause_text.hpp"

namespace ringlet::detail {

/// The dropped work that the user did not choose to handle. Each loss is kept until a call such as
/// `wait_idle` has thrown it. Any thread may call it.
class Losses {
 public:
  explicit Losses(const Options& options) : options_(options) {}

  void add(const DroppedWork& work, u64 count);

  /// Throws all new losses as one error: OutOfMemory if any met a limit, and else InvalidArgument.
  void throw_new();

  /// Gives the system's health, assuming that it is running.
  Health health() const;

 private:
  struct Entry {
    DroppedWork work;
    u64 count;
  };

  std::string describe_new() const;

  const Options& options_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> new_;  ///< The losses not yet thrown, by `DroppedWork::kind`.
  std::string last_thrown_;
  u64 total_ = 0;
};

}  // namespace ringlet::detail
