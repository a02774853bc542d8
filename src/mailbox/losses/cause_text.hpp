#pragma once

#include <memory>
#include <ringlet/detail/wire/causes.hpp>
#include <ringlet/options.hpp>
#include <string>

#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// Work that was not done for one cause, one receiver and one type of message.
struct DroppedWork {
  Cause cause;
  Header header;  ///< Identifies the message type or the signal.
  std::shared_ptr<const ReceiverName> receiver;

  /// Gives a key that is equal for all dropped work that one log line may stand for.
  std::string kind() const;

  /// Gives a sentence that names what was not done, the receiver, and the limit or the mistake.
  std::string describe(u64 count, bool lost, const Options& options) const;
};

}  // namespace ringlet::detail
