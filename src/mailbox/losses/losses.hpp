#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <ringlet/health.hpp>
#include <ringlet/notices.hpp>

#include "mailbox/losses/cause_text.hpp"

namespace ringlet::detail {

/// The dropped work that the user did not choose to handle. Each loss is kept until a call such as
/// `wait_idle` has thrown it. Any thread may call it.
class Losses {
 public:
  explicit Losses(const Options& options) : options_(options) {}

  void add(const DroppedWork& work, u64 count);

  /// Keeps the first of the failures that the new losses of `Cause::exception` stand for.
  void note_exception(const Failure& failure);

  /// Throws all new losses as one error: OutOfMemory if any met a limit, else ActorFailed if any
  /// was an exception, and else InvalidArgument.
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
  std::optional<Failure> first_exception_;
  std::string last_thrown_;
  u64 total_ = 0;
};

}  // namespace ringlet::detail
