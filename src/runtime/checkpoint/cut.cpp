// Taking a cut: one point at which the actors, the messages in flight and the host's named inputs
// and outputs all agree.
//
// The thread that calls `System::checkpoint` does all the work. It suspends the timelines.
// CutAttempts then stops the others, and
// takes each step on every host (host_cut.hpp):
// 1. It closes `Status::checkpoint_barrier`, and waits for the feeds, spawns and stops under way.
// 2. It closes `Status::job_barrier`, so that services and callbacks stop between two jobs.
// 3. It takes a Hold, so that no lease runs, and collects what is in the egress rings.
//
// ImageBuilder then copies the raw memory. It turns the copies into an Image only after everything
// runs again, which keeps the pause short. The races:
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
#include "runtime/checkpoint/host_cut.hpp"
#include "runtime/checkpoint/message_saver.hpp"
#include "runtime/checkpoint/reductions.hpp"
#include "runtime/checkpoint/tables.hpp"

namespace ringlet::detail {
namespace {

/// Makes an Image in two steps: `copy` during the pause, and `read` after it.
class ImageBuilder {
 public:
  explicit ImageBuilder(SystemParts system) : system_(system), backend_(system.node.backend()) {}

  /// Call it under a Hold.
  void copy() {
    NodeSet& node_set = system_.node.node_set;
    cut_ = clock_reading(system_.node.status.event_count);
    image_.nodes = node_set.size();
    image_.rank_of_node = node_set.rank_of_node();
    image_.nodes_in_process = node_set.local().size();
    if (node_set.size() > 1) parts_ = std::make_unique<Parts>(node_set);
    for (const auto& [id, record] : system_.groups.records()) {
      if (record.type != nullptr) copy_actors(record);
      if (record.entries.front().type == topic_type) copy_topic(record);
      if (record.entries.front().type == phase_type) copy_phase(record);
    }
    image_.timelines = system_.timelines.save();
    for (const Buffers::Entry& entry : system_.buffers.entries()) {
      if (parts_) parts_->add_buffer(entry);
      image_.buffers.push_back(
          {entry.id.number(), entry.replicated,
           parts_ ? Blob{} : Blob::snapshot(backend_, entry.data, entry.id.bytes)});
    }
    timers_.emplace(node_set);
    parts_ ? parts_->copy(cut_)
           : static_cast<void>(monitors_ = copy_monitors(backend_, node_set[0].node().monitors));

    copy_messages();
    image_.dead_letter_receiver = node_set[0].node().dead_letter_receiver.bits;
    image_.address_floors = AddressRange::floors();
    image_.groups_made = system_.groups.made();
    image_.buffers_dealt = Buffers::ids_allocated();
    copy_names();
  }

  Cut read(Duration pause) && {
    if (parts_) parts_->lay_out(image_);
    const std::vector<Monitor> monitors = monitors_.values<Monitor>();
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      StoredGroup& group = image_.groups[i];
      static_cast<StoredShare&>(group) = shares_[i].read_for_file(group, monitors, cut_);
    }
    MessageSaver saver{image_, std::move(trees_)};
    Bytes bytes = message_bytes_;
    const auto take = [&](std::size_t size) {
      return Blob{std::exchange(bytes, bytes.subspan(size)).first(size)};
    };
    for (const MessageHead& head : messages_)
      saver.add({head.header, head.token, head.run_shift, head.shards, take(head.size),
                 take(head.body_size)});
    saver.finish();
    read_timers();
    return {std::move(image_), std::move(parts_), pause};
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
    BroadcastSplitter splitter{system_.node.node_set, system_.groups};
    const auto visit = [&](const QueuedMessage& message, u32 node) {
      const Header header{message.header};
      if (header.form() != Form::broadcast) return keep(message);
      splitter.split(message, node, keep);
    };
    for_each_in_nodes(system_.node, visit);
    for_each_in_lanes(system_.node, homes_of, visit);
    image_.reductions = std::move(reductions).finish();
  }

