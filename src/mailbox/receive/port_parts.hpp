#pragma once

#include "mailbox/losses/dead_letter_log.hpp"
#include "mailbox/registry/ports.hpp"
#include "mailbox/reply/replies.hpp"

namespace ringlet::detail {

/// What it takes to deliver a message to a port: to find the port, to answer the message if it is
/// an ask, and to count it if it is dropped.
struct PortParts {
  Status& status;
  Ports& ports;
  Replies& replies;
  DeadLetterLog& dead_letters;
};

}  // namespace ringlet::detail
