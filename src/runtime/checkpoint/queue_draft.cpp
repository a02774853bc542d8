#include <fmt/format.h>

#include <bitset>
#include <ringlet/detail/dispatch/system_actors.hpp>

#include "runtime/checkpoint/messages.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

// A draft maps as much as the real queues have, but only the pages that it touches take memory.
constexpr std::string_view draft_purpose = "a copy of the messages in flight";
constexpr std::size_t port_alignment = alignof(u32);

}  // namespace

QueueDraft::NodeDraft::NodeDraft(const NodeMemory& live)
    : node(live.node()), queues(node, live.grow_queues(0)) {
  Arena& arena = node.queues.arena;
  const u32 pages = arena.pages.capacity;
  words =
      map_sparse_memory((pages + std::size_t{1}) * arena.page_words * sizeof(Word), draft_purpose);
  node.queues.tails = queues.tails.data();
  arena.words = as<Word>(words);
  arena.links = as<PageLinks>(queues.links);
  arena.counters = &queues.credit;
  arena.pages = {nullptr, &queues.pages, nullptr, pages};
  arena.growth = nullptr;
  arena.zeroed_pages = pages;
}

QueueDraft::QueueDraft(NodeParts parts, std::function<const Groups::Record*(Header)> find)
    : parts_(parts), find_(std::move(find)) {
  for (const NodeMemory& memory : parts.node_set) drafts_.emplace_back(memory);
}

QueueDraft::~QueueDraft() {
  for (const u32 unit : borrowed_) parts_.hosts.own().mailbox().send.bodies.to_node().release(unit);
}

Homes QueueDraft::homes_of(Header to) const {
  const Groups::Record* record = find_(to);
  return record != nullptr ? record->memory.homes() : Homes{};
}

Spread QueueDraft::spread_of(Header to, u32 node) const {
  const Groups::Record* record = find_(to);
  return record != nullptr ? record->entries[node].spread : parts_.node_set[node].spread_of(to);
}

void QueueDraft::add(const QueuedMessage& message) {
  const Header header{message.header};
  if (header.group() == host_group) return add_for_port(message);
  const Homes homes = homes_of(header);
  if (header.form() == Form::broadcast) return add_broadcast(message, homes);

  const bool for_system_actor = header.group() == system_actor_group;
  const u32 node =
      for_system_actor ? header.index() / system_actors_per_node : homes.of(header.index()).node;
  if (message.body.bytes.empty()) return post(node, header, message.token, message.bytes.bytes);

  std::vector<std::byte> bytes = message.bytes.values<std::byte>();
  // A system actor passes the body on, perhaps to another node.
  const PackedHead head = place(node, for_system_actor, message.body.on_host().bytes);
  std::memcpy(&bytes.at(0), &head, sizeof head);
  // A host's answer holds a second PackedHead, for the message that the system actor makes of it.
  if (for_system_actor)
    std::memcpy(&bytes.at(sizeof head + sizeof(HostAnswer)), &head, sizeof head);
  post(node, header, message.token, bytes);
}

void QueueDraft::add_for_port(const QueuedMessage& message) {
  const Header header{message.header};
  const Blob body = message.body.on_host();
  Bytes bytes = message.bytes.bytes;
  if (header.packed()) {
    PackedHead head{};
    std::memcpy(&head, bytes.data(), sizeof head);
    bytes = body.bytes.empty() ? bytes.subspan(sizeof head, head.size) : body.bytes;
  }
  for_ports_.push_back({header, header.has_token() ? message.token : 0, bytes.size()});
  port_bytes_.insert(port_bytes_.end(), bytes.begin(), bytes.end());
  // The actor log reads its lines in place.
  port_bytes_.resize((port_bytes_.size() + port_alignment - 1) / port_alignment * port_alignment);
}

void QueueDraft::deliver_to_ports() {
  Host& host = parts_.hosts.own();
  std::size_t at = 0;
  for (const auto [header, token, size] : for_ports_) {
    host.mailbox().receive.egress_rings.pass_on(header, token,
                                                Bytes{port_bytes_}.subspan(at, size));
    at += (size + port_alignment - 1) / port_alignment * port_alignment;
  }
  host.collect_egress();
}

void QueueDraft::add_broadcast(const QueuedMessage& message, const Homes& homes) {
  const Header header{message.header};
  const Span indices{header.index(), static_cast<u32>(message.token)};
  const auto post_singly = [&](u32 index) {
    const Header to = header.with_index(index);
    post(homes.of(index).node, to.with_form(form_of_part(to, true)), index + 1,
         message.bytes.bytes);
  };
  if (indices.end - indices.first == 1) return post_singly(indices.first);

  // On these nodes the receivers no longer share a shard, so each gets a message of its own.
  std::bitset<max_nodes> scattered;
  for (u32 node = 0; node < drafts_.size(); ++node) {
    const Span here = homes.narrowed(indices, node);
    if (here.empty()) continue;
    if (message.shards == 1) {
      split(message, node, here);
    } else if (message.shards == drafts_[node].node.queues.shards.count &&
               message.run_shift == spread_of(header, node).run_shift) {
      post(node, header, here.end, message.bytes.bytes);
    } else {
      scattered.set(node);
    }
  }
  if (scattered.none()) return;
  for_each_receiver(message, [&](u32 index) {
    if (scattered[homes.of(index).node]) post_singly(index);
  });
}

bool QueueDraft::grow(u32 node) {
  const u32 room = drafts_[node].node.queues.room();
  const u32 limit = parts_.node_set[node].grow_queues(2 * room);
  return std::exchange(drafts_[node].queues.credit.limit, limit) != limit;
}

