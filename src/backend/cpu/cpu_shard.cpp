#include "backend/cpu/cpu_shard.hpp"

#include <array>
#include <ringlet/device/scheduler/sample_record.cuh>
#include <ringlet/device/scheduler/timer_sweep.cuh>

namespace ringlet::detail {
namespace {

/// All shards add to the same meters, so each adds only this often, to avoid contention.
constexpr u32 steps_per_tally = 64;

}  // namespace

CpuShard::CpuShard(const Node& node, const Lease& lease, u32 shard,
                   std::span<const CpuHandler> handlers, FaultBreadcrumb& breadcrumb)
    : node_(node),
      lease_(lease),
      shard_(shard),
      handlers_(handlers),
      breadcrumb_(breadcrumb),
      worker_(node),
      reader_(node.queues.reader(shard)),
      staged_(node.queues.consumers[shard].staged),
      probe_(node.queues.consumers[shard].probe),
      tallies_(handlers.size()),
      link_worker_(node, lease, shard) {}

bool CpuShard::step(u32 most_messages) {
  bool any = fire_due_timers();
  any |= link_worker_.poll_inbound();
  for (u32 i = 0; i < most_messages && handle_next(); ++i) {
    any = true;
    probe_.reach(reader_.head(), node_.meters.node);
    if (ahead(observe(node_.control->stop), lease_.number) >= 0) break;
  }
  if (any) {
    // The metrics read the head while the lease runs.
    publish(node_.queues.consumers[shard_].queue.head, reader_.head());
    if (++steps_ % steps_per_tally == 0) report_tallies();
  }
  worker_.return_surplus();
  return link_worker_.poll_outbound() || any;
}

void CpuShard::report_tallies() {
  for (std::size_t type = 0; type < tallies_.size(); ++type) {
    if (const u64 tally = std::exchange(tallies_[type], 0))
      add(node_.meters.types[type].handled, tally);
  }
}

void CpuShard::go_idle() {
  report_tallies();
  if (const u32 credit = worker_.take_all_credit()) node_.queues.arena.refund(credit);
}

void CpuShard::leave() {
  go_idle();
  ConsumerState& saved = node_.queues.consumers[shard_];
  saved.queue.page = reader_.save().page;
  saved.staged = staged_;
  saved.probe = probe_;
  link_worker_.leave();
}

bool CpuShard::fire_due_timers() {
  if (lease_.timers_fire == 0 || !node_.has_deadlines()) return false;
  const u64 now = node_.clock.now();
  if (now < next_sweep_) return false;
  bool any = false;
  u32 leaves = 0;
  for (u32 number = 0; number < SweptTable::count_in(node_); ++number) {
    const SweptTable table{node_, number};
    for (u32 leaf = shard_; leaf < table.leaves(); leaf += node_.queues.shards.count) {
      if (!table.is_due(leaf, now)) continue;
      table.fire(worker_, leaf, now);
      any = true;
    }
    leaves += table.leaves();
  }
  // The interval grows with the tables, so sweeping takes a small share of the time however many
  // timers there are.
  next_sweep_ = now + 5000 + u64{leaves} * 16 / node_.queues.shards.count;
  return any;
}

bool CpuShard::handle_next() {
  if (staged_.header.bits == 0) {
    Word word{};
    if (!reader_.peek(0, word)) return false;
    const Header header = header_of(word);
    if (!header.more() && header.form() != Form::broadcast) {
      reader_.advance(1);
      worker_.add_credit(1);
      std::array<u32, 4> parts{};
      unpack(parts.data(), 0, word);
      handle(header, body_at(parts.data(), 0));
      return true;
    }
    stage_message(word);
  }
  const u32* body = node_.queues.scratch_of(shard_).body(staged_.header);
  const Header header = staged_receiver(node_, staged_.header, body, staged_.served++);
  if (staged_receiver(node_, staged_.header, body, staged_.served).bits == 0) staged_ = {};
  handle(header, body);
  return true;
}

void CpuShard::stage_message(Word head) {
  staged_ = {header_of(head), 0};
  u32* parts = node_.queues.scratch_of(shard_).parts(staged_.header);
  u32 count = 0;
  for (Word word = head;;) {
    unpack(parts, count++, word);
    reader_.advance(1);
    if (!header_of(word).more()) break;
    while (!reader_.peek(0, word)) back_off();
  }
  node_.queues.scratch_of(shard_).words() = count;
  worker_.add_credit(count);
}

void CpuShard::handle(Header header, const u32* body) {
  const bool sampled = node_.meters.samples(reader_.head() + staged_.served, shard_);
  const u64 start = sampled ? node_nanoseconds() : 0;
  bool handled = false;
  const u32 status = deliver(lease_, worker_, header, body, [&](u32 type, Delivery delivery) {
    if (type >= system_actor_type) return status_of(DeadLetterReason::no_receiver);
    const Header to = delivery.header;
    publish_word<Scope::node>(
        breadcrumb_.running,
        RunningHandler{to, type, node_.groups.entry_of(to).position_of(to)}.word());
    delivery.tally = {&tallies_[type]};
    const u64 before = tallies_[type];
    const u32 outcome = handlers_[type](worker_, delivery);
    handled = tallies_[type] != before;
    publish(breadcrumb_.running.control, u64{0});
    publish(breadcrumb_.handled, breadcrumb_.handled + 1);
    return outcome;
  });
  if (sampled && handled) {
    record_sample(node_, header, body, shard_, start);
    probe_.start(node_.queues.tails[shard_].tail);
  }
  if (status != status_ok) finish_delivery(worker_, header, body, status);
}

}  // namespace ringlet::detail
