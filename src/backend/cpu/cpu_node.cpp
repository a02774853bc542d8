#include "backend/cpu/cpu_node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/detail/node/turnover.hpp>
#include <ringlet/device/scheduler/timer_sweep.cuh>
#include <ringlet/error.hpp>

#include "backend/cpu/handler_faults.hpp"

namespace ringlet::detail {

GrowingArrays CpuNode::allocate_growing(const GrowthPlan& plan) { return map_growing_memory(plan); }

void CpuNode::run_heap_job(const HeapJob& job) {
  for (u32 number = 0; number < job.count; ++number) job.run(number);
}

NodeShape CpuNode::shape() const {
  return {.shards = shards_,
          .dedicated_blocks = 0,
          .workers = shards_,
          .lanes = common_lanes,
          .blocks = 0,
          .ingress_blocks = 0,
          .link_blocks = 0,
          .channels = shards_,
          .run_bytes = 1024,
          .largest_message = max_message_bytes,
          .queued_leases = linked_ ? 2U : 1U};
}

void CpuNode::copy(std::span<std::byte> to, const std::byte* from) {
  std::copy_n(from, to.size(), to.data());
}

void CpuNode::copy_runs(const RunCopy& copy) {
  for (const CopyRun& run : std::span{copy.runs, copy.count})
    std::copy_n(copy.from + run.from, run.bytes, copy.to + run.to);
}

std::vector<u64> CpuNode::peek(WordRow words) {
  std::vector<u64> values(words.count);
  for (std::size_t i = 0; i < words.count; ++i) values[i] = observe(words.first[i * words.stride]);
  return values;
}

void CpuNode::zero(std::span<std::byte> memory) { std::ranges::fill(memory, std::byte{0}); }

u32 CpuNode::type_number(const ActorType& type) {
  const KnownType known{type.handle, is_generated(type)
                                         ? source_name_of(type)
                                         : without_spaces(TypeDescription::of(type.state).name)};
  auto found = std::find(types_.begin(), types_.end(), known);
  if (found == types_.end()) {
    found = types_.insert(found, known);
    handlers_.push_back(handler_for(known));
    names_.add(static_cast<u32>(types_.size() - 1), type);
  }
  return static_cast<u32>(found - types_.begin());
}

std::unique_ptr<NewCode> CpuNode::prepare(const ReloadOptions& options,
                                          const std::stop_token& stop) {
  return compile_for_cpu(options, stop);
}

std::unique_ptr<NewCode> CpuNode::prepare_generated(std::span<const GeneratedActor> actors,
                                                    const std::stop_token& stop) {
  return compile_for_cpu(actors, stop);
}

void CpuNode::install(NewCode& code) {
  for (auto& [key, handler] : static_cast<CpuCode&>(code).handlers)
    std::swap(reloaded_[key], handler);
  for (std::size_t i = 0; i < types_.size(); ++i) handlers_[i] = handler_for(types_[i]);
}

std::unique_ptr<CpuShard> CpuNode::enter(const Node& node, const Lease& lease, u32 shard) {
  if (!buffers_[shard]) buffers_[shard] = std::make_unique<ShardBuffers>(node);
  return std::make_unique<CpuShard>(node, lease, shard, handlers_, breadcrumbs_[shard],
                                    *buffers_[shard]);
}

TypeEntry CpuNode::handler_for(const KnownType& type) const {
  const auto found = reloaded_.find(type.second);
  return found != reloaded_.end() ? found->second.handle : type.first;
}

std::vector<WorkerSnapshot> CpuNode::worker_snapshots(const Node& /*node*/) {
  std::vector<WorkerSnapshot> found;
  for (u32 shard = 0; shard < shards_; ++shard) {
    const u64 handled = observe(breadcrumbs_[shard].handled);
    if (const RunningHandler running = running_handler_on(shard); running.header.bits != 0)
      found.push_back({shard, handled, {names_.of(running)}});
  }
  return found;
}

RunningHandler CpuNode::running_handler_on(u32 shard) const {
  return RunningHandler::in(observe_word<Scope::node>(breadcrumbs_[shard].running));
}

std::string CpuNode::describe_throw(u32 shard) const {
  try {
    throw;
  } catch (const HandlerFault& fault) {
    return fmt::format("{}, in {}", fault.what(), names_.of(running_handler_on(shard)));
  } catch (const std::exception& error) {
    return fmt::format("a handler threw: {}, in {}", error.what(),
                       names_.of(running_handler_on(shard)));
  } catch (...) {
    return "a handler threw, in " + names_.of(running_handler_on(shard));
  }
}

void CpuNode::write_report(const Node& node, const Lease& lease) {
  LeaseReport report{};
  std::copy_n(node.counters->dead_letters, reason_count, report.dead_letters);
  std::copy_n(node.counters->lane_heads, max_lanes, report.lane_heads);
  report.causes = std::exchange(node.counters->causes, {});
  report.losses = node.counters->losses;
  if (lease.timers_fire != 0) report.next_timer = SweptTable::earliest_in(node, 0, 1);
  for (u32 queue = 0; queue < node.queue_count(); ++queue) {
    report.consumed += node.queues.consumers[queue].queue.head;
    report.backlog += node.queues.backlog_of(queue);
    if (!node.queues.has_work(queue)) continue;
    report.busy = 1;
    if (node.is_transit_queue(queue)) report.in_transit = 1;
  }
  report.held_words = node.held_words();
  if (node.queues.waves->wanted != 0) report.busy = 1;
  for (u32 number = 0; number < node.links.count(); ++number) {
    const ChannelReport channel = end_lease_on_channel(node, number);
    report.balance += channel.balance;
    if (channel.busy) report.busy = 1;
  }
  if (report.busy == 0) node.counters->unfinished_publications = 0;
  end_turnovers(node, find_lagging(node, 0, 1), 0, 1);
  *lease.report = report;
  publish(node.meters.node->last_lease_ended, node_nanoseconds());
}

}  // namespace ringlet::detail
