// Reading the messages in flight between leases; see messages.hpp.
#include "runtime/checkpoint/host_words.hpp"
#include "runtime/checkpoint/messages.hpp"
#include "runtime/checkpoint/tables.hpp"

namespace ringlet::detail {
namespace {

/// Reads one node's queues between leases.
class QueueSource {
 public:
  explicit QueueSource(const NodeMemory& memory)
      : backend_(memory.backend()),
        arena_(memory.node().queues.arena),
        tails_(fetch(backend_, memory.node().queues.tails, memory.node().queue_count())),
        consumers_(fetch(backend_, memory.node().queues.consumers, memory.node().queue_count())) {
    std::size_t pages = 0;
    for (std::size_t i = 0; i < tails_.size(); ++i)
      pages +=
          (tails_[i].tail - consumers_[i].queue.head + arena_.page_words - 1) / arena_.page_words;
    if (pages == 0) return;
    const std::size_t used = ever_used(backend_, arena_.pages) + 1;
    links_ = fetch(backend_, arena_.links, used);
    // Starting a copy costs about as much as moving this many pages.
    constexpr std::size_t pages_per_copy = 8;
    if (pages * pages_per_copy > used)
      words_ = fetch(backend_, arena_.words, used * arena_.page_words);
  }

  const ConsumerState& consumer(u32 queue) const { return consumers_[queue]; }

  void append(u32 queue, std::vector<Word>& words) const {
    QueueHead from = consumers_[queue].queue;
    for (u32 ticket = from.head, tail = tails_[queue].tail; ticket != tail;) {
      if (arena_.page_start(ticket) != from.page.first())
        from.page = {links_[from.page.id() >> 1].next};
      const u32 count = std::min(tail - ticket, from.page.first() + arena_.page_words - ticket);
      const Word* first = &arena_.slot(from.page, ticket);
      const std::vector<Word> page =
          words_.empty() ? fetch(backend_, first, count) : std::vector<Word>{};
      const Word* copy = words_.empty() ? page.data() : words_.data() + (first - arena_.words);
      words.insert(words.end(), copy, copy + count);
      ticket += count;
    }
  }

 private:
  NodeBackend& backend_;
  const Arena& arena_;
  std::vector<QueueTail> tails_;
  std::vector<ConsumerState> consumers_;
  std::vector<PageLinks> links_;
  std::vector<Word> words_;  ///< All pages that were ever used. Empty if they are fetched singly.
};

// Visits the messages in flight, oldest first. A sender has one path to each receiver, and its
// older messages are further along it: so the shards' queues come first, then the channels, and
// then the lanes. tests/spin/migration.pml checks this order.
class InFlight {
 public:
  InFlight(NodeParts parts, const MessageVisitor& visit)
      : hosts_(parts.hosts), node_set_(parts.node_set), visit_(visit) {}

  void read_nodes() {
    std::deque<QueueSource> sources;
    std::vector<std::vector<ChannelState>> states;
    std::vector<std::vector<Word>> unfinished;
    for (auto& of_host : hosts_.each<&unfinished_egress>())
      std::ranges::move(of_host, std::back_inserter(unfinished));
    for (u32 node = 0; node < node_set_.size(); ++node) {
      const Links& links = node_set_[node].node().links;
      read_queues(node, sources.emplace_back(node_set_[node]), unfinished);
      states.push_back(fetch(node_set_[node].backend(), links.states, links.count()));
    }
    for (u32 node = 0; node < node_set_.size(); ++node) read_channels(node, sources[node], states);
  }

  /// A message's `node` is that of its lane.
  void read_lanes() {
    for (const std::vector<LaneWords>& of_host : hosts_.each<&words_in_lanes>()) {
      for (const auto& [node, words] : of_host)
        add_words(words, {node, node, node_set_.size() > 1, true});
    }
  }

 private:
  /// Where a message was found.
  struct Place {
    u32 holder;  ///< The node that can read its body.
    u32 node;
    bool unsplit;  ///< It is in a lane or a channel, where a broadcast is not yet split by shard.
    bool is_lane = false;
  };

  void read_queues(u32 node, const QueueSource& source,
                   std::span<const std::vector<Word>> unfinished) {
    const Queues& queues = node_set_[node].node().queues;
    const u32 actor_queues = queues.for_actors;
    for (u32 queue = 0; queue < actor_queues + (node_set_[node].has_host() ? egress_ring_count : 0);
         ++queue) {
      const ConsumerState& consumer = source.consumer(queue);
      if (consumer.staged.header.bits != 0) add_staged(node, queue, consumer.staged);
      std::vector<Word> words;
      if (queue >= actor_queues)
        words = unfinished[node * egress_ring_count + queue - actor_queues];
      source.append(queue, words);
      if (queue < queues.shards.count) source.append(queues.host_of(queue), words);
      add_words(words, {node, node, false});
    }
  }

