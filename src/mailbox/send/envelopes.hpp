// Sends one Envelope from a host thread. host_send.cpp has the definitions.
#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>

#include "mailbox/send/lanes.hpp"

namespace ringlet::detail {

inline bool is_port(Header to) { return to.group() == host_group; }

inline Envelope<> envelope_of(Header header, u64 token, Bytes message) {
  return {header, token, message.data(), static_cast<u32>(message.size())};
}

/// Writes a message into that lane, in a `LaneSet::Writing`. Returns false if there is no room.
bool try_put(Lane& lane, const Envelope<>& envelope);
/// Whether each of those lanes has room for that many words. Call it in a `LaneSet::Writing`.
inline bool have_room(const LaneSet& lanes, Places places, u32 words) {
  for (u32 place = 0; place < lanes.size(); ++place) {
    if (places[place] && lanes[place].room(words) < words) return false;
  }
  return places.any();
}

/// Sends to an actor or a port. Returns false if there is no room.
bool try_send(LaneSet& lanes, const Envelope<>& envelope);
/// Sends, waiting for room. A MailboxFull reports `accepted` as the number of messages sent so far.
void send(LaneSet& lanes, const Envelope<>& envelope, std::size_t accepted = 0);

/// Makes the Ask for `count` messages, of which `send(ask)` sends all, or else throws and sends
/// none.
AskHandle ask_at_once(LaneSet& lanes, std::size_t count, u32 reply_size,
                      std::optional<Duration> timeout, const std::function<void(Ask&)>& send);

}  // namespace ringlet::detail
