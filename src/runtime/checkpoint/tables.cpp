#include "runtime/checkpoint/tables.hpp"

#include "runtime/group_memory.hpp"

namespace ringlet::detail {

TimerCopy::TimerCopy(Fleet& fleet) : homes_(fleet.timer_homes()) {
  for (NodeMemory& memory : fleet) {
    const TimerTable& table = memory.node().timers;
    count_ = std::max(count_, table.extent(ever_used(memory.backend(), table.free)));
  }
  for (NodeMemory& memory : fleet) {
    const TimerTable& table = memory.node().timers;
    parts_.push_back({Blob::snapshot(memory.backend(), table.records, count_),
                      Blob::snapshot(memory.backend(), table.urgencies, count_)});
  }
}

AllTimers TimerCopy::read() const {
  AllTimers all{parts_.front().records.values<TimerRecord>(),
                parts_.front().urgencies.values<u64>()};
  for (u32 node = 1; node < parts_.size(); ++node) {
    const auto records = parts_[node].records.values<TimerRecord>();
    const auto urgencies = parts_[node].urgencies.values<u64>();
    for (u32 number = 0; number < count_; ++number) {
      if ((number < homes_.size() ? homes_[number] : number % parts_.size()) != node) continue;
      all.records[number] = records[number];
      all.urgencies[number] = urgencies[number];
    }
  }
  return all;
}

void AllTimers::upload(Fleet& fleet, const std::function<u32(Header)>& node_of) && {
  const auto count = static_cast<u32>(records.size());
  if (count == 0) return;
  std::vector<u16> homes(count);
  for (u32 number = 0, dealt = 0; number < count; ++number) {
    const Header owner{records[number].owner};
    homes[number] = static_cast<u16>(owner.bits != 0 ? node_of(owner) : dealt++ % fleet.size());
  }

  for (u32 node = 0; node < fleet.size(); ++node) {
    std::vector<TimerRecord> own(count);
    std::vector<u64> own_urgencies(count);
    std::vector<u64> leaves((count + timers_per_leaf - 1) / timers_per_leaf);
    std::vector<u64> returned;
    for (u32 number = 0; number < count; ++number) {
      if (homes[number] != node) continue;
      own[number] = records[number];
      own_urgencies[number] = urgencies[number];
      if (own[number].owner == 0) returned.push_back(number + 1);
      u64& leaf = leaves[number / timers_per_leaf];
      if (urgencies[number] != TimerTable::fired) leaf = std::max(leaf, urgencies[number]);
    }
    NodeBackend& backend = fleet[node].backend();
    const TimerTable& table = fleet[node].node().timers;
    store<TimerRecord>(backend, table.records, own);
    store<u64>(backend, table.urgencies, own_urgencies);
    store<u64>(backend, table.leaves, leaves);
    refill(backend, table.free, share_of_timers(count, fleet.size(), node), returned);
    if (fleet.size() > 1) fleet[node].set_timer_homes(homes);
  }
  if (fleet.size() > 1) fleet.timer_homes() = std::move(homes);
}

std::vector<Blob> copy_monitors(Fleet& fleet) {
  std::vector<Blob> copies;
  for (NodeMemory& memory : fleet) {
    const MonitorTable& table = memory.node().monitors;
    copies.push_back(
        Blob::snapshot(memory.backend(), table.records, ever_used(memory.backend(), table.free)));
  }
  return copies;
}

MonitorDraft::MonitorDraft(Fleet& fleet) : fleet_(fleet) {
  for (NodeMemory& memory : fleet) {
    const MonitorTable& live = memory.node().monitors;
    const u32 used = ever_used(memory.backend(), live.free);
    Table& table = tables_.emplace_back(Table{
        fetch(memory.backend(), live.records, used),
        fetch(memory.backend(), live.free.cells, used == 0 ? 0 : std::size_t{live.free.mask} + 1)});
    std::erase(table.returned, 0);
  }
}

void MonitorDraft::release(u32 node, Link first) {
  Table& table = tables_[node];
  for (Link link = first; link != 0; link = table.records[link - 1].next)
    table.returned.push_back(link);
}

Link MonitorDraft::add(u32 node, std::span<const u64> watchers) {
  Table& table = tables_[node];
  Link first = 0;
  for (auto watcher = watchers.rbegin(); watcher != watchers.rend(); ++watcher) {
    if (table.returned.empty()) {
      table.records.emplace_back();
      table.returned.push_back(table.records.size());
    }
    const auto link = static_cast<Link>(table.returned.back());
    table.returned.pop_back();
    table.records[link - 1] = {{*watcher}, std::exchange(first, link)};
  }
  return first;
}

std::size_t MonitorDraft::extent() const {
  std::size_t most = 0;
  for (const Table& table : tables_) most = std::max(most, table.records.size());
  return most;
}

void MonitorDraft::upload() const {
  for (u32 node = 0; node < fleet_.size(); ++node) {
    const Table& table = tables_[node];
    if (table.records.empty()) continue;
    const MonitorTable& live = fleet_[node].node().monitors;
    store<Monitor>(fleet_[node].backend(), live.records, table.records);
    refill(fleet_[node].backend(), live.free, table.records.size(), table.returned);
  }
}

}  // namespace ringlet::detail
