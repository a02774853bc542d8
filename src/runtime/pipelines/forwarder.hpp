#pragma once

#include <mutex>
#include <optional>
#include <ringlet/detail/host/untyped_calls.hpp>

#include "mailbox/common/job_thread.hpp"

namespace ringlet::detail {

/// One sender for all of a system's streams. They call it on threads of the driver's, which may
/// neither wait nor call CUDA, so what finds no room waits here. It may outlive the mailbox.
class Forwarder {
 public:
  explicit Forwarder(Mailbox& mailbox);

  /// Throws what a send of such a message would, but for lack of room.
  void check(Header to, std::size_t size) const;
  /// `token` is an ask's, or zero. What cannot be sent is a dead letter.
  void post(Header to, u64 token, Bytes message);
  /// After the mailbox has finished, and before it goes.
  void close();

 private:
  bool send_at_once(Header to, u64 token, Bytes message);
  void send_in_turn(Header to, u64 token, Bytes message);

  Mailbox& mailbox_;
  Lane& lane_;  ///< The thread's while there is a backlog, and else that of the lock's holder.
  std::mutex mutex_;
  std::size_t backlog_bytes_ = 0;
  bool closed_ = false;
  std::optional<JobThread> thread_;
};

}  // namespace ringlet::detail
