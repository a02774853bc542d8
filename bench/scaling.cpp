// How rates, memory and compile time go with the number of actors, of threads and of actor types.
#include <fmt/format.h>

#include <future>
#include <random>

#include "children.hpp"
#include "foreign/calls.hpp"
#include "kinds.hpp"
#include "relays.hpp"
#include "rows.hpp"
#include "senders.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace bench {
namespace {

constexpr std::uint32_t most_kinds = 64;
const std::filesystem::path kinds_header =
    std::filesystem::path{__FILE__}.replace_filename("kinds.hpp");

/// What `ringlet_add_actors` takes.
double seconds_to_compile(std::uint32_t kinds) {
  const ringlet::detail::TemporaryFolder folder;
  const auto in_folder = [&](const std::string& key) {
    return key + "=" + (folder.path() / key).string();
  };
  const auto start = Clock::now();
  require(ringlet::detail::run_program(
              {beside_this_program("ringlet-stubgen"), in_folder("output"), in_folder("depfile"),
               "anchor=a", "architecture=native", "header=" + kinds_header.string(),
               fmt::format("define=KINDS={}", kinds)},
              folder.path() / "log", {}),
          "the compilation of the actors");
  return seconds_since(start);
}

struct KindGroups {
  std::vector<ringlet::Recipient<Pass>> passes;
  std::vector<ringlet::Recipient<Follow>> follows;
  std::vector<std::function<std::uint64_t()>> visits;

  template <std::uint32_t Number>
  void add(ringlet::System& system, std::uint32_t count) {
    const auto group = system.spawn<Kind<Number>>(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      passes.emplace_back(group[i]);
      follows.emplace_back(group[i]);
    }
    visits.emplace_back([&system, group] {
      std::uint64_t sum = 0;
      for (const auto& actor : system.states(group)) sum += actor.visits;
      return sum;
    });
  }
};

/// 2^20 actors of that many types stand in one random cycle, and each starts a token round it.
template <std::uint32_t... Numbers>
double rate_among_kinds(ringlet::System& system, std::uint32_t kinds,
                        std::integer_sequence<std::uint32_t, Numbers...> /*all*/) {
  KindGroups groups;
  ((Numbers < kinds ? groups.add<Numbers>(system, actor_count / kinds) : void()), ...);
  std::vector<Follow> cycle(groups.passes.size());
  std::transform(groups.passes.begin(), groups.passes.end(), cycle.begin(),
                 [](auto next) { return Follow{next}; });
  std::shuffle(cycle.begin(), cycle.end(), std::mt19937{1});
  system.tell_many(groups.follows, cycle);
  system.wait_idle();

  const std::uint32_t hops = 4000 / kinds + 200;
  const std::vector tokens(cycle.size(), Pass{1, hops - 1});
  const auto start = Clock::now();
  system.tell_many(groups.passes, tokens);
  system.wait_idle();
  const double seconds = seconds_since(start);
  std::uint64_t visits = 0;
  for (const auto& count : groups.visits) visits += count();
  require(visits == tokens.size() * hops, "the visits among many types");
  return static_cast<double>(visits) / seconds;
}

}  // namespace

std::vector<Row> measure_scaling_actors() {
  std::vector<Row> rows;
  for (std::uint32_t actors = 1000; actors <= 100'000'000; actors *= 10) {
    const std::size_t before = foreign::free_device_bytes();
    ringlet::System system{on_gpu};
    const auto relays = system.spawn<Relay>(actors);
    const auto starters = relays.slice(0, std::min(actors, actor_count));
    const double rate = relay_rate(
        system, relays, starters.size(),
        [&](std::uint32_t hops) {
          system.broadcast(starters, Roam{{1, hops}});
        },
        50, sustained / 4);
    rows.push_back({"actors", rate / 1e9, 0, "G/s", actors});
    rows.push_back({"memory", static_cast<double>(before - foreign::free_device_bytes()) / 1e6, 0,
                    "MB", actors});
  }
  return rows;
}

std::vector<Row> measure_scaling_threads() {
  std::vector<Row> rows;
  for (const std::uint32_t threads : {1U, 2U, 4U, 8U, 11U, 14U}) {
    const Inflow inflow{.options = on_gpu, .threads = threads, .how_long = sustained / 4};
    rows.push_back(
        {"threads, tell", ingress_rate<Accumulator>(inflow, tell_singly) / 1e9, 0, "G/s", threads});
    rows.push_back({"threads, tell_many", ingress_rate<Accumulator>(inflow, tell_in_bulk) / 1e9, 0,
                    "G/s", threads});
  }
  return rows;
}

std::vector<Row> measure_scaling_types() {
  ringlet::System system{on_gpu};
  auto reloaded = system.reload({.headers = {kinds_header}});
  std::vector<std::future<double>> compiles;
  for (std::uint32_t kinds = 1; kinds <= most_kinds; kinds *= 4)
    compiles.push_back(std::async(std::launch::async, seconds_to_compile, kinds));
  std::vector<Row> rows;
  for (std::size_t i = 0; i < compiles.size(); ++i)
    rows.push_back({"compile", compiles[i].get(), 0, "s", 1 << 2 * i});
  reloaded.get();
  for (std::uint32_t kinds = 1; kinds <= most_kinds; kinds *= 4) {
    rows.push_back(
        {"types",
         rate_among_kinds(system, kinds, std::make_integer_sequence<std::uint32_t, most_kinds>{}) /
             1e9,
         0, "G/s", kinds});
  }
  return rows;
}

}  // namespace bench
