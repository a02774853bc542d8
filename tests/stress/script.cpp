#include "stress/script.hpp"

#include <ostream>

namespace gossip {

Script::Script(std::uint32_t seed, std::uint32_t length) : random_(seed), length_(length) {
  wire(1 + below(below(2) == 0 ? 12 : 300));
  for (auto& lines : lines_) {
    for (std::uint32_t i = 0; i < length; ++i) lines.push_back(make_line());
  }
}

// Each edge goes round a ring, back to its own peer, to anyone, or to one of a few hubs.
void Script::wire(std::uint32_t count) {
  std::vector<std::uint16_t> taken(count);
  std::array<std::uint32_t, out_edges> shapes{};
  for (std::uint32_t& shape : shapes) shape = below(4);
  for (std::uint32_t from = 0; from < count; ++from) {
    auto& edges = edges_.emplace_back();
    for (std::uint32_t i = 0; i < out_edges; ++i) {
      const std::array choices{from + 1, from, below(count), below(3)};
      std::uint32_t to = choices[shapes[i]] % count;
      while (taken[to] == in_edges) to = (to + 1) % count;
      edges[i] = {to, taken[to]++};
    }
  }
}

Script::Line Script::make_line() {
  Line line{below(edges_.size()), 1, static_cast<std::uint32_t>(random_()),
            static_cast<std::uint16_t>(below(60)), 0};
  const std::uint32_t kind = below(64);
  if (kind == 0) line.count += below(edges_.size() - line.first);
  if (kind == 1) line.text = 1 + below(300);
  if (kind == 2) line.text = 8100 + below(200);
  if (kind <= 2) line.hops %= 4;
  return line;
}

std::vector<Peer> Script::peers(ringlet::Pool<Helper> helpers, ringlet::Keyed<Tab> tab_of) const {
  std::vector<Peer> all;
  for (const auto& edges : edges_) all.push_back({edges, helpers, tab_of});
  return all;
}

void Script::send(ringlet::Sender& sender, ringlet::Group<Peer> group, std::uint32_t feeder,
                  std::uint32_t number) const {
  const Line& line = lines_[feeder][number];
  const auto edge = static_cast<std::uint16_t>(in_edges + feeder);
  const Rumour rumour = Rumour{first_sequence + number, line.dice, edge, line.hops, 0}.sealed();
  const ringlet::Ref<Peer> to = group[line.first];
  if (line.count > 1) {
    sender.broadcast(group.slice(line.first, line.count), ShortTale::of(rumour));
  } else if (line.text != 0) {
    std::vector<std::byte> text(line.text);
    for (std::size_t i = 0; i < text.size(); ++i) text[i] = static_cast<std::byte>(text.size() + i);
    sender.tell(to, Saga::of(rumour, text));
  } else if (line.dice % 8 == 0) {
    (void)sender.ask(to, rumour);
  } else {
    pass_on(sender, to, rumour);
  }
}

Script::Outcome Script::outcome() const {
  Outcome outcome{std::vector<Totals>(edges_.size())};
  for (const auto& lines : lines_) {
    for (const Line& line : lines) {
      for (std::uint32_t i = 0; i < line.count; ++i) follow(line, line.first + i, outcome);
    }
  }
  return outcome;
}

void Script::follow(const Line& line, std::uint32_t peer, Outcome& outcome) const {
  for (std::uint32_t hop = 0, dice = line.dice; hop <= line.hops; ++hop) {
    Totals& totals = outcome.peers[peer];
    dice = roll(dice, peer);
    ++totals.rumours;
    totals.dice += dice;
    const Deed deed = deed_of(dice);
    if (deed == Deed::hire) totals.ends = ++totals.hires;
    if (deed == Deed::set_timer) ++totals.ticks;
    if (deed == Deed::ask_tab) ++totals.answers;
    if (deed == Deed::ask_tab) outcome.tab_dice += dice;
    peer = edges_[peer][edge_of(dice)].peer;
    if (deed == Deed::burst) outcome.peers[peer].rumours += burst_length(dice);
  }
}

void PrintTo(const Totals& totals, std::ostream* out) {
  *out << totals.rumours << " rumours with dice " << totals.dice << ", " << totals.hires
       << " hires, " << totals.ends << " ends, " << totals.ticks << " ticks, " << totals.answers
       << " answers, " << totals.torn << " torn, " << totals.out_of_order << " out of order";
}

}  // namespace gossip
