// Connects the mailbox's parts, and defines the functions to which public headers pass a Mailbox.
#include "mailbox/mailbox.hpp"

#include <ringlet/detail/host/serving.hpp>

#include "mailbox/jobs/queued_sends.hpp"
#include "mailbox/receive/inbox.hpp"
#include "mailbox/send/packed_send.hpp"

namespace ringlet::detail {

LossReporting::LossReporting(Status& status, const HostRegistry& registry)
    : dead_letters(status, registry.receiver_names, registry.ports),
      actor_log(status, registry.receiver_names, dead_letters) {}

ReceivePath::ReceivePath(PortParts parts, const Bodies& bodies, ActorLog& actor_log,
                         SendQueue& send_queue, const Topology& topology)
    : services(parts),
      egress_rings(parts, bodies, actor_log, topology),
      progress_thread(parts, egress_rings, send_queue) {}

Mailbox::Mailbox(const Options& options, const Topology& topology, bool simulated)
    : status({*this, *this}, options, simulated),
      registry(status.checkpoint_barrier, topology.host),
      losses(status, registry),
      replies(
          status, losses.dead_letters,
          [this](u64 request, u32 outcome, Bytes value, bool packed) {
            queue_answer(send_queue, losses.dead_letters, request, outcome, value, packed);
          },
          topology.nodes.front().allocate, topology.host),
      send(status, registry.ports, replies, topology),
      send_queue(send),
      receive(port_parts(), send.bodies, losses.actor_log, send_queue, topology) {}

void answer(Mailbox& mailbox, u64 promise, Bytes value, bool packed) {
  mailbox.status.refuse_if_inherited();
  if (packed) check_packed_size(mailbox.status.options, value.size());
  mailbox.replies.settle(promise, status_ok, value, packed);
}

void refuse(Mailbox& mailbox, u64 promise, std::int32_t code, std::string_view text) {
  mailbox.status.refuse_if_inherited();
  mailbox.replies.settle(promise, status_failed, wire_bytes(Failure{code, text}));
}

void refuse_malformed(Mailbox& mailbox, u64 promise, const Deserializer& from) {
  mailbox.receive.services.refuse_malformed(promise, from);
}

std::shared_ptr<InboxPort> open_inbox(Mailbox& mailbox, const PortSignature& signature,
                                      const InboxOptions& options) {
  return open_inbox(mailbox.port_parts(), mailbox.receive.egress_rings, signature, options);
}

}  // namespace ringlet::detail
