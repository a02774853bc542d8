#include "mailbox/send/lane.hpp"

namespace ringlet::detail {

Lane::Lane(LaneSet& set, Status& status, const Allocator& allocate, Settings settings)
    : status_(status),
      memory_(allocate(RingBuffer::bytes_for(settings.capacity) + Doorbell::bytes, "a lane")),
      front_{.cursors = as<RingCursors>(memory_),
             .gate = &status.gate.word(),
             .listening = Gate::parked_flag(settings.place) | Gate::senders_fence,
             .lane = this,
             .lanes = &set},
      ring_{front_.cursors, settings.capacity},
      settings_(settings) {
  ring_.reset();
  clear_doorbell(first_ticket);
}

void announce(Lane& lane, u32 tail) {
  Status& status = lane.status();
  if (!status.gate.announce(lane.place()) && ahead(lane.ring().head(), tail) < 0)
    status.throw_closed();
}

}  // namespace ringlet::detail
