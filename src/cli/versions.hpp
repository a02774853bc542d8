#pragma once

#include <atomic>
#include <ringlet/dynamic.hpp>
#include <thread>

#include "cli/wiring.hpp"

namespace ringlet::cli {

/// The newest version of the header that has been loaded, for `--watch`.
class Versions {
 public:
  /// Loads the first version, for systems with that backend.
  Versions(ReloadOptions source, Backend backend);

  /// Returns the newest version. Any thread may call it.
  const dynamic::Library& latest() const { return *latest_; }

  /// Reloads the header whenever it changes, and says so on stderr, until the thread is destroyed.
  [[nodiscard]] std::jthread watch(System& system, Wiring& wiring);

 private:
  void reload(System& system, Wiring& wiring);

  ReloadOptions source_;
  std::optional<std::string> text_;
  std::atomic<const dynamic::Library*> latest_;
};

}  // namespace ringlet::cli
