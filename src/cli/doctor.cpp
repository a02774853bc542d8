// `ringlet doctor`: checks what is installed. The checks that need CUDA are in gpu_doctor.cpp.
#include <algorithm>

#include "backend/cpu/cpu_code.hpp"
#include "cli/commands.hpp"
#include "cli/echo.hpp"
#include "cli/gpu_tools.hpp"
#include "support/deadline.hpp"
#include "support/files.hpp"

namespace ringlet::cli {
namespace {

void examine_compiler() {
  constexpr std::string_view subject = "C++ compiler";
  try {
    const detail::TemporaryFolder folder;
    detail::replace_file(folder.path() / "echo.hpp", echo_text);
    detail::compile_for_cpu({{folder.path() / "echo.hpp"}}, {});
    Findings::good(subject, "it builds actors, for run, check and hot reload on the CPU");
  } catch (const Error& error) {
    Findings::missing(subject, std::string{error.what()}.substr(0, 300),
                      "Install g++ 12 or later, or name a C++20 compiler in CXX. Only run, check "
                      "and hot reload on the CPU need it.");
  }
}

}  // namespace

std::string measure_round_trip(const Options& options) {
  System system{options};
  const Ref<RingletEcho> echo = system.spawn<RingletEcho>(1)[0];
  std::vector<double> micros;
  const detail::Deadline end = detail::deadline_after(std::chrono::milliseconds{200});
  for (int i = 0; i < 10 || detail::Clock::now() < end; ++i) {
    const detail::Deadline start = detail::Clock::now();
    if (system.ask(echo, i).get() != i) throw Error{"an actor gave a wrong answer"};
    micros.push_back(detail::seconds(detail::Clock::now() - start) * 1e6);
  }
  std::ranges::sort(micros);
  return fmt::format("{:.1f} us at the median, on {}", micros[micros.size() / 2],
                     system.device_name());
}

int doctor() {
  Findings findings;
  Findings::good("Ringlet", fmt::format("{}, in {}", RINGLET_VERSION, prefix().string()));
  examine_gpus(findings);
  examine_compiler();
  try {
    Findings::good("round trip", measure_round_trip({.backend = Backend::cpu}));
  } catch (const Error& error) {
    findings.broken("CPU backend", error.what(), "Check the process's limits with ulimit -a.");
  }
  if (findings.healthy()) return 0;
  fmt::print(stderr, "ringlet: something that is installed does not work; see FAILED above\n");
  return 1;
}

}  // namespace ringlet::cli
