// Carries messages for ports and answers from one rank's host to another's; see other_hosts.hpp.
//
// Any thread appends to the frame that waits for a rank. The exchange thread sends that once few
// earlier ones are unacknowledged, so frames grow with the load. The receiving exchange thread
// delivers each message, which never waits, and then acknowledges the frame.
//
// A host also tells the others while one of its ports is over its capacity. They then hold back
// their own senders, as it does.
#pragma once

#include "cluster/exchange.hpp"
#include "mailbox/mailbox.hpp"

namespace ringlet::detail {

class HostLinks final : public OtherHosts, private DataPath {
 public:
  HostLinks(std::shared_ptr<Exchange> exchange, SystemId system);

  /// The mailbox must last until `detach`.
  void attach(Mailbox& mailbox);
  void detach();

  void forward(u32 rank, const Forwarded& head, Bytes bytes) override;
  bool is_full() const override;
  u64 forwarded() const override;
  bool has_delivered(u64 count) const override;
  u64 received() const override { return received_; }

 private:
  enum class Content : u32 { messages, acknowledgement, congestion };

  struct Batch {
    Frame frame;
    std::size_t bytes;
    u64 first;  ///< How many calls of `forward` came before its first message.
  };

  struct Peer {
    std::deque<Batch> batches;  ///< The first `sent` have been sent, and have no frames left.
    std::size_t sent = 0;
  };

  bool poll() override;
  void receive(Frame& frame) override;

  Frame start_frame(Content content) const { return Frame::of(id_, exchange_->rank(), content); }
  bool send_batches();
  bool send_congestion();
  void take_acknowledgement(u32 rank);
  void set_congestion(u32 rank, const std::string& full_text, std::size_t messages);

  std::shared_ptr<Exchange> exchange_;
  PathId id_;
  Mailbox* mailbox_ = nullptr;
  std::atomic<u64> received_ = 0;
  std::atomic<std::size_t> bytes_ = 0;  ///< In all batches.

  mutable std::mutex mutex_;
  std::map<u32, Peer> peers_;  ///< The ranks that have batches.
  u64 forwarded_ = 0;

  // Only the exchange thread uses these while the mailbox is attached.
  std::map<u32, Backpressure::Source> congested_;  ///< By rank.
  Backpressure::Summary told_;
  Deadline told_at_{};
};

}  // namespace ringlet::detail
