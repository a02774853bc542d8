#include "mailbox/send/lanes.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/thread_lanes.hpp"

namespace ringlet::detail {
namespace {

std::atomic<u64> next_serial = 1;

}  // namespace

Lane::Lane(SendPath& path, Status& status, Memory memory, u32 capacity, bool shared,
           bool has_doorbell)
    : path_(path),
      status_(status),
      front_{.cursors = as<RingCursors>(memory), .gate = &status.gate.word(), .lane = this},
      ring_{front_.cursors, capacity},
      shared_(shared),
      has_doorbell_(has_doorbell),
      memory_(std::move(memory)) {
  ring().reset();
  clear_doorbell(first_ticket);
}

void await_sending(Status& status, const std::function<bool()>& can_send, std::size_t accepted,
                   const std::function<std::string()>& what_is_full) {
  const Duration timeout = status.options.tell_timeout;
  const auto wait = [&](Deadline deadline) { return status.event_count.wait(deadline, can_send); };
  const auto backlog = [&] { return status.senders_backlog(); };
  if (wait_while_shrinking(status.event_count, timeout, wait, backlog)) return;
  const std::string held = status.owns_this_thread() ? "" : status.backpressure.reason();
  throw MailboxFull{fmt::format("no room within {} s: {}", seconds(timeout),
                                held.empty() ? what_is_full() : held),
                    accepted};
}

void announce(Lane& lane, u32 tail) {
  Status& status = lane.status();
  if (!status.gate.announce() && ahead(lane.ring().head(), tail) < 0) status.throw_closed();
}

void Lane::await_room(u32 words, std::size_t accepted) const {
  const auto has_room = [&] {
    return status_.admits_sender() && ahead(ring().limit(), ring().tail() + words) >= 0;
  };
  if (has_room()) return;
  await_sending(status_, has_room, accepted, [&] {
    return fmt::format(
        "the sender's lane of {} bytes is full, because {}", status_.options.lane_bytes,
        status_.gate.any(Gate::paused)
            ? "the system is paused"
            : "the actors' queues hold a quarter of Options::queue_bytes or a handler is stuck");
  });
}

void Lane::check_fits(u32 words) const {
  if (words <= ring().capacity) return;
  throw InvalidArgument{
      fmt::format("the message takes {} bytes of slots, but Options::lane_bytes is only {}",
                  words * sizeof(Word), status_.options.lane_bytes)};
}

Lanes::Lanes(SendPath& path, Status& status, Allocator allocate, const Topology& topology)
    : path_(path),
      status_(status),
      allocate_(std::move(allocate)),
      shared_lane_(topology.lanes - 1),
      capacity_(static_cast<u32>(status.options.lane_bytes / sizeof(Word))),
      doorbells_polled_(topology.doorbells_polled),
      serial_(next_serial.fetch_add(1)) {}

LaneFront& Lanes::of_this_thread() {
  status_.refuse_if_inherited();
  return ThreadLanes::of_this_thread().lane_in(*this, status_.owner);
}

std::shared_ptr<LaneFront> Lanes::borrow() { return lend(acquire(Holder::sender)); }

std::shared_ptr<LaneFront> Lanes::lend(Lane& lane) {
  return {&lane.front(),
          [lanes = status_.owner.share(*this)](LaneFront* front) { lanes->release(*front->lane); }};
}

void Lanes::make_lane(Entry& entry, std::unique_lock<std::mutex>& lock) {
  if (entry.lane) return;
  lock.unlock();
  const bool shared = &entry == &entries_[shared_lane_];
  auto lane = std::make_unique<Lane>(
      path_, status_, allocate_(RingBuffer::bytes_for(capacity_) + Doorbell::bytes, "a lane"),
      capacity_, shared, doorbells_polled_ && !shared);
  lock.lock();
  entry.lane = std::move(lane);
}

template <class Choose>
Lane& Lanes::acquire(Holder holder, Choose choose) {
  if (status_.gate.any(Gate::closed)) status_.throw_closed();
  const std::lock_guard acquiring{acquiring_};
  std::unique_lock lock{mutex_};
  Entry& entry = *choose();
  make_lane(entry, lock);
  const bool first = entry.senders++ == 0;
  if (first || holder == Holder::sender) entry.holder = holder;
  lock.unlock();
  if (first) status_.gate.cut_leases_short();
  return *entry.lane;
}

Lane& Lanes::acquire(Holder holder) {
  return acquire(holder, [&] {
    return std::find_if(entries_.begin(), entries_.begin() + shared_lane_, [&](const Entry& entry) {
      return entry.senders == 0 && (entry.lane ? !entry.lane->has_columns() : freezes_ == 0);
    });
  });
}

std::shared_ptr<LaneFront> Lanes::borrow_dedicated(u32 dedicated) {
  return lend(acquire(Holder::sender, [&] { return &entries_[common_lanes + dedicated]; }));
}

void Lanes::release(Lane& lane) {
  if (status_.gate.any(Gate::inherited)) return;
  const std::lock_guard lock{mutex_};
  for (Entry& entry : entries_) {
    if (entry.lane.get() != &lane) continue;
    --entry.senders;
    if (const u32 tail = lane.ring().tail(); tail != entry.flushed) entry.left_at = tail;
  }
}

void Lanes::fill(Lease& lease) const {
  const std::lock_guard lock{mutex_};
  lease.lane_capacity = capacity_;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].lane) continue;
    const RingBuffer& ring = entries_[i].lane->ring();
    if (entries_[i].senders != 0 || ring.tail() != ring.head()) lease.lanes[i] = ring.cursors;
  }
}

