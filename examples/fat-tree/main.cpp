// Simulates flows in a datacentre network, packet by packet.
#include <cinttypes>
#include <fstream>
#include <ringlet/ringlet.hpp>

#include "../common/command_line.hpp"
#include "../common/progress.hpp"
#include "../common/stopwatch.hpp"
#include "actors.hpp"
#include "run.hpp"

namespace {

using namespace fat_tree;

constexpr const char* usage =
    "usage: fat-tree [--k N] [--input FILE | --flows N --load N --seed N] [--output FILE]\n"
    "                [--picture FILE] [--check]\n"
    "\n"
    "Simulates flows through a fat tree of 10 Gb/s links, with ECMP, ECN and DCTCP.\n"
    "\n"
    "  --k N           the ports of each switch: even, from 4 to 64; 8 by default\n"
    "  --input FILE    reads a CSV with the columns source, destination, bytes and start_ns\n"
    "  --flows N       generates that many flows instead; 8 for each host by default\n"
    "  --load N        their share of the hosts' links in percent; 50 by default\n"
    "  --seed N        chooses them; 1 by default\n"
    "  --output FILE   writes the flows with their completion times, as CSV\n"
    "  --picture FILE  writes the distribution of those times, as SVG\n"
    "  --check         also runs it sequentially, and compares the two\n";

Outcome run_as_actors(ringlet::System& system, Topology topology, std::span<const Flow> flows) {
  std::vector<Source> sources;
  std::vector<Sink> sinks;
  for (const Flow& flow : flows) {
    sources.push_back({{}, {static_cast<std::uint32_t>(sources.size()), flow}});
    sinks.push_back({{}, {flow.source}});
  }
  ringlet::Inbox<Completion> inbox{system};
  const Network network{topology, system.spawn<Link>(topology.links()),
                        system.spawn<Source>(sources), system.spawn<Sink>(sinks),
                        inbox.recipient()};
  system.set_constants(network.links, network);
  system.set_constants(network.sources, network);
  system.set_constants(network.sinks, network);
  ringlet::Timeline timeline =
      system.timeline({.lookahead = link_delay}, network.links, network.sources, network.sinks);

  Outcome outcome{std::vector<Completion>(flows.size()), {}};
  std::size_t complete = 0;
  const auto collect = [&] {
    complete += inbox.receive_many(std::span{outcome.completions}.subspan(complete), {});
    return static_cast<double>(complete) / static_cast<double>(flows.size());
  };
  example::await_run(timeline, timeline.run(), collect);
  collect();
  for (const Link& link : system.states(network.links)) outcome.queues.push_back(link.queue);
  outcome.events = timeline.progress().events;
  std::printf("%.0f events in a window\n", timeline.progress().events_per_window());
  return outcome;
}

std::vector<Flow> flows_for(const example::Arguments& arguments, Topology topology) {
  if (!arguments.given.contains("--input")) {
    const std::uint64_t count =
        arguments.number("--flows", 8 * std::uint64_t{topology.hosts()}, 1, most_flows);
    const auto percent = static_cast<double>(arguments.number("--load", 50, 1, 1000));
    return generate_flows(topology, count, percent / 100, arguments.seed());
  }
  for (const std::string option : {"--flows", "--load", "--seed"}) {
    if (arguments.given.contains(option))
      throw example::BadArgument{option + " does not go with --input"};
  }
  return read_flows(arguments.file("--input"), topology);
}

void print_rate(const std::string& engine, std::uint64_t events, double seconds) {
  std::printf("%s: %.3f s, %.1f M events/s\n", engine.c_str(), seconds,
              static_cast<double>(events) / seconds / 1e6);
}

void simulate(const example::Arguments& arguments) {
  const Topology topology{static_cast<std::uint32_t>(arguments.number("--k", 8, 4, 64))};
  if (topology.k % 2 != 0) throw example::BadArgument{"--k needs an even number"};
  const std::vector<Flow> flows = flows_for(arguments, topology);

  ringlet::System system;
  const example::Stopwatch watch;
  const Outcome outcome = run_as_actors(system, topology, flows);
  print_rate(system.device_name(), outcome.events, watch.seconds());
  std::uint64_t marks = 0;
  std::uint64_t drops = 0;
  for (const OutputQueue& queue : outcome.queues) marks += queue.marks, drops += queue.drops;
  std::printf("%zu flows among %u hosts end by %" PRIu64 " ns: %" PRIu64 " events, %" PRIu64
              " marks, %" PRIu64 " drops\n",
              flows.size(), topology.hosts(), outcome.completions.back().time, outcome.events,
              marks, drops);

  for (const auto& [option, write] :
       {std::pair{"--output", &write_completions}, {"--picture", &draw}}) {
    const std::string path = arguments.file(option);
    if (path.empty()) continue;
    std::ofstream file{path};
    write(flows, outcome.completions, file);
    if (!file.flush()) throw std::runtime_error{"cannot write " + path};
  }

  if (!arguments.given.contains("--check")) return;
  const example::Stopwatch sequential_watch;
  const Outcome expected = run_sequentially(topology, flows);
  print_rate("sequential", expected.events, sequential_watch.seconds());
  if (outcome != expected)
    throw std::runtime_error{"the outcome differs from the sequential run's"};
  std::puts("equal to the sequential run");
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute({"fat-tree",
                           usage,
                           {"--k N", "--input FILE", "--flows N", "--load N", "--seed N",
                            "--output FILE", "--picture FILE", "--check"}},
                          argc, argv, simulate);
}
