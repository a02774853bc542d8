// Runs four of NEXMark's queries in event time, and compares each with a sequential program.
#include <algorithm>

#include "../common/command_line.hpp"
#include "../common/stopwatch.hpp"
#include "queries.hpp"

namespace {

using namespace nexmark;

constexpr const char* usage =
    "usage: nexmark [--records N] [--rate N] [--threads N] [--seed N]\n"
    "\n"
    "Runs NEXMark's queries 3, 4, 5 and 11 on generated records, and checks their results.\n"
    "\n"
    "  --records N  how many; 1,000,000 by default\n"
    "  --rate N     records in a second of event time, which sets the size of the windows;\n"
    "               100,000 by default\n"
    "  --threads N  how many threads feed them; 4 by default\n"
    "  --seed N     chooses them; 1 by default\n";

void compare(const example::Arguments& arguments) {
  const Workload workload{arguments.number("--records", 1'000'000, 1, 1'000'000'000),
                          arguments.number("--rate", 100'000, 1, second),
                          static_cast<std::uint32_t>(arguments.number("--threads", 4, 1, 64)),
                          arguments.seed()};
  const Input input = generate(workload);
  ringlet::System system;
  std::printf("M records/s on %s, and sequentially\n", system.device_name().c_str());
  const auto rate = [&](const example::Stopwatch& watch) {
    return static_cast<double>(workload.records) / watch.seconds() / 1e6;
  };
  for (const Query query :
       {Query::local_sellers, Query::mean_prices, Query::hot_auctions, Query::sessions}) {
    const example::Stopwatch for_actors;
    std::vector<Row> rows = run_as_actors(system, query, input);
    const double as_actors = rate(for_actors);
    const example::Stopwatch for_loop;
    std::vector<Row> expected = run_sequentially(query, input);
    const double sequentially = rate(for_loop);

    const std::string name = "query " + std::to_string(static_cast<int>(query));
    std::ranges::sort(rows);
    std::ranges::sort(expected);
    if (rows != expected) throw std::runtime_error{name + " differs from the sequential run"};
    std::printf("%-8s %8.1f %8.1f  %zu rows, equal to the sequential run\n", name.c_str(),
                as_actors, sequentially, rows.size());
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute(
      {"nexmark", usage, {"--records N", "--rate N", "--threads N", "--seed N"}}, argc, argv,
      compare);
}
