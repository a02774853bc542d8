#include "mailbox/common/fork_watch.hpp"

#include <pthread.h>

#include <set>

namespace ringlet::detail {
namespace {

struct WatchedGates {
  std::mutex mutex;
  std::set<Gate*> gates;
};

void close_inherited_gates();

// The list is never destroyed, since a System may have static storage.
WatchedGates& watched_gates() {
  static auto* const watched = [] {
    pthread_atfork([] { watched_gates().mutex.lock(); }, [] { watched_gates().mutex.unlock(); },
                   close_inherited_gates);
    return new WatchedGates;
  }();
  return *watched;
}

void close_inherited_gates() {
  for (Gate* gate : watched_gates().gates) {
    gate->set(Gate::inherited);
    gate->set(Gate::closed);
  }
  recent_lane = {};
  watched_gates().mutex.unlock();
}

}  // namespace

ForkWatch::ForkWatch(Gate& gate) : gate_(gate) {
  const std::lock_guard lock{watched_gates().mutex};
  watched_gates().gates.insert(&gate_);
}

ForkWatch::~ForkWatch() {
  const std::lock_guard lock{watched_gates().mutex};
  watched_gates().gates.erase(&gate_);
}

}  // namespace ringlet::detail
