// Metrics, health and traces. The metrics keep the names of their fields in C++.
#include "bindings.hpp"

namespace ringlet::detail::python {
namespace {

void bind_counts(nb::module_& module) {
  nb::class_<DeadLetters>(module, "DeadLetters", "The numbers of dead letters, by reason.")
      .def_ro("no_receiver", &DeadLetters::no_receiver)
      .def_ro("out_of_memory", &DeadLetters::out_of_memory)
      .def_ro("inbox_full", &DeadLetters::inbox_full)
      .def_ro("cancelled", &DeadLetters::cancelled)
      .def_ro("malformed", &DeadLetters::malformed)
      .def_prop_ro("total", &DeadLetters::total)
      .def("__repr__", [](const DeadLetters& self) {
        return nb::str(
                   "DeadLetters(no_receiver={}, out_of_memory={}, inbox_full={}, cancelled={}, "
                   "malformed={})")
            .format(self.no_receiver, self.out_of_memory, self.inbox_full, self.cancelled,
                    self.malformed);
      });
  nb::class_<Histogram>(module, "Histogram", "Sampled times.")
      .def_prop_ro("count", &Histogram::count)
      .def("quantile",
           [](const Histogram& self, double part) { return seconds_of(self.quantile(part)); });
  nb::class_<TimelineMetrics>(module, "TimelineMetrics", "How far a timeline has got.")
      .def_ro("now", &TimelineMetrics::now)
      .def_ro("events", &TimelineMetrics::events)
      .def_ro("windows", &TimelineMetrics::windows)
      .def_ro("late_events", &TimelineMetrics::late_events)
      .def_ro("is_running", &TimelineMetrics::is_running);
}

void bind_nodes(nb::module_& module) {
  nb::class_<ActorMetrics>(module, "ActorMetrics", "The metrics of one actor type.")
      .def_ro("type", &ActorMetrics::type)
      .def_ro("handled", &ActorMetrics::handled)
      .def_ro("dead_letters", &ActorMetrics::dead_letters)
      .def_ro("failures", &ActorMetrics::failures)
      .def_ro("restarts", &ActorMetrics::restarts)
      .def_ro("queued_slots", &ActorMetrics::queued_slots)
      .def_ro("memory_bytes", &ActorMetrics::memory_bytes)
      .def_ro("handler_time", &ActorMetrics::handler_time)
      .def_ro("living", &ActorMetrics::living)
      .def("__repr__", [](const ActorMetrics& self) {
        return nb::str("<ActorMetrics of {}: handled={}, failures={}, restarts={}, living={}>")
            .format(self.type, self.handled, self.failures, self.restarts, self.living);
      });
  nb::class_<HotActor>(module, "HotActor", "An actor that gets many of its node's messages.")
      .def_ro("type", &HotActor::type)
      .def_ro("id", &HotActor::id)
      .def_ro("share", &HotActor::share);
  nb::class_<NodeMetrics>(module, "NodeMetrics", "The metrics of one node.")
      .def_ro("device", &NodeMetrics::device)
      .def_ro("queued_slots", &NodeMetrics::queued_slots)
      .def_ro("memory_bytes", &NodeMetrics::memory_bytes)
      .def_ro("heap_used_bytes", &NodeMetrics::heap_used_bytes)
      .def_ro("timers", &NodeMetrics::timers)
      .def_ro("dead_letters", &NodeMetrics::dead_letters)
      .def_ro("queue_wait", &NodeMetrics::queue_wait)
      .def_ro("actors", &NodeMetrics::actors)
      .def_ro("hottest", &NodeMetrics::hottest);
  nb::class_<Metrics>(module, "Metrics", "The metrics of a system.")
      .def_ro("nodes", &Metrics::nodes)
      .def_ro("timelines", &Metrics::timelines)
      .def("of", [](const Metrics& self, const std::string& type) { return self.of(type); })
      .def("to_prometheus", &to_prometheus);
}

}  // namespace

void bind_metrics(nb::module_& module, SystemClass& system) {
  bind_counts(module);
  bind_nodes(module);
  system.def("metrics", [](OwnedSystem& self) { return waiting([&] { return self->metrics(); }); })
      .def("dead_letters",
           [](OwnedSystem& self) { return waiting([&] { return self->dead_letters(); }); })
      .def("health",
           [](OwnedSystem& self) {
             const Health health = waiting([&] { return self->health(); });
             return std::tuple{static_cast<int>(health.condition), health.problem, health.lost};
           })
      .def("start_trace",
           [](OwnedSystem& self, std::size_t max_messages, u32 sample_every) {
             waiting([&] { self->start_trace({max_messages, sample_every}); });
           })
      .def("stop_trace", [](OwnedSystem& self, const std::filesystem::path& path) {
        return waiting([&] { return self->stop_trace(path).messages; });
      });
}

}  // namespace ringlet::detail::python
