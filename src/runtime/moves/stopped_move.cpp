#include "runtime/moves/stopped_move.hpp"

#include <set>

#include "runtime/checkpoint/messages.hpp"
#include "runtime/moves/senders_wait.hpp"

namespace ringlet::detail {
namespace {

/// Releases bodies in the host's ring that the old queues had, and empties the egress rings.
void restart_host(Host& host, const std::set<u32>& bodies) {
  for (const u32 unit : bodies) host.mailbox().send.bodies.to_node().release(unit);
  host.mailbox().receive.egress_rings.restart();
}

/// The constructor does all that can be refused.
class QueueRewrite {
 public:
  QueueRewrite(NodeParts parts, const Groups& groups, const MovedGroups& moved)
      : parts_(parts),
        node_set_(parts.node_set),
        splitter_(parts.node_set, groups),
        moved_(moved),
        queues_(parts, [&moved](Header to) { return moved.find(to); }),
        host_bodies_(parts.node_set.ranks().size()) {
    parts.hosts.each<&Host::collect_egress>();
    restart_phase(Header::address(flush_group, 0), 0,
                  [&](u32 node) { return node_set_[node].flush_state(); });
    for (const auto& [id, record] : groups.records()) {
      if (record.entries.front().type != phase_type) continue;
      restart_phase(record.memory.first(), record.memory.builtin_home(),
                    [&parts = record.memory.parts](u32 node) {
                      return reinterpret_cast<PhaseState*>(parts[node].states);
                    });
    }
    for_each_in_nodes(parts,
                      [&](const QueuedMessage& message, u32 node) { redirect(message, node); });
    queues_.check_headroom();
  }

  void upload() {
    const std::vector<std::vector<u32>> in_links = node_set_.reset_links();
    for (u32 rank = 0; rank < parts_.hosts.size(); ++rank) {
      host_bodies_[rank].insert(in_links[rank].begin(), in_links[rank].end());
      parts_.hosts[rank].call<&restart_host>(host_bodies_[rank]);
    }
    queues_.upload();
    for (const PhaseReset& phase : phases_)
      store_one(node_set_[phase.node].backend(), phase.at, phase.state);
    queues_.deliver_to_ports();
  }

 private:
  struct PhaseReset {
    u32 node;
    PhaseState* at;
    PhaseState state;
  };

  /// Drops a phase's wave, and queues its waiter's request again. A wave relies on the order of the
  /// queues, and on stamps that a move may replace.
  void restart_phase(Header address, u32 home, const std::function<PhaseState*(u32)>& state_on) {
    const PhaseState state = fetch_one(node_set_[home].backend(), state_on(home));
    if (state.waves == 0) return;
    const Header again =
        signal_to(address, Signal::await_quiet, state.asker != 0 ? Form::ask : Form::tell);
    queues_.add({again.bits, state.asker, 0, 0, {wire_bytes(state.listener)}, {}});
    PhaseState fresh{};
    std::copy_n(state.groups, max_phase_groups, fresh.groups);
    for (u32 node = 0; node < node_set_.size(); ++node)
      phases_.push_back({node, state_on(node), fresh});
  }

  void redirect(const QueuedMessage& message, u32 node) {
    const Header header{message.header};
    if (is_part_of_wave(header)) return;
    if (header.form() != Form::broadcast) {
      queues_.add(message);
      if (message.body.bytes.empty()) return;
      // The nodes' body rings are replaced whole. The hosts' are in use, so their bodies are
      // released one by one, now that the draft has copies.
      const auto head =
          read_as<PackedHead>(reinterpret_cast<const u32*>(message.bytes.bytes.data()));
      if (head.route() == BodyRoute::to_node)
        host_bodies_[node_set_.rank_of_node()[node_set_.number_of(*message.body.node)]].insert(
            head.unit());
    } else if (moved_.has(header)) {
      splitter_.split(message, node, [&](const QueuedMessage& each) { queues_.add(each); });
    } else {
      queues_.keep(message, node);
    }
  }

  NodeParts parts_;
  NodeSet& node_set_;
  BroadcastSplitter splitter_;
  const MovedGroups& moved_;
  QueueDraft queues_;
  std::vector<PhaseReset> phases_;
  std::vector<std::set<u32>> host_bodies_;  ///< By rank.
};

}  // namespace

void move_stopped(NodeParts parts, MovedGroups& moved) {
  take_in_lanes(parts);
  moved.look();
  moved.copy();
  moved.prepare();
  QueueRewrite queues{parts, moved.groups(), moved};
  do_or_fail(parts.leases, [&] {
    queues.upload();
    moved.commit();
    parts.leases.note_work();
  });
}

}  // namespace ringlet::detail
