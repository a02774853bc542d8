// A channel between two ranks has a ring on each. What is pumped into the sender's is copied to the
// same positions of the receiver's, and the receiver's head is copied back. So the egress worker
// can never overrun the far ring, a node that does not land holds up its senders, and the sender's
// ring has all that is under way. A long packed message's body travels with it, and is released
// once the message has landed.
#pragma once

#include <deque>

#include "cluster/exchange.hpp"
#include "runtime/nodes/local_rank.hpp"

namespace ringlet::detail {

class MpiTransport final : public Transport, private DataPath {
 public:
  MpiTransport(std::shared_ptr<Exchange> exchange, SystemId system)
      : exchange_(std::move(exchange)), system_(system) {}
  ~MpiTransport() override { exchange_->detach(system_); }

  void connect(const LinkPlan& plan, std::vector<RemoteChannel> remote_channels) override;
  void open_bodies(BodyRing inbound) override;
  std::vector<u32> restart(const std::function<void()>& reset) override;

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
    u32 end;  ///< The position past its message.
    PackedHead head;
  };

  struct Outbound {
    RingBuffer ring;
    u32 sent = first_ticket;
    u32 pressure = 0;
    std::deque<SentBody> bodies{};
  };

  struct Inbound {
    RingBuffer ring;
    u32 written = first_ticket;
    u32 reported = first_ticket;
    std::optional<u32> last_body{};  ///< The end of a message whose sender still keeps its body.
    std::deque<DeferredPayload> deferred{};  ///< Behind a body with no room.
  };

  /// Both ranks list the channels between them in the same order.
  struct Neighbour {
    std::vector<Outbound> out;
    std::vector<Inbound> in;
    u32 first_channel = 0;
  };

  bool poll() override;
  void receive(Frame& frame) override;

  void collect(Outbound& channel, u32 index, Frame& frame) const;
  void acknowledge(Inbound& channel, u32 index, Frame& frame) const;
  /// False if the body has no room yet.
  bool write(Inbound& channel, u32 last_message, const Payload& payload) const;
  void move_head(Outbound& channel, u32 head) const;

  std::shared_ptr<Exchange> exchange_;
  SystemId system_;
  std::mutex mutex_;
  u64 epoch_ = 0;  ///< Counts the restarts. What was sent before one is dropped.
  std::map<u32, Neighbour> neighbours_;  ///< By rank.
  BodyCursors cursors_{1, 0, 0};
  BodyRing bodies_{};
};

}  // namespace ringlet::detail
