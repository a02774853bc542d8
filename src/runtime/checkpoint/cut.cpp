// Taking a cut: one point at which the actors, the messages in flight and the host's named inputs
// and outputs all agree.
//
// The thread that calls `System::checkpoint` does all the work. CutAttempts stops the others:
// 1. It closes `Status::checkpoint_barrier`, and waits for the feeds, spawns and stops under way.
// 2. It closes `Status::job_barrier`, so that services and callbacks stop between two jobs.
// 3. It takes a Hold, so that no lease runs, and collects what is in the egress rings.
//
// Cutter then copies the raw memory. It turns the copies into an Image only after everything runs
// again, which keeps the pause short. The races:
// - A feed, a service or a callback may be waiting for something that the cut has just stopped. So
//   each wait has a time limit, after which everything runs again before the next attempt.
// - Ordinary senders are not stopped. Each sender's lanes are read up to their tails at one moment,
//   and a later send falls after the cut.
// - Jobs that were queued before the call, for callbacks and unnamed services, cannot be saved. The
//   cut lets them finish before its first attempt.
#include <fmt/format.h>

#include <ringlet/detail/dispatch/system_actors.hpp>

#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/checkpoint/declared_upgrades.hpp"
#include "runtime/checkpoint/group_copy.hpp"
#include "runtime/checkpoint/message_saver.hpp"
#include "runtime/checkpoint/reductions.hpp"

namespace ringlet::detail {
namespace {

/// Makes an Image in two steps: `copy` during the pause, and `read` after it.
class ImageBuilder {
 public:
  explicit ImageBuilder(SystemParts system) : system_(system), backend_(system.node.backend()) {}

  /// Call it under a Hold.
  void copy() {
    const HostRegistry& registry = system_.host.registry;
    NodeSet& node_set = system_.node.node_set;
    cut_ = clock_reading(system_.node.status.event_count);
    image_.nodes = node_set.size();
    image_.nodes_in_process = node_set.local().size();
    for (const auto& [id, record] : system_.groups.records()) {
      record.type != nullptr                      ? copy_actors(record)
      : record.entries.front().type == topic_type ? copy_topic(record)
                                                  : copy_phase(record);
    }
    for (const auto& [entry, replicated] : system_.buffers.entries()) {
      image_.buffers.push_back(
          {entry.id, replicated, Blob::snapshot(backend_, entry.data, entry.bytes)});
    }
    timers_.emplace(node_set);
    monitors_ = copy_monitors(node_set);

    copy_messages();
    image_.dead_letter_receiver = node_set[0].node().dead_letter_receiver.bits;
    image_.address_floors = AddressRange::floors();
    image_.buffers_dealt = Buffers::ids_allocated();
    image_.offsets = registry.names.offsets();
    image_.values = registry.names.values();
    for (const auto& port : registry.ports.all()) copy_port(*port);
    std::ranges::sort(image_.ports, {}, &StoredPort::name);
  }

  Image read() && {
    std::vector<std::vector<Monitor>> monitors;
    for (const Blob& records : monitors_) monitors.push_back(records.values<Monitor>());
    for (const auto& [type, copy] : groups_) {
      StoredGroup& group = image_.groups.emplace_back(
          copy.read([&](u32 node) { return std::span<const Monitor>{monitors[node]}; }, cut_));
      group.type = type;
      std::erase_if(group.monitors,
                    [](const StoredMonitor& each) { return Header{each.watcher}.signal(); });
    }
    MessageSaver saver{image_};
    Bytes bytes = message_bytes_;
    const auto take = [&](std::size_t size) {
      return Blob{std::exchange(bytes, bytes.subspan(size)).first(size)};
    };
    for (const MessageHead& head : messages_)
      saver.add({head.header, head.token, head.run_shift, head.shards, take(head.size),
                 take(head.body_size)});
    saver.finish();
    read_timers();
    return std::move(image_);
  }

 private:
  /// A QueuedMessage without its bytes and body, which are in `message_bytes_`.
  struct MessageHead {
    u64 header;
    u64 token;
    u16 run_shift;
    u16 shards;
    u32 size;
    u32 body_size;
  };

