#pragma once

#include <exception>
#include <mutex>
#include <ringlet/detail/node/log_line.hpp>

#include "mailbox/common/status.hpp"
#include "mailbox/losses/dead_letter_log.hpp"
#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// Writes actors' log lines and failures to the log, and keeps a failure that was escalated to the
/// host. Any thread may call it.
class ActorLog {
 public:
  ActorLog(Status& status, const ReceiverNames& names, DeadLetterLog& dead_letters)
      : status_(status), names_(names), dead_letters_(dead_letters) {}

  void write(const LogLine& line);

  /// Throws the first escalation since the last call, if there was one.
  void throw_escalation();

 private:
  Status& status_;
  const ReceiverNames& names_;
  DeadLetterLog& dead_letters_;
  std::mutex mutex_;
  std::exception_ptr escalation_;
};

}  // namespace ringlet::detail