void QueueDraft::check_headroom() {
  for (u32 node = 0; node < drafts_.size(); ++node) {
    const Queues& draft = drafts_[node].node.queues;
    const auto is_crowded = [&] {
      return draft.arena.credit() - draft.arena.limit() < static_cast<i32>(draft.room() / 4);
    };
    const NodeMemory& live = parts_.node_set[node];
    const u32 before = fetch_one(live.backend(), &live.node().queues.arena.counters->credit);
    if (is_crowded()) grow(node);
    if (!is_crowded() || draft.arena.credit() >= static_cast<i32>(before)) continue;
    throw OutOfMemory{
        fmt::format("the messages in flight would take node {}'s queues past three quarters of {}",
                    node, queue_limit_text(parts_.node_set.options()))};
  }
}

void QueueDraft::keep(const QueuedMessage& broadcast, u32 node) {
  const Header header{broadcast.header};
  if (broadcast.shards != 1) return post(node, header, broadcast.token, broadcast.bytes.bytes);
  split(broadcast, node, {header.index(), static_cast<u32>(broadcast.token)});
}

void QueueDraft::split(const QueuedMessage& message, u32 node, Span indices) {
  const Header header{message.header};
  drafts_[node].node.queues.shards.for_each_part(
      spread_of(header, node), indices.first, indices.end, [&](u32 index, bool /*alone*/) {
        post(node, header.with_index(index), indices.end, message.bytes.bytes);
      });
}

void QueueDraft::post(u32 node, Header header, u64 token, Bytes bytes) {
  const Node& draft = drafts_[node].node;
  const u32 queue = draft.queues.shards.owner(spread_of(header, node), header.index());
  while (!draft.queues.post(queue, {header, token, bytes.data(), static_cast<u32>(bytes.size())})) {
    if (grow(node)) continue;
    throw OutOfMemory{fmt::format("the messages in flight would take the queues past {}",
                                  queue_limit_text(parts_.node_set.options()))};
  }
  // The host's earlier messages are among these, so its later ones must wait for them.
  if (queue < draft.queues.shards.count)
    drafts_[node].queues.consumers[queue].order = {.waiting = 1,
                                                   .until = draft.queues.tails[queue].tail};
}

PackedHead QueueDraft::place(u32 node, bool leaves_node, Bytes body) {
  parts_.provide_bodies();
  const auto size = static_cast<u32>(body.size());
  for (const BodyRoute route : {BodyRoute::within_node, BodyRoute::from_node}) {
    if (leaves_node && route == BodyRoute::within_node) continue;
    const BodyRing& live = parts_.node_set[node].node().bodies.of(route);
    BodyDraft& draft =
        route == BodyRoute::within_node ? drafts_[node].within : drafts_[node].outbound;
    if (!draft.units)
      draft.units = map_host_memory(live.capacity * sizeof(BodyHeader), draft_purpose);
    const BodyRing ring{as<BodyHeader>(draft.units), &draft.cursors, live.capacity, 0};
    if (const u32 unit = ring.reserve(size); unit != BodyRing::no_room) {
      std::copy(body.begin(), body.end(), ring.bytes(unit));
      return PackedHead::at(size, route, live.first + unit);
    }
  }
  const BodyRing ring = parts_.hosts.own().mailbox().send.bodies.to_node();
  const u32 unit = node < parts_.node_set.local().size() ? ring.reserve(size) : BodyRing::no_room;
  if (unit == BodyRing::no_room) {
    throw OutOfMemory{
        fmt::format("the packed messages in flight do not fit in Options::body_bytes, {}",
                    parts_.node_set.options().body_bytes)};
  }
  borrowed_.push_back(unit);
  std::copy(body.begin(), body.end(), ring.bytes(unit));
  return PackedHead::at(size, BodyRoute::to_node, unit);
}

void QueueDraft::upload() {
  for (u32 node = 0; node < drafts_.size(); ++node) upload(node);
  borrowed_.clear();
}

void QueueDraft::upload(u32 node) {
  NodeBackend& backend = parts_.node_set[node].backend();
  const Node& live = parts_.node_set[node].node();
  const Arena& arena = live.queues.arena;
  const NodeDraft& draft = drafts_[node];
  // A page that counts as fresh must be zero, so clear those that only the old queues used.
  const std::size_t filled = std::size_t{draft.queues.pages.fresh + 1} * arena.page_words;
  const u32 used_pages = ever_used(backend, arena.pages);
  const std::size_t previously_used = std::size_t{used_pages + 1} * arena.page_words;
  store<Word>(backend, arena.words, {as<Word>(draft.words), filled});
  if (previously_used > filled)
    backend.zero(std::as_writable_bytes(std::span{arena.words + filled, previously_used - filled}));
  refill(backend, arena.pages, 0, {});
  draft.queues.upload(backend, live, used_pages);
  backend.zero(std::as_writable_bytes(std::span{live.counters->lane_flows}));
  store_one(backend, &live.counters->stalled, 0U);
  store_one(backend, &live.counters->pressure, 0U);

  for (const BodyRoute route : {BodyRoute::within_node, BodyRoute::from_node}) {
    const BodyRing& ring = live.bodies.of(route);
    const BodyDraft& bodies = route == BodyRoute::within_node ? draft.within : draft.outbound;
    if (ring.capacity == 0) continue;
    store<BodyHeader>(backend, ring.units + ring.first,
                      {as<BodyHeader>(bodies.units), bodies.cursors.used});
    store_one(backend, ring.cursors, bodies.cursors);
  }
}

}  // namespace ringlet::detail
