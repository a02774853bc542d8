#include "mailbox/send/bulk_stream.hpp"

#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

/// A bulk send publishes this many words at a time, so that the node reads while it writes.
constexpr u32 chunk_words = 1024;

/// Deals the first `count` messages of `from` out to their lanes, in order, until one must wait.
/// Returns how many it has sent.
std::size_t deal(LaneSet& lanes, const Word* from, std::size_t count, u32 words) {
  struct Cursor {
    RingBuffer ring;
    u32 tail;
    u32 limit;
  };
  const Routing& routing = lanes.path().routing;
  std::array<Cursor, max_local_nodes> cursors;
  for (u32 place = 0; place < lanes.size(); ++place) {
    const RingBuffer ring = lanes[place].ring();
    cursors[place] = {ring, ring.tail(), ring.tail() + lanes[place].room(count * words)};
  }
  std::size_t dealt = 0;
  for (; dealt < count; ++dealt) {
    const u32 place = routing.place_for(header_of(*from));
    if (place == Routing::moving) break;
    const auto [ring, tail, limit] = cursors[place];
    if (limit - tail < words) break;
    cursors[place].tail = tail + words;
    for (u32 i = 0; i < words; ++i) {
      prefetch_after(&ring.slot(tail + i));
      ring.write(tail + i, *from++);
    }
  }
  for (u32 place = 0; place < lanes.size(); ++place) {
    if (cursors[place].tail != cursors[place].ring.tail())
      lanes[place].publish(cursors[place].tail);
  }
  return dealt;
}

/// Whether all the batch's messages are known to take one lane.
bool takes_one_lane(const Routing& routing, const BulkSend& batch) {
  if (!routing.has_routes() || batch.count == 1) return true;
  const GroupRoute* route = routing.route_of(batch.header_at(batch.source, 0)).get();
  return batch.has_one_group && (route == nullptr || route->homes.chunks == nullptr);
}

}  // namespace

void stream(LaneSet& lanes, const BulkSend& batch, u32 words, Tokens tokens, std::size_t& sent) {
  lanes.check_fits(words);
  const auto write = [&](std::size_t count, const RingBuffer& ring, u32 position) {
    batch.write(batch.source, {sent, count, tokens, ring, position});
  };
  const auto put_chunk = [&](const LaneSet::Writing& writing) -> std::size_t {
    const std::size_t most =
        std::min<std::size_t>(std::max(chunk_words / words, 1U), batch.count - sent);
    Lane* lane = writing.lane_for(batch.header_at(batch.source, sent));
    if (lane == nullptr) return 0;
    if (takes_one_lane(lanes.path().routing, batch)) {
      const std::size_t put = lane->try_put(most, words, write);
      if (put != 0 && batch.count == 1 && tokens.first != 0) lanes.ring_doorbell(*lane, words);
      return put;
    }
    if (lane->room(words) < words) return 0;
    const RingBuffer scratch = lanes.scratch();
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
