// The host's side of a system: what carries messages to the nodes, and takes what comes back.
//
// The Mailbox only owns the parts and connects them. There is one part for each folder, and a
// folder includes only those before it in this order:
//
//   common/     The Status: whether sends are admitted, and how threads wait
//   registry/   The open ports, and what has a name
//   losses/     Dead letters, losses and the actors' log
//   reply/      Reply cells and promises
//   send/       Lanes, and every send from a host thread
//   jobs/       Threads for callbacks, for services and for sends that must not block their caller
//   receive/    Egress rings, inboxes, services and the progress thread
//
// Code elsewhere is given the parts that it uses. Only the Runtime, and the functions behind the
// public headers, start from the whole.
#pragma once

#include <memory>

#include "mailbox/common/status.hpp"
#include "mailbox/jobs/send_queue.hpp"
#include "mailbox/losses/actor_log.hpp"
#include "mailbox/losses/dead_letter_log.hpp"
#include "mailbox/receive/egress_rings.hpp"
#include "mailbox/receive/progress_thread.hpp"
#include "mailbox/receive/services.hpp"
#include "mailbox/registry/host_registry.hpp"
#include "mailbox/reply/replies.hpp"
#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {

/// Where dropped work and actors' failures are recorded.
struct LossReporting {
  LossReporting(Status& status, const HostRegistry& registry);

  DeadLetterLog dead_letters;
  ActorLog actor_log;
};

/// What takes messages from the nodes and hands them to the user's code.
struct ReceivePath {
  ReceivePath(PortParts parts, const Bodies& bodies, ActorLog& actor_log, SendQueue& send_queue,
              const Topology& topology);

  Services services;
  EgressRings egress_rings;
  ProgressThread progress_thread;
};

/// Senders, futures and inboxes share it with the Runtime, so they may outlive the System.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  Mailbox(const Options& options, const Topology& topology, bool simulated);

  Status status;
  HostRegistry registry;
  LossReporting losses;
  Replies replies;
  SendPath send;
  SendQueue send_queue;
  ReceivePath receive;

  PortParts port_parts() { return {status, registry.ports, replies, losses.dead_letters}; }
};

}  // namespace ringlet::detail
