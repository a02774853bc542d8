// System's members that are not templates, but for those about buffers and timelines. Most only
// forward to the host or to a part of the Runtime; coordinator.hpp says how.
#include <fmt/format.h>

#include <numeric>
#include <ringlet/system.hpp>

#include "mailbox/losses/refused_spawns.hpp"
#include "runtime/coordinator.hpp"
#include "runtime/hosts/argument_digest.hpp"
#include "runtime/hosts/flush.hpp"
#include "runtime/metrics/framing.hpp"
#include "runtime/metrics/readings.hpp"
#include "support/type_name.hpp"

namespace ringlet {
namespace detail {
namespace {

/// Describes a collective call by its text alone.
auto call_named(const char* text, u64 digest = 0) {
  return [=] { return CollectiveCall{text, digest}; };
}

auto call_with_path(const char* text, const std::filesystem::path& path) {
  return [text, &path] { return CollectiveCall{fmt::format("{}({})", text, path.string())}; };
}

std::string capacity_text(std::size_t capacity) {
  return capacity == unlimited ? "" : std::to_string(capacity);
}

// These are what one rank may ask of the Runtime by itself.

std::string name_of_nodes(Runtime& runtime) { return runtime.node_set().name(); }

u32 node_of_actor(Runtime& runtime, Header actor) { return runtime.groups().node_of(actor); }

void claim_sender_name(Runtime& runtime, const std::string& name, u32 rank) {
  runtime.name_claims().claim_sender(name, rank);
}

void remember_value(Runtime& runtime, const std::string& name, const Remembered& value) {
  runtime.host().mailbox().registry.names.remember(name, value);
}

std::vector<std::byte> recall_value(Runtime& runtime, const std::string& name,
                                    const TypeDescription& type) {
  return runtime.host().mailbox().registry.names.recall(name, type);
}

Metrics metrics_of(Runtime& runtime) {
  Metrics metrics = read_metrics(runtime.parts(), runtime.groups(), runtime.host_dead_letters());
  metrics.timelines = runtime.timelines().metrics();
  return metrics;
}

std::vector<std::byte> framed_metrics(Runtime& runtime) {
  return bytes_of_metrics(metrics_of(runtime));
}

std::vector<std::byte> states_of(Runtime& runtime, GroupId group, std::size_t bytes) {
  std::vector<std::byte> states(bytes);
  runtime.groups().read(group, states);
  return states;
}

FlatStatesRead flat_states_of(Runtime& runtime, GroupId group) {
  return runtime.groups().read_flat(group);
}

struct FramedReloadInfo : ReloadInfo {
  RINGLET_FIELDS(actors, pause);
};

}  // namespace

Coordinator& coordinator_of(System& system) { return system.coordinator(); }

Runtime& runtime_of(System& system) {
  const Coordinator& coordinator = coordinator_of(system);
  if (!coordinator.is_spmd()) return *coordinator.runtime();
  throw InvalidArgument{"ringlet::dynamic and the test kit do not work under cluster::run_on_all"};
}

Mailbox& mailbox_for(System& system, bool packed) {
  const Coordinator& coordinator = coordinator_of(system);
  Mailbox& mailbox = coordinator.host().mailbox();
  if (packed && mailbox.send.bodies.to_node().capacity == 0)
    coordinator.leader().call<&Runtime::provide_bodies>();
  return mailbox;
}

FlatStatesRead read_flat_states(const Coordinator& coordinator, GroupId group) {
  await_sends_and_reports(coordinator.host());
  FlatStatesRead read = coordinator.leader().call<&flat_states_of>(group);
  coordinator.host().throw_losses();
  return read;
}

std::vector<std::byte> bytes_for_spawn(const ActorType& type, Bytes states) {
  const ContainerLayout layout = ContainerLayout::of(type);
  FlatStates flat = flatten(layout, {states.begin(), states.end()}, gather_from_host);
  if (flat.contents.empty()) return HostStates{layout, std::move(flat)}.release();
  throw InvalidArgument{fmt::format(
      "each {} that is spawned into a pool must have empty containers; put their elements in the "
      "pool's initial state, or send them to the actor",
      demangle(type.identity.name()))};
}

void read_states(const Coordinator& coordinator, GroupId group, std::span<std::byte> states) {
  await_sends_and_reports(coordinator.host());
  if (Runtime* runtime = coordinator.runtime()) {
    runtime->groups().read(group, states);
  } else {
    std::ranges::copy(coordinator.leader().call<&states_of>(group, states.size()), states.begin());
  }
  coordinator.host().throw_losses();
}

}  // namespace detail

using detail::call_named;
using detail::CollectiveCall;
using detail::digest_of;
using detail::Runtime;

System::System(const Options& options) : System(std::make_unique<detail::Coordinator>(options)) {}

System::System(std::unique_ptr<detail::Coordinator> coordinator)
    : coordinator_(std::move(coordinator)), serial_(mailbox().send.lanes.serial()) {}

// The system is ended here and not in the coordinator's destructor, since callbacks and services
// use this System until they are done.
System::~System() {
  if (coordinator_->host().status().gate.any(detail::Gate::inherited)) {
    // This is a forked child. The threads and the GPU are the parent's, so leave them alone.
    [[maybe_unused]] const detail::Coordinator* const abandoned = coordinator_.release();
    return;
  }
  coordinator_->end();
}

detail::Coordinator& System::coordinator() const {
  coordinator_->host().status().refuse_if_inherited();
  return *coordinator_;
}

detail::Mailbox& System::mailbox() { return coordinator().host().mailbox(); }

detail::LaneFront& System::find_front() { return mailbox().send.lanes.of_this_thread().front(); }

detail::Mailbox& Sender::mailbox() const { return front().lanes->status().owner.get(); }

Health System::health() const {
  const detail::Host& host = coordinator_->host();
  if (host.status().gate.any(detail::Gate::inherited)) return {Condition::closed};
  const bool can_ask = coordinator_->runtime() != nullptr || !host.status().finished();
  return host.health(can_ask ? coordinator_->leader().call<&Runtime::stuck_handlers>() : "");
}

Backend System::backend() const { return coordinator().host().nodes().node(0).kind(); }

std::string System::device_name() const {
  return coordinator().leader().call<&detail::name_of_nodes>();
}

NodeIndex System::node_count() const {
  return coordinator().host().routing().topology().node_count;
}

std::vector<NodeIndex> System::local_nodes() const {
  const detail::LocalNodes local = coordinator().host().routing().topology().local;
  std::vector<NodeIndex> nodes(local.count);
  std::iota(nodes.begin(), nodes.end(), local.first);
  return nodes;
}

NodeIndex System::node_of(AnyRef actor) {
  return coordinator().leader().call<&detail::node_of_actor>(detail::Access::id(actor));
}

Duration System::move_group(detail::GroupId group, const Placement& placement) {
  const detail::PlacementRule& rule = detail::Access::id(placement);
  return coordinator().together(
      call_named("move", digest_of(rule, digest_of(wire_bytes(group)))),
      [&](Runtime& runtime) { return runtime.mover().move(group, rule); });
}

Duration System::drain(NodeIndex node) {
  return coordinator().together([&] { return CollectiveCall{fmt::format("drain({})", node)}; },
                                [&](Runtime& runtime) { return runtime.mover().drain(node); });
}

void System::reopen(NodeIndex node) {
  coordinator().together([&] { return CollectiveCall{fmt::format("reopen({})", node)}; },
                         [&](Runtime& runtime) {
                           const auto alone = runtime.groups().exclude_changes();
                           runtime.groups().membership().reopen(node);
                         });
}

Sender System::sender() { return detail::Access::make<Sender>(mailbox().send.lanes.borrow()); }

Sender System::sender(const std::string& name) {
  detail::check_user_name(name);
  if (coordinator().is_spmd())
    coordinator().leader().call<&detail::claim_sender_name>(name, coordinator().rank());
  auto input = mailbox().registry.names.borrow_input(name);
  return detail::Access::make<Sender>(mailbox().send.lanes.borrow(), std::move(input));
}

Sender System::dedicated_sender(detail::Header actor) {
  if (Runtime* runtime = coordinator().runtime())
    return detail::Access::make<Sender>(runtime->groups().dedicated_lane(actor));
  coordinator().leader().call<&detail::node_of_actor>(detail::not_null(actor));
  return sender();
}

CheckpointInfo System::checkpoint(const std::filesystem::path& path) try {
  count_own_refused_spawns(coordinator().host().dead_letters());
  return coordinator().together(detail::call_with_path("checkpoint", path), [&](Runtime& runtime) {
    return runtime.checkpoints().write(path);
  });
} catch (const CheckpointError&) {
  // With several hosts, a loss on any of them stops the checkpoint, and each throws its own.
  if (coordinator().is_spmd()) coordinator().host().throw_losses();
  throw;
}

CheckpointInfo System::restore_types(const std::filesystem::path& path,
                                     std::vector<const detail::ActorType*> types,
                                     const std::vector<Upgrade>& upgrades) {
  detail::KnownTypes known{std::move(types), {}};
  for (const Upgrade& upgrade : upgrades) {
    const detail::Conversion conversion = detail::Access::id(upgrade);
    (conversion.is_of_constants ? known.constant_conversions : known.conversions)
        .push_back(conversion);
  }
  return coordinator().together(detail::call_with_path("restore", path), [&](Runtime& runtime) {
    return runtime.checkpoints().restore(path, known);
  });
}

std::future<ReloadInfo> System::reload(const ReloadOptions& options) {
  if (!coordinator().is_spmd()) return coordinator().runtime()->reloader().start(options);
  std::promise<ReloadInfo> result;
  try {
    result.set_value(coordinator().together(call_named("reload"), [&](Runtime& runtime) {
      return detail::FramedReloadInfo{runtime.reloader().start(options).get()};
    }));
  } catch (const Error&) {
    result.set_exception(std::current_exception());
  }
  return result.get_future();
}

void System::remember_bytes(const std::string& name, const detail::TypeLayout& type,
                            detail::Bytes value) {
  coordinator().leader().call<&detail::remember_value>(
      name, detail::Remembered{detail::TypeDescription::of(type), {value.begin(), value.end()}});
}

void System::recall_bytes(const std::string& name, const detail::TypeLayout& type,
                          std::span<std::byte> value) {
  const std::vector<std::byte> bytes =
      coordinator().leader().call<&detail::recall_value>(name, detail::TypeDescription::of(type));
  std::copy_n(bytes.begin(), std::min(bytes.size(), value.size()), value.begin());
}

void System::wait_idle() { static_cast<void>(wait_idle(forever)); }

bool System::wait_idle(Duration timeout) {
  if (coordinator().host().status().owns_this_thread())
    throw InvalidArgument{"wait_idle in a callback or a service would wait for itself"};
  const bool is_idle = coordinator().together(
      call_named("wait_idle"), [&](Runtime& runtime) { return runtime.wait_idle(timeout); });
  coordinator().host().throw_losses();
  coordinator().host().throw_escalation();
  return is_idle;
}

DeadLetters System::dead_letters() const {
  return coordinator().leader().call<&Runtime::dead_letters>();
}

Metrics System::metrics() const {
  if (Runtime* runtime = coordinator().runtime()) return detail::metrics_of(*runtime);
  return detail::metrics_in(coordinator().leader().call<&detail::framed_metrics>());
}

void System::start_trace(const TraceOptions& options) {
  coordinator().together(call_named("start_trace"),
                         [&](Runtime& runtime) { runtime.tracer().start(options); });
}

TraceInfo System::stop_trace(const std::filesystem::path& path) {
  return coordinator().together(detail::call_with_path("stop_trace", path),
                                [&](Runtime& runtime) { return runtime.tracer().stop(path); });
}

void System::report_dead_letters(Recipient<DeadLetter> receiver) {
  const detail::Header to = detail::Access::id(receiver);
  coordinator().together(call_named("report_dead_letters", to.bits),
                         [&](Runtime& runtime) { runtime.groups().report_dead_letters(to); });
}

void System::pause() {
  coordinator().together(call_named("pause"), [](Runtime& runtime) { runtime.pause(); });
}

void System::resume() {
  coordinator().together(call_named("resume"), [](Runtime& runtime) { runtime.resume(); });
}

bool System::shutdown(Shutdown mode, std::optional<Duration> timeout) {
  if (coordinator_->host().status().gate.any(detail::Gate::inherited)) return false;
  return coordinator_->together(call_named("shutdown", static_cast<detail::u64>(mode)),
                                [&](Runtime& runtime) { return runtime.shutdown(mode, timeout); });
}

detail::GroupId System::make_group(const detail::GroupPlan& plan, const Placement& placement) {
  const detail::PlacementRule& rule = detail::Access::id(placement);
  const auto describe = [&] {
    const char* call = plan.kind == detail::GroupKind::pool    ? "pool"
                       : plan.kind == detail::GroupKind::keyed ? "keyed"
                                                               : "spawn";
    return CollectiveCall{
        fmt::format("{}<{}>({})", call, detail::demangle(plan.type.identity.name()),
                    detail::capacity_text(plan.count)),
        digest_of(plan, rule)};
  };
  return coordinator().together(describe, [&](Runtime& runtime) {
    const detail::GroupId group = runtime.groups().make(plan, rule);
    // Other ranks' messages must not reach an actor before its start signal does.
    if (coordinator_->is_spmd() && plan.type.dispatch_flags.has_start_hook())
      await_sends(runtime.host());
    return group;
  });
}

detail::Header System::make_topic(std::size_t subscribers, detail::u32 message_size,
                                  const detail::TypeLayout& message) {
  return coordinator().together(
      [&] {
        return CollectiveCall{fmt::format("topic<{}>({})",
                                          detail::demangle(message.identity->name()),
                                          detail::capacity_text(subscribers))};
      },
      [&](Runtime& runtime) {
        return runtime.groups().make_topic(subscribers, message_size, message);
      });
}

detail::Header System::make_phase(std::span<const detail::GroupId> groups) {
  return coordinator().together(
      call_named("phase", detail::digest_of(std::as_bytes(groups))),
      [&](Runtime& runtime) { return runtime.groups().make_phase(groups); });
}

void System::stop_group(detail::GroupId group) {
  if (coordinator().is_spmd()) await_sends(coordinator().host());
  coordinator().together(call_named("stop", digest_of(wire_bytes(group))),
                         [&](Runtime& runtime) { runtime.groups().stop(group); });
}

detail::StatesRead System::read_actors(detail::GroupId group, const detail::ActorType& type) {
  detail::FlatStatesRead read = detail::read_flat_states(coordinator(), group);
  return {detail::HostStates{detail::ContainerLayout::of(type), std::move(read.flat)}.release(),
          std::move(read.keys)};
}

void System::write_constants(detail::GroupId group, const detail::TypeLayout& type,
                             detail::Bytes constants) {
  await_sends(coordinator().host());
  const auto describe = [&] {
    return CollectiveCall{"set_constants",
                          digest_of(constants, type, digest_of(wire_bytes(group)))};
  };
  coordinator().together(
      describe, [&](Runtime& runtime) { runtime.groups().set_constants(group, constants); });
}

void System::read_states(detail::GroupId group, std::span<std::byte> states) {
  detail::read_states(coordinator(), group, states);
}

detail::Header System::open_service(const std::string& name, const detail::PortSignature& signature,
                                    bool packed, detail::Service service) {
  return detail::mailbox_for(*this, packed)
      .receive.services.open(name, signature, std::move(service));
}

}  // namespace ringlet
