// `ringlet doctor --peers`: checks the order and content of messages under load, between every pair
// of GPUs.
#include <ringlet/detail/reflection/module.hpp>

#include "backend/backend.hpp"
#include "cli/commands.hpp"
#include "cli/findings.hpp"
#include "cli/link_tester.hpp"
#include "support/deadline.hpp"

namespace ringlet::cli {
namespace {

using Tester = RingletLinkTester;

/// A load that takes this long gives the rate.
constexpr Duration least_load_time = std::chrono::milliseconds{300};
constexpr Duration load_timeout = std::chrono::seconds{30};

/// Loads the link between a system's two nodes, and returns the messages a second that cross it,
/// in both directions together. Throws Error if any was lost, damaged or out of order.
double load_link(const Options& options) {
  System system{options};
  // A power of two, so that each tester has a partner of its own.
  const unsigned count = system.backend() == Backend::cuda ? 1 << 18 : 1 << 12;
  constexpr unsigned window = 4;
  constexpr unsigned long_every = 16;
  const std::array groups{system.spawn<Tester>(count, Placement::on(0)),
                          system.spawn<Tester>(count, Placement::on(1))};
  const auto tell_all = [&](const auto& message_for) {
    for (std::size_t side = 0; side < groups.size(); ++side)
      system.broadcast(groups[side], message_for(side));
    if (!system.wait_idle(load_timeout)) throw Error{"the messages have not all arrived"};
  };
  tell_all([&](std::size_t side) { return Tester::Meet{groups[1 - side], long_every}; });

  unsigned total = 0;
  double rate = 0;
  for (unsigned each = 4 * window; rate == 0; each *= 2) {
    total += each;
    tell_all([&](std::size_t /*side*/) { return Tester::Allow{total}; });
    const detail::Deadline start = detail::Clock::now();
    tell_all([&](std::size_t /*side*/) { return Tester::Start{window}; });
    if (const Duration taken = detail::Clock::now() - start; taken >= least_load_time)
      rate = 2.0 * count * each / detail::seconds(taken);
  }

  std::uint64_t miscounted = 0;
  std::uint64_t out_of_order = 0;
  std::uint64_t damaged = 0;
  for (const Group<Tester> group : groups) {
    for (const Tester& tester : system.states(group)) {
      miscounted += std::max(total, tester.received) - std::min(total, tester.received);
      out_of_order += tester.out_of_order;
      damaged += tester.damaged;
    }
  }
  if (miscounted + out_of_order + damaged == 0) return rate;
  throw Error{fmt::format("{} messages were lost or repeated, {} out of order and {} damaged",
                          miscounted, out_of_order, damaged)};
}

void examine_link(Findings& findings, const std::string& subject, const Options& options) {
  const char* settings = options.peer_access ? "by default" : "with peer_access = false";
  try {
    Findings::good(subject, fmt::format("{}: in order and whole, at {:.0f} M messages a second",
                                        settings, load_link(options) / 1e6));
  } catch (const Error& error) {
    findings.broken(subject, fmt::format("{}: {}", settings, error.what()),
                    options.peer_access && options.nodes.front().backend == Backend::cuda
                        ? "If the next line is ok, set Options::peer_access to false."
                        : "Run ringlet doctor, which checks each device by itself.");
  }
}

void examine_gpu_pair(Findings& findings, int first, int second) {
  const std::string subject = first == second ? fmt::format("GPU {} twice", first)
                                              : fmt::format("GPUs {} and {}", first, second);
  for (const bool peer_access : {true, false}) {
    examine_link(
        findings, subject,
        {.nodes = {{Backend::cuda, first}, {Backend::cuda, second}}, .peer_access = peer_access});
  }
}

int count_gpus() try { return detail::gpu_count(); } catch (const BackendUnavailable&) {
  return 0;
}

}  // namespace

int doctor_peers() {
  const detail::ModuleRegistration tester{
      {.actors = {detail::module_actor<Tester>("RingletLinkTester", "link_tester.hpp")},
       .roots = {"link_tester.hpp"},
       .headers = {{"link_tester.hpp", link_tester_text}},
       .options = {},
       .cubins = {},
       .problem = {}}};
  Findings findings;
  const int count = count_gpus();
  if (count < 2) {
    Findings::missing("second GPU", fmt::format("the driver shows {}", count),
                      count == 1 ? "This checks two nodes of the one GPU instead."
                                 : "This checks two nodes on the CPU instead.");
  }
  if (count == 0) examine_link(findings, "CPU twice", {.nodes = {{Backend::cpu}, {Backend::cpu}}});
  if (count == 1) examine_gpu_pair(findings, 0, 0);
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second)
      examine_gpu_pair(findings, first, second);
  }
  if (findings.healthy()) return 0;
  fmt::print(stderr, "ringlet: a link between nodes does not work; see FAILED above\n");
  return 1;
}

}  // namespace ringlet::cli
