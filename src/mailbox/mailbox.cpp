#include "mailbox/mailbox.hpp"

#include <pthread.h>

#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

std::atomic<u64> next_serial = 1;

struct ThreadLane {
  u64 serial;
  std::weak_ptr<Mailbox> mailbox;
  Lane* lane;
};
using ThreadLanes = std::vector<ThreadLane>;

void give_lanes_back(void* held) {
  const std::unique_ptr<ThreadLanes> lanes{static_cast<ThreadLanes*>(held)};
  recent_lane = {};
  for (const ThreadLane& entry : *lanes) {
    if (const auto mailbox = entry.mailbox.lock()) mailbox->lanes.release(*entry.lane);
  }
}

// A pthread key is destroyed after every thread_local, and not at all when main returns, so
// destructors of either kind of object still send in order.
ThreadLanes& lanes_of_this_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    if (pthread_key_create(&created, give_lanes_back) != 0) {
      throw OutOfMemory{"the process has no thread-specific key left"};
    }
    return created;
  }();
  auto* lanes = static_cast<ThreadLanes*>(pthread_getspecific(key));
  if (lanes == nullptr) {
    lanes = new ThreadLanes;
    pthread_setspecific(key, lanes);
  }
  return *lanes;
}

std::shared_ptr<LaneFront> on_loan(Lane& lane) {
  return {&lane.front(), [mailbox = lane.mailbox().shared_from_this()](LaneFront* front) {
            mailbox->lanes.release(*front->lane);
          }};
}

}  // namespace

constinit thread_local RecentLane recent_lane{};

Mailbox::Mailbox(const Options& options, const Allocator& allocate, Reach nodes)
    : status(options),
      lanes(*this, status, allocate, nodes.lanes),
      relay(*this),
      replies(status, relay, allocate),
      services(*this),
      outlets(*this, allocate),
      courier(*this),
      reach(nodes),
      spreads(table_entries),
      serial(next_serial.fetch_add(1)) {}

LaneFront& Mailbox::lane_of_this_thread() {
  ThreadLanes& held = lanes_of_this_thread();
  auto found = std::find_if(held.begin(), held.end(), [&](auto& e) { return e.serial == serial; });
  if (found == held.end()) {
    std::erase_if(held, [](const ThreadLane& entry) { return entry.mailbox.expired(); });
    found = held.insert(held.end(), {serial, weak_from_this(), &lanes.acquire()});
  }
  recent_lane = {serial, &found->lane->front()};
  return *recent_lane.front;
}

std::shared_ptr<LaneFront> Mailbox::borrow_lane() { return on_loan(lanes.acquire()); }

std::shared_ptr<LaneFront> Mailbox::borrow_seat_lane(u32 seat) {
  return on_loan(lanes.acquire_for_seat(seat));
}

// Work moves from the node to outlets and reply cells, from there to jobs, and from jobs to lanes
// or other jobs. Looking in that order, and then seeing that no job began meanwhile, misses none.
bool Mailbox::idle_since(const LeaseReport& report) {
  if (!lanes.consumed_by(report)) return false;
  const u64 done = status.jobs_settled();
  if (status.jobs_queued() != done) return false;
  courier.collect(true);
  return lanes.consumed_by(report) && status.jobs_queued() == done;
}

}  // namespace ringlet::detail
