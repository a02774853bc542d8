#include "runtime/node_memory.hpp"

#include <bit>
#include <ringlet/detail/node/handler_ending.hpp>

#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

/// A shard that holds this much credit can always fill its outbox.
constexpr u32 max_grant = 4096;
/// What queues without a cap can hold at first. The host is held back before they must grow.
constexpr std::size_t first_queue_bytes = std::size_t{128} << 20;

// A GPU maps memory in steps of 2 MiB, which these sizes just fill.
constexpr std::size_t first_heap_bytes = (std::size_t{2} << 20) - Heap::item_bytes;
constexpr u32 first_timers = 29'000;
constexpr u32 first_monitors = 87'000;

static_assert(first_ticket % (2 * max_page_words) == 0, "a queue starts on an even page");

/// The scratch has room for one staged message, or for all the long messages of a batch.
u32 scratch_bytes_for(u32 largest_message) {
  return std::max<u32>(Scratch::bytes_for(largest_message), Batch::capacity * sizeof(Word));
}

void set_rate(Meters& meters, u32 sample_every) {
  meters.threshold = sample_every == 0 ? 0 : most_sample_every / sample_every;
}

}  // namespace

EmptyQueues::EmptyQueues(const Node& node, u32 limit)
    : tails(node.queue_count()),
      consumers(tails.size()),
      links(map_sparse_memory((node.queues.arena.pages.capacity + 1) * sizeof(PageLinks),
                              "the queues")),
      credit{.credit = node.queues.full_credit,
             .limit = limit,
             .admission = 1,
             .lane_turns = {},
             .channel_turns = {},
             .asking = 1,
             .asked_at = 0,
             .looked_at = 0,
             .refused_at = 0},
      pages(FreeCounters::of(0, node.queue_count(), node.queues.arena.pages.capacity)) {
  // Each queue starts with its first page, as if another had come before it.
  const PageRef before_first = PageRef::at(first_ticket - node.queues.arena.page_words, 0);
  for (u32 queue = 0; queue < node.queue_count(); ++queue) {
    const PageRef first = PageRef::at(first_ticket, fresh_page(queue + 1));
    tails[queue] = {first_ticket, 0, {first.bits, before_first.bits}};
    consumers[queue] = {{first_ticket, first}};
    as<PageLinks>(links)[queue + 1].previous = before_first.bits;
  }
}

void EmptyQueues::upload(NodeBackend& backend, const Node& node, u32 used_pages) const {
  store<QueueTail>(backend, node.queues.tails, tails);
  // The groups' stamps stay, so the consumers go on counting their rounds.
  std::vector<ConsumerState> states = fetch(backend, node.queues.consumers, consumers.size());
  for (std::size_t queue = 0; queue < states.size(); ++queue) {
    const u64 rounds = Progress::in(states[queue].progress).rounds;
    states[queue] = consumers[queue];
    states[queue].progress = Progress{rounds}.word();
  }
  store<ConsumerState>(backend, node.queues.consumers, states);
  store<PageLinks>(backend, node.queues.arena.links,
                   {as<PageLinks>(links), std::max(used_pages, pages.fresh) + std::size_t{1}});
  store_one(backend, node.queues.waves, Waves{});
  store_one(backend, node.queues.arena.counters, credit);
  store_one(backend, node.queues.arena.pages.counters, pages);
}

NodeMemory::NodeMemory(NodeBackend& backend, const Options& options, const NodeLinks& node_links,
                       u32 host_nodes)
    : backend_(backend), options_(options), owned_(backend) {
  const NodeShape shape = backend.shape();
  node_.queues.shards = Shards::of(shape.shards);
  node_.queues.for_actors = shape.shards + shape.dedicated_blocks;
  node_.ingress_blocks = shape.ingress_blocks;
  node_.links = node_links.links;
  node_.control = node_links.control;
  node_.revision = 0U - 2;
  build_queues(shape);
  build_heap();

  constexpr std::string_view purpose = "the table of groups";
  node_.groups.entries = groups_ = owned_.allocate<GroupEntry>(table_entries, purpose);
  node_.groups.details = details_ = owned_.allocate<GroupDetails*>(table_entries, purpose);
  if (node_.linked()) node_.links.homes = homes_ = owned_.allocate<Homes>(table_entries, purpose);
  node_.buffers = buffers_ = owned_.allocate<BufferEntry>(table_entries, "the table of buffers");
  node_.groups.expiring = expiring_groups_ =
      owned_.allocate<GroupDetails*>(table_entries / ids_per_pool, purpose);
  node_.stop_flags = owned_.allocate<StopFlag>(shape.blocks, "the stop flags");
  node_.queues.scratch_bytes = scratch_bytes_for(shape.largest_message);
  node_.queues.scratch = owned_.allocate<std::byte>(
      std::size_t{node_.queues.for_actors} * node_.queues.scratch_bytes, "unpacking messages");
  node_.queues.failures = owned_.allocate<FailureRecord>(
      std::size_t{node_.queues.for_actors} * (shape.blocks != 0 ? large_block_threads : 1),
      "handlers' failures");
  const u32 self = node_.links.self;
  std::ranges::copy(node_links.egress_rings, node_.egress_rings);
  const auto proxy = static_cast<u16>(has_host() ? self : LocalNodes{0, host_nodes}.proxy_of(self));
  set_homes(host_group, 1, {nullptr, nullptr, 0, ~0U, 0, proxy, 0});

  NodeCounters counters{};
  std::fill_n(counters.lane_heads, max_lanes, first_ticket);
  node_.counters = owned_.upload(std::vector{counters});
  node_.meters.node = owned_.allocate<NodeMeters>(1, "the metrics");
  set_rate(node_.meters, options.sample_every);
  build_system_actors();
}

