#pragma once

#include "mailbox/registry/names.hpp"
#include "mailbox/registry/ports.hpp"
#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// The tables in which the host looks things up by name or by address.
struct HostRegistry {
  HostRegistry(CheckpointBarrier& checkpoint_barrier, const HostPlace& host)
      : names(checkpoint_barrier), ports(receiver_names, host) {}

  Names names;
  ReceiverNames receiver_names;
  Ports ports;
};

}  // namespace ringlet::detail
