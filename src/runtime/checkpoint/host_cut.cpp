#include "runtime/checkpoint/host_cut.hpp"

#include <fmt/format.h>

#include "runtime/checkpoint/type_match.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {

/// What a host keeps during one cut.
class CutBarriers {
 public:
  std::function<bool()> services_caught_up;
  std::function<bool()> callbacks_caught_up;
  std::optional<CheckpointBarrier::ExclusiveLock> feeds;
  std::optional<CheckpointBarrier::ExclusiveLock> jobs;
  u64 forwarded = 0;  ///< See `OtherHosts::forwarded`. The cut has all messages up to this count.
};

namespace {

/// Nothing signals that a stream has got further, so this polls.
bool await_columns(Status& status, Deadline deadline) {
  while (!status.pending_columns.are_sorted()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
  return true;
}

u64 forwarded_by(const Host& host) {
  const auto& others = host.routing().topology().host.others;
  return others ? others->forwarded() : 0;
}

}  // namespace

void begin_cut(Host& host) {
  CutBarriers& barriers = *(host.cut_barriers() = std::make_shared<CutBarriers>());
  barriers.services_caught_up = host.mailbox().receive.services.unnamed_catch_up();
  barriers.callbacks_caught_up = host.mailbox().receive.progress_thread.callbacks_catch_up();
}

bool has_caught_up(Host& host) {
  return host.cut_barriers()->services_caught_up() && host.cut_barriers()->callbacks_caught_up();
}

bool close_barriers(Host& host, Duration wait_limit) {
  Status& status = host.status();
  CutBarriers& barriers = *host.cut_barriers();
  if (!barriers.feeds.emplace(status.checkpoint_barrier, deadline_after(wait_limit)).emptied() ||
      !await_columns(status, deadline_after(wait_limit)))
    return false;
  // Services and callbacks stop between two jobs. If one job waits for another, the barrier never
  // empties: then it is reopened, and every queued job must finish instead.
  if (!barriers.jobs.emplace(status.job_barrier, deadline_after(wait_limit)).emptied())
    barriers.jobs.reset();
  return true;
}

void collect_for_cut(Host& host) {
  host.mailbox().receive.progress_thread.collect(true);
  host.cut_barriers()->forwarded = forwarded_by(host);
  host.collect_egress();
}

bool come_to_rest(Host& host, Duration wait_limit) {
  Status& status = host.status();
  const CutBarriers& barriers = *host.cut_barriers();
  const auto at_rest = [&] {
    if (barriers.jobs) return status.own_jobs == 0;
    const u64 done = status.jobs_settled();
    return status.jobs_queued() == done && forwarded_by(host) == barriers.forwarded;
  };
  // A simulation must not wait here: it would run the jobs on this thread, which has the Hold.
  if (status.event_count.simulator() != nullptr) return at_rest();
  if (!status.event_count.wait(deadline_after(wait_limit), at_rest)) return false;
  // Its last jobs may have forwarded messages to other hosts.
  if (forwarded_by(host) != barriers.forwarded) host.collect_egress();
  return true;
}

void open_barriers(Host& host) {
  host.cut_barriers()->jobs.reset();
  host.cut_barriers()->feeds.reset();
}

HostImage copy_host(Host& host) {
  const HostRegistry& registry = host.mailbox().registry;
  HostImage image{registry.names.offsets(), {}};
  for (const auto& port : registry.ports.all()) {
    const PortSignature& signature = port->signature();
    image.ports.push_back(
        {port->address().bits, port->name(), port->kind(), TypeDescription::of(signature.message),
         TypeDescription::of(signature.reply), signature.message_size,
         port->name().empty() ? PortCut{.unread = port->waiting()} : port->cut()});
  }
  return image;
}

void mark_port(Host& host, const std::string& name, CheckpointMarker marker) {
  if (const auto port = host.mailbox().registry.ports.find(name)) port->mark(marker);
}

void check_stored_port(Host& host, const StoredPort& stored) {
  const char* kind = stored.kind == PortKind::inbox ? "inbox" : "service";
  const std::string name = printable(stored.name);
  const auto port = host.mailbox().registry.ports.find(stored.name);
  if (!port) throw CheckpointError{fmt::format("open the {} '{}' before restoring", kind, name)};
  if (port->kind() != stored.kind)
    throw CheckpointError{fmt::format("the {} '{}' is now another kind of receiver", kind, name)};
  check_port_types(stored, port->signature());
  if (stored.kind == PortKind::inbox && port->cut().offset != 0)
    throw CheckpointError{fmt::format("the inbox '{}' has had messages already", name)};
}

void resume_port(Host& host, const StoredPort& stored, u64 checkpoint) {
  HostRegistry& registry = host.mailbox().registry;
  if (const auto port = registry.ports.find(stored.name)) {
    port->resume(stored.backlog);
    port->mark({checkpoint, stored.backlog.offset});
  } else if (const Header address{stored.address}; !registry.ports.find(address)) {
    registry.receiver_names.add(address, {describe_port(stored.kind, {}, stored.message.name) +
                                          " that had no name to be restored by"});
    host.dead_letters().count(Cause::no_receiver, address, stored.backlog.unread);
  }
}

void set_offsets(Host& host, const std::map<std::string, u64>& offsets) {
  for (const auto& [name, offset] : offsets) host.mailbox().registry.names.set_offset(name, offset);
}

}  // namespace ringlet::detail