void NodeMemory::build_system_actors() {
  constexpr Spread one_each{~0U, 0, 0, 0};
  flush_ = owned_.allocate<PhaseState>(1, "a phase");
  const u32 nodes = node_.links.nodes;
  const u32 system_actors = nodes * system_actors_per_node;
  set_group(system_actor_group, 1, {nullptr, one_each, 0, system_actors, system_actor_type},
            nullptr);
  set_group(flush_group, 1, {reinterpret_cast<std::byte*>(flush_), one_each, 0, 1, phase_type},
            nullptr);
  if (!node_.linked()) return;
  // Each node rejects what is for the null address itself.
  set_homes(null_group, 1, {nullptr, nullptr, 0, ~0U, 0, static_cast<u16>(node_.links.self), 0});
  std::vector<Home> chunks;
  std::vector<Span> spans;
  for (u32 node = 0; node < nodes; ++node) {
    chunks.push_back({node, 0});
    spans.push_back({node * system_actors_per_node, (node + 1) * system_actors_per_node});
  }
  set_homes(system_actor_group, 1,
            {owned_.upload(chunks), owned_.upload(spans), 0, ~0U, system_actors, 0,
             static_cast<u8>(std::countr_zero(system_actors_per_node))});
}

void NodeMemory::build_queues(const NodeShape& shape) {
  const u32 queues = node_.queue_count();
  const auto credit = static_cast<u32>(nominal_queue_bytes(options_) / sizeof(Word));
  node_.queues.full_credit = credit;
  // A shard holds up to three grants, and all workers together under a sixteenth of the credit.
  node_.queues.grant = std::min(credit / (48 * shape.workers), max_grant);
  node_.queues.ingress_floor = credit - credit / 4;
  // What the lanes pass in one turnover may stay until the end of the next; see ring_flow.hpp.
  // With links, the node splits the host's broadcasts, and so takes all the parts of one at once.
  const u32 split = node_.linked() ? (shape.shards + node_.links.nodes) * max_message_words : 0;
  node_.queues.host_reserve =
      2 * (credit / 32 + std::max(std::min(split, credit / 2), max_message_words));

  Arena& arena = node_.queues.arena;
  arena.page_words =
      std::clamp(std::bit_floor(credit / (queues * 16)), min_page_words, max_page_words);
  // A shard writes a spilled message to its receiver's queue before it frees the spill's pages.
  const u32 copying = shape.shards * (max_message_words / arena.page_words + 1);
  const std::size_t other_pages =
      node_.queues.host_reserve / arena.page_words + 3 + slack_pages * queues + copying;
  const std::size_t other_bytes = other_pages * arena.page_words * sizeof(Word);
  const std::size_t least = other_bytes + options_.queue_bytes.value_or(first_queue_bytes);
  const std::size_t most = other_bytes + options_.queue_bytes.value_or(max_queue_bytes);
  const auto pages_in = [&](std::size_t bytes) {
    return static_cast<u32>(bytes / sizeof(Word) / arena.page_words - 1);
  };
  const u32 pages = pages_in(most);
  constexpr std::string_view purpose = "the queues";
  const auto words_in = [](std::size_t bytes) { return static_cast<u32>(bytes / sizeof(Word)); };
  slots_ =
      backend_.allocate_growing({{8 * sizeof(Word)},
                                 words_in(least),
                                 words_in(most),
                                 false,
                                 options_.queue_bytes ? "Options::queue_bytes" : "the queues"});
  least_slot_bytes_ = least;
  arena.words = reinterpret_cast<Word*>(slots_.arrays.front());
  // The CPU's pages take memory only once they are used, so all are made usable at once.
  if (backend_.kind() == Backend::cpu) {
    backend_.grow(slots_.growth, slots_.most);
  } else if (least < most) {
    arena.growth = slots_.growth;
  }
  arena.nominal_words = static_cast<u32>(other_bytes / sizeof(Word)) + credit;
  arena.zeroed_pages = backend_.kind() == Backend::cpu ? pages : pages_in(least);
  arena.links = owned_.allocate<PageLinks>(pages + 1, purpose);
  arena.pages = owned_.table({{}, pages, pages, true, std::string{purpose}}).free;
  arena.counters = owned_.allocate<ArenaCounters>(1, purpose);
  node_.queues.tails = owned_.allocate<QueueTail>(queues, purpose);
  node_.queues.consumers = owned_.allocate<ConsumerState>(queues, purpose);
  node_.queues.waves = owned_.allocate<Waves>(1, purpose);
  if (shape.blocks != 0) {
    node_.queues.running =
        owned_.allocate<u32>(std::size_t{node_.queues.for_actors} * large_block_threads, purpose);
  }
  EmptyQueues{node_, grow_queues(0)}.upload(backend_, node_, 0);
}