void Lanes::freeze(Lease& lease) {
  const std::lock_guard acquiring{acquiring_};
  std::unique_lock lock{mutex_};
  make_lane(entries_[shared_lane_], lock);
  ++freezes_;
  lease.lane_capacity = capacity_;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].lane) lease.lanes[i] = entries_[i].lane->ring().cursors;
  }
}

void Lanes::thaw() {
  const std::lock_guard lock{mutex_};
  --freezes_;
}

std::vector<RingBuffer> Lanes::rings() const {
  const std::lock_guard lock{mutex_};
  std::vector<RingBuffer> all;
  for (const Entry& entry : entries_) {
    if (entry.lane) all.push_back(entry.lane->ring());
  }
  return all;
}

bool Lanes::consumed_by(const LeaseReport& report) const {
  const std::lock_guard lock{mutex_};
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].lane) continue;
    if (entries_[i].lane->ring().tail() != report.lane_heads[i]) return false;
  }
  return true;
}

bool Lanes::consumed_by(const LeaseReport& report, std::span<const Mark> marks) {
  return std::ranges::all_of(
      marks, [&](Mark mark) { return ahead(report.lane_heads[mark.lane], mark.tail) >= 0; });
}

u64 Lanes::words_waiting() const {
  u64 words = 0;
  for (const RingBuffer& lane : rings())
    words += static_cast<u64>(std::max(ahead(lane.tail(), lane.head()), 0));
  return words;
}

bool Lanes::heads_have_passed(std::span<const Mark> marks) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::all_of(marks, [&](Mark mark) {
    return ahead(entries_[mark.lane].lane->ring().head(), mark.tail) >= 0;
  });
}

std::vector<Lanes::Mark> Lanes::unflushed(const Lane* own) const {
  const std::lock_guard lock{mutex_};
  std::vector<Mark> marks;
  for (u32 i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (!entry.lane) continue;
    const u32 tail = entry.lane->ring().tail();
    if (entry.senders == 0 || entry.holder == Holder::sender || entry.lane.get() == own) {
      if (tail != entry.flushed) marks.push_back({i, tail});
    } else if (entry.left_at) {
      // An old position could wrap around and look new, so the mark stays within a lap of the tail.
      // The node has taken everything before that.
      marks.push_back({i, tail - std::min(tail - *entry.left_at, capacity_)});
    }
  }
  return marks;
}

Lanes::Mark Lanes::mark_of(const Lane& lane) const {
  const std::lock_guard lock{mutex_};
  const auto found =
      std::ranges::find(entries_, &lane, [](const Entry& entry) { return entry.lane.get(); });
  return {static_cast<u32>(found - entries_.begin()), lane.ring().tail()};
}

void Lanes::set_flushed(std::span<const Mark> marks) {
  const std::lock_guard lock{mutex_};
  for (const Mark mark : marks) {
    Entry& entry = entries_[mark.lane];
    entry.flushed = mark.tail;
    if (entry.left_at && ahead(mark.tail, *entry.left_at) >= 0) entry.left_at.reset();
  }
}

}  // namespace ringlet::detail
