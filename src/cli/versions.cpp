#include "cli/versions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <condition_variable>

#include "dynamic/loader.hpp"
#include "support/files.hpp"

namespace ringlet::cli {

Versions::Versions(ReloadOptions source, Backend backend)
    : source_(std::move(source)),
      text_(detail::read_file(source_.headers.front())),
      latest_(&detail::load_library(source_, backend)) {}

std::jthread Versions::watch(System& system, Wiring& wiring) {
  return std::jthread{[this, &system, &wiring](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock lock{unshared};
    std::condition_variable_any stopping;
    const auto stopped = [&] { return stop.stop_requested(); };
    while (!stopping.wait_for(lock, stop, std::chrono::milliseconds{200}, stopped)) {
      // An editor may take the file away for a moment.
      const auto text = detail::read_file(source_.headers.front());
      if (text && std::exchange(text_, text) != text) reload(system, wiring);
    }
  }};
}

void Versions::reload(System& system, Wiring& wiring) try {
  // The reload compiles for the GPU, so only the descriptors are wanted here.
  const dynamic::Library& next = detail::load_any_version(source_);
  ReloadInfo info;
  wiring.reload(next, [&] { info = system.reload(source_).get(); });
  latest_ = &next;
  fmt::print(stderr, "ringlet: reloaded {}\n", fmt::join(info.actors, ", "));
} catch (const std::exception& error) {
  fmt::print(stderr, "ringlet: not reloaded, and the old code runs on: {}\n", error.what());
}

}  // namespace ringlet::cli
