#pragma once

#include <ringlet/detail/host/untyped_calls.hpp>
#include <vector>

#include "mailbox/common/bodies.hpp"
#include "mailbox/send/lanes.hpp"

namespace ringlet::detail {

/// Prepares a packed message for a lane. A short one travels in the lane's slots. A long one has
/// its body in the host's ring of bodies, and the destructor releases that unless `sent` was
/// called.
class PackedSend {
 public:
  /// Throws InvalidArgument for a message that could never be sent.
  PackedSend(LaneSet& lanes, const PackedEnvelope& envelope);
  ~PackedSend();
  PackedSend(const PackedSend&) = delete;
  PackedSend& operator=(const PackedSend&) = delete;

  /// Prepares `bytes`. Returns false if the body must wait, for room or for backpressure.
  bool try_place();
  /// Like `try_place`, but waits as `await_sending` does.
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

/// Throws InvalidArgument if `size` is over the limit for a packed message.
void check_packed_size(const Options& options, std::size_t size);

}  // namespace ringlet::detail