  void copy_names() {
    const Hosts& hosts = system_.node.hosts;
    image_.values = hosts.own().mailbox().registry.names.values();
    std::vector<HostImage> images = hosts.each<&copy_host>();
    for (u32 rank = 0; rank < images.size(); ++rank) {
      std::ranges::move(images[rank].ports, std::back_inserter(image_.ports));
      // A restore gives every host all the offsets.
      for (const auto& [name, offset] : images[rank].offsets) {
        if (system_.name_claims.rank_of_sender(name) == rank) image_.offsets[name] = offset;
      }
    }
    std::ranges::sort(image_.ports, {}, &StoredPort::name);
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
    if (type.traits.constants) stored.constants = TypeDescription::of(type.constants);
    stored.event_bytes = event_bytes_of(type);
    for (const MessageType& each : type.messages)
      stored.messages.push_back(StoredMessageType::of(each));
    return known->second;
  }

  void copy_actors(const Groups::Record& record) {
    StoredGroup& group = image_.groups.emplace_back(outline_group(system_.node.node_set, record));
    group.type = number_of(*record.type);
    if (parts_) return parts_->add_group(group, record);
    const ShareLocation location = ShareLocation::of(record, system_.node.node_set[0]);
    const ContainerLayout& layout = record.memory.containers;
    shares_.emplace_back(backend_, group.kind, location, ShareCopy::Keeping::snapshot, layout,
                         heaps_.of(backend_, location, layout));
  }

  void copy_topic(const Groups::Record& record) {
    NodeSet& node_set = system_.node.node_set;
    const GroupMemory& memory = record.memory;
    trees_.push_back(TopicTree::read(node_set, memory));
    image_.topics.push_back(
        {.address = memory.first().bits,
         .capacity = memory.capacity,
         .message = record.topic_message,
         .message_bytes = memory.read_builtin<TopicTable>(node_set).message_bytes,
         .subscribers = {},
         .grows = memory.grows});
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
  std::unique_ptr<Parts> parts_;
  /// On a lone node, these three take the place of `parts_`.
  std::vector<ShareCopy> shares_;
  HeapSnapshots heaps_;
  Blob monitors_;
  std::optional<TimerCopy> timers_;
  std::vector<TopicTree> trees_;
  std::vector<MessageHead> messages_;
  std::vector<std::byte> message_bytes_;
};

/// Brings the host's threads to rest for a cut, while stopping the actors as briefly as it can.
///
/// Feeds, services, callbacks and actors may be waiting for each other. So each wait of an attempt
/// lasts at most `wait_limit`. Then they all run again, and the next attempt waits twice as long.
class CutAttempts {
 public:
  explicit CutAttempts(NodeParts node)
      : node_(node),
        hosts_(node.hosts),
        status_(node.status),
        simulated_(status_.event_count.simulator() != nullptr),
        deadline_(deadline_after(status_.options.pause_timeout)) {}

  /// Calls `copy` under a Hold, and returns how long the actors were stopped over all attempts.
  Duration run(const std::function<void()>& copy) {
    hosts_.each<&begin_cut>();
    while (!all(hosts_.each<&has_caught_up>())) let_all_run(first_patience);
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

  static bool all(const std::vector<bool>& answers) {
    return std::ranges::all_of(answers, std::identity{});
  }

  bool attempt(Duration wait_limit, const std::function<void()>& copy) {
    wait_limit = std::min<Duration>(wait_limit, deadline_ - std::min(deadline_, Clock::now()));
    const auto open_all = [](const Hosts* hosts) {
      open_barriers(hosts->own());
      hosts->tell_others<&open_barriers>();
    };
    const std::unique_ptr<const Hosts, decltype(open_all)> closed{&hosts_};
    if (!all(hosts_.each<&close_barriers>(wait_limit))) return false;

    const Deadline start = Clock::now();
    const Leases::Hold hold{node_.leases};
    hosts_.each<&collect_for_cut>();
    const auto come_all_to_rest = [&] {
      return all(hosts_.each<&come_to_rest>(std::min(wait_limit, most_patience_while_held)));
    };
    // A host that was at rest may have had messages from the others since.
    const bool rested = come_all_to_rest() && (hosts_.size() == 1 || come_all_to_rest());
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
  const Hosts& hosts_;
  Status& status_;
  bool simulated_;
  Deadline deadline_;
  Duration pause_{};
};

}  // namespace

Cut take_cut(SystemParts system) {
  ImageBuilder cutter{system};
  const Duration pause = [&] {
    const Timelines::Suspension suspension{system.timelines};
    return CutAttempts{system.node}.run([&] { cutter.copy(); });
  }();
  return std::move(cutter).read(pause);
}

}  // namespace ringlet::detail
