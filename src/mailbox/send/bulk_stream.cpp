#include "mailbox/send/bulk_stream.hpp"

#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

/// A bulk send publishes this many words at a time, so that the node reads while it writes.
constexpr u32 chunk_words = 1024;

/// At most this many messages are dealt out at a time.
constexpr u32 most_dealt = 1024;

/// Deals the first `count` messages of `from` out to their lanes, in order, until one must wait.
/// Returns how many it has sent. `Words` is `u32`, or a constant for the commonest length.
///
/// It sorts them first, and then fills one lane at a time. A node that polls a lane keeps taking
/// cache lines from a writer that is slower than it.
template <class Words, class PlaceFor>
std::size_t deal(LaneSet& lanes, const Word* from, u32 count, Words words, PlaceFor place_for) {
  // Each list has the first words of one lane's messages.
  std::array<std::array<u16, most_dealt>, max_local_nodes> lists;
  std::array<u16*, max_local_nodes> ends{};
  std::array<u16*, max_local_nodes> limits{};
  for (u32 place = 0; place < lanes.size(); ++place) {
    ends[place] = lists[place].data();
    limits[place] = ends[place] + std::min(count, lanes[place].room(count * words) / words);
  }
  u32 dealt = 0;
  for (; dealt < count; ++dealt) {
    const u32 place = place_for(header_of(from[std::size_t{dealt} * words]));
    if (place == Routing::moving || ends[place] == limits[place]) break;
    *ends[place]++ = static_cast<u16>(dealt * words);
  }

  for (u32 place = 0; place < lanes.size(); ++place) {
    const std::span list{lists[place].data(), ends[place]};
    if (list.empty()) continue;
    const RingBuffer ring = lanes[place].ring();
    u32 tail = ring.tail();
    for (const u16 start : list) {
      for (const Word word : std::span{from + start, words}) {
        prefetch_after(&ring.slot(tail));
        ring.write(tail++, word);
      }
    }
    lanes[place].publish(tail);
  }
  return dealt;
}

std::size_t deal(LaneSet& lanes, const Word* from, u32 count, u32 words, bool has_one_group) {
  const Routing& routing = lanes.path().routing;
  if (!has_one_group || words != 1)
    return deal(lanes, from, count, words, [&](Header to) { return routing.place_for(to); });
  // The copies stay in registers, which halves the time for each message.
  return deal(lanes, from, count, std::integral_constant<u32, 1>{},
              [homes = routing.route_of(header_of(*from))->homes, local = routing.topology().local](
                  Header to) { return local.proxy_of(homes.of(to.index()).node); });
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
    const auto most =
        static_cast<u32>(std::min<std::size_t>(next_in(scratch.capacity), most_dealt));
    write(most, scratch, 0);
    return deal(lanes, &scratch.slot(0), most, words, batch.has_one_group);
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
