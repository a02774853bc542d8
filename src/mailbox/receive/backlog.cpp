#include "mailbox/receive/backlog.hpp"

#include <fmt/format.h>

namespace ringlet::detail {

Backlog::Backlog(Status& status, u32 message_size, Capacity capacity, const std::string& owner)
    : status_(status),
      message_size_(message_size),
      capacity_(capacity),
      source_(fmt::format(
          "{} is full at its capacity of {} messages{}", owner, capacity.messages,
          capacity.bytes == SIZE_MAX ? "" : fmt::format(" or {} bytes", capacity.bytes))) {}

Backlog::~Backlog() {
  if (holding_back_) status_.backpressure.remove(source_);
}

void Backlog::push(Bytes messages, std::size_t count) {
  bytes_.insert(bytes_.end(), messages.begin(), messages.end());
  if (is_packed()) sizes_.push_back(messages.size());
  set_count(this->count() + count);
}

std::deque<std::byte>::const_iterator Backlog::after(std::size_t count) const {
  const auto first = sizes_.begin();
  const std::size_t size =
      is_packed()
          ? std::accumulate(first, first + static_cast<std::ptrdiff_t>(count), std::size_t{0})
          : count * message_size_;
  return bytes_.begin() + static_cast<std::ptrdiff_t>(size);
}

void Backlog::drop(std::size_t count) {
  const bool was_full = is_full();
  bytes_.erase(bytes_.begin(), after(count));
  if (is_packed())
    sizes_.erase(sizes_.begin(), sizes_.begin() + static_cast<std::ptrdiff_t>(count));
  offset_ += count;
  set_count(this->count() - count);
  // A host thread may be waiting to send here.
  if (was_full && !is_full()) status_.event_count.notify();
}

void Backlog::set_count(std::size_t count) {
  source_.messages = count;
  const bool holds_back =
      capacity_.holds_back && (count > capacity_.messages || bytes_.size() > capacity_.bytes);
  if (std::exchange(holding_back_, holds_back) == holds_back) return;
  footprint_when_full_ = footprint();
  holds_back ? status_.backpressure.add(source_) : status_.backpressure.remove(source_);
}

PortCut Backlog::cut() const {
  return {.offset = offset_ + count(),
          .unread = count(),
          .sizes = {sizes_.begin(), sizes_.end()},
          .bytes = {bytes_.begin(), bytes_.end()}};
}

void Backlog::resume(const PortCut& cut) {
  bytes_.insert(bytes_.begin(), cut.bytes.begin(), cut.bytes.end());
  sizes_.insert(sizes_.begin(), cut.sizes.begin(), cut.sizes.end());
  offset_ += cut.offset - cut.unread;
  set_count(count() + cut.unread);
}

}  // namespace ringlet::detail
