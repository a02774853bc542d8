#pragma once

#include "mailbox/registry/names.hpp"
#include "mailbox/registry/ports.hpp"
#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// The tables in which the host looks things up by name or by address.
struct HostRegistry {
  explicit HostRegistry(CheckpointBarrier& checkpoint_barrier) : names(checkpoint_barrier) {}

  Names names;
  ReceiverNames receiver_names;
  Ports ports{receiver_names};
};

}  // namespace ringlet::detail
