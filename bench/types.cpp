// The rate of messages among actors of many types.
#include <fmt/format.h>

#include <random>

#include "children.hpp"
#include "many_types.hpp"
#include "relays.hpp"
#include "rows.hpp"

namespace bench {
namespace {

constexpr std::uint32_t most_types = 64;

struct Followers {
  std::vector<ringlet::Recipient<Pass>> passes;
  std::vector<ringlet::Recipient<Follow>> follows;
  std::vector<std::function<std::uint64_t()>> visits;  ///< One for each group.

  template <std::uint32_t Number>
  void add(ringlet::System& system, std::uint32_t count) {
    const auto group = system.spawn<Follower<Number>>(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      passes.emplace_back(group[i]);
      follows.emplace_back(group[i]);
    }
    visits.emplace_back([&system, group] { return visits_to(system, group); });
  }

  std::uint64_t all_visits() const {
    std::uint64_t sum = 0;
    for (const auto& of_group : visits) sum += of_group();
    return sum;
  }
};

/// Among 2^20 actors of that many types, each follows two random ones, and each starts a token.
template <std::uint32_t... Numbers>
double rate_among_types(ringlet::System& system, std::uint32_t types,
                        std::integer_sequence<std::uint32_t, Numbers...> /*all*/) {
  Followers actors;
  ((Numbers < types ? actors.add<Numbers>(system, actor_count / types) : void()), ...);
  std::vector<Follow> followed(actor_count);
  std::mt19937 random{1};
  for (const int side : {0, 1}) {
    auto nexts = actors.passes;
    std::ranges::shuffle(nexts, random);
    for (std::uint32_t i = 0; i < actor_count; ++i) followed[i].next[side] = nexts[i];
  }
  system.tell_many(actors.follows, followed);
  system.wait_idle();

  const auto start = [&](std::uint32_t hops) {
    system.tell_many(actors.passes, std::vector(actor_count, Pass{1, hops}));
  };
  return token_rate(
      system, actor_count, start, [&] { return actors.all_visits(); }, 20);
}

}  // namespace

std::vector<Row> measure_types() {
  ringlet::System system{on_gpu};
  system.reload({.headers = {source_file("many_types.hpp")}}).get();
  std::vector<Row> rows;
  for (std::uint32_t types = 1; types <= most_types; types *= 4) {
    const double rate =
        rate_among_types(system, types, std::make_integer_sequence<std::uint32_t, most_types>{});
    rows.push_back({"types", rate / 1e9, 0, "G/s", types});
    if (types >= 16) rows.push_back({fmt::format("types{}", types), rate / 1e9, 0, "G/s"});
  }
  return rows;
}

}  // namespace bench
