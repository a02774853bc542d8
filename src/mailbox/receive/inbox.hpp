// The host's side of an Inbox. <ringlet/inbox.hpp> declares the calls that read it.
#pragma once

#include <ringlet/inbox.hpp>

#include "mailbox/receive/egress_rings.hpp"

namespace ringlet::detail {

/// Opens an inbox's port. The last copy of the result closes it, and keeps the mailbox alive until
/// then.
std::shared_ptr<InboxPort> open_inbox(PortParts parts, EgressRings& egress_rings,
                                      const PortSignature& signature, const InboxOptions& options);

}  // namespace ringlet::detail
