#include "runtime/checkpoint/tables.hpp"

#include "runtime/group_memory.hpp"

namespace ringlet::detail {

TimerCopy::TimerCopy(NodeSet& node_set) : homes_(node_set.timer_homes()) {
  for (NodeMemory& memory : node_set) {
    const TimerTable& table = memory.node().timers;
    const u32 own = table.extent(ever_used(memory.backend(), table.free));
    count_ = std::max(count_, own);
    parts_.push_back({Blob::snapshot(memory.backend(), table.records, own),
                      Blob::snapshot(memory.backend(), table.deadlines.inverted_deadlines, own)});
  }
}

u32 TimerCopy::count_in(NodeSet& node_set) {
  u32 count = 0;
  for (NodeMemory& memory : node_set) {
    const TimerTable& table = memory.node().timers;
    count = std::max(count, table.extent(ever_used(memory.backend(), table.free)));
  }
  return count;
}

AllTimers TimerCopy::read() const {
  AllTimers all{parts_.front().records.values<TimerRecord>(),
                parts_.front().inverted_deadlines.values<u64>()};
  all.records.resize(count_);
  all.inverted_deadlines.resize(count_);
  for (u32 node = 1; node < parts_.size(); ++node) {
    const auto records = parts_[node].records.values<TimerRecord>();
    const auto inverted_deadlines = parts_[node].inverted_deadlines.values<u64>();
    for (u32 number = 0; number < records.size(); ++number) {
      if ((number < homes_.size() ? homes_[number] : number % parts_.size()) != node) continue;
      all.records[number] = records[number];
      all.inverted_deadlines[number] = inverted_deadlines[number];
    }
  }
  return all;
}

bool AllTimers::close_if(const std::function<bool(Header)>& gone) {
  bool any = false;
  for (std::size_t number = 0; number < records.size(); ++number) {
    TimerRecord& record = records[number];
    if (record.owner == 0 || !gone({record.owner})) continue;
    record.owner = 0;
    record.serial = static_cast<u32>(record.serial + 1);
    inverted_deadlines[number] = 0;
    any = true;
  }
  return any;
}

std::unordered_map<u64, Link> AllTimers::lists() const {
  std::unordered_map<u64, Link> heads;
  for (Link link = 1; link <= records.size(); ++link) {
    const TimerRecord& record = records[link - 1];
    if (record.owner != 0 && record.links.previous == 0)
      heads[Header{record.owner}.receiver().bits] = link;
  }
  return heads;
}

void AllTimers::provide_room(NodeSet& node_set, std::size_t count) {
  const u32 items = share_of_timers(static_cast<u32>(count), node_set.size(), 0);
  for (NodeMemory& memory : node_set) {
    if (const FreeList& list = memory.node().timers.free; list.growth != nullptr)
      provide_items(memory.backend(), list, items, "timers of its own");
  }
}

void AllTimers::upload(NodeSet& node_set, const std::function<u32(Header)>& node_of) && {
  const auto count = static_cast<u32>(records.size());
  if (count == 0) return;
  provide_room(node_set, count);
  std::vector<u16> homes(count);
  for (u32 number = 0, dealt = 0; number < count; ++number) {
    const Header owner{records[number].owner};
    homes[number] = static_cast<u16>(owner.bits != 0 ? node_of(owner) : dealt++ % node_set.size());
  }

  for (u32 node = 0; node < node_set.size(); ++node) {
    std::vector<TimerRecord> own(count);
    std::vector<u64> own_urgencies(count);
    std::vector<u64> leaves(leaves_for(count));
    std::vector<u64> returned;
    for (u32 number = 0; number < count; ++number) {
      if (homes[number] != node) continue;
      own[number] = records[number];
      own_urgencies[number] = inverted_deadlines[number];
      if (own[number].owner == 0) returned.push_back(number + 1);
      u64& leaf = leaves[number / deadlines_per_leaf];
      if (inverted_deadlines[number] != Deadlines::fired)
        leaf = std::max(leaf, inverted_deadlines[number]);
    }
    NodeBackend& backend = node_set[node].backend();
    const TimerTable& table = node_set[node].node().timers;
    store<TimerRecord>(backend, table.records, own);
    store<u64>(backend, table.deadlines.inverted_deadlines, own_urgencies);
    store<u64>(backend, table.deadlines.leaves, leaves);
    refill(backend, table.free, share_of_timers(count, node_set.size(), node), returned);
    if (node_set.size() > 1) node_set[node].set_timer_homes(homes);
  }
  if (node_set.size() > 1) node_set.timer_homes() = std::move(homes);
}

Blob copy_monitors(NodeBackend& backend, const MonitorTable& table) {
  return Blob::snapshot(backend, table.records, ever_used(backend, table.free));
}

MonitorDraft::MonitorDraft(NodeSet& node_set) : node_set_(node_set) {
  for (NodeMemory& memory : node_set) {
    const MonitorTable& live = memory.node().monitors;
    const u32 used = ever_used(memory.backend(), live.free);
    Table& table = tables_.emplace_back(Table{fetch(memory.backend(), live.records, used),
                                              fetch(memory.backend(), live.free.cells, used)});
    std::erase(table.returned, 0);
  }
}

void for_each_monitor(std::span<const Monitor> records, Link root,
                      const std::function<void(Link)>& visit) {
  if (root == 0) return;
  visit(root);
  // The recursion is bounded: a tree is no deeper than a hash has bits.
  for (const Link child : records[root - 1].children) for_each_monitor(records, child, visit);
}

void MonitorDraft::release(u32 node, Link root) {
  Table& table = tables_[node];
  for_each_monitor(table.records, root, [&](Link link) { table.returned.push_back(link); });
}

void MonitorDraft::add(u32 node, Link& root, Header watcher, u32 count) {
  Table& table = tables_[node];
  if (const Link known = MonitorTable::place_of(table.records.data(), root, watcher)) {
    if (!watcher.signal()) table.records[known - 1].count += count;
    return;
  }
  if (table.returned.empty()) {
    table.records.emplace_back();
    table.returned.push_back(table.records.size());
  }
  const auto link = static_cast<Link>(table.returned.back());
  table.returned.pop_back();
  MonitorTable::place_of(table.records.data(), root, watcher) = link;
  table.records[link - 1] = {watcher, {0, 0}, count};
}

std::size_t MonitorDraft::extent() const {
  std::size_t most = 0;
  for (const Table& table : tables_) most = std::max(most, table.records.size());
  return most;
}

void MonitorDraft::provide_room() const {
  for (u32 node = 0; node < node_set_.size(); ++node)
    provide_items(node_set_[node].backend(), node_set_[node].node().monitors.free,
                  tables_[node].records.size(), "monitors");
}

void MonitorDraft::upload() const {
  for (u32 node = 0; node < node_set_.size(); ++node) {
    const Table& table = tables_[node];
    if (table.records.empty()) continue;
    const MonitorTable& live = node_set_[node].node().monitors;
    store<Monitor>(node_set_[node].backend(), live.records, table.records);
    refill(node_set_[node].backend(), live.free, table.records.size(), table.returned);
  }
}

}  // namespace ringlet::detail
