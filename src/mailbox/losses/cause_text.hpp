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
  Header header;  ///< Its message or signal.
  std::shared_ptr<const ReceiverName> receiver;

  /// Alike for those that one line may stand for.
  std::string kind() const;

  /// A sentence that names what was not done, the receiver and the limit or the mistake.
  std::string describe(u64 count, bool lost, const Options& options) const;
};

}  // namespace ringlet::detail
