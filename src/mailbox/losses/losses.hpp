#pragma once

#include <map>
#include <mutex>
#include <ringlet/health.hpp>

#include "mailbox/losses/cause_text.hpp"

namespace ringlet::detail {

/// The losses that the user did not choose. Each is kept until a call that vouches for the work has
/// thrown it. Any thread may call it.
class Losses {
 public:
  explicit Losses(const Options& options) : options_(options) {}

  void add(const DroppedWork& work, u64 count);

  /// Throws all that have not been thrown as one error: OutOfMemory if any met a limit, and else
  /// InvalidArgument.
  void throw_new();

  /// Of a system that is running.
  Health health() const;

 private:
  struct Entry {
    DroppedWork work;
    u64 count;
  };

  std::string describe_new() const;

  const Options& options_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> new_;  ///< By kind.
  std::string last_thrown_;
  u64 total_ = 0;
};

}  // namespace ringlet::detail