  void copy_messages() {
    ReductionCopy reductions{system_.node.node_set};
    const auto keep = [&](const QueuedMessage& found) {
      const std::optional<QueuedMessage> kept = reductions.add(found);
      if (!kept) return;
      const QueuedMessage& message = *kept;
      messages_.push_back({message.header, message.token, static_cast<u16>(message.run_shift),
                           static_cast<u16>(message.shards),
                           static_cast<u32>(message.bytes.bytes.size()),
                           static_cast<u32>(message.body.bytes.size())});
      for (const Blob* blob : {&message.bytes, &message.body}) {
        if (blob->bytes.empty()) continue;
        message_bytes_.resize(message_bytes_.size() + blob->bytes.size());
        blob->copy(std::span{message_bytes_}.last(blob->bytes.size()), 0);
      }
    };
    const auto homes_of = [&](Header to) { return system_.groups.homes_of(to); };
    const auto visit = [&](const QueuedMessage& message, u32 node) {
      const Header header{message.header};
      if (header.form() != Form::broadcast) return keep(message);
      for_receivers_on_node(message, node, homes_of(header), keep);
    };
    for_each_in_nodes(system_.node, visit);
    for_each_in_lanes(system_.node, homes_of, visit);
    image_.reductions = std::move(reductions).finish();
  }

  void copy_port(Port& port) {
    const PortSignature& signature = port.signature();
    image_.ports.push_back({port.address().bits, port.name(), port.kind(),
                            TypeDescription::of(signature.message),
                            TypeDescription::of(signature.reply), signature.message_size,
                            port.name().empty() ? PortCut{.unread = port.waiting()} : port.cut()});
  }

  u32 number_of(const ActorType& type) {
    const auto [known, fresh] = type_numbers_.emplace(&type, static_cast<u32>(image_.types.size()));
    if (!fresh) return known->second;
    // A restored type already has its entry, which came from the file and must stay.
    system_.upgrades_passed.try_emplace(type.identity.name(), declared_upgrades(type.identity));
    StoredActorType& stored =
        image_.types.emplace_back(StoredActorType{TypeDescription::of(type.state),
                                                  {},
                                                  type.traits.lifecycle,
                                                  type.traits.key,
                                                  system_.upgrades_passed[type.identity.name()]});
    for (const MessageType& each : type.messages)
      stored.messages.push_back(StoredMessageType::of(each));
    return known->second;
  }

  void copy_actors(const Groups::Record& record) {
    groups_.emplace_back(number_of(*record.type), GroupCopy{system_.node.node_set, record});
  }

  void copy_topic(const Groups::Record& record) {
    NodeSet& node_set = system_.node.node_set;
    NodeBackend& backend = node_set[record.memory.builtin_home()].backend();
    const auto table = record.memory.read_builtin<TopicTable>(node_set);
    const auto counts = fetch(backend, table.counts, table.parts);
    const auto places =
        fetch(backend, table.subscribers, std::size_t{table.parts} * table.part_capacity);
    StoredTopic topic{
        table.root.bits, record.memory.capacity, record.topic_message, table.message_bytes, {}};
    for (std::size_t part = 0; part < table.parts; ++part) {
      for (u32 i = 0; i < counts[part]; ++i)
        topic.subscribers.push_back(places[part * table.part_capacity + i].bits);
    }
    image_.topics.push_back(std::move(topic));
  }

  void copy_phase(const Groups::Record& record) {
    const auto state = record.memory.read_builtin<PhaseState>(system_.node.node_set);
    StoredPhase phase{record.memory.first().bits, {}, state.waves != 0 ? state.listener.bits : 0};
    for (const Header group : state.groups) {
      if (group.bits != 0) phase.groups.push_back(group.bits);
    }
    image_.phases.push_back(std::move(phase));
  }

  void read_timers() {
    const std::vector<TimerRecord> records = timers_->read().records;
    for (u32 number = 0; number < records.size(); ++number) {
      const TimerRecord& record = records[number];
      image_.timer_serials.push_back(static_cast<u32>(record.serial));
      if (record.owner == 0) continue;
      image_.timers.push_back({number, record.links.is_request != 0,
                               record.given_up == TimerToken::of(number, record.serial).bits,
                               record.owner, from_cut(record.plan.due, cut_), record.plan.period,
                               std::to_array(record.plan.payload.parts)});
    }
  }

