#include "runtime/node_memory.hpp"

#include <bit>
#include <ringlet/phase_actor.cuh>

namespace ringlet::detail {
namespace {

constexpr u32 max_page_words = 256;
constexpr u32 max_grant = 256;

static_assert(first_ticket % (2 * max_page_words) == 0, "a queue starts on an even page");

}  // namespace

NodeMemory::NodeMemory(NodeBackend& backend, const Options& options, const Outlets& outlets)
    : backend_(backend), options_(options), owned_(backend) {
  const NodeShape shape = backend.shape();
  node_.shards = Shards::of(shape.shards);
  node_.actor_queues = shape.shards + shape.seats;
  node_.intake_blocks = shape.intake_blocks;
  build_queues(options, shape);

  node_.groups = groups_ = owned_.allocate<GroupEntry>(table_entries, "the table of groups");
  node_.details = details_ = owned_.allocate<GroupDetails*>(table_entries, "the table of groups");
  node_.buffers = buffers_ = owned_.allocate<BufferEntry>(table_entries, "the table of buffers");
  node_.stop_flags = owned_.allocate<StopFlag>(shape.blocks, "the stop flags");
  node_.scratch_bytes = Scratch::bytes_for(shape.largest_message);
  node_.scratch = owned_.allocate<std::byte>(std::size_t{node_.actor_queues} * node_.scratch_bytes,
                                             "unpacking messages");
  for (u32 outlet = 0; outlet < outlet_count; ++outlet)
    node_.outlets[outlet] = outlets.ring(outlet);

  NodeCounters counters{};
  std::fill_n(counters.lane_heads, max_lanes, first_ticket);
  node_.counters = owned_.upload(std::vector{counters});

  shared_memory_ = backend.host_allocator()(sizeof(Shared), "reports");
  shared_ = as<Shared>(shared_memory_);
  node_.control = &shared_->control;
  build_clerks(shape);
}

void NodeMemory::build_clerks(const NodeShape& shape) {
  constexpr Spread one_each{~0U, 0, 0, 0};
  constexpr Spread one_each_seat{~0U, 0, 0, 1};
  auto* flush = reinterpret_cast<std::byte*>(owned_.allocate<PhaseState>(1, "a phase"));
  static_assert(seat_clerk_group == clerk_group + 1 && flush_group == clerk_group + 2);
  const GroupEntry entries[] = {{nullptr, one_each, 0, shape.shards, clerk_type},
                                {nullptr, one_each_seat, 0, shape.seats, clerk_type},
                                {flush, one_each, 0, 1, phase_type}};
  store<GroupEntry>(backend_, groups_ + clerk_group, entries);
}

void NodeMemory::build_queues(const Options& options, const NodeShape& shape) {
  const u32 queues = node_.queue_count();
  const auto credit = static_cast<u32>(options.queue_bytes / sizeof(Word));
  // What all workers hold between them stays under a sixteenth of the credit.
  node_.grant = std::min(credit / (32 * shape.workers), max_grant);
  node_.intake_floor = credit - credit / 4;

  Arena& arena = node_.arena;
  arena.page_words =
      std::clamp(std::bit_floor(credit / (queues * 64)), min_page_words, max_page_words);
  const u32 pages = credit / arena.page_words + 1 + slack_pages * queues;
  arena.words =
      owned_.allocate<Word>(std::size_t{pages + 1} * arena.page_words, "Options::queue_bytes");

  // Each queue starts with its first page, as if another had come before it.
  std::vector<QueueTail> tails(queues);
  std::vector<ConsumerState> consumers(queues);
  std::vector<PageLinks> links(pages + 1);
  const PageRef before_first = PageRef::at(first_ticket - arena.page_words, 0);
  for (u32 queue = 0; queue < queues; ++queue) {
    const PageRef first = PageRef::at(first_ticket, fresh_page(queue + 1));
    tails[queue] = {first_ticket, 0, {first.bits, before_first.bits}};
    consumers[queue] = {{first_ticket, first}, {}, {}};
    links[queue + 1].previous = before_first.bits;
  }
  node_.queues = owned_.upload(tails);
  node_.consumers = owned_.upload(consumers);
  arena.links = owned_.upload(links);
  arena.pages = owned_.free_list(pages, "the queues", queues);
  arena.counters = owned_.upload(std::vector{ArenaCounters{credit, 1}});
}

void NodeMemory::set_group(u32 first_id, u32 ids, const GroupEntry& entry, GroupDetails* details) {
  store<GroupEntry>(backend_, groups_ + first_id, std::vector(ids, entry));
  if (details != nullptr)
    store<GroupDetails*>(backend_, details_ + first_id, std::vector(ids, details));
}

void NodeMemory::set_buffer(u32 place, const BufferEntry& entry) {
  store<BufferEntry>(backend_, buffers_ + place, {&entry, 1});
}

void NodeMemory::set_seat(u32 number, Seat seat) {
  revised().seats[number] = seat;
  node_.seats_opened = std::max(node_.seats_opened, number + 1);
}

void NodeMemory::prepare_for_code(u32 largest_message) {
  const Node before = revised();
  const u32 bytes = Scratch::bytes_for(largest_message);
  if (bytes <= before.scratch_bytes) return;
  const auto consumers = fetch(backend_, node_.consumers, node_.actor_queues);
  node_.scratch =
      owned_.allocate<std::byte>(std::size_t{node_.actor_queues} * bytes, "unpacking messages");
  node_.scratch_bytes = bytes;
  for (u32 queue = 0; queue < node_.actor_queues; ++queue) {
    if (consumers[queue].solo.header.bits == 0) continue;
    backend_.copy({writable_bytes_of(*node_.scratch_of(queue).base), before.scratch_bytes},
                  bytes_of(*before.scratch_of(queue).base));
  }
}

void NodeMemory::provide_timers() {
  if (node_.timers.free.capacity != 0) return;
  constexpr std::string_view purpose = "Options::max_timers";
  const auto count = static_cast<u32>(options_.max_timers);
  const std::size_t leaves = (count + timers_per_leaf - 1) / timers_per_leaf;
  Holdings table{backend_};
  const TimerTable timers{table.allocate<TimerRecord>(count, purpose),
                          table.allocate<u64>(leaves * timers_per_leaf, purpose),
                          table.allocate<u64>(leaves, purpose), table.free_list(count, purpose)};
  owned_.adopt(table);
  revised().timers = timers;
}

void NodeMemory::provide_monitors() {
  if (node_.monitors.free.capacity != 0) return;
  constexpr std::string_view purpose = "Options::max_monitors";
  const auto count = static_cast<u32>(options_.max_monitors);
  Holdings table{backend_};
  const MonitorTable monitors{table.allocate<Monitor>(count, purpose),
                              table.free_list(count, purpose)};
  owned_.adopt(table);
  revised().monitors = monitors;
}

void NodeMemory::provide_bodies(Bodies& bodies) {
  if (bodies.to_node().capacity != 0) return;
  const auto units = static_cast<u32>(options_.body_bytes / sizeof(BodyLabel));
  const std::vector unlocked{BodyCursors{1, 0, 0}};
  Holdings rings{backend_};
  const BodyRing within{rings.allocate<BodyLabel>(units, "Options::body_bytes"),
                        rings.upload(unlocked), units};
  bodies.open(backend_.host_allocator(), units, rings.upload(unlocked));
  owned_.adopt(rings);
  revised().bodies[0] = bodies.to_node();
  node_.bodies[1] = within;
  node_.bodies[2] = bodies.to_host();
}

}  // namespace ringlet::detail
