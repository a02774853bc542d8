// A system's timelines, as the Runtime keeps them. The nodes' side is in windows.hpp.
//
// A checkpoint or a move needs every timeline at rest between two windows, with all its results
// delivered. A Suspension brings that about, and lets the runs go on afterwards.
#pragma once

#include <ringlet/timeline.hpp>

#include "runtime/groups.hpp"
#include "runtime/timelines/timeline_port.hpp"

namespace ringlet::detail {

/// Sends a watermark or a command to every node, behind what those lanes have had. It does nothing
/// if that has no timeline.
void send_to_all_nodes(LaneSet& lanes, const Watermark& watermark);

/// Any thread may call it. A function that takes a timeline's address throws InvalidArgument if
/// there is no such timeline.
class Timelines {
 public:
  Timelines(NodeParts node, Groups& groups)
      : node_(node), host_(node.hosts.own()), groups_(groups) {}

  Header make(const TimelineOptions& options, std::span<const GroupId> groups);
  void stop(Header timeline);
  Header timeline_of(GroupId group) const;
  std::shared_ptr<TimelinePort> port_of(Header timeline) const { return find(timeline)->port; }
  std::vector<TimelineMetrics> metrics() const;

  /// Returns the number of the command, for `TimelinePort::await_run`.
  u32 start_run(Header timeline, u64 end);
  void halt(Header timeline);
  /// Returns the earliest tick for which the host may schedule an event for that receiver.
  u64 admit_event(Header timeline, Header receiver) const;
  SourceId open_source(Header timeline, const std::string& name);

  /// While it lives, no timeline runs. Its constructor throws as `Timeline::halt` does.
  class Suspension {
   public:
    explicit Suspension(Timelines& timelines);
    ~Suspension() { timelines_.end_suspension(); }
    Suspension(const Suspension&) = delete;
    Suspension& operator=(const Suspension&) = delete;

   private:
    Timelines& timelines_;
  };

  // Call these while all nodes are held, and no timeline runs.

  /// Throws CheckpointError if a timeline has failed.
  std::vector<StoredTimeline> save() const;
  /// Its groups must have been restored.
  void restore(const StoredTimeline& stored);
  /// Undoes every `restore`, before `Groups::forget_all`.
  void forget_all();
  /// Connects the timelines again to those groups, which a move has replaced.
  void note_moved(std::span<const Header> groups);

 private:
  struct Entry {
    Header address;
    u64 lookahead;
    std::vector<GroupId> groups;
    std::shared_ptr<TimelinePort> port;

    bool has(Header actor) const;
  };
  using Entries = std::vector<std::shared_ptr<const Entry>>;

  Entries entries() const;
  std::shared_ptr<const Entry> find(Header timeline) const;
  /// Call these two under a Hold.
  Header add(const StoredTimeline& stored, std::optional<Header> at);
  void attach(const Entry& entry, bool has_events);
  void send(const Watermark& command);
  void await_rest(const TimelinePort& port) const;
  void end_suspension() noexcept;

  NodeParts node_;
  Host& host_;
  Groups& groups_;
  mutable std::mutex mutex_;  ///< It is taken after a Hold, and before a port's lock.
  Entries entries_;
  u32 suspensions_ = 0;
};

[[noreturn]] void throw_outside_timeline();

}  // namespace ringlet::detail
