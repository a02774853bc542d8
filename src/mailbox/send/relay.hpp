#pragma once

#include <mutex>
#include <optional>
#include <ringlet/detail/host/untyped_calls.hpp>

#include "mailbox/common/job_thread.hpp"

namespace ringlet::detail {

/// Sends on behalf of callers that must not wait for room in a lane. Its thread starts with the
/// first thing to send. Any thread may call it.
class Relay {
 public:
  explicit Relay(Mailbox& mailbox) : mailbox_(mailbox) {}

  /// Ends an actor's request.
  void answer(u64 request, u32 status, Bytes value, bool packed);
  /// Reports the dead letters that the node has not. Returns whether there were any.
  bool report_dead_letters();

  void join();

 private:
  bool push(Task<> job);
  void deliver(u64 request, u32 status, Bytes value, bool packed);
  void send_answer(u64 request, u32 status, Bytes value, bool packed);

  Mailbox& mailbox_;
  std::mutex reporting_;
  std::mutex mutex_;
  std::optional<JobThread> thread_;
  bool joined_ = false;
};

}  // namespace ringlet::detail
