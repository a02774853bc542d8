// A busy system for train.py to load into its process.
#include <atomic>
#include <future>
#include <ringlet/ringlet.hpp>

#include "actors/whispers.hpp"

namespace {

std::atomic<bool> wanted = true;
std::atomic<std::uint64_t> rounds = 0;
std::future<bool> verdict;

bool whisper_while_wanted() {
  constexpr std::uint32_t actors = 1 << 20;
  constexpr std::uint16_t hops = 99;
  ringlet::System system{{.backend = ringlet::Backend::cuda}};
  const auto group = system.spawn<gossip::Whisperer>(actors);
  for (; wanted; ++rounds) {
    system.broadcast(group, gossip::StartWhisper{hops});
    system.wait_idle();
  }
  std::uint64_t received = 0;
  std::uint64_t mistakes = 0;
  for (const gossip::Whisperer& actor : system.states(group)) {
    received += actor.received[0] + actor.received[1];
    mistakes += actor.torn + actor.out_of_order;
  }
  return mistakes == 0 && received == rounds * actors * (hops + 1);
}

}  // namespace

extern "C" {

void start_load() { verdict = std::async(std::launch::async, whisper_while_wanted); }

std::uint64_t rounds_done() { return rounds; }

/// Whether every message arrived whole and in order.
bool end_load() {
  wanted = false;
  return verdict.get();
}
}
