#pragma once

#include <list>
#include <mutex>
#include <ringlet/system.hpp>
#include <thread>

#include "cli/catalogue.hpp"

namespace ringlet::cli {

/// Every version of the header that has been loaded, for `--watch`. It must outlast the system that
/// runs their code.
class Versions {
 public:
  explicit Versions(ReloadOptions source);

  /// Returns the newest version. Any thread may call it.
  const Catalogue& latest() const;

  /// Reloads the header whenever it changes, and says so on stderr, until the thread is destroyed.
  [[nodiscard]] std::jthread watch(System& system);

 private:
  void reload(System& system);

  ReloadOptions source_;
  std::optional<std::string> text_;
  mutable std::mutex mutex_;
  std::list<Catalogue> loaded_;
};

}  // namespace ringlet::cli
