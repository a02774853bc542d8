// Restoring: loading an image into a system that has never run.
//
// The thread that calls `System::restore` does all the work, under a Hold, in two stages:
// 1. It does everything that can be refused. It matches the types and the ports, adds the groups
//    and the buffers, and drafts the timers, the monitors and the queues on the host. If any of
//    that throws, it removes the groups and the buffers again.
// 2. It uploads the drafts, restores the host's names and ports, and wakes the nodes.
//
// The one race is with another thread that is already using the system. The restore closes the
// checkpoint barrier without waiting, and locks out changes to the groups. It refuses if a feed, a
// spawn or a stop is under way, if a lease has ever been wanted, or if there is a group or a
// buffer.
#include <fmt/format.h>

#include <ringlet/detail/dispatch/system_actors.hpp>
#include <set>

#include "runtime/checkpoint/checkpoints.hpp"
#include "runtime/checkpoint/group_rebuild.hpp"
#include "runtime/checkpoint/host_cut.hpp"
#include "runtime/checkpoint/message_loader.hpp"
#include "runtime/checkpoint/reductions.hpp"
#include "runtime/checkpoint/restored_homes.hpp"
#include "runtime/checkpoint/stored_messages.hpp"
#include "runtime/checkpoint/topic_tree.hpp"

namespace ringlet::detail {
namespace {

class Restorer {
 public:
  Restorer(SystemParts system, Image& image, const KnownTypes& known)
      : system_(system),
        node_set_(system.node.node_set),
        image_(image),
        index_(image),
        homes_(image, node_set_, system.groups.membership()) {
    types_.reserve(image.types.size());
    for (const StoredActorType& type : image.types) types_.emplace_back(type, known);
  }

  void restore() {
    monitors_.emplace(node_set_);
    check_ports();
    check_topics();
    draft_timers();
    watch_subscribers();
    std::optional<QueueDraft> queues;
    try {
      for (u32 i = 0; i < image_.groups.size(); ++i) {
        // Earlier formats have no ordinals.
        if (image_.groups_made == 0) image_.groups[i].ordinal = i;
        add_actors(image_.groups[i]);
      }
      for (const StoredTopic& topic : image_.topics) add_topic(topic);
      for (const StoredPhase& phase : image_.phases) add_phase(phase);
      for (const StoredTimeline& timeline : image_.timelines) system_.timelines.restore(timeline);
      for (const StoredBuffer& buffer : image_.buffers)
        system_.buffers.restore(buffer.id, buffer.bytes.bytes, homes_.node_of(buffer),
                                buffer.replicated);
      check_tables();
      draft_messages(
          queues.emplace(system_.node, [&](Header to) { return system_.groups.find(to); }));
    } catch (const InvalidArgument& cause) {
      roll_back();
      throw CheckpointError{cause.what()};
    } catch (...) {
      roll_back();
      throw;
    }

    queues->upload();
    put_timers();
    monitors_->upload();
    AddressRange::raise_floors(image_.address_floors);
    Buffers::skip_ids_to(image_.buffers_dealt);
    system_.groups.made() = std::max(image_.groups_made, static_cast<u32>(image_.groups.size()));
    put_names();
    put_ports();
    queues->deliver_to_ports();
    for (const TypeMatch& match : types_)
      system_.upgrades_passed[match.type().identity.name()] = match.upgrades_passed();
    system_.node.leases.note_work();
  }

 private:
  void roll_back() const {
    system_.timelines.forget_all();
    system_.groups.forget_all();
    system_.buffers.forget_all();
  }

  const Callee<Host>& host_of(const StoredPort& port) const {
    const Hosts& hosts = system_.node.hosts;
    return hosts[port.name.empty() ? 0 : hosts.own().mailbox().registry.ports.rank_of(port.name)];
  }

  void check_ports() const {
    for (const StoredPort& stored : image_.ports) {
      if (!stored.name.empty()) host_of(stored).call<&check_stored_port>(stored);
    }
  }

  /// A topic forwards bytes unchanged. So if a publication is in flight, its message type must be
  /// unchanged in every subscriber.
  void check_topics() const {
    for_each_message(image_.topics.empty() ? Bytes{} : image_.messages.bytes,
                     [&, checked = std::set<std::size_t>{}](const StoredMessage& message) mutable {
                       const auto topic = index_.topic_of({message.to});
                       if (!topic || !message.is_users() || !checked.insert(*topic).second) return;
                       for (const u64 subscriber : image_.topics[*topic].subscribers) {
                         if (const TypeMatch* match = match_for({subscriber}))
                           match->check_pending({subscriber});
                       }
                     });
  }

