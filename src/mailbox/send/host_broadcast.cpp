// Broadcasts and reductions from a host thread. The host splits a broadcast for a lone node by
// shard. Otherwise it puts the whole into the lane of each node that has receivers, which splits
// it.
#include <fmt/format.h>

#include <ringlet/detail/host/message_calls.hpp>
#include <ringlet/detail/node/lane_signals.hpp>
#include <ringlet/error.hpp>

#include "mailbox/send/envelopes.hpp"
#include "mailbox/send/send_path.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

/// A node queues all the parts of a whole broadcast at once, so they must fit.
void check_whole(const LaneSet& lanes, GroupId to, u32 words) {
  const SendPath& path = lanes.path();
  const u64 bytes =
      std::min<u64>(u64{2} * to.count, path.routing.topology().most_parts) * words * sizeof(Word);
  if (const std::size_t room = nominal_queue_bytes(path.status.options); bytes > room / 2) {
    throw InvalidArgument{
        fmt::format("this broadcast may take {} bytes of a node's queues, which is over half of "
                    "Options::queue_bytes, {}",
                    bytes, room)};
  }
  lanes.check_fits(words);
}

/// Sends a broadcast to all the nodes that have receivers, or to none if this throws MailboxFull.
/// `prepare(lane, is_last)` may change the message before each copy.
template <class Prepare>
void broadcast_whole(LaneSet& lanes, GroupId to, Bytes message, Prepare prepare) {
  const auto envelope = envelope_of(to.first.with_form(Form::broadcast), to.end(), message);
  check_whole(lanes, to, envelope.words());
  if (to.count == 0 && !envelope.header.is_question()) return;
  const auto put_copies = [&](const LaneSet::Writing& /*writing*/) {
    Places places = lanes.path().routing.places_for(to);
    if (!have_room(lanes, places, envelope.words())) return false;
    for (u32 place = lanes.size(); place-- != 0;) {
      if (!places[place]) continue;
      prepare(lanes[place], places.reset(place).none());
      try_put(lanes[place], envelope);
    }
    return true;
  };
  lanes.retry(0, [&] { return lanes.try_write(put_copies); });
}

}  // namespace

void broadcast(LaneSet& lanes, GroupId to, Bytes message) {
  if (to.first.group() == null_group) throw_null();
  Routing& routing = lanes.path().routing;
  if (routing.topology().is_linked())
    return broadcast_whole(lanes, to, message, [](Lane&, bool) {});
  const u64 token = routing.number_broadcast(to.first).in_token(to.end());
  const Spread spread = routing.spread_of(to.first.group());
  const Shards& shards = routing.topology().shards;
  const auto part = [&](u32 index, bool alone) {
    return envelope_of(to.first.with_index(index).with_form(form_of_part(to.first, alone)), token,
                       message);
  };

  // Waiting for room for all parts first makes the broadcast all or nothing, unless it is larger
  // than the lane.
  u32 words = 0;
  shards.for_each_part(spread, to.first.index(), to.end(), [&](u32 index, bool alone) {
    lanes.check_fits(part(index, alone).words());
    words += part(index, alone).words();
  });
  lanes.retry(0, [&] {
    return lanes.try_write([&](const LaneSet::Writing& /*writing*/) {
      return have_room(lanes, 1, std::min(words, lanes.capacity()));
    });
  });

  std::size_t reached = 0;
  shards.for_each_part(spread, to.first.index(), to.end(), [&](u32 index, bool alone) {
    send(lanes, part(index, alone), reached);
    reached += shards.count_on_shard(spread, index, to.end());
  });
}

AskHandle reduce(LaneSet& lanes, GroupId to, Bytes question, QuestionTrailer& trailer,
                 std::optional<Duration> timeout) {
  if (lanes.status().gate.any(Gate::closed)) lanes.status().throw_closed();
  not_null(to.first);
  const u32 words = words_for(token_bytes + static_cast<u32>(question.size()));
  const auto send_question = [&](Ask& ask) {
    // A node of this process makes the result, so it can reach the cell even in a cluster.
    const u64 asker = ask.token(0, AnswerPath::cell);
    // The copies form a list; see lane_signals.hpp.
    u64 copies = 0;
    const auto link = [&](const Lane& lane, bool opens) {
      trailer =
          QuestionTrailer::of(trailer.kind, opens ? asker : LaneQuestion::waiting_bit | copies);
      if (opens) {
        publish(std::bit_cast<Word*>(asker)->payload, copies);
      } else {
        copies = reinterpret_cast<u64>(&lane.ring().slot(lane.ring().tail() + words - 1).payload);
      }
    };
    broadcast_whole(lanes, {{to.first.bits | question_bit}, to.count}, question, link);
  };
  AskHandle pending =
      ask_at_once(lanes, 1, trailer.kind.result_bytes, timeout, std::cref(send_question));
  pending->set_signal(Signal::fold);
  return pending;
}

}  // namespace ringlet::detail
