// Puts a timeline's results in order before their inboxes and services get them.
//
// Results come from all shards in no particular order. Each report says how many there are from
// before its tick. Once all of those have come, they are sorted and delivered, and only then does
// the report take effect.
#pragma once

#include <deque>
#include <optional>
#include <ringlet/detail/node/timeline_state.hpp>
#include <vector>

#include "mailbox/receive/port_parts.hpp"

namespace ringlet::detail {

/// Its owner locks it.
class OrderedResults {
 public:
  explicit OrderedResults(PortParts parts) : parts_(parts) {}

  void add(const EventStamp& stamp, Bytes message);
  void add(const TimelineReport& report);
  /// Delivers the results of the oldest report and returns that, if they have all come.
  std::optional<TimelineReport> release();

 private:
  struct Result {
    EventStamp stamp;
    u64 number;          ///< How many came before it.
    std::size_t offset;  ///< In `bytes_`.
    std::size_t size;
  };

  Bytes bytes_in(const Result& result) const {
    return Bytes{bytes_}.subspan(result.offset, result.size);
  }
  void count_due();
  /// Delivers results that are all for one port.
  void deliver(std::span<const Result> results) const;

  PortParts parts_;
  std::vector<Result> results_;  ///< In the order of their arrival.
  std::vector<std::byte> bytes_;
  std::deque<TimelineReport> reports_;
  u64 delivered_ = 0;
  u64 due_ = 0;  ///< How many of the results are from before the oldest report.
};

}  // namespace ringlet::detail
