// Copying the nodes' tables of timers and monitors to the host and back, between leases.
#pragma once

#include <functional>

#include <unordered_map>

#include "runtime/checkpoint/blob.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// The timers of all nodes in one table, indexed by record number.
struct AllTimers {
  std::vector<TimerRecord> records;
  std::vector<u64> inverted_deadlines;

  /// Frees the timers of the owners for which `gone` is true, and returns whether there were any.
  /// Those owners must have no lifecycle, since this does not update an actor's list of timers.
  bool close_if(const std::function<bool(Header)>& gone);

  /// Returns the head of each owner's list of timers, by the owner's address.
  std::unordered_map<u64, Link> lists() const;

  /// Gives every node room for that many records, or throws OutOfMemory.
  static void provide_room(NodeSet& node_set, std::size_t count);

  /// Gives each timer to the node of its owner, and shares out the free records.
  void upload(NodeSet& node_set, const std::function<u32(Header)>& node_of) &&;
};

/// A raw copy of every node's timers. Make it between leases, which is quick. It can be read while
/// later leases run.
class TimerCopy {
 public:
  explicit TimerCopy(NodeSet& node_set);
  AllTimers read() const;
  /// A bound on the numbers of the records that any node has used.
  static u32 count_in(NodeSet& node_set);

 private:
  struct Part {
    Blob records;
    Blob inverted_deadlines;
  };

  u32 count_ = 0;
  std::vector<u16> homes_;
  std::vector<Part> parts_;
};

/// Copies the monitor records that a node has ever used.
Blob copy_monitors(NodeBackend& backend, const MonitorTable& table);

/// Calls `visit(link)` for each record in one actor's tree of monitors.
void for_each_monitor(std::span<const Monitor> records, Link root,
                      const std::function<void(Link)>& visit);

/// A copy of the nodes' tables of monitors, which the host changes and then uploads.
class MonitorDraft {
 public:
  explicit MonitorDraft(NodeSet& node_set);

  /// Frees a whole tree.
  void release(u32 node, Link root);
  void add(u32 node, Link& root, Header watcher, u32 count);

  /// Returns the least `Options::max_monitors` that the draft needs.
  std::size_t extent() const;
  /// Throws OutOfMemory. Call it before `upload`.
  void provide_room() const;
  void upload() const;

 private:
  struct Table {
    std::vector<Monitor> records;
    std::vector<u64> returned;
  };

  NodeSet& node_set_;
  std::vector<Table> tables_;
};

}  // namespace ringlet::detail
