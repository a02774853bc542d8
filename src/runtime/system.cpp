// System's members that are not templates. Most only forward to a part of the Runtime.
#include <ringlet/system.hpp>

#include "mailbox/mailbox.hpp"
#include "runtime/exit_watch.hpp"
#include "runtime/metrics/readings.hpp"
#include "runtime/migration.hpp"
#include "runtime/runtime.hpp"
#include "support/log.hpp"

namespace ringlet {

System::System(const Options& options) : System(std::make_unique<detail::Runtime>(options)) {}

System::System(std::unique_ptr<detail::Runtime> runtime)
    : runtime_(std::move(runtime)), serial_(mailbox().send.lanes.serial()) {
  if (runtime_->uses_a_gpu()) end_at_exit(*runtime_);
}

// The runtime is ended here and not in its own destructor, since callbacks and services use this
// System until they are done.
System::~System() {
  if (runtime_->status().gate.any(detail::Gate::inherited)) {
    // This is a forked child. The threads and the GPU are the parent's, so leave the runtime alone.
    [[maybe_unused]] const detail::Runtime* const abandoned = runtime_.release();
    return;
  }
  if (runtime_->uses_a_gpu()) forget_at_exit(*runtime_);
  if (runtime_->end()) {
    runtime_->await_handlers();
    return;
  }
  detail::log().error(
      "the system was destroyed with a handler stuck, and keeps its memory until that returns");
  std::thread{[runtime = std::move(runtime_)] { runtime->await_handlers(); }}.detach();
}

Health System::health() const { return runtime_->health(); }

detail::Runtime& System::runtime() const {
  runtime_->status().refuse_if_inherited();
  return *runtime_;
}

Backend System::backend() const { return runtime().parts().backend().kind(); }

std::string System::device_name() const { return runtime().node_set().name(); }

NodeIndex System::node_count() const { return runtime().node_set().size(); }

NodeIndex System::node_of(AnyRef actor) {
  return runtime().groups().node_of(detail::Access::id(actor));
}

Duration System::move_group(detail::GroupId group, const Placement& placement) {
  return move_actors(runtime().parts(), runtime().groups(), group, detail::Access::id(placement));
}

Duration System::drain(NodeIndex node) {
  return drain_node(runtime().parts(), runtime().groups(), node);
}

void System::reopen(NodeIndex node) {
  const auto alone = runtime().groups().exclude_changes();
  runtime().groups().membership().reopen(node);
}

Sender System::sender() { return detail::Access::make<Sender>(mailbox().send.lanes.borrow()); }

Sender System::sender(const std::string& name) {
  auto input = mailbox().registry.names.borrow_input(name);
  return detail::Access::make<Sender>(mailbox().send.lanes.borrow(), std::move(input));
}

CheckpointInfo System::checkpoint(const std::filesystem::path& path) {
  return runtime().checkpoints().write(path);
}

CheckpointInfo System::restore_types(const std::filesystem::path& path,
                                     std::vector<const detail::ActorType*> types,
                                     const std::vector<Upgrade>& upgrades) {
  detail::KnownTypes known{std::move(types), {}};
  for (const Upgrade& upgrade : upgrades) known.conversions.push_back(detail::Access::id(upgrade));
  return runtime().checkpoints().restore(path, known);
}

std::future<ReloadInfo> System::reload(const ReloadOptions& options) {
  return runtime().reloader().start(options);
}

void System::remember_bytes(const std::string& name, const detail::TypeLayout& type,
                            detail::Bytes value) {
  mailbox().registry.names.remember(
      name, {detail::TypeDescription::of(type), {value.begin(), value.end()}});
}

void System::recall_bytes(const std::string& name, const detail::TypeLayout& type,
                          std::span<std::byte> value) {
  const std::vector<std::byte> bytes =
      mailbox().registry.names.recall(name, detail::TypeDescription::of(type));
  std::copy_n(bytes.begin(), std::min(bytes.size(), value.size()), value.begin());
}

void System::wait_idle() { runtime().wait_idle(forever); }

bool System::wait_idle(Duration timeout) { return runtime().wait_idle(timeout); }

DeadLetters System::dead_letters() const { return runtime().dead_letters(); }

Metrics System::metrics() const {
  return read_metrics(runtime().parts(), runtime().groups(),
                      runtime().mailbox().losses.dead_letters);
}

void System::start_trace(const TraceOptions& options) { runtime().tracer().start(options); }

TraceInfo System::stop_trace(const std::filesystem::path& path) {
  return runtime().tracer().stop(path);
}

void System::report_dead_letters(Recipient<DeadLetter> receiver) {
  runtime().groups().report_dead_letters(detail::Access::id(receiver));
}

void System::pause() { runtime().leases().pause(); }

void System::resume() { runtime().leases().resume(); }

bool System::shutdown(Shutdown mode, std::optional<Duration> timeout) {
  return runtime_->shutdown(mode, timeout);
}

detail::LaneFront& System::find_front() { return mailbox().send.lanes.of_this_thread().front(); }

detail::Mailbox& System::mailbox() { return runtime().mailbox(); }

detail::GroupId System::make_group(const detail::GroupPlan& plan, const Placement& placement) {
  return runtime().groups().make(plan, detail::Access::id(placement));
}

detail::Header System::make_topic(std::size_t subscribers, detail::u32 message_size,
                                  const detail::TypeLayout& message) {
  return runtime().groups().make_topic(subscribers, message_size, message);
}

detail::Header System::make_phase(std::span<const detail::GroupId> groups) {
  return runtime().groups().make_phase(groups);
}

void System::stop_group(detail::GroupId group) { runtime().groups().stop(group); }

std::vector<std::byte> System::read_living(detail::GroupId group) {
  return runtime().groups().read_living(group);
}

Sender System::dedicated_sender(detail::Header actor) {
  return detail::Access::make<Sender>(runtime().groups().dedicated_lane(actor));
}

void System::read_states(detail::GroupId group, std::span<std::byte> states) {
  runtime().groups().read(group, states);
}

detail::Header System::open_service(const std::string& name, const detail::PortSignature& signature,
                                    bool packed, detail::Service service) {
  return detail::mailbox_for(*this, packed)
      .receive.services.open(name, signature, std::move(service));
}

detail::BufferId System::allocate_buffer(std::size_t count, std::size_t size, detail::Bytes initial,
                                         bool replicated) {
  return runtime().buffers().allocate(count, size, initial, replicated);
}

detail::BufferId System::adopt_buffer(std::byte* data, std::size_t count, std::size_t size,
                                      std::size_t alignment) {
  return runtime().buffers().adopt(data, count, size, alignment);
}

void System::read_buffer(detail::BufferId buffer, std::span<std::byte> values) {
  runtime().groups().await_sends();
  runtime().buffers().read(buffer, values);
}

void System::write_buffer(detail::BufferId buffer, detail::Bytes values) {
  runtime().groups().await_sends();
  runtime().buffers().write(buffer, values);
}

void System::release_buffer(detail::BufferId buffer) {
  runtime().groups().await_sends();
  runtime().buffers().release(buffer);
}

detail::Mailbox& Sender::mailbox() const { return front().lanes->status().owner.get(); }

detail::Runtime& detail::runtime_of(System& system) { return system.runtime(); }

detail::Mailbox& detail::mailbox_for(System& system, bool packed) {
  if (packed) runtime_of(system).provide_bodies();
  return runtime_of(system).mailbox();
}

}  // namespace ringlet
