// The nodes' timers and monitors, taken out between leases and put back.
#pragma once

#include <functional>

#include <unordered_map>

#include "runtime/checkpoint/blob.hpp"
#include "runtime/nodes/node_set.hpp"

namespace ringlet::detail {

/// By the records' numbers, whatever node has them.
struct AllTimers {
  std::vector<TimerRecord> records;
  std::vector<u64> urgencies;

  /// Frees the timers of the owners for which `gone` holds, none of which may have a Life. Returns
  /// whether there were any.
  bool close_if(const std::function<bool(Header)>& gone);

  /// The head of each owner's list, by its address.
  std::unordered_map<u64, Link> lists() const;

  /// Gives each timer to the node of its owner, and shares out the free records.
  void upload(NodeSet& node_set, const std::function<u32(Header)>& node_of) &&;
};

/// It is quick to make, and can be read while leases run.
class TimerCopy {
 public:
  explicit TimerCopy(NodeSet& node_set);
  AllTimers read() const;

 private:
  struct Part {
    Blob records;
    Blob urgencies;
  };

  u32 count_ = 0;
  std::vector<u16> homes_;
  std::vector<Part> parts_;
};

/// The records that each node has ever used.
std::vector<Blob> copy_monitors(NodeSet& node_set);

/// Calls `visit(link)` for each record of a tree.
void for_each_monitor(std::span<const Monitor> records, Link root,
                      const std::function<void(Link)>& visit);

/// The nodes' tables of monitors, changed on the host.
class MonitorDraft {
 public:
  explicit MonitorDraft(NodeSet& node_set);

  std::span<const Monitor> records(u32 node) const { return tables_[node].records; }
  /// Frees a whole tree. Its records can be read until the next `add`.
  void release(u32 node, Link root);
  void add(u32 node, Link& root, Header watcher, u32 count);

  /// The `Options::max_monitors` that it needs.
  std::size_t extent() const;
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
