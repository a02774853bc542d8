#pragma once

#include <atomic>
#include <caf/all.hpp>
#include <future>
#include <memory>
#include <thread>

namespace bench::peer {

/// CAF's counterpart of `System::pause`. While it lives, every worker of the scheduler is blocked,
/// so messages can be queued before a timer starts.
class Pause {
 public:
  explicit Pause(caf::actor_system& system) {
    const std::size_t workers = system.scheduler().num_workers();
    const auto blocked = std::make_shared<std::atomic<std::size_t>>(0);
    const std::shared_future<void> resumed = resume_.get_future();
    for (std::size_t i = 0; i < workers; ++i) {
      system.spawn([blocked, resumed] {
        ++*blocked;
        resumed.wait();
      });
    }
    while (*blocked != workers) std::this_thread::yield();
  }
  ~Pause() { resume_.set_value(); }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  std::promise<void> resume_;
};

}  // namespace bench::peer
