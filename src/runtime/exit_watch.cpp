#include "runtime/exit_watch.hpp"

#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <set>

#include "runtime/runtime.hpp"

namespace ringlet::detail {
namespace {

struct WatchedRuntimes {
  const pid_t process = getpid();
  std::mutex mutex;
  std::set<Runtime*> runtimes;
  Runtime* ending = nullptr;
  std::condition_variable ended;
};

// Never destroyed, since a System may have static storage.
WatchedRuntimes& watched_runtimes() {
  static auto* const watched = new WatchedRuntimes;
  return *watched;
}

void end_watched_runtimes() {
  WatchedRuntimes& watched = watched_runtimes();
  // A forked child has none of the runtimes' threads.
  if (watched.process != getpid()) return;
  std::unique_lock lock{watched.mutex};
  while (!watched.runtimes.empty()) {
    Runtime* const runtime = watched.runtimes.extract(watched.runtimes.begin()).value();
    // A service that calls exit would wait for itself.
    if (runtime->status().owns_this_thread()) continue;
    watched.ending = runtime;
    // The lock is released, since the runtime's services may make or destroy other systems.
    lock.unlock();
    runtime->end();
    lock.lock();
    watched.ending = nullptr;
    watched.ended.notify_all();
  }
}

}  // namespace

void end_at_exit(Runtime& runtime) {
  // Exit handlers run in reverse order, so this one runs before the driver's.
  [[maybe_unused]] static const int registered = std::atexit(end_watched_runtimes);
  const std::lock_guard lock{watched_runtimes().mutex};
  watched_runtimes().runtimes.insert(&runtime);
}

void forget_at_exit(Runtime& runtime) {
  WatchedRuntimes& watched = watched_runtimes();
  std::unique_lock lock{watched.mutex};
  watched.runtimes.erase(&runtime);
  watched.ended.wait(lock, [&] { return watched.ending != &runtime; });
}

}  // namespace ringlet::detail
