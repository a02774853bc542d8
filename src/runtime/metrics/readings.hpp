// Turning the nodes' meters into the public Metrics.
#pragma once

#include <ringlet/metrics.hpp>

#include "runtime/groups.hpp"

namespace ringlet::detail {

/// Copies the nodes' meters without stopping them. Any thread may call it.
Metrics read_metrics(NodeParts parts, Groups& groups, const DeadLetters& on_hosts);

/// Makes a DeadLetters with `count(reason)` in each field.
template <class Count>
DeadLetters dead_letters_by(Count count) {
  return {count(DeadLetterReason::no_receiver), count(DeadLetterReason::out_of_memory),
          count(DeadLetterReason::inbox_full), count(DeadLetterReason::cancelled),
          count(DeadLetterReason::malformed)};
}

}  // namespace ringlet::detail