void NodeMemory::build_heap() {
  constexpr std::string_view purpose = "the heap";
  const auto most =
      static_cast<u32>(options_.heap_bytes.value_or(max_heap_bytes) / Heap::item_bytes);
  const u32 first = std::min(static_cast<u32>(first_heap_bytes / Heap::item_bytes), most / 2);
  const GrowingArrays bytes =
      owned_.growing({{8 * Heap::item_bytes}, first, most, false, std::string{purpose}});
  const u32 shards = node_.queues.shards.count;
  node_.heap = {bytes.arrays.front(),
                owned_.upload(std::vector{HeapCounters{0, 0, {first, 0, 0}}}, purpose),
                owned_.allocate<FreeBlocks>(Heap::places_for(shards), purpose),
                bytes.growth,
                shards,
                bytes.most};
}

u32 NodeMemory::grow_queues(u32 words) const {
  const u32 nominal = node_.queues.arena.nominal_words;
  return nominal - backend_.grow(slots_.growth, u64{nominal} - node_.queues.full_credit + words);
}

std::size_t NodeMemory::bytes() const {
  // The CPU's slots take memory only once they are used.
  if (backend_.kind() == Backend::cpu) return owned_.bytes() + least_slot_bytes_;
  return owned_.bytes() + backend_.grow(slots_.growth, 0) * sizeof(Word);
}

void NodeMemory::set_group(u32 first_id, u32 ids, const GroupEntry& entry, GroupDetails* details) {
  spreads_[first_id] = entry.spread;
  store<GroupEntry>(backend_, groups_ + first_id, std::vector(ids, entry));
  if (details != nullptr)
    store<GroupDetails*>(backend_, details_ + first_id, std::vector(ids, details));
}

void NodeMemory::set_expiring(u32 first_id, GroupDetails* details) {
  if (expiring_.erase(first_id) == 0 && details == nullptr) return;
  if (details != nullptr) expiring_[first_id] = details;
  std::vector<GroupDetails*> listed;
  listed.reserve(expiring_.size());
  for (const auto& [id, each] : expiring_) listed.push_back(each);
  store<GroupDetails*>(backend_, expiring_groups_, listed);
  revised().groups.expiring_count = static_cast<u32>(listed.size());
}

void NodeMemory::set_homes(u32 first_id, u32 ids, const Homes& homes) {
  if (node_.linked()) store<Homes>(backend_, homes_ + first_id, std::vector(ids, homes));
}

Spread NodeMemory::spread_of(Header address) const {
  const auto found = spreads_.find(first_id_of(address));
  return found != spreads_.end() ? found->second : Spread{};
}

Spread NodeMemory::next_spread(Header first, u32 position_mask, u32 here, u32 positions,
                               std::size_t state_size) {
  const NodeShape shape = backend_.shape();
  // Runs shrink until each shard gets many, so that a small group is still spread evenly. A pool
  // may hold few actors for its size, all near its start. The placement has no say, so that the
  // broadcasts in flight still fit the runs after a move and a restore.
  const u32 expected = positions / node_.links.nodes;
  const std::size_t longest = first.pooled() ? 1 : expected / (std::size_t{shape.shards} * 32);
  const std::size_t run =
      std::bit_floor(std::max<std::size_t>(1, std::min(shape.run_bytes / state_size, longest)));
  const std::size_t first_run = (first.index() & position_mask) / run;
  const Spread spread{
      position_mask,
      static_cast<u16>((next_shard_ + shape.shards - first_run % shape.shards) % shape.shards),
      static_cast<u8>(std::countr_zero(run)), 0};
  next_shard_ = static_cast<u32>((next_shard_ + (here + run - 1) / run) % shape.shards);
  return spread;
}

