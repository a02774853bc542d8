// A k-ary fat tree: its links, their output queues, and the routes of its packets. A tick is a
// nanosecond.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace fat_tree {

using Nanoseconds = std::uint64_t;

/// The time along a link, and from a host's transport to its network card.
inline constexpr Nanoseconds link_delay = 1000;
inline constexpr std::uint32_t gigabits_per_second = 10;
inline constexpr std::uint32_t header_bytes = 40;
inline constexpr std::uint32_t payload_bytes = 1460;

constexpr Nanoseconds time_to_send(std::uint64_t bytes) { return bytes * 8 / gigabits_per_second; }

/// A queue marks packets once it holds 20 full ones, and drops them once it holds 100.
inline constexpr Nanoseconds marking_backlog = 20 * time_to_send(header_bytes + payload_bytes);
inline constexpr Nanoseconds full_backlog = 100 * time_to_send(header_bytes + payload_bytes);

struct Packet {
  std::uint32_t flow;
  /// The packet's number in its flow. In an acknowledgement, that of the first one that is missing.
  std::uint32_t number;
  std::uint32_t destination;  ///< A host.
  std::uint16_t bytes;
  bool is_ack;
  bool is_marked;  ///< For congestion, by a queue. An acknowledgement echoes the mark.
};

/// The first-in, first-out queue in front of one link. It needs no list of its packets, since each
/// one's departure is known when it joins.
struct OutputQueue {
  Nanoseconds busy_until = 0;
  std::uint32_t marks = 0;
  std::uint32_t drops = 0;

  /// Returns when the packet reaches the link's far end, or nothing if it is dropped.
  std::optional<Nanoseconds> join(Packet& packet, Nanoseconds now) {
    const Nanoseconds backlog = std::max(busy_until, now) - now;
    if (backlog >= full_backlog) return ++drops, std::nullopt;
    if (backlog >= marking_backlog && !packet.is_ack) {
      packet.is_marked = true;
      ++marks;
    }
    busy_until = now + backlog + time_to_send(packet.bytes);
    return busy_until + link_delay;
  }

  friend bool operator==(const OutputQueue&, const OutputQueue&) = default;
};

/// The links form six layers, each with as many links as there are hosts. A host's own link has the
/// host's number.
struct Topology {
  enum Layer : std::uint32_t {
    host_up,
    edge_up,
    aggregation_up,
    core_down,
    aggregation_down,
    edge_down
  };

  std::uint32_t k = 4;

  constexpr std::uint32_t hosts() const { return k * k * k / 4; }
  constexpr std::uint32_t links() const { return link_in(edge_down, hosts()); }
  constexpr bool ends_at_host(std::uint32_t link) const { return link >= link_in(edge_down, 0); }

  /// The link that a packet takes after that one. Where there is a choice, a hash of the flow makes
  /// it, as in ECMP.
  constexpr std::uint32_t next_link(std::uint32_t link, const Packet& packet) const {
    const std::uint32_t half = k / 2;
    const std::uint32_t index = link % hosts();
    const std::uint32_t own_pod = index / half / half;
    const std::uint32_t edge = packet.destination / half;
    const std::uint32_t pod = edge / half;
    const std::uint64_t hash =
        (2 * std::uint64_t{packet.flow} + packet.is_ack + 1) * 0x9E3779B97F4A7C15;
    const auto choice = [&](int shift) {
      return static_cast<std::uint32_t>(hash >> shift & 0xFFFF) % half;
    };
    const auto down_from = [&](std::uint32_t aggregation) {
      return link_in(aggregation_down, (pod * half + aggregation) * half + edge % half);
    };
    switch (link / hosts()) {
      case host_up:
        return index / half == edge ? link_in(edge_down, packet.destination)
                                    : link_in(edge_up, index / half * half + choice(48));
      case edge_up:
        return own_pod == pod
                   ? down_from(index % half)
                   : link_in(aggregation_up, (own_pod * half + index % half) * half + choice(32));
      case aggregation_up:
        return link_in(core_down, index % (half * half) * k + pod);
      case core_down:
        return down_from(index / k / half);
      default:
        return link_in(edge_down, packet.destination);
    }
  }

 private:
  constexpr std::uint32_t link_in(Layer layer, std::uint32_t index) const {
    return layer * hosts() + index;
  }
};

}  // namespace fat_tree
