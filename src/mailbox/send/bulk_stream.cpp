#include "mailbox/send/bulk_stream.hpp"

#include <numeric>

#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

/// A bulk send publishes this many words at a time, so that the node reads while it writes.
constexpr u32 chunk_words = 1024;

/// Deals the first `count` messages of `from` out to their lanes, in order, until one must wait.
/// Returns how many it has sent.
///
/// It sorts them first, and then fills one lane at a time. A node that polls a lane keeps taking
/// cache lines from a writer that is slower than it.
std::size_t deal(LaneSet& lanes, const Word* from, std::size_t count, u32 words) {
  const Routing& routing = lanes.path().routing;
  std::array<u32, max_local_nodes> fitting{};
  for (u32 place = 0; place < lanes.size(); ++place)
    fitting[place] = lanes[place].room(count * words) / words;
  std::array<u32, max_local_nodes> ends{};
  std::array<u8, LaneSet::scratch_words> places;
  u32 dealt = 0;
  for (; dealt < count; ++dealt) {
    const u32 place = routing.place_for(header_of(from[std::size_t{dealt} * words]));
    if (place == Routing::moving || ends[place] == fitting[place]) break;
    ++ends[places[dealt] = static_cast<u8>(place)];
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::array<u16, LaneSet::scratch_words> order;
  for (u32 i = 0; i < dealt; ++i) order[ends[places[i]]++] = static_cast<u16>(i * words);

  for (u32 place = 0, next = 0; place < lanes.size(); next = ends[place++]) {
    if (next == ends[place]) continue;
    const RingBuffer ring = lanes[place].ring();
    u32 tail = ring.tail();
    for (const u16 start : std::span{order}.subspan(next, ends[place] - next)) {
      for (const Word word : std::span{from + start, words}) {
        prefetch_after(&ring.slot(tail));
        ring.write(tail++, word);
      }
    }
    lanes[place].publish(tail);
  }
  return dealt;
}

/// Whether all the batch's messages are known to take one lane.
bool takes_one_lane(const Routing& routing, const BulkSend& batch) {
  if (!routing.has_routes() || batch.count == 1) return true;
  const GroupRoute* route = routing.route_of(batch.header_at(batch.source, 0)).get();
  return batch.has_one_group && (routing.topology().local.count == 1 || route == nullptr ||
                                 route->homes.chunks == nullptr);
}

}  // namespace

void stream(LaneSet& lanes, const BulkSend& batch, u32 words, Tokens tokens, std::size_t& sent) {
  lanes.check_fits(words);
  const auto write = [&](std::size_t count, const RingBuffer& ring, u32 position) {
    batch.write(batch.source, {sent, count, tokens, ring, position});
  };
  const auto next_in = [&](u32 room) {
    return std::min<std::size_t>(std::max(room / words, 1U), batch.count - sent);
  };
  const auto put_chunk = [&](const LaneSet::Writing& writing) -> std::size_t {
    Lane* lane = writing.lane_for(batch.header_at(batch.source, sent));
    if (lane == nullptr) return 0;
    if (takes_one_lane(lanes.path().routing, batch)) {
      const std::size_t put = lane->try_put(next_in(chunk_words), words, write);
      if (put != 0 && batch.count == 1 && tokens.first != 0) lanes.ring_doorbell(*lane, words);
      return put;
    }
    if (lane->room(words) < words) return 0;
    const RingBuffer scratch = lanes.scratch();
    const std::size_t most = next_in(std::min(chunk_words * lanes.size(), scratch.capacity));
    write(most, scratch, 0);
    return deal(lanes, &scratch.slot(0), most, words);
  };
  while (sent < batch.count) {
    lanes.retry(sent, [&] {
      const std::size_t put = lanes.try_write(put_chunk);
      sent += put;
      return put != 0;
    });
  }
}

}  // namespace ringlet::detail
