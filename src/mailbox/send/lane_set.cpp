#include "mailbox/send/lane_set.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "mailbox/common/shrinking.hpp"
#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {
namespace {

std::vector<std::unique_ptr<Lane>> make_lanes(LaneSet& set, SendPath& path, bool shared) {
  const std::vector<HostNode>& nodes = path.routing.topology().nodes;
  const auto capacity = static_cast<u32>(path.status.options.lane_bytes / sizeof(Word));
  std::vector<std::unique_ptr<Lane>> lanes;
  for (u32 place = 0; place < nodes.size(); ++place) {
    lanes.push_back(std::make_unique<Lane>(
        set, path.status, nodes[place].allocate,
        Lane::Settings{.place = place,
                       .capacity = capacity,
                       .has_doorbell = nodes[place].polls_doorbells && !shared,
                       .has_front = !path.routing.has_routes() && !shared}));
  }
  return lanes;
}

}  // namespace

void await_sending(Status& status, const std::function<bool()>& can_send, std::size_t accepted,
                   const std::function<std::string()>& what_is_full) {
  const Duration timeout = status.options.tell_timeout;
  const auto wait = [&](Deadline deadline) {
    return status.event_count.wait_interruptibly(deadline, can_send);
  };
  const auto backlog = [&] { return status.senders_backlog(); };
  if (wait_while_shrinking(status.event_count, timeout, wait, backlog)) return;
  const std::string held = status.owns_this_thread() ? "" : status.backpressure.reason();
  throw MailboxFull{fmt::format("no room within {} s: {}", seconds(timeout),
                                held.empty() ? what_is_full() : held),
                    accepted};
}

LaneSet::LaneSet(SendPath& path, u32 number, bool shared)
    : path_(path),
      status_(path.status),
      routing_(path.routing),
      lanes_(make_lanes(*this, path, shared)),
      first_(*lanes_.front()),
      last_asked_(&first_),
      number_(number),
      shared_(shared),
      locks_(shared || routing_.has_routes()) {}

bool LaneSet::has_columns() const {
  return std::ranges::any_of(lanes_, [](const auto& lane) { return lane->has_columns(); });
}

void LaneSet::lock() {
  for (mutex_.lock(); path_.lanes.is_excluded(); mutex_.lock()) {
    mutex_.unlock();
    path_.lanes.await_exclusion();
  }
}

RingBuffer LaneSet::scratch() {
  scratch_.resize(RingBuffer::bytes_for(scratch_words) / sizeof(RingCursors));
  return {scratch_.data(), scratch_words};
}

std::string LaneSet::why_full() const {
  if (routing_.is_moving()) return "a move is waiting for the messages that are in the lanes";
  if (path_.ports.forwarding_is_full()) return "another rank is slow to take its messages";
  return fmt::format(
      "the sender's lane of {} bytes is full, because {}", status_.options.lane_bytes,
      status_.gate.any(Gate::paused)
          ? "the system is paused"
          : "the actors' queues hold a quarter of Options::queue_bytes or a handler is stuck");
}

void LaneSet::throw_too_long(u32 words) const {
  throw InvalidArgument{
      fmt::format("the message takes {} bytes of slots, but Options::lane_bytes is only {}",
                  words * sizeof(Word), status_.options.lane_bytes)};
}

}  // namespace ringlet::detail
