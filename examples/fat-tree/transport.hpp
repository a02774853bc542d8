// The two ends of a flow, with congestion control after DCTCP and loss recovery after NewReno. It
// is all in integers, so it gives the same result on any processor.
#pragma once

#include "network.hpp"

namespace fat_tree {

struct Flow {
  std::uint32_t source = 0;
  std::uint32_t destination = 0;
  std::uint64_t bytes = 0;
  Nanoseconds start = 0;

  constexpr std::uint32_t packets() const {
    return static_cast<std::uint32_t>((bytes + payload_bytes - 1) / payload_bytes);
  }
};

inline constexpr std::uint32_t largest_window = 64;
inline constexpr Nanoseconds shortest_timeout = 1'000'000;

/// Each of its calls passes the packets that it sends to `send`.
class Transmitter {
 public:
  Transmitter() = default;
  Transmitter(std::uint32_t number, Flow flow) : number_(number), flow_(flow) {}

  const Flow& flow() const { return flow_; }
  bool is_done() const { return acked_ == flow_.packets(); }
  /// If no acknowledgement has moved this by then, call `time_out`.
  Nanoseconds deadline() const { return deadline_; }

  template <class Send>
  void start(Nanoseconds now, Send send) {
    deadline_ = now + timeout_;
    fill_window(send);
  }

  template <class Send>
  void acknowledge(const Packet& ack, Nanoseconds now, Send send) {
    if (ack.number > acked_) {
      const std::uint32_t gained = ack.number - acked_;
      acked_ = ack.number;
      next_ = std::max(next_, acked_);
      duplicates_ = 0;
      timeout_ = shortest_timeout;
      deadline_ = now + timeout_;
      // During a recovery, an acknowledgement that stops short shows the next loss.
      acked_ < recovery_end_ ? send(packet(acked_)) : adjust_window(gained, ack.is_marked);
    } else if (++duplicates_ == 3 && acked_ >= recovery_end_) {
      recovery_end_ = next_;
      window_ = threshold_ = std::max(window_ / 2, 2 * one);
      send(packet(acked_));
    }
    fill_window(send);
  }

  /// Goes back to the first packet that has not been acknowledged.
  template <class Send>
  void time_out(Nanoseconds now, Send send) {
    threshold_ = std::max(window_ / 2, 2 * one);
    window_ = one;
    next_ = recovery_end_ = acked_;
    timeout_ = std::min(2 * timeout_, 64 * shortest_timeout);
    start(now, send);
  }

 private:
  /// The window and the share of marked packets are in 1024ths.
  static constexpr std::uint32_t one = 1024;

  Packet packet(std::uint32_t number) const {
    const std::uint64_t left = flow_.bytes - std::uint64_t{number} * payload_bytes;
    const auto bytes =
        static_cast<std::uint16_t>(header_bytes + std::min<std::uint64_t>(left, payload_bytes));
    return {number_, number, flow_.destination, bytes, false, false};
  }

  template <class Send>
  void fill_window(Send send) {
    while (next_ < flow_.packets() && next_ - acked_ < window_ / one) send(packet(next_++));
  }

  /// Once in each round trip, the window shrinks by half the smoothed share of marked packets.
  void adjust_window(std::uint32_t gained, bool is_marked) {
    round_packets_ += gained;
    round_marks_ += is_marked ? gained : 0;
    if (is_marked) threshold_ = std::min(threshold_, window_);
    window_ += window_ < threshold_ ? gained * one : gained * one * one / window_;
    window_ = std::min(window_, largest_window * one);
    if (acked_ < round_end_) return;
    marked_share_ = (15 * marked_share_ + round_marks_ * one / round_packets_) / 16;
    if (round_marks_ != 0)
      window_ = threshold_ = std::max(window_ - window_ * marked_share_ / (2 * one), 2 * one);
    round_end_ = next_;
    round_packets_ = round_marks_ = 0;
  }

  std::uint32_t number_ = 0;
  Flow flow_;
  std::uint32_t acked_ = 0;
  std::uint32_t next_ = 0;
  std::uint32_t window_ = 10 * one;
  std::uint32_t threshold_ = largest_window * one;  ///< Of slow start.
  std::uint32_t duplicates_ = 0;
  std::uint32_t recovery_end_ = 0;
  std::uint32_t marked_share_ = one;
  std::uint32_t round_end_ = 0;
  std::uint32_t round_packets_ = 0;
  std::uint32_t round_marks_ = 0;
  Nanoseconds timeout_ = shortest_timeout;
  Nanoseconds deadline_ = 0;
};

struct Reassembly {
  std::uint32_t source = 0;
  std::uint32_t expected = 0;
  std::uint64_t early = 0;  ///< A bit for each packet that has come, from `expected` on.

  /// Returns the packet's acknowledgement.
  Packet take(const Packet& packet) {
    if (packet.number - expected < largest_window)
      early |= std::uint64_t{1} << (packet.number - expected);
    for (; early % 2 != 0; early /= 2) ++expected;
    return {packet.flow, expected, source, header_bytes, true, packet.is_marked};
  }
};

/// A flow is complete when its source has all the acknowledgements.
struct Completion {
  std::uint64_t flow;
  Nanoseconds time;

  friend bool operator==(const Completion&, const Completion&) = default;
};

}  // namespace fat_tree
