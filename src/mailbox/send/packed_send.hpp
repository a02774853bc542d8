#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>
#include <vector>

#include "mailbox/common/bodies.hpp"
#include "mailbox/send/lanes.hpp"

namespace ringlet::detail {

/// A packed message as it goes into a lane. A long one has its body in the ring, and gives that
/// back unless it is sent.
class PackedSend {
 public:
  /// Throws InvalidArgument for a message that could never be sent.
  PackedSend(Lane& lane, const PackedEnvelope& envelope);
  ~PackedSend();
  PackedSend(const PackedSend&) = delete;
  PackedSend& operator=(const PackedSend&) = delete;

  /// False if the ring is full.
  bool try_place();
  /// Waits up to the tell timeout, and then throws MailboxFull with `accepted`.
  void place(std::size_t accepted = 0);

  Bytes bytes() const { return wire_; }
  void sent() { unit_ = BodyRing::no_room; }

 private:
  Status& status_;
  const Bodies& bodies_;
  PackedEnvelope envelope_;
  bool in_slots_;
  u32 unit_ = BodyRing::no_room;
  std::vector<std::byte> wire_;
};

/// Throws InvalidArgument past the limit on a packed message.
void check_packed_size(const Options& options, std::size_t size);

}  // namespace ringlet::detail
