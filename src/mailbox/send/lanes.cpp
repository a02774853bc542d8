#include "mailbox/send/lanes.hpp"

#include "mailbox/send/thread_lanes.hpp"

namespace ringlet::detail {
namespace {

std::atomic<u64> next_serial = 1;

}  // namespace

Lanes::Lanes(SendPath& path, Status& status, const Topology& topology)
    : path_(path),
      status_(status),
      shared_set_(topology.lanes - 1),
      capacity_(static_cast<u32>(status.options.lane_bytes / sizeof(Word))),
      serial_(next_serial.fetch_add(1)) {}

// A set that is made after this has listed them sees the flag before its first write.
Lanes::Exclusion::Exclusion(Lanes& lanes) : lanes_(lanes), lock_(lanes.excluding_) {
  lanes.is_excluded_ = true;
  std::array<LaneSet*, max_lanes> sets{};
  {
    // A writer may be waking its node, whose launch thread may need this lock.
    const std::lock_guard lock{lanes.mutex_};
    std::ranges::transform(lanes.entries_, sets.begin(),
                           [](Entry& each) { return each.set.get(); });
  }
  for (LaneSet* set : sets) {
    if (set != nullptr) set->await_writer();
  }
}

LaneSet& Lanes::of_this_thread() {
  status_.refuse_if_inherited();
  return ThreadLanes::of_this_thread().set_in(*this, status_.owner);
}

std::shared_ptr<LaneFront> Lanes::borrow() { return lend(acquire(Holder::sender)); }

std::shared_ptr<LaneFront> Lanes::lend(LaneSet& set) {
  return {&set.front(), [lanes = status_.owner.share(*this)](LaneFront* front) {
            lanes->release(*front->lanes);
          }};
}

void Lanes::make_set(Entry& entry, std::unique_lock<std::mutex>& lock) {
  if (entry.set) return;
  lock.unlock();
  const auto number = static_cast<u32>(&entry - entries_.data());
  auto set = std::make_unique<LaneSet>(path_, number, number == shared_set_);
  lock.lock();
  entry.flushed.resize(set->size());
  entry.set = std::move(set);
}

template <class Choose>
LaneSet& Lanes::acquire(Holder holder, Choose choose) {
  if (status_.gate.any(Gate::closed)) status_.throw_closed();
  const std::lock_guard acquiring{acquiring_};
  std::unique_lock lock{mutex_};
  Entry& entry = *choose();
  make_set(entry, lock);
  const bool first = entry.senders++ == 0;
  if (first || holder == Holder::sender) entry.holder = holder;
  lock.unlock();
  if (first) status_.gate.relist_lanes();
  return *entry.set;
}

LaneSet& Lanes::acquire(Holder holder) {
  return acquire(holder, [&] {
    return std::find_if(entries_.begin(), entries_.begin() + shared_set_, [&](const Entry& entry) {
      return entry.senders == 0 && (entry.set ? !entry.set->has_columns() : freezes_ == 0);
    });
  });
}

std::shared_ptr<LaneFront> Lanes::borrow_dedicated(u32 dedicated) {
  return lend(acquire(Holder::sender, [&] { return &entries_[common_lanes + dedicated]; }));
}

void Lanes::release(const LaneSet& set) {
  if (status_.gate.any(Gate::inherited)) return;
  const std::lock_guard lock{mutex_};
  Entry& entry = entries_[set.number()];
  --entry.senders;
  for (u32 place = 0; place < set.size(); ++place) {
    Flushed& flushed = entry.flushed[place];
    if (const u32 tail = set[place].ring().tail(); tail != flushed.tail) flushed.left_at = tail;
  }
}

void Lanes::fill(u32 place, Lease& lease) const {
  const std::lock_guard lock{mutex_};
  lease.lane_capacity = capacity_;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (!entries_[i].set) continue;
    const RingBuffer& ring = (*entries_[i].set)[place].ring();
    if (entries_[i].senders != 0 || ring.tail() != ring.head()) lease.lanes[i] = ring.cursors;
  }
}

void Lanes::freeze(Lease& lease) {
  const std::lock_guard acquiring{acquiring_};
  std::unique_lock lock{mutex_};
  make_set(entries_[shared_set_], lock);
  ++freezes_;
  lease.lane_capacity = capacity_;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].set) lease.lanes[i] = (*entries_[i].set)[0].ring().cursors;
  }
}

void Lanes::thaw() {
  const std::lock_guard lock{mutex_};
  --freezes_;
}

std::vector<Lanes::Mark> Lanes::marks_of(const LaneSet& set) {
  std::vector<Mark> marks;
  marks.reserve(set.size());
  for (u32 place = 0; place < set.size(); ++place)
    marks.push_back({set.number(), place, set[place].ring().tail()});
  return marks;
}

std::vector<Lanes::Mark> Lanes::marks() const {
  const std::lock_guard lock{mutex_};
  std::vector<Mark> all;
  for (const Entry& entry : entries_) {
    if (entry.set) std::ranges::copy(marks_of(*entry.set), std::back_inserter(all));
  }
  return all;
}

RingBuffer Lanes::ring_of(Mark mark) const {
  const std::lock_guard lock{mutex_};
  return (*entries_[mark.set].set)[mark.place].ring();
}

u64 Lanes::words_waiting() const { return words_before(marks()); }

u64 Lanes::count_unread() const {
  return static_cast<u64>(std::ranges::count_if(marks(), [&](Mark mark) {
    return words_before({&mark, 1}) != 0;
  }));
}

u64 Lanes::words_before(std::span<const Mark> marks) const {
  u64 words = 0;
  for (const Mark mark : marks)
    words += static_cast<u64>(std::max(ahead(mark.tail, ring_of(mark).head()), 0));
  return words;
}

bool Lanes::consumed_by(u32 place, std::span<const u32, max_lanes> heads) const {
  const std::lock_guard lock{mutex_};
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].set && (*entries_[i].set)[place].ring().tail() != heads[i]) return false;
  }
  return true;
}

std::vector<Lanes::Mark> Lanes::unflushed(const LaneSet* own, OtherThreads others) const {
  const std::lock_guard lock{mutex_};
  std::vector<Mark> marks;
  for (const Entry& entry : entries_) {
    if (!entry.set) continue;
    for (Mark mark : marks_of(*entry.set)) {
      const Flushed& flushed = entry.flushed[mark.place];
      if (others == OtherThreads::included || entry.senders == 0 ||
          entry.holder == Holder::sender || entry.set.get() == own) {
        if (mark.tail != flushed.tail) marks.push_back(mark);
      } else if (flushed.left_at) {
        // An old position could wrap around and look new, so the mark stays within a lap of the
        // tail. The node has taken everything before that.
        mark.tail -= std::min(mark.tail - *flushed.left_at, capacity_);
        marks.push_back(mark);
      }
    }
  }
  return marks;
}

void Lanes::set_flushed(std::span<const Mark> marks) {
  const std::lock_guard lock{mutex_};
  for (const Mark mark : marks) {
    Flushed& flushed = entries_[mark.set].flushed[mark.place];
    flushed.tail = mark.tail;
    if (flushed.left_at && ahead(mark.tail, *flushed.left_at) >= 0) flushed.left_at.reset();
  }
}

}  // namespace ringlet::detail
