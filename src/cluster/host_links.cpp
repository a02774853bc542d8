#include "cluster/host_links.hpp"

#include <fmt/format.h>

namespace ringlet::detail {
namespace {

constexpr std::size_t full_batch_bytes = std::size_t{1} << 20;
constexpr std::size_t most_unacknowledged = 2;
constexpr std::size_t most_queued_bytes = std::size_t{32} << 20;
/// A waiting sender must hear that a backlog is shrinking, but not at once.
constexpr Duration congestion_interval = std::chrono::milliseconds{20};

}  // namespace

HostLinks::HostLinks(std::shared_ptr<Exchange> exchange, SystemId system)
    : exchange_(std::move(exchange)), id_(hosts_of(system)) {}

void HostLinks::attach(Mailbox& mailbox) {
  mailbox_ = &mailbox;
  exchange_->attach(id_, *this);
}

void HostLinks::detach() {
  exchange_->detach(id_);
  while (!congested_.empty()) set_congestion(congested_.begin()->first, {}, 0);
}

void HostLinks::forward(u32 rank, const Forwarded& head, Bytes bytes) {
  std::unique_lock lock{mutex_};
  auto& [batches, sent] = peers_[rank];
  const bool starts_batch = batches.size() == sent || batches.back().bytes >= full_batch_bytes;
  if (starts_batch) batches.push_back({start_frame(Content::messages), 0, forwarded_});
  Batch& batch = batches.back();
  batch.frame.put(head, bytes);
  bytes_ += batch.frame.size() - std::exchange(batch.bytes, batch.frame.size());
  ++forwarded_;
  lock.unlock();
  if (starts_batch) exchange_->wake();
}

bool HostLinks::is_full() const { return bytes_ > most_queued_bytes; }

u64 HostLinks::forwarded() const {
  const std::lock_guard lock{mutex_};
  return forwarded_;
}

bool HostLinks::has_delivered(u64 count) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::all_of(
      peers_, [&](const auto& peer) { return peer.second.batches.front().first >= count; });
}

bool HostLinks::poll() {
  const bool any = send_congestion();
  return (bytes_ != 0 && send_batches()) || any;
}

bool HostLinks::send_batches() {
  bool any = false;
  const std::lock_guard lock{mutex_};
  for (auto& [rank, peer] : peers_) {
    for (; peer.sent < std::min(peer.batches.size(), most_unacknowledged); any = true)
      exchange_->send_words(rank, std::exchange(peer.batches[peer.sent++].frame, {}));
  }
  return any;
}

bool HostLinks::send_congestion() {
  const Status& status = mailbox_->status;
  if (!status.gate.any(Gate::congested) && told_.full_text.empty()) return false;
  Backpressure::Summary now = status.backpressure.summary();
  if (now == told_ ||
      (now.full_text == told_.full_text && Clock::now() - told_at_ < congestion_interval))
    return false;
  told_ = std::move(now);
  told_at_ = Clock::now();
  Frame frame = start_frame(Content::congestion);
  frame.put(told_.full_text, told_.messages);
  for (u32 rank = 0; rank < exchange_->size(); ++rank) {
    if (rank != exchange_->rank()) exchange_->send_words(rank, frame);
  }
  return true;
}

void HostLinks::receive(Frame& frame) {
  const auto rank = frame.get<u32>();
  const auto content = frame.get<Content>();
  if (content == Content::acknowledgement) return take_acknowledgement(rank);
  if (content == Content::congestion) {
    const auto full_text = frame.get<std::string>();
    return set_congestion(rank, full_text, frame.get<std::size_t>());
  }
  while (!frame.ended()) {
    const auto head = frame.get<Forwarded>();
    const auto bytes = frame.get<Binary>();
    mailbox_->receive.egress_rings.pass_on(
        head, frame.bytes().subspan(static_cast<std::size_t>(bytes.data() - frame.bytes().data()),
                                    bytes.size()));
  }
  ++received_;
  exchange_->send_words(rank, start_frame(Content::acknowledgement));
}

void HostLinks::take_acknowledgement(u32 rank) {
  {
    const std::lock_guard lock{mutex_};
    Peer& peer = peers_.at(rank);
    bytes_ -= peer.batches.front().bytes;
    peer.batches.pop_front();
    --peer.sent;
    if (peer.batches.empty()) peers_.erase(rank);
  }
  mailbox_->status.event_count.notify();
}

void HostLinks::set_congestion(u32 rank, const std::string& full_text, std::size_t messages) {
  Backpressure& backpressure = mailbox_->status.backpressure;
  if (!full_text.empty()) {
    const auto [source, is_new] =
        congested_.try_emplace(rank, fmt::format("on rank {}, {}", rank, full_text), true);
    source->second.messages = messages;
    if (is_new) backpressure.add(source->second);
  } else if (const auto ended = congested_.extract(rank)) {
    backpressure.remove(ended.mapped());
  }
}

}  // namespace ringlet::detail
