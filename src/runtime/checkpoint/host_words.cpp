#include "runtime/checkpoint/host_words.hpp"

#include <bit>
#include <ringlet/detail/node/lane_signals.hpp>

#include "backend/transfer.hpp"

namespace ringlet::detail {
namespace {

/// Appends that node's words of the ColumnJob at that address that are not yet in a queue.
void append_columns(NodeBackend& backend, u64 address, u32 place, std::vector<Word>& words) {
  const ColumnJob job = fetch_one(backend, std::bit_cast<const ColumnJob*>(address));
  for (const ColumnPartition& part :
       std::span{job.parts}.subspan(std::size_t{place} * job.partitions, job.partitions)) {
    if (part.words.empty()) continue;
    const std::vector<Word> unsent =
        fetch(backend, job.words + part.words.first, part.words.end - part.words.first);
    words.insert(words.end(), unsent.begin(), unsent.end());
  }
}

}  // namespace

std::vector<LaneWords> words_in_lanes(Host& host) {
  std::vector<LaneWords> all;
  std::vector<Lanes::Mark> marks;
  {
    const Lanes::Exclusion exclusion{host.lanes()};
    marks = host.lanes().marks();
  }
  for (const Lanes::Mark mark : marks) {
    const RingBuffer lane = host.lanes().ring_of(mark);
    std::vector<Word> words;
    // A GPU may have taken words before the sender published its tail, so the head can be ahead.
    for (u32 at = lane.head(); ahead(mark.tail, at) > 0; ++at) {
      const Word word = lane.peek(at);
      const bool has_columns = is_lane_signal(header_of(word), Signal::columns);
      if (has_columns)
        append_columns(host.nodes().node(mark.place), word.payload, mark.place, words);
      if (has_columns || is_lane_signal(header_of(word), Signal::await_lane)) {
        at = at + header_of(lane.peek(at + 1)).total_words() - 1;
      } else {
        words.push_back(word);
      }
    }
    all.push_back({host.routing().topology().local.first + mark.place, std::move(words)});
  }
  return all;
}

std::vector<std::vector<Word>> unfinished_egress(Host& host) {
  std::vector<std::vector<Word>> all;
  for (u32 place = 0; place < host.nodes().size(); ++place) {
    for (u32 index = 0; index < egress_ring_count; ++index)
      all.push_back(host.mailbox().receive.egress_rings.unfinished(place, index));
  }
  return all;
}

}  // namespace ringlet::detail
