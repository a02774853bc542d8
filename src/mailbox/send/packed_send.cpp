// Packed messages from a host thread.
#include "mailbox/send/packed_send.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

std::vector<std::byte> wire_of(PackedHead head, Bytes key, Bytes packed) {
  std::vector<std::byte> wire(sizeof head + key.size() + packed.size());
  auto at = std::copy_n(bytes_of(head), sizeof head, wire.begin());
  std::copy(packed.begin(), packed.end(), std::copy(key.begin(), key.end(), at));
  return wire;
}

PackedHead in_slots(Bytes packed) {
  return PackedHead::at(static_cast<u32>(packed.size()), BodyRoute::in_slots, 0);
}

/// Checks the message, and returns whether it is for a port, which takes the packed bytes as they
/// are.
bool goes_to_port(LaneSet& lanes, const PackedEnvelope& envelope) {
  check_packed_size(lanes.status().options, envelope.packed.size());
  return !is_actor(not_null(envelope.to));
}

}  // namespace

void check_packed_size(const Options& options, std::size_t size) {
  if (size <= options.body_bytes / 2) return;
  throw InvalidArgument{fmt::format(
      "the packed message has {} bytes, and the limit is half of Options::body_bytes, {}", size,
      options.body_bytes / 2)};
}

void check_inline(std::size_t packed_size, const char* carrier) {
  if (packed_size <= max_inline_bytes) return;
  throw InvalidArgument{fmt::format("the packed message has {} bytes, and {} carries at most {}",
                                    packed_size, carrier, max_inline_bytes)};
}

PackedSend::PackedSend(LaneSet& lanes, const PackedEnvelope& envelope)
    : status_(lanes.status()), bodies_(lanes.path().bodies), envelope_(envelope) {
  const std::size_t size = envelope.packed.size();
  check_packed_size(status_.options, size);
  // If there is no ring of bodies, then no actor here reads packed messages, or the receiver is a
  // topic that will refuse this one.
  const bool has_ring = bodies_.to_node().capacity != 0;
  if (!has_ring) check_inline(size, "a receiver that is no actor of this system");
  in_slots_ =
      !has_ring || (size <= max_inline_bytes && size <= lanes.capacity() * sizeof(Word) / 2);
}

PackedSend::~PackedSend() {
  if (unit_ != BodyRing::no_room) bodies_.to_node().release(unit_);
}

bool PackedSend::try_place() {
  if (in_slots_) {
    wire_ = wire_of(in_slots(envelope_.packed), envelope_.key, envelope_.packed);
    return true;
  }
  if (!status_.admits_sender()) return false;
  const BodyRing ring = bodies_.to_node();
  unit_ = ring.reserve(envelope_.packed.size());
  if (unit_ == BodyRing::no_room) return false;
  std::copy(envelope_.packed.begin(), envelope_.packed.end(), ring.bytes(unit_));
  const auto size = static_cast<u32>(envelope_.packed.size());
  wire_ = wire_of(PackedHead::at(size, BodyRoute::to_node, unit_), envelope_.key, {});
  return true;
}

void PackedSend::place(std::size_t accepted) {
  if (try_place()) return;
  await_sending(
      status_, [&] { return try_place(); }, accepted,
      [] { return "long messages that are not yet handled fill Options::body_bytes"; });
}

void tell(LaneSet& lanes, const PackedEnvelope& envelope, std::size_t accepted) {
  if (goes_to_port(lanes, envelope)) return tell(lanes, envelope.to, envelope.packed, accepted);
  PackedSend wrapped{lanes, envelope};
  wrapped.place(accepted);
  tell(lanes, envelope.to, wrapped.bytes(), accepted);
  wrapped.sent();
}

bool try_tell(LaneSet& lanes, const PackedEnvelope& envelope) {
  if (goes_to_port(lanes, envelope)) return try_tell(lanes, envelope.to, envelope.packed);
  PackedSend wrapped{lanes, envelope};
  if (!wrapped.try_place() || !try_tell(lanes, envelope.to, wrapped.bytes())) return false;
  wrapped.sent();
  return true;
}

void broadcast_packed(LaneSet& lanes, GroupId to, Bytes packed) {
  check_inline(packed.size(), "a broadcast");
  broadcast(lanes, to, wire_of(in_slots(packed), {}, packed));
}

AskHandle ask(LaneSet& lanes, const PackedEnvelope& envelope, u32 reply_size,
              std::optional<Duration> timeout) {
  if (goes_to_port(lanes, envelope)) {
    return ask(lanes, envelope.to, envelope.packed, reply_size, timeout);
  }
  PackedSend wrapped{lanes, envelope};
  wrapped.place();
  AskHandle pending = ask(lanes, envelope.to, wrapped.bytes(), reply_size, timeout);
  wrapped.sent();
  return pending;
}

}  // namespace ringlet::detail
