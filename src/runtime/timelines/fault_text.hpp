#pragma once

#include <exception>
#include <ringlet/detail/node/timeline_state.hpp>
#include <ringlet/options.hpp>

#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// Makes the exception with which a fault ends a timeline's runs.
std::exception_ptr error_for(const EventFault& fault, u64 lookahead, const ReceiverNames& names,
                             const Options& options);

}  // namespace ringlet::detail