  /// Reads the channels that leave `node`. The sender's ring holds every word that the peer has not
  /// received, even between ranks, where the peer reads a copy of that ring.
  void read_channels(u32 node, const QueueSource& source,
                     const std::vector<std::vector<ChannelState>>& states) {
    const Node& sender = node_set_[node].node();
    NodeBackend& backend = node_set_[node].backend();
    const std::vector<RingBuffer> rings = fetch(backend, sender.links.out, sender.links.count());
    for (u32 number = 0; number < rings.size(); ++number) {
      const u32 peer = sender.links.peer_of(number);
      const u32 queue = sender.queues.of_channel(number);
      const u32 received =
          states[peer][node_set_[peer].node().links.number(node, number % sender.links.channels)]
              .received;
      const u32 forwarded = source.consumer(queue).queue.head;
      std::vector<Word> words;
      if (received != forwarded) {
        const std::vector<Word> slots = fetch(backend, &rings[number].slot(0), channel_words);
        for (u32 at = received; at != forwarded; ++at) words.push_back(slots[at % channel_words]);
      }
      source.append(queue, words);
      add_words(words, {node, peer, true});
    }
  }

  void add_words(const std::vector<Word>& words, Place place) {
    std::vector<u32> parts;
    for (std::size_t head = 0, count = 0; head < words.size(); head += count) {
      for (count = 1; header_of(words[head + count - 1]).more();) ++count;
      parts.resize(3 * count);
      for (u32 i = 0; i < count; ++i) unpack(parts.data(), i, words[head + i]);
      add(header_of(words[head]), std::span{parts}.subspan(1), place);
    }
  }

  void add_staged(u32 node, u32 queue, StagedMessage staged) {
    const Node& layout = node_set_[node].node();
    auto held = fetch(node_set_[node].backend(), layout.queues.scratch_of(queue).base,
                      layout.queues.scratch_bytes / sizeof(u32));
    const Scratch scratch{held.data()};
    const u32* body = scratch.body(staged.header);
    // A message that is too long for the scratch space has no receiver, so it may be cut short.
    const auto room = static_cast<std::size_t>(held.data() + held.size() - body);
    const std::span parts{body, std::min<std::size_t>(3 * scratch.words() - 1, room)};
    const Place place{node, node, false};
    if (staged.header.form() != Form::broadcast) {
      if (staged.served == 0) add(staged.header, parts, place);
      return;
    }
    const u64 next = layout.queues.shards.nth_on_shard(node_set_[node].spread_of(staged.header),
                                                       staged.header.index(), staged.served);
    if (next < body[0]) add(staged.header.with_index(static_cast<u32>(next)), parts, place);
  }

  /// Finds the actor that made a request, as the link receiver would have. Null if the request has
  /// ended.
  Header asker_of(TimerToken token) {
    if (!timers_) timers_ = TimerCopy{node_set_}.read().records;
    if (token.record() >= timers_->size()) return {};
    const TimerRecord& record = (*timers_)[token.record()];
    return static_cast<u32>(record.serial) == token.serial() ? Header{record.owner} : Header{};
  }

  void add(Header header, std::span<const u32> body, Place place) {
    u64 token = header.has_token() ? token_of(body.data()) : 0;
    header.bits &= ~(lap_bit | more_bit);
    place.unsplit |= place.is_lane && header.is_question();
    if (place.unsplit && header.form() == Form::timed)
      header = {asker_of({token}).with_form(Form::timed).bits | (header.bits & packed_bit)};
    const std::span message = body.subspan(header.has_token() ? 2 : 0);
    // Drop the broadcast numbers (spawn_order.hpp) that these two forms carry in their tokens. They
    // mean nothing to a rebuilt pool.
    if (header.form() == Form::broadcast) token = body[0];
    if (header.form() == Form::birth) header = header.with_form(Form::tell);
    QueuedMessage stored{header.bits, token, 0, 0, {std::as_bytes(message)}, {}};
    const NodeMemory& holder = node_set_[place.holder];
    if (header.form() == Form::broadcast) {
      stored.run_shift = place.unsplit ? 0 : holder.spread_of(header).run_shift;
      stored.shards = place.unsplit ? 1 : holder.node().queues.shards.count;
    }
    if (header.packed()) {
      const auto head = read_as<PackedHead>(message.data());
      if (head.route() != BodyRoute::in_slots) {
        stored.body = {{holder.node().bodies.of(head.route()).bytes(head.unit()), head.size},
                       nullptr,
                       &holder.backend()};
      }
    }
    visit_(stored, place.node);
  }