  void put_names() const {
    const Hosts& hosts = system_.node.hosts;
    hosts.each<&set_offsets>(image_.offsets);
    for (const auto& [name, value] : image_.values)
      hosts.own().mailbox().registry.names.remember(name, value);
    if (image_.dead_letter_receiver == 0) return;
    node_set_.set_dead_letter_receiver({image_.dead_letter_receiver});
    hosts.each<&Host::set_dead_letter_receiver>(Header{image_.dead_letter_receiver});
  }

  void put_ports() const {
    for (const StoredPort& stored : image_.ports)
      host_of(stored).call<&resume_port>(stored, image_.number);
  }

  void add_actors(StoredGroup& group) {
    const TypeMatch& match = types_[group.type];
    const StoredStates initial = match.states({group.initial, group.initial_contents});
    group.initial = initial.states;
    group.initial_contents = initial.contents;
    group.constants = match.constants(group.constants);
    const GroupPlan plan = plan_for(group, match.type());
    GroupMemory::check(plan);
    const RebuildSource source{
        group,
        match.type(),
        [&](const ShareVisitor& visit) { for_each_share(image_, group, visit); },
        [&](const StoredStates& states) { return match.states(states); },
        timer_lists_,
        subscriptions_[&group],
        clock_reading(system_.node.status.event_count),
        [&](const StoredStates& queues) { return match.events(queues); }};
    RebuiltGroup built =
        rebuild(node_set_, source, homes_.place(group),
                GroupMemory::addresses_for(group.kind, group.positions, Header{group.first}));
    built.add_monitors(node_set_, *monitors_);
    system_.groups.add_actors(std::move(built.memory), plan);
  }

  bool has_lives(const StoredGroup* group) const {
    return group != nullptr && image_.types[group->type].lifecycle;
  }

  /// Makes each topic monitor the subscribers that can end, so that ending unsubscribes them. As
  /// with an ordinary subscribe, that is skipped once `Options::max_monitors` is used up.
  void watch_subscribers() {
    if (image_.topics.empty()) return;
    std::size_t used = 0;
    for (const StoredGroup& group : image_.groups) {
      for_each_share(image_, group, [&](const StoredShare& share, u32 /*node*/) {
        used += share.monitors.size();
      });
    }
    for (const StoredTopic& topic : image_.topics) {
      for (const u64 bits : topic.subscribers) {
        const Header subscriber{bits};
        const StoredGroup* group = index_.group_of(subscriber);
        if (!has_lives(group) || ++used > node_set_.options().max_monitors) continue;
        subscriptions_[group].push_back(
            {subscriber.receiver().bits, subscription_to({topic.address}, subscriber).bits, 1});
      }
    }
  }

  void add_topic(const StoredTopic& topic) const {
    const u32 home = system_.groups.membership().next_for_builtin();
    // Earlier formats let a topic have somewhat more subscribers than its capacity.
    const std::size_t capacity = std::max<std::size_t>(topic.capacity, topic.subscribers.size());
    GroupMemory memory = GroupMemory::for_topic(node_set_, home, topic.grows ? unlimited : capacity,
                                                topic.message_bytes, Header{topic.address});
    TopicTree::of(topic).upload(node_set_, memory);
    system_.groups.add_topic(std::move(memory), topic.message);
  }

  void add_phase(const StoredPhase& phase) const {
    std::vector<GroupId> groups;
    groups.reserve(phase.groups.size());
    for (const u64 first : phase.groups) {
      const TypeMatch* match = match_for({first});
      if (match != nullptr && !match->type().traits.phases) {
        throw CheckpointError{
            fmt::format("{} is in a phase, and no longer has phases in its traits",
                        TypeDescription::of(match->type().state).name)};
      }
      if (groups.size() < max_phase_groups) groups.push_back({{first}, 0});
    }
    const u32 home = system_.groups.membership().next_for_builtin();
    system_.groups.add_phase(
        GroupMemory::for_phase(node_set_, home, groups, Header{phase.address}));
  }

  /// Returns the type of the image's actor at that address, or null if there is none.
  const TypeMatch* match_for(Header to) const {
    const StoredGroup* group = index_.group_of(to);
    return group != nullptr ? &types_[group->type] : nullptr;
  }

