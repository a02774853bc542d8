#include "mailbox/send/thread_lanes.hpp"

#include "mailbox/send/lanes.hpp"
#include "support/per_thread.hpp"

namespace ringlet::detail {

constinit thread_local RecentLane recent_lane{};

ThreadLanes::~ThreadLanes() {
  recent_lane = {};
  for (const Held& entry : held_) {
    if (const auto lanes = entry.lanes.lock()) lanes->release(*entry.set);
  }
}

ThreadLanes& ThreadLanes::of_this_thread() { return per_thread<ThreadLanes>(); }

LaneSet& ThreadLanes::set_in(Lanes& lanes, MailboxRef owner) {
  auto found = std::ranges::find(held_, lanes.serial(), &Held::serial);
  if (found == held_.end()) {
    std::erase_if(held_, [](const Held& entry) { return entry.lanes.expired(); });
    found = held_.insert(
        held_.end(), {lanes.serial(), owner.share(lanes), &lanes.acquire(Lanes::Holder::thread)});
  }
  recent_lane = {lanes.serial(), &found->set->front()};
  return *found->set;
}

const LaneSet* ThreadLanes::find(const Lanes& lanes) const {
  const auto found = std::ranges::find(held_, lanes.serial(), &Held::serial);
  return found != held_.end() ? found->set : nullptr;
}

void ThreadLanes::swap_with_this_thread() {
  held_.swap(of_this_thread().held_);
  recent_lane = {};
}

}  // namespace ringlet::detail