  const Hosts& hosts_;
  NodeSet& node_set_;
  const MessageVisitor& visit_;
  std::optional<std::vector<TimerRecord>> timers_;
};

}  // namespace

void for_each_in_nodes(NodeParts parts, const MessageVisitor& visit) {
  InFlight{parts, visit}.read_nodes();
}

void for_each_in_lanes(NodeParts parts, const std::function<Homes(Header)>& homes_of,
                       const MessageVisitor& visit) {
  const MessageVisitor narrow = [&](QueuedMessage& message, u32 lane_node) {
    const Links& links = parts.node_set[lane_node].node().links;
    const Header header{message.header};
    if (links.local.count == 1 || header.form() != Form::broadcast) return visit(message, any_node);
    // Each lane's copy of a broadcast is for the nodes whose messages take that lane.
    const Homes homes = homes_of(header);
    for (u32 node = 0; node < parts.node_set.size(); ++node) {
      const Span there = homes.narrowed({header.index(), static_cast<u32>(message.token)}, node);
      if (!links.is_proxy_of(node) || there.empty()) continue;
      QueuedMessage part = message;
      part.header = header.with_index(there.first).bits;
      part.token = there.end;
      visit(part, node);
    }
  };
  InFlight{parts, narrow}.read_lanes();
}

void for_each_receiver(const QueuedMessage& broadcast, const std::function<void(u32)>& visit) {
  const Shards shards = Shards::of(broadcast.shards);
  const Spread spread{~0U, 0, static_cast<u8>(broadcast.run_shift), 0};
  for (u32 n = 0;; ++n) {
    const u64 index = shards.nth_on_shard(spread, Header{broadcast.header}.index(), n);
    if (index >= broadcast.token) return;
    visit(static_cast<u32>(index));
  }
}

Collector collector_of(const QueuedMessage& question) {
  QuestionTrailer trailer{};
  question.bytes.copy({writable_bytes_of(trailer), sizeof trailer},
                      question.bytes.bytes.size() - sizeof trailer);
  return {trailer.token()};
}

u32 BroadcastSplitter::end_of_used(Header to) {
  const Groups::Record* record = groups_.find(to);
  if (record == nullptr || record->memory.kind != GroupKind::pool) return ~0U;
  const GroupMemory& pool = record->memory;
  if (!pool.parts.front().details.is_open_address(to)) return ~0U;
  const auto [found, fresh] = used_positions_.try_emplace(record);
  if (fresh) found->second = pool.used_positions(node_set_);
  return pool.first().index() + found->second;
}

void BroadcastSplitter::split(QueuedMessage message, u32 node,
                              const std::function<void(const QueuedMessage&)>& visit) {
  const Header header{message.header};
  const Homes homes = groups_.homes_of(header);
  const auto end = static_cast<u32>(message.token);
  if (const u32 used = std::max(end_of_used(header), header.index()); used < end) {
    const auto count = [&](u32 limit) {
      return count_at_home(
          node != any_node ? homes : Homes{}, {~0U, 0, static_cast<u8>(message.run_shift), 0},
          node != any_node ? node : 0, Shards::of(message.shards), header, limit, 0, ~0U);
    };
    const u64 skipped = header.is_question() ? count(end) - count(used) : 0;
    if (const Collector collector = skipped != 0 ? collector_of(message) : Collector{};
        collector.is_open()) {
      const Contribution change{collector, 0 - (skipped << 32), 0, status_ok, 0};
      visit({signal_to(system_actor_on(collector.node(), 0), Signal::contribute).bits,
             0,
             0,
             0,
             {wire_bytes(change)},
             {}});
    }
    if (used == header.index()) return;
    message.token = used;
  }
  bool all_here = true;
  if (node != any_node && homes.chunks != nullptr)
    for_each_receiver(message,
                      [&](u32 index) { all_here = all_here && homes.of(index).node == node; });
  if (all_here) return visit(message);
  for_each_receiver(message, [&](u32 index) {
    if (homes.of(index).node == node)
      visit({header.with_index(index).bits, u64{index} + 1, 0, 1, message.bytes, {}});
  });
}

bool is_part_of_wave(Header header) {
  return header.signal() && signal_of(header) >= Signal::wave_front;
}

}  // namespace ringlet::detail