  SystemParts system_;
  NodeBackend& backend_;
  Image image_{};
  u64 cut_ = 0;
  std::map<const ActorType*, u32> type_numbers_;
  std::vector<std::pair<u32, GroupCopy>> groups_;  ///< Each with its index in `Image::types`.
  std::optional<TimerCopy> timers_;
  std::vector<Blob> monitors_;
  std::vector<MessageHead> messages_;
  std::vector<std::byte> message_bytes_;
};

/// Brings the host's threads to rest for a cut, while stopping the actors as briefly as it can.
///
/// Feeds, services, callbacks and actors may be waiting for each other. So each wait of an attempt
/// lasts at most `wait_limit`. Then they all run again, and the next attempt waits twice as long.
class CutAttempts {
 public:
  CutAttempts(NodeParts node, HostParts host)
      : node_(node),
        host_(host),
        status_(node.status),
        simulated_(status_.event_count.simulator() != nullptr),
        deadline_(deadline_after(status_.options.pause_timeout)) {}

  /// Calls `copy` under a Hold, and returns how long the actors were stopped over all attempts.
  Duration run(const std::function<void()>& copy) {
    const auto services_caught_up = host_.services.unnamed_catch_up();
    const auto callbacks_caught_up = host_.progress_thread.callbacks_catch_up();
    while (!services_caught_up() || !callbacks_caught_up()) let_all_run(first_patience);
    for (Duration wait_limit = first_patience; !attempt(wait_limit, copy); wait_limit *= 2)
      let_all_run(wait_limit);
    return pause_;
  }

 private:
  static constexpr Duration first_patience = std::chrono::milliseconds{1};
  static constexpr Duration most_patience_while_held = std::chrono::milliseconds{16};

  Deadline within(Duration wait_limit) const {
    return std::min(deadline_, deadline_after(wait_limit));
  }

  /// Nothing signals that a stream has got further, so this polls.
  bool await_columns(Deadline deadline) const {
    while (!status_.pending_columns.are_sorted()) {
      if (Clock::now() >= deadline) return false;
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
    return true;
  }

  bool attempt(Duration wait_limit, const std::function<void()>& copy) {
    const CheckpointBarrier::ExclusiveLock feeds{status_.checkpoint_barrier, within(wait_limit)};
    if (!feeds.emptied() || !await_columns(within(wait_limit))) return false;
    // Services and callbacks stop between two jobs. If one job waits for another, the barrier never
    // empties: then it is reopened, and every queued job must finish instead.
    std::optional<CheckpointBarrier::ExclusiveLock> jobs;
    if (!jobs.emplace(status_.job_barrier, within(wait_limit)).emptied()) jobs.reset();

    const Deadline start = Clock::now();
    const Leases::Hold hold{node_.leases};
    host_.progress_thread.collect(true);
    const auto at_rest = [&] {
      if (jobs) return status_.own_jobs == 0;
      const u64 done = status_.jobs_settled();
      return status_.jobs_queued() == done;
    };
    // A simulation must not wait here: it would run the jobs on this thread, which has the Hold.
    const bool rested = simulated_
                            ? at_rest()
                            : status_.event_count.wait(
                                  within(std::min(wait_limit, most_patience_while_held)), at_rest);
    if (rested) copy();
    pause_ += Clock::now() - start;
    return rested;
  }

  void let_all_run(Duration time) {
    if (Clock::now() >= deadline_) {
      throw Timeout{
          fmt::format("a feed, a service, a callback, a spawn, a stop or a stream's bulk send was "
                      "still under way after Options::pause_timeout, {} s",
                      seconds(status_.options.pause_timeout))};
    }
    if (!simulated_) return std::this_thread::sleep_until(within(time));
    // A wait tests its condition twice before the simulator runs anything, so this one ends after
    // the simulated threads have had a turn.
    int looks = 0;
    status_.event_count.wait(status_.event_count.after(time), [&] { return ++looks > 2; });
  }

  NodeParts node_;
  HostParts host_;
  Status& status_;
  bool simulated_;
  Deadline deadline_;
  Duration pause_{};
};

}  // namespace

Cut take_cut(SystemParts system) {
  ImageBuilder cutter{system};
  const Duration pause = CutAttempts{system.node, system.host}.run([&] { cutter.copy(); });
  return {std::move(cutter).read(), pause};
}

}  // namespace ringlet::detail
