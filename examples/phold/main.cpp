// Runs PHOLD on a timeline.
#include <cinttypes>
#include <ringlet/ringlet.hpp>
#include <stdexcept>

#include "../common/command_line.hpp"
#include "../common/progress.hpp"
#include "../common/stopwatch.hpp"
#include "actors.hpp"
#include "sequential.hpp"

namespace {

using namespace phold;

constexpr const char* usage =
    "usage: phold [--check] PROCESSES EVENTS_EACH LOOKAHEAD MEAN REMOTE_PERCENT END SEED\n"
    "\n"
    "Simulates PHOLD up to the tick END, and prints the count and the digest of its events.\n"
    "\n"
    "  --check  also runs it sequentially, and compares the two\n";

void simulate(const example::Arguments& arguments) {
  const auto operand = [&](std::size_t i, std::uint32_t least, std::uint32_t most = UINT32_MAX) {
    return static_cast<std::uint32_t>(arguments.operand(i, least, most));
  };
  const Model model{operand(0, 1), operand(1, 0),      operand(2, 1),
                    operand(3, 0), operand(4, 0, 100), arguments.operand(6, 0, UINT64_MAX)};
  const ringlet::Tick end = arguments.operand(5, 0, ringlet::end_of_time - 1);

  ringlet::System system;
  const auto processes = system.spawn<Process>(model.processes, model);
  ringlet::Timeline timeline = system.timeline({.lookahead = model.lookahead}, processes);
  // At tick 0, the processes only schedule their first events.
  timeline.run_until(1).get();
  const example::Stopwatch watch;
  example::run_until(timeline, end);
  const double seconds = watch.seconds();

  const ringlet::TimelineMetrics progress = timeline.progress();
  Outcome outcome{progress.events};
  for (const Process& process : system.states(processes)) outcome.digest += process.digest;
  std::printf("events %" PRIu64 " digest %016" PRIx64 "\n", outcome.events, outcome.digest);
  std::fprintf(stderr, "%.1f M events/s on %s, with %.0f events in a window\n",
               static_cast<double>(outcome.events) / seconds / 1e6, system.device_name().c_str(),
               progress.events_per_window());

  if (!arguments.given.contains("--check")) return;
  if (run_sequentially(model, end) != outcome)
    throw std::runtime_error{"the outcome differs from the sequential run's"};
  std::puts("equal to the sequential run");
}

}  // namespace

int main(int argc, char** argv) {
  return example::execute(
      {"phold",
       usage,
       {"--check"},
       {"PROCESSES", "EVENTS_EACH", "LOOKAHEAD", "MEAN", "REMOTE_PERCENT", "END", "SEED"}},
      argc, argv, simulate);
}
