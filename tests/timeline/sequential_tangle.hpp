// The model of tangle.hpp, run by a plain event list that follows the manual's rules.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "actors/tangle.hpp"

namespace tangle {

struct Outcome {
  std::vector<std::uint64_t> cells;
  std::map<std::uint64_t, std::uint64_t> visitors;
  std::vector<Result> results;
  std::uint64_t events = 0;
  std::uint64_t dead_letters = 0;
};

class Sequential {
 public:
  static Outcome run(Tick end) {
    Sequential all;
    for (std::uint32_t i = 0; i < cell_count; ++i)
      World{all, {false, i}, 0}.to_self(Token{i}, i % 3);
    while (std::get<0>(all.events_.begin()->first) < end) all.handle_first();
    Outcome& outcome = all.outcome_;
    for (const Actor& cell : all.cells_) outcome.cells.push_back(cell.digest);
    for (const auto& [key, visitor] : all.visitors_) outcome.visitors[key] = visitor.digest;
    for (const auto& [place, result] : all.results_) outcome.results.push_back(result);
    return outcome;
  }

 private:
  using Rank = std::pair<bool, std::uint32_t>;  // Whether it is a visitor, and its index or key.
  using Place = std::tuple<Tick, Rank, std::uint64_t>;
  using Actor = Mind<std::optional<Place>>;
  enum class Addressing { actor, key, existing };

  struct Event {
    Rank to;
    Addressing addressing;
    std::variant<Token, Remark> message;
  };

  struct World {
    Sequential& all;
    Rank self;
    Tick now;

    Place send(Event event, Tick at) const {
      return all.events_.emplace(Place{at, self, all.sent_++}, event).first->first;
    }

    Tick tick() const { return now; }
    void report(Result result) const { all.results_[{now, self, all.sent_++}] = result; }
    void cancel(const std::optional<Place>& event) const {
      if (event) all.events_.erase(*event);
    }
    template <class M>
    Place to_self(M message, Tick at) const {
      return send({self, Addressing::actor, message}, at);
    }
    template <class M>
    void to_cell(std::uint32_t i, M message, Tick at) const {
      send({{false, i}, Addressing::actor, message}, at);
    }
    void tell_cell(std::uint32_t i, Remark remark) const { to_cell(i, remark, now + lookahead); }
    void to_cells(std::uint32_t first, std::uint32_t count, Remark remark, Tick at) const {
      for (std::uint32_t i = first; i < first + count; ++i) to_cell(i, remark, at);
    }
    void to_key(std::uint32_t key, Token token, Tick at) const {
      send({{true, key}, Addressing::key, token}, at);
    }
    void to_existing(std::uint32_t key, Remark remark, Tick at) const {
      send({{true, key}, Addressing::existing, remark}, at);
    }
    void to_own_address(Remark remark, Tick at) const {
      send({self, self.first ? Addressing::key : Addressing::actor, remark}, at);
    }
    void stop() const { all.stops_ = self.first; }
  };

  void handle_first() {
    const auto first = events_.extract(events_.begin());
    const Event& event = first.mapped();
    const World world{*this, event.to, std::get<0>(first.key())};
    const auto [is_visitor, number] = event.to;
    if (is_visitor && !visitors_.contains(number)) {
      if (event.addressing == Addressing::existing)
        return static_cast<void>(++outcome_.dead_letters);
      visitors_[number].digest = mixed(number, world.now);
    }
    Actor& actor = is_visitor ? visitors_[number] : cells_[number];
    ++outcome_.events;
    std::visit([&](auto message) { actor.take(world, message); }, event.message);
    if (!std::exchange(stops_, false)) return;
    actor.end(world);
    visitors_.erase(number);
    std::erase_if(events_, [&](const auto& each) {
      return each.second.to == event.to && each.second.addressing == Addressing::actor;
    });
  }

  std::vector<Actor> cells_{cell_count};
  std::map<std::uint32_t, Actor> visitors_;
  std::map<Place, Event> events_;
  std::map<Place, Result> results_;
  std::uint64_t sent_ = 0;
  bool stops_ = false;
  Outcome outcome_;
};

}  // namespace tangle
