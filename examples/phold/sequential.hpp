// PHOLD on one core, with a binary heap.
#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "model.hpp"

namespace phold {

inline Outcome run_sequentially(const Model& model, std::uint64_t end) {
  using Pending = std::pair<std::uint64_t, std::uint32_t>;  // A tick and a process.
  std::priority_queue<Pending, std::vector<Pending>, std::greater<>> pending;
  std::vector<std::uint32_t> draws(model.processes);
  std::vector<std::uint64_t> digests(model.processes);
  const auto schedule_next = [&](std::uint32_t process, std::uint64_t now) {
    const Draw next = draw(model, process, draws[process]++);
    pending.emplace(now + next.delay, next.process);
  };
  for (std::uint32_t process = 0; process < model.processes; ++process) {
    while (draws[process] < model.events_each) schedule_next(process, 0);
  }
  Outcome outcome;
  for (; !pending.empty() && pending.top().first < end; ++outcome.events) {
    const auto [now, process] = pending.top();
    pending.pop();
    digests[process] = with_event(digests[process], now);
    schedule_next(process, now);
  }
  for (const std::uint64_t digest : digests) outcome.digest += digest;
  return outcome;
}

}  // namespace phold
