#include "runtime/moves/moved_groups.hpp"

#include <fmt/format.h>

namespace ringlet::detail {

void MovedGroups::look() {
  NodeSet& node_set = parts_.node_set;
  moving_.clear();
  monitors_.clear();
  timers_.reset();
  for (const Move& move : moves_) {
    const Groups::Record& record = *move.record;
    Moving& moving = moving_.emplace_back(Moving{outline_group(node_set, record), {}});
    for (u32 node = 0; node < node_set.size(); ++node) {
      if (record.memory.distribution->slots(node) == 0) continue;
      NodeMemory& own = node_set[node];
      moving.shares.emplace_back(own.backend(), record.memory.kind, ShareLocation::of(record, own),
                                 ShareCopy::Keeping::in_place, record.memory.containers,
                                 HeapSource::in_place(own.backend(), own.node().heap));
    }
    const Traits traits = record.type->traits;
    if (traits.lifecycle && traits.timers && !timers_) timers_.emplace(node_set);
    if (!traits.lifecycle || !monitors_.empty()) continue;
    for (const NodeMemory& memory : node_set)
      monitors_.push_back(copy_monitors(memory.backend(), memory.node().monitors));
  }
}

void MovedGroups::copy() {
  for (std::size_t i = 0; i < moves_.size(); ++i) copy(moves_[i], moving_[i]);
}

void MovedGroups::copy(const Move& move, Moving& moving) const {
  const ActorType& type = *move.record->type;
  const u64 now = clock_reading(parts_.status.event_count);
  const auto timers = type.traits.lifecycle && type.traits.timers ? timers_->read().lists()
                                                                  : std::unordered_map<u64, Link>{};
  const auto for_each_share = [&](const ShareVisitor& visit) {
    for (ShareCopy& share : moving.shares) {
      const Blob monitors = type.traits.lifecycle ? monitors_[share.node()] : Blob{};
      visit(share.read(moving.group, monitors.values<Monitor>(), now), share.node());
    }
  };
  moving.built = rebuild(
      parts_.node_set,
      {moving.group, type, for_each_share, std::identity{}, timers, {}, now, std::identity{}},
      move.distribution, move.record->memory.addresses);
}

void MovedGroups::prepare() {
  NodeSet& node_set = parts_.node_set;
  monitor_draft_.reset();
  for (const Moving& moving : moving_) {
    if (moving.built.monitors.empty()) continue;
    if (!monitor_draft_) monitor_draft_.emplace(node_set);
    for (const ShareCopy& share : moving.shares) {
      for (const Link root : share.monitor_roots()) monitor_draft_->release(share.node(), root);
    }
  }
  moved_.clear();
  for (std::size_t i = 0; i < moves_.size(); ++i) {
    RebuiltGroup& built = moving_[i].built;
    if (monitor_draft_) built.add_monitors(node_set, *monitor_draft_);
    const Groups::Record& old = *moves_[i].record;
    // The entries keep their spreads, by which broadcasts in flight have been split.
    Groups::Record record{std::move(built.memory), old.entries, old.type,
                          old.first_dedicated_block};
    for (u32 node = 0; node < node_set.size(); ++node)
      record.entries[node].states = record.memory.parts[node].states;
    moved_.emplace(old.memory.addresses->first_id(), std::move(record));
  }
  if (monitor_draft_ && monitor_draft_->extent() > node_set.options().max_monitors) {
    throw OutOfMemory{
        fmt::format("one node would have {} monitors, and Options::max_monitors is {}",
                    monitor_draft_->extent(), node_set.options().max_monitors)};
  }
  if (monitor_draft_) monitor_draft_->provide_room();
  if (has_timers()) AllTimers::provide_room(node_set, TimerCopy::count_in(node_set));
}

bool MovedGroups::has_timers() const {
  return std::ranges::any_of(moves_,
                             [](const Move& move) { return move.record->type->traits.timers; });
}

const Groups::Record* MovedGroups::find(Header to) const {
  const auto found = moved_.find(first_id_of(to));
  return found != moved_.end() ? &found->second : groups_.find(to);
}

void MovedGroups::commit() {
  if (monitor_draft_) monitor_draft_->upload();
  if (has_timers()) {
    TimerCopy{parts_.node_set}.read().upload(parts_.node_set, [&](Header owner) {
      const Groups::Record* record = find(owner);
      return record != nullptr ? record->memory.homes().of(owner.index()).node : 0;
    });
  }
  for (auto& [id, record] : std::exchange(moved_, {}))
    replaced_.push_back(groups_.replace(std::move(record)));
}

void do_or_fail(Leases& leases, const std::function<void()>& work) try {
  work();
} catch (const std::exception& error) {
  const std::string reason = fmt::format("a move failed half-way: {}", error.what());
  leases.fail(reason);
  throw DeviceFault{reason};
}

}  // namespace ringlet::detail
