#pragma once

#include <iosfwd>
#include <random>
#include <ringlet/ringlet.hpp>
#include <vector>

#include "actors/gossip.hpp"

namespace gossip {

/// A seeded program for Peers: who is wired to whom, what each feeder sends, and what must come of
/// it.
class Script {
 public:
  struct Outcome {
    std::vector<Totals> peers;
    std::uint64_t tab_dice = 0;
  };

  /// Each feeder has `length` things to send.
  Script(std::uint32_t seed, std::uint32_t length);

  std::uint32_t length() const { return length_; }
  std::vector<Peer> peers(ringlet::Pool<Helper> helpers, ringlet::Keyed<Tab> tab_of) const;
  void send(ringlet::Sender& sender, ringlet::Group<Peer> group, std::uint32_t feeder,
            std::uint32_t number) const;
  Outcome outcome() const;

 private:
  struct Line {
    std::uint32_t first;
    std::uint32_t count;
    std::uint32_t dice;
    std::uint16_t hops;
    std::uint32_t text;  ///< Its length, in a Saga.
  };

  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(random_() % end); }
  void wire(std::uint32_t count);
  Line make_line();
  void follow(const Line& line, std::uint32_t peer, Outcome& outcome) const;

  std::mt19937 random_;
  std::uint32_t length_;
  std::vector<std::array<Edge, out_edges>> edges_;
  std::array<std::vector<Line>, feeders> lines_;
};

void PrintTo(const Totals& totals, std::ostream* out);

}  // namespace gossip