  void check_tables() const {
    const Options& options = system_.node.status.options;
    if (image_.timer_serials.size() > options.max_timers ||
        monitors_->extent() > options.max_monitors) {
      throw CheckpointError{fmt::format(
          "it needs Options::max_timers of at least {}, and max_monitors of at least {}",
          image_.timer_serials.size(), monitors_->extent())};
    }
    for (const StoredTimer& timer : image_.timers) {
      const TypeMatch* match = match_for({timer.owner});
      if (match == nullptr) continue;
      match->check_pending({timer.owner});
      if (match->type().traits.timers) continue;
      throw CheckpointError{
          fmt::format("a {} has a timer or a request, and no longer has timers in its traits",
                      TypeDescription::of(match->type().state).name)};
    }
    if (!image_.timer_serials.empty()) node_set_.provide_timers();
    AllTimers::provide_room(node_set_, image_.timer_serials.size());
    monitors_->provide_room();
  }

  void draft_messages(QueueDraft& queues) const try {
    for (const StoredReduction& reduction : image_.reductions) {
      if (const TypeMatch* match = match_for({reduction.question}))
        match->check_reduced({reduction.question});
    }
    load_messages(image_, types_, restore_reductions(image_, node_set_[0], system_.groups, queues),
                  queues);
  } catch (const OutOfMemory& cause) {
    throw CheckpointError{cause.what()};
  }

  /// Drafts the timers' records, but for their deadlines, which `put_timers` sets.
  void draft_timers() {
    for (const u32 serial : image_.timer_serials) timers_.records.push_back({0, serial, 0, {}, {}});
    timers_.inverted_deadlines.resize(timers_.records.size());
    for (const StoredTimer& timer : image_.timers) {
      TimerRecord& record = timers_.records[timer.number];
      record.owner = timer.owner;
      record.plan.period = timer.period;
      std::ranges::copy(timer.payload, record.plan.payload.parts);
      record.links.is_request = timer.is_request != 0;
      if (timer.answer_lost != 0)
        record.given_up = TimerToken::of(timer.number, record.serial).bits;
      const StoredGroup* group = index_.group_of({timer.owner});
      if (!has_lives(group)) continue;
      Link& list = timer_lists_[Header{timer.owner}.receiver().bits];
      if (list != 0) timers_.records[list - 1].links.previous = (timer.number + 1) & 0x7FFFFFFF;
      record.links.next = std::exchange(list, timer.number + 1);
    }
  }

  void put_timers() {
    // The clock is read as late as possible, so that the restore does not use up the timers' time.
    const u64 now = clock_reading(system_.node.status.event_count);
    for (const StoredTimer& timer : image_.timers) {
      const u64 due = timers_.records[timer.number].plan.due = on_clock(timer.due, now);
      timers_.inverted_deadlines[timer.number] = timer.answer_lost != 0 ? ~u64{0} : ~due;
    }
    std::move(timers_).upload(node_set_, [&](Header owner) {
      return system_.groups.homes_of(owner).of(owner.index()).node;
    });
  }

  SystemParts system_;
  NodeSet& node_set_;
  Image& image_;
  ImageIndex index_;
  RestoredHomes homes_;
  std::map<const StoredGroup*, std::vector<StoredMonitor>> subscriptions_;
  std::vector<TypeMatch> types_;
  AllTimers timers_;
  std::unordered_map<u64, Link> timer_lists_;
  std::optional<MonitorDraft> monitors_;
};

}  // namespace

void restore_image(SystemParts system, Image& image, const KnownTypes& known) {
  Restorer restorer{system, image, known};
  const CheckpointBarrier::ExclusiveLock barrier{system.node.status.checkpoint_barrier,
                                                 Clock::now()};
  // If the barrier did not empty, a thread inside it may hold the groups' lock, so do not wait.
  std::unique_lock<std::shared_mutex> alone;
  if (barrier.emptied()) alone = system.groups.exclude_changes();
  const Leases::Hold hold{system.node.leases};
  if (!barrier.emptied() || system.node.leases.has_run() || !system.groups.records().empty() ||
      !system.buffers.entries().empty()) {
    throw CheckpointError{
        "the system must be new: it has had groups, buffers or messages for actors"};
  }
  restorer.restore();
}

}  // namespace ringlet::detail
