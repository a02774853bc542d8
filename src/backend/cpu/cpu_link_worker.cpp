#include "backend/cpu/cpu_link_worker.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

constexpr u32 words_per_step = 1024;

}  // namespace

CpuLinkWorker::CpuLinkWorker(const Node& node, const Lease& lease, u32 shard, BulkSender& sends)
    : node_(node), lease_(lease), sends_(sends) {
  const u32 shards = node.queues.shards.count;
  for (u32 lane = shard; lane < max_lanes; lane += shards) {
    if (lease.lanes[lane] != nullptr) lanes_.push_back(lane);
  }
  for (u32 egress_ring = shards - 1 - shard; egress_ring < egress_ring_count;
       egress_ring += shards) {
    const u32 queue = node.queues.for_actors + egress_ring;
    egress_workers_.push_back({queue, node.egress_rings[egress_ring], node.queues.reader(queue)});
  }
  for (u32 number = shard; number < node.links.count(); number += shards) {
    const u32 queue = node.queues.of_channel(number);
    channels_.push_back(number);
    egress_workers_.push_back({queue, node.links.out[number], node.queues.reader(queue)});
  }
}

bool CpuLinkWorker::poll_inbound() {
  const Links& links = node_.links;
  bool any = false;
  for (const u32 lane : lanes_) {
    const RingBuffer ring = lease_.lane(lane);
    u32& head = node_.counters->lane_heads[lane];
    // A lane's words may be taken only once their sender has published the tail.
    if (ring.tail() == head) continue;
    any |= receive(RingRules::of_lane(node_, lane, node_.counters->lane_flows[lane]), ring, head);
  }
  for (const u32 number : channels_) {
    u32 head = links.states[number].received;
    any |= receive(RingRules::of_channel(node_, number), links.in[number], head);
    update_receiver_state(node_, number, head);
  }
  return any;
}

bool CpuLinkWorker::receive(const RingRules& rules, const RingBuffer& ring, u32& head) {
  read_batch(rules, ring, head);
  u32 taken = sends_.size();
  if (taken != 0 && rules.pay(taken) == RingRules::Verdict::paid) {
    sends_.send([&](u32 queue, u32 end) { rules.note_sent(queue, end); });
  } else {
    const u32 wanted = std::max(std::exchange(taken, 0), 1U);
    sends_.keep(0);
    for (u32 words = 1; words != 0 && taken < wanted; taken += words)
      words = receive_one(rules, ring, head + taken);
  }
  if (taken != 0) ring.publish_head(head += taken);
  return taken != 0;
}

void CpuLinkWorker::read_batch(const RingRules& rules, const RingBuffer& ring, u32 head) {
  const bool is_lane = rules.kind == RingRules::Kind::lane;
  const u32 most = std::min(words_per_step, is_lane ? ring.tail() - head : ring.capacity);
  u32 whole = 0;
  for (u32 at = head; at != head + most; ++at) {
    const Word word = ring.peek(at);
    const Header header = header_of(word);
    if (!ring.holds(at, word) || RingRules::needs_splitting(node_, header)) break;
    if (header.is_head()) {
      const RoutedHead routed = rules.route(word);
      sends_.add_head(routed.head, routed.queue);
    } else {
      sends_.add_continuation(word);
    }
    if (!header.more()) whole = sends_.size();
  }
  sends_.keep(whole);
}

u32 CpuLinkWorker::receive_one(const RingRules& rules, const RingBuffer& ring, u32 head) const {
  const u32 words = ring.whole_message(head);
  if (words == 0) return 0;
  Word last = ring.await(head + words - 1);
  const auto word_at = [&](u32 i) { return i + 1 == words ? last : ring.await(head + i); };
  const Word first = word_at(0);
  if (is_lane_signal(header_of(first), Signal::await_lane))
    return awaited_lane_has_passed(first, last) ? words : 0;
  if (rules.awaits_collector(first, last)) return 0;
  const bool many = RingRules::needs_splitting(node_, header_of(first)) &&
                    header_of(first).form() == Form::broadcast;
  BroadcastParts parts = rules.parts_of(many ? first : Word{});
  const bool wave = RingRules::is_wave(header_of(first));
  const u32 deposit = wave ? 0 : many ? rules.deposit_for(parts, words) : words;
  const RingRules::Verdict verdict = wave ? RingRules::Verdict::paid : rules.pay(deposit);
  if (verdict == RingRules::Verdict::wait) return 0;

  u32 credit = verdict == RingRules::Verdict::paid ? deposit : 0;
  const auto copy = [&](RoutedHead routed) {
    if (credit < words && !node_.queues.arena.pay_or_grow(words - credit)) return false;
    credit -= std::min(credit, words);
    const QueueWriter queue = node_.queues.writer(routed.queue);
    Claim claim = queue.claim(words);
    for (u32 i = 0; i < words; ++i)
      queue.write(claim.page, claim.ticket + i, i == 0 ? routed.head : word_at(i));
    rules.note_sent(routed.queue, claim.ticket + words);
    return true;
  };
  if (wave) {
    receive_wave(node_, first, word_at(1));
  } else if (verdict == RingRules::Verdict::lose) {
    rules.lose(word_at);
  } else if (!many) {
    copy(rules.route(first));
  } else if (!rules.is_hosts_question(first) || rules.prepare_question(first, last)) {
    parts.draw_number();
    for (u32 i = 0; i < parts.size(); ++i) {
      const BroadcastPart part = parts[i];
      if (part.end != 0 && !copy(rules.route(part))) rules.lose_part(parts, part, last);
    }
  }
  node_.queues.arena.refund(credit);
  return words;
}

bool CpuLinkWorker::poll_outbound() {
  bool any = false;
  for (EgressWorker& each : egress_workers_) any |= forward(each);
  return any;
}

bool CpuLinkWorker::forward(EgressWorker& egress) const {
  QueueReader& reader = egress.reader;
  Word word{};
  u32 count = 0;
  bool blocked = false;
  if (reader.peek(0, word)) {
    const u32 room = egress.ring.limit() - reader.head();
    for (; count < std::min(room, words_per_step) && reader.peek(0, word); ++count) {
      egress.ring.write(reader.head(), word);
      reader.advance(1);
    }
    blocked = count == room;
    if (count != 0) node_.queues.arena.refund(count);
  }
  const u32 first_channel = node_.queues.of_channel(0);
  if (egress.queue < first_channel) return count != 0;
  if (count != 0) {
    // A lane that has crowded the channel waits for its head.
    publish(node_.queues.consumers[egress.queue].queue.head, reader.head());
    egress.ring.publish_tail(reader.head());
    announce_input(node_, egress.queue - first_channel);
  }
  update_sender_state(node_, egress.queue - first_channel, blocked, reader.head());
  return count != 0;
}

void CpuLinkWorker::leave() const {
  for (const EgressWorker& egress : egress_workers_) {
    // The metrics read the head at any time.
    QueueHead& saved = node_.queues.consumers[egress.queue].queue;
    publish(saved.head, egress.reader.head());
    saved.page = egress.reader.save().page;
  }
}

}  // namespace ringlet::detail
