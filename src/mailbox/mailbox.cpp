#include "mailbox/mailbox.hpp"

#include "mailbox/send/thread_lanes.hpp"

namespace ringlet::detail {
namespace {

std::atomic<u64> next_serial = 1;

std::shared_ptr<LaneFront> on_loan(Lane& lane) {
  return {&lane.front(), [mailbox = lane.mailbox().shared_from_this()](LaneFront* front) {
            mailbox->lanes.release(*front->lane);
          }};
}

}  // namespace

Mailbox::Mailbox(const Options& options, const Allocator& allocate, Reach nodes)
    : status(options, nodes.simulated),
      lanes(*this, status, allocate, nodes.lanes),
      relay(*this),
      replies(status, relay, dead_letters, allocate),
      services(*this),
      egress_rings(*this, allocate),
      progress_thread(*this),
      reach(nodes),
      spreads(table_entries),
      serial(next_serial.fetch_add(1)) {}

LaneFront& Mailbox::lane_of_this_thread() {
  status.refuse_if_inherited();
  return ThreadLanes::of_this_thread().lane_in(*this);
}

std::shared_ptr<LaneFront> Mailbox::borrow_lane() {
  return on_loan(lanes.acquire(Lanes::Holder::sender));
}

std::shared_ptr<LaneFront> Mailbox::borrow_dedicated_lane(u32 dedicated) {
  return on_loan(lanes.acquire_dedicated(dedicated));
}

// Work moves from the node to egress rings and reply cells, from there to jobs, and from jobs to
// lanes or other jobs. Looking in that order, and then seeing that no job began meanwhile, misses
// none.
bool Mailbox::idle_since(const LeaseReport& report) {
  if (!lanes.consumed_by(report)) return false;
  const u64 done = status.jobs_settled();
  if (status.jobs_queued() != done) return false;
  progress_thread.collect(true);
  return lanes.consumed_by(report) && status.jobs_queued() == done;
}

}  // namespace ringlet::detail
