// A system's start and end, its code, its nodes and its checkpoints.
#include <thread>

#include "bindings.hpp"
#include "runtime/coordinator.hpp"

namespace ringlet::detail::python {
namespace {

template <class T>
void take_option(const nb::dict& given, const char* name, T& field) {
  if (!given.contains(name)) return;
  if constexpr (std::is_same_v<T, Duration>) {
    field = duration_of(nb::cast<Seconds>(given[name]));
  } else if (!nb::try_cast(given[name], field)) {
    throw InvalidArgument{std::string{"the option "} + name +
                          " has a wrong type or is out of range"};
  }
}

Options options_from(int backend, const std::vector<std::pair<int, int>>& nodes,
                     const nb::dict& given) {
  Options options{.backend = static_cast<Backend>(backend)};
  for (const auto& [kind, device] : nodes)
    options.nodes.push_back({static_cast<Backend>(kind), device});
#define RINGLET_TAKE(name) take_option(given, #name, options.name)
  RINGLET_TAKE(device);
  RINGLET_TAKE(gpu_share);
  RINGLET_TAKE(cpu_threads);
  RINGLET_TAKE(peer_access);
  RINGLET_TAKE(queue_bytes);
  RINGLET_TAKE(lane_bytes);
  RINGLET_TAKE(lease);
  RINGLET_TAKE(park_after);
  RINGLET_TAKE(tell_timeout);
  RINGLET_TAKE(ask_timeout);
  RINGLET_TAKE(pause_timeout);
  RINGLET_TAKE(shutdown_timeout);
  RINGLET_TAKE(handler_deadline);
  RINGLET_TAKE(debug);
  RINGLET_TAKE(sample_every);
  RINGLET_TAKE(max_timers);
  RINGLET_TAKE(max_monitors);
  RINGLET_TAKE(body_bytes);
  RINGLET_TAKE(recursion_bytes);
  RINGLET_TAKE(heap_bytes);
#undef RINGLET_TAKE
  return options;
}

/// An interrupted reload goes on in the background.
void await_reload(std::future<ReloadInfo> reload) {
  InterruptionScope::wait(never, [&](Deadline end) {
    if (end == never) reload.wait();
    return end == never || reload.wait_until(end) == std::future_status::ready;
  });
  reload.get();
}

void install(OwnedSystem& system,
             const std::vector<std::pair<const ActorType*, std::string>>& sources) {
  std::vector<GeneratedActor> actors;
  actors.reserve(sources.size());
  for (const auto& [type, source] : sources) actors.push_back({type, source});
  waiting([&] { await_reload(runtime_of(*system).reloader().start(std::move(actors))); });
}

std::tuple<u64, u64, Seconds> tuple_of(const CheckpointInfo& info) {
  return {info.number, info.bytes, seconds_of(info.pause)};
}

bool is_inherited(System& system) {
  try {
    coordinator_of(system);
    return false;
  } catch (const Closed&) {
    return true;
  }
}

void bind_ending(SystemClass& system) {
  system
      .def("shutdown",
           [](OwnedSystem& self, bool drains, std::optional<Seconds> timeout) {
             return waiting([&] {
               const bool is_whole = self->shutdown(drains ? Shutdown::drain : Shutdown::cancel,
                                                    duration_of(timeout));
               // In Python, any handle of an actor keeps a closed system alive.
               if (!is_inherited(*self)) runtime_of(*self).groups().release_addresses();
               return is_whole;
             });
           })
      .def("throw_losses",
           [](OwnedSystem& self) {
             waiting([&] {
               Host& host = coordinator_of(*self).host();
               host.throw_losses();
               host.throw_escalation();
             });
           })
      // It does what the destructor would, but leaves the object for threads that still use it.
      .def("end", [](OwnedSystem& self) {
        const GilRelease release;
        coordinator_of(*self).end();
      });
}

void bind_checkpoints(SystemClass& system) {
  system
      .def("checkpoint",
           [](OwnedSystem& self, const std::filesystem::path& path) {
             return tuple_of(uninterrupted([&] { return self->checkpoint(path); }));
           })
      .def("restore",
           [](OwnedSystem& self, const std::filesystem::path& path,
              const std::vector<const ActorType*>& types) {
             return tuple_of(uninterrupted(
                 [&] { return (*self.*UntypedAccess::restore_types)(path, types, {}); }));
           })
      .def("remember",
           [](OwnedSystem& self, const std::string& name, const TypeLayout& type,
              const nb::bytes& value) {
             const Bytes bytes = view_of(value);
             waiting([&] { (*self.*UntypedAccess::remember_bytes)(name, type, bytes); });
           })
      .def("recall", [](OwnedSystem& self, const std::string& name, const TypeLayout& type) {
        std::vector<std::byte> value(type.size);
        waiting([&] { (*self.*UntypedAccess::recall_bytes)(name, type, value); });
        return copy_of(value);
      });
}

}  // namespace

OwnedSystem::OwnedSystem(const Options& options)
    : system_(waiting([&] { return std::make_unique<System>(options); })) {}

OwnedSystem::~OwnedSystem() {
  const GilRelease release;
  // A callback may drop the last reference, and its thread cannot wait for itself.
  if (!is_inherited(*system_) && coordinator_of(*system_).host().status().owns_this_thread())
    std::thread{[system = std::move(system_)] {}}.detach();
  system_.reset();
}

SystemClass bind_system(nb::module_& module) {
  SystemClass system{module, "System"};
  system
      .def("__init__",
           [](OwnedSystem* self, int backend, const std::vector<std::pair<int, int>>& nodes,
              const nb::dict& given) {
             new (self) OwnedSystem{options_from(backend, nodes, given)};
           })
      .def("backend", [](OwnedSystem& self) { return std::string{to_string(self->backend())}; })
      .def("device",
           [](OwnedSystem& self) { return coordinator_of(*self).host().nodes().node(0).device(); })
      .def("device_name",
           [](OwnedSystem& self) { return waiting([&] { return self->device_name(); }); })
      .def("node_count", [](OwnedSystem& self) { return self->node_count(); })
      .def("install", &install)
      .def("reload",
           [](OwnedSystem& self, const ReloadOptions& headers) {
             waiting([&] { await_reload(self->reload(headers)); });
           })
      .def("wait_idle",
           [](OwnedSystem& self, Seconds timeout) {
             return waiting([&] { return self->wait_idle(duration_of(timeout)); });
           })
      .def("pause", [](OwnedSystem& self) { waiting([&] { self->pause(); }); })
      .def("resume", [](OwnedSystem& self) { waiting([&] { self->resume(); }); })
      .def("node_of",
           [](OwnedSystem& self, u64 actor) {
             return waiting([&] { return self->node_of(Access::make<AnyRef>(Header{actor})); });
           })
      .def("drain",
           [](OwnedSystem& self, NodeIndex node) {
             return seconds_of(uninterrupted([&] { return self->drain(node); }));
           })
      .def("reopen",
           [](OwnedSystem& self, NodeIndex node) { waiting([&] { self->reopen(node); }); });
  bind_ending(system);
  bind_checkpoints(system);
  return system;
}

}  // namespace ringlet::detail::python