void NodeMemory::set_timer_homes(std::span<const u16> homes) {
  store<u16>(backend_, timer_homes_, homes);
  revised().timers.listed = static_cast<u32>(homes.size());
  const Links& links = node_.links;
  timers_gained_ = std::ranges::count(homes, links.self) -
                   share_of_timers(node_.timers.listed, links.nodes, links.self);
}

void NodeMemory::set_buffer(u32 place, const BufferEntry& entry) {
  store<BufferEntry>(backend_, buffers_ + place, {&entry, 1});
}

void NodeMemory::set_dedicated_actor(u32 number, DedicatedActor dedicated) {
  revised().dedicated.actors[number] = dedicated;
  node_.dedicated.opened = std::max(node_.dedicated.opened, number + 1);
}

void NodeMemory::prepare_for_code(u32 largest_message) {
  const Node before = revised();
  const u32 bytes = scratch_bytes_for(largest_message);
  if (bytes <= before.queues.scratch_bytes) return;
  const auto consumers = fetch(backend_, node_.queues.consumers, node_.queues.for_actors);
  node_.queues.scratch = owned_.allocate<std::byte>(std::size_t{node_.queues.for_actors} * bytes,
                                                    "unpacking messages");
  node_.queues.scratch_bytes = bytes;
  for (u32 queue = 0; queue < node_.queues.for_actors; ++queue) {
    if (consumers[queue].staged.header.bits == 0) continue;
    backend_.copy(
        {writable_bytes_of(*node_.queues.scratch_of(queue).base), before.queues.scratch_bytes},
        bytes_of(*before.queues.scratch_of(queue).base));
  }
}

void NodeMemory::set_trace(std::span<Sample> room, u32 sample_every) {
  store_one(backend_, &node_.meters.node->traced, u64{0});
  Meters& meters = revised().meters;
  meters.trace = room.data();
  meters.trace_capacity = static_cast<u32>(room.size());
  set_rate(meters, sample_every);
}

void NodeMemory::provide_meters(u32 type_number, const ActorType& type) {
  if (type_number >= type_meters_) {
    const u32 count = std::max(2 * type_number, 64U);
    auto* meters = owned_.allocate<TypeMeters>(count, "the metrics");
    if (type_meters_ != 0) {
      backend_.copy(std::as_writable_bytes(std::span{meters, type_meters_}),
                    bytes_of(*node_.meters.types));
    }
    revised().meters.types = meters;
    type_meters_ = count;
  }
  metered_types_.insert_or_assign(type_number, MeteredType::of(type));
}

void NodeMemory::provide_timers() {
  if (node_.timers.size != 0) return;
  const auto count = static_cast<u32>(options_.max_timers);
  const Links& links = node_.links;
  // One item of the table is a record for each node. Two bits of a leaf cover each deadline.
  const u64 each = links.nodes;
  const u32 items = share_of_timers(count, links.nodes, 0);
  AllocationSet owner{backend_};
  ItemTable table = owner.table(
      {{8 * sizeof(TimerRecord) * each, 64 * each, 2 * each, node_.linked() ? 16 * each : 0},
       std::min(items, first_timers / links.nodes),
       items,
       true,
       "timers and requests"},
      links.nodes);
  table.free.capacity =
      std::min(table.free.capacity, share_of_timers(count, links.nodes, links.self));
  timer_homes_ = table.array<u16>(3);
  owned_.adopt(owner);
  revised().timers = {table.array<TimerRecord>(0),
                      {table.array<u64>(1), table.array<u64>(2)},
                      table.free,
                      count,
                      links.nodes,
                      links.self,
                      0,
                      timer_homes_};
}

void NodeMemory::provide_monitors() {
  if (node_.monitors.free.capacity != 0) return;
  const auto count = static_cast<u32>(options_.max_monitors);
  AllocationSet owner{backend_};
  const ItemTable table = owner.table(
      {{8 * sizeof(Monitor)}, std::min(count, first_monitors), count, true, "monitors"});
  owned_.adopt(owner);
  revised().monitors = {table.array<Monitor>(0), table.free};
}

void NodeMemory::provide_bodies(BodyRing outbound) {
  if (node_.bodies.of(BodyRoute::within_node).capacity != 0) return;
  const u32 units = outbound.capacity;
  const std::vector unlocked{BodyCursors{1, 0, 0}};
  AllocationSet rings{backend_};
  const BodyRing within{rings.allocate<BodyHeader>(units, "Options::body_bytes"),
                        rings.upload(unlocked), units, 0};
  outbound.cursors = rings.upload(unlocked);
  owned_.adopt(rings);
  revised().bodies.by_route[0] = {outbound.units, nullptr, units, 0};
  node_.bodies.by_route[1] = within;
  node_.bodies.by_route[2] = outbound;
}

}  // namespace ringlet::detail
