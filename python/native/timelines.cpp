// Timelines and their sources.
#include "bulk.hpp"

namespace ringlet::detail::python {
namespace {

/// Owns a Source. One that Python never closed has fed only part of its input.
class OwnedSource {
 public:
  explicit OwnedSource(ringlet::Source source)
      : source_(std::make_unique<ringlet::Source>(std::move(source))) {}
  OwnedSource(OwnedSource&&) = default;
  ~OwnedSource() {
    if (source_) abandon();
  }

  ringlet::Source& operator*() const {
    if (!source_) throw InvalidArgument{"the source is closed"};
    return *source_;
  }

  /// Fails the timeline unless the source was closed, as an exception does in C++.
  void abandon() {
    const GilRelease release;
    try {
      const std::unique_ptr<ringlet::Source> unwound = std::move(source_);
      throw Cancelled{"the source was abandoned"};
    } catch (const Cancelled&) {
      return;
    }
  }

 private:
  std::unique_ptr<ringlet::Source> source_;
};

Timeline& scheduler_in(Timeline& timeline) { return timeline; }
ringlet::Source& scheduler_in(OwnedSource& source) { return *source; }

using Ticks = nb::ndarray<const Tick, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Does what `Scheduling::schedule_many` does, for receivers in one group or pool.
template <class Scheduler>
void schedule_bulk(Scheduler& scheduler, HostBulk& bulk, std::span<const Tick> ticks) {
  check_receivers(ticks.size(), bulk.count());
  if (ticks.empty()) return;
  const EventEntry entry = UntypedAccess::enter(scheduler, bulk.header_at(0));
  const auto [earliest, latest] = std::ranges::minmax(ticks);
  if (latest == end_of_time) throw_endless_event();
  const auto is_late = [&](Tick tick) { return tick < entry.earliest; };
  if (is_late(earliest)) {
    UntypedAccess::note_late(scheduler,
                             static_cast<std::size_t>(std::ranges::count_if(ticks, is_late)),
                             earliest, entry.earliest);
  }
  for (std::size_t first = 0, end = 0; first < ticks.size(); first = ++end) {
    while (end < ticks.size() && !is_late(ticks[end])) ++end;
    tell_many(entry.lanes, bulk.as_events(entry, ticks.data(), first, end - first));
  }
}

/// Does what `Scheduling::schedule_all` does.
template <class Scheduler>
void schedule_group(Scheduler& scheduler, GroupId to, Bytes message, Tick at) {
  const EventEntry entry = UntypedAccess::enter(scheduler, to.first);
  if (at == end_of_time) throw_endless_event();
  if (at < entry.earliest) return UntypedAccess::note_late(scheduler, to.count, at, entry.earliest);
  std::vector<std::byte> wire;
  write_event(wire, entry.stamp_for(to.first, at), {}, message);
  broadcast(entry.lanes, {signal_to(to.first, Signal::event, Form::continuation), to.count}, wire);
}

template <class Owner>
nb::class_<Owner> bind_scheduler(nb::module_& module, const char* name) {
  nb::class_<Owner> bound{module, name};
  bound.def("schedule", [](Owner& self, HostBulk& bulk, const Ticks& ticks) {
    waiting([&] { schedule_bulk(scheduler_in(self), bulk, {ticks.data(), ticks.size()}); });
  });
  bound.def("schedule_all", [](Owner& self, const GroupTuple& to, const nb::bytes& event, Tick at) {
    const Bytes message = view_of(event);
    waiting([&] { schedule_group(scheduler_in(self), group_of(to), message, at); });
  });
  return bound;
}

void bind_source(nb::module_& module) {
  bind_scheduler<OwnedSource>(module, "Source")
      .def("advance", [](OwnedSource& self, Tick to) { waiting([&] { (*self).advance(to); }); })
      .def("watermark", [](OwnedSource& self) { return (*self).watermark(); })
      .def("late_events", [](OwnedSource& self) { return (*self).late_events(); })
      .def("offset", [](OwnedSource& self) { return (*self).offset(); })
      .def("begin_feed",
           [](OwnedSource& self) { waiting([&] { begin_feed(UntypedAccess::input(*self)); }); })
      .def("end_feed",
           [](OwnedSource& self, std::optional<u64> offset) {
             waiting([&] { end_feed(UntypedAccess::input(*self), offset); });
           })
      .def("close", [](OwnedSource& self) { waiting([&] { (*self).close(); }); })
      .def("abandon", &OwnedSource::abandon);
}

}  // namespace

void bind_timelines(nb::module_& module, SystemClass& system) {
  bind_source(module);
  bind_scheduler<Timeline>(module, "Timeline")
      .def("run_until",
           [](Timeline& self, Tick end) {
             Future<void> run = waiting([&] { return self.run_until(end); });
             return PendingAsk{FutureAccess::take_ask(run)};
           })
      .def("step", [](Timeline& self) { return waiting([&] { return self.step(); }); })
      .def("halt", [](Timeline& self) { waiting([&] { self.halt(); }); })
      .def("progress", [](Timeline& self) { return waiting([&] { return self.progress(); }); })
      .def(
          "source",
          [](Timeline& self, const std::string& name, bool drops_late) {
            return OwnedSource{waiting([&] {
              return self.source(name, drops_late ? LateEvents::drop : LateEvents::lose);
            })};
          },
          nb::keep_alive<0, 1>());
  system
      .def(
          "make_timeline",
          [](OwnedSystem& self, Tick lookahead, const std::vector<GroupTuple>& groups) {
            std::vector<GroupId> ids(groups.size());
            std::ranges::transform(groups, ids.begin(), group_of);
            return waiting([&] { return (*self.*UntypedAccess::make_timeline)({lookahead}, ids); });
          },
          nb::keep_alive<0, 1>())
      .def(
          "find_timeline",
          [](OwnedSystem& self, const GroupTuple& group) {
            return waiting([&] { return (*self.*UntypedAccess::find_timeline)(group_of(group)); });
          },
          nb::keep_alive<0, 1>())
      .def("stop_timeline", [](OwnedSystem& self, const Timeline& timeline) {
        uninterrupted([&] { self->stop(timeline); });
      });
}

}  // namespace ringlet::detail::python
