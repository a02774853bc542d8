// Carries one system's channels between ranks.
//
// A channel between two ranks has a ring on each. The words that the egress worker writes into the
// sender's ring are copied to the same positions of the receiver's ring, and the receiver's head is
// copied back. So the egress worker can never overrun the far ring, a node that stops receiving
// holds up its senders, and the sender's ring still holds every word that is in flight.
//
// A long packed message's body travels with its words, and is copied into the receiving rank's ring
// of bodies. The sender releases its own copy once the receiver's head has passed the message.
//
// A frame holds the PathId, the epoch and the sender's rank, and then any number of
// ChannelUpdates. The exchange thread does all the copying, and acts as the consumer of each
// outbound ring and the producer of each inbound ring. Other threads call `connect`, `open_bodies`
// and `restart` between leases. The races:
// - The egress worker has written only part of a message. Only whole messages are sent.
// - A body arrives while the ring of bodies is full. Its words, and all later words of that
//   channel, are deferred until there is room, which keeps their order.
// - The links are reset while frames are in flight. Every rank advances its epoch before the next
//   lease, and drops frames from another epoch. `mutex_` keeps the exchange thread off the rings
//   during the reset.
#pragma once

#include <deque>

#include "cluster/exchange.hpp"
#include "runtime/nodes/local_rank.hpp"

namespace ringlet::detail {

class MpiTransport final : public Transport, private DataPath {
 public:
  MpiTransport(std::shared_ptr<Exchange> exchange, SystemId system)
      : exchange_(std::move(exchange)), system_(system) {}
  ~MpiTransport() override { exchange_->detach(channels_of(system_)); }

  void connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels,
               std::function<void(u32)> wake) override;
  void open_bodies(BodyRing inbound) override;
  std::vector<u32> restart(const std::function<void()>& reset) override;
  void transfer(LocalBackend& node, const MemoryTransfer& transfer) override;

 private:
  /// What a frame says about one channel. An update of the kind `words` is followed by a Payload.
  struct ChannelUpdate {
    enum Kind : u32 { words, head, pressure };

    Kind kind;
    u32 channel;  ///< Its index among the channels in that direction between the two ranks.
    /// The new head, the new pressure, or the index of the word that starts the last message.
    u32 value;
  };

  /// Whole messages from a channel, as three binaries in a frame.
  struct Payload {
    Binary words;
    Binary wrapped_words;  ///< The words that follow from the start of the sender's ring, if any.
    Binary body;           ///< The body of the last message, if it has one outside its words.
  };

  /// A copy of a Payload that cannot be written yet.
  struct DeferredPayload {
    u32 last_message;
    std::vector<std::byte> words;
    std::vector<std::byte> wrapped_words;
    std::vector<std::byte> body;
  };

  struct SentBody {
    u32 end;  ///< The ring position just past the message that owns the body.
    PackedHead head;
  };

  struct Outbound {
    RingBuffer ring;
    u32 node;  ///< The one at this rank's end.
    u32 sent = first_ticket;
    u32 pressure = 0;
    std::deque<SentBody> bodies{};
  };

  struct Inbound {
    RingBuffer ring;
    u32 node;  ///< The one at this rank's end.
    u32 written = first_ticket;
    u32 reported = first_ticket;
    /// The end of the newest message whose body the sender still keeps, if there is one.
    std::optional<u32> last_body{};
    std::deque<DeferredPayload> deferred{};  ///< The first of these waits for room for its body.
  };

  /// The channels to and from one other rank. Both ranks list them in the same order.
  struct Neighbour {
    std::vector<Outbound> out;
    std::vector<Inbound> in;
    u32 first_channel = 0;
  };

  bool poll() override;
  void receive(Frame& frame) override;

  /// Adds the channel's new messages to the frame, and its pressure flag if that has changed.
  void collect(Outbound& channel, u32 index, Frame& frame) const;
  /// Retries the channel's deferred payloads, and adds its head to the frame if that is due.
  void acknowledge(Inbound& channel, u32 index, Frame& frame) const;
  /// Writes a payload into the channel's ring. Returns false, having written nothing, if there is
  /// no room for its body yet.
  bool write(Inbound& channel, u32 last_message, const Payload& payload) const;
  /// Applies the receiver's head to the sender's ring, and releases the bodies that it has passed.
  void move_head(Outbound& channel, u32 head) const;

  std::shared_ptr<Exchange> exchange_;
  SystemId system_;
  std::function<void(u32)> wake_;
  std::mutex mutex_;
  u64 epoch_ = 0;                        ///< Counts the restarts.
  std::map<u32, Neighbour> neighbours_;  ///< By rank.
  BodyCursors cursors_{1, 0, 0};
  BodyRing bodies_{};
};

}  // namespace ringlet::detail
