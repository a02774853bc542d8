#pragma once

#include <future>
#include <ringlet/ringlet.hpp>

#include "actors.hpp"
#include "timing.hpp"

namespace bench {

struct Tally {
  std::uint64_t messages = 0;
  std::uint64_t sum = 0;
};

/// Adds up what `work(thread, until)` gives on each thread.
template <class Work>
Tally on_threads(std::uint32_t threads, std::chrono::duration<double> how_long, Work work) {
  const auto until = Clock::now() + std::chrono::duration_cast<Clock::duration>(how_long);
  std::vector<std::future<Tally>> tallies;
  for (std::uint32_t thread = 0; thread < threads; ++thread)
    tallies.push_back(std::async(std::launch::async, work, thread, until));
  Tally total;
  for (auto& each : tallies) {
    const Tally tally = each.get();
    total = {total.messages + tally.messages, total.sum + tally.sum};
  }
  return total;
}

struct Inflow {
  ringlet::Options options;
  std::uint32_t threads = sending_threads;
  std::uint32_t actors = actor_count;
  std::chrono::duration<double> how_long = sustained;
  ringlet::Placement placement = ringlet::Placement::blocks();
};

/// Runs `send(system, actors, thread, until)` on each thread, checks the actors' totals, and
/// returns messages handled per second.
template <class A, class Send>
double ingress_rate(const Inflow& inflow, Send send) {
  ringlet::System system{inflow.options};
  const auto actors = system.spawn<A>(inflow.actors, inflow.placement);
  const auto start = Clock::now();
  Tally sent = on_threads(inflow.threads, inflow.how_long,
                          [&](std::uint32_t thread, Clock::time_point until) {
                            return send(system, actors, thread, until);
                          });
  system.wait_idle();
  const double seconds = seconds_since(start);

  for (const A& actor : system.states(actors)) sent.sum -= actor.total;
  require(sent.sum == 0, "the actors' totals differ from what was sent");
  require(system.dead_letters().total() == 0, "there were dead letters");
  return static_cast<double>(sent.messages) / seconds;
}

/// To 2^20 actors.
inline Tally tell_singly(ringlet::System& system, ringlet::Group<Accumulator> actors,
                         std::uint32_t thread, Clock::time_point until) {
  Tally sent;
  // The cheapest generator there is, since the time it takes counts as sending.
  std::uint32_t dice = scramble(thread);
  while (Clock::now() < until) {
    for (int i = 0; i < 1024; ++i) {
      const std::uint64_t amount = ++sent.messages;
      dice = dice * 1664525 + 1013904223;
      system.tell(actors[dice / (0x100000000 / actor_count)], Add{amount});
      sent.sum += amount;
    }
  }
  return sent;
}

inline Tally tell_in_bulk(ringlet::System& system, ringlet::Group<Accumulator> actors,
                          std::uint32_t thread, Clock::time_point until) {
  constexpr std::uint32_t batch = 16384;
  std::vector<ringlet::Ref<Accumulator>> receivers;
  std::vector<Add> messages;
  std::uint64_t batch_sum = 0;
  for (std::uint32_t i = thread * batch; i < (thread + 1) * batch; ++i) {
    receivers.push_back(actors[scramble(i) % actors.size()]);
    batch_sum += messages.emplace_back(Add{scramble(~i)}).amount;
  }
  Tally sent;
  while (Clock::now() < until) {
    system.tell_many(receivers, messages);
    sent = {sent.messages + batch, sent.sum + batch_sum};
  }
  return sent;
}

template <std::uint32_t Bytes>
Tally tell_sheets(ringlet::System& system, ringlet::Group<SheetReader<Bytes>> actors,
                  std::uint32_t thread, Clock::time_point until) {
  const auto sheet = std::make_unique<Sheet<Bytes>>();
  std::uint64_t sheet_sum = 0;
  for (std::uint32_t i = 0; i < std::size(sheet->amounts); ++i)
    sheet_sum += sheet->amounts[i] = scramble(i + thread);
  Tally sent;
  for (std::uint32_t dice = thread << 28; Clock::now() < until;) {
    for (std::uint32_t i = 0; i < 65536 / Bytes; ++i) {
      system.tell(actors[std::uint64_t{scramble(++dice)} * actors.size() >> 32], *sheet);
      sent = {sent.messages + 1, sent.sum + sheet_sum};
    }
  }
  return sent;
}

inline auto blob_teller(std::uint32_t bytes) {
  return [bytes](ringlet::System& system, ringlet::Group<BlobReader> actors, std::uint32_t thread,
                 Clock::time_point until) {
    std::vector<std::byte> data(bytes);
    std::uint64_t blob_sum = 0;
    for (std::uint32_t i = 0; i < bytes; ++i) {
      data[i] = static_cast<std::byte>(scramble(i + thread));
      blob_sum += static_cast<std::uint64_t>(data[i]);
    }
    const auto packed = ringlet::pack(Blob{data});
    Tally sent;
    for (std::uint32_t dice = thread << 28; Clock::now() < until;) {
      system.tell(actors[scramble(++dice) % actors.size()], packed);
      sent = {sent.messages + 1, sent.sum + blob_sum};
    }
    return sent;
  };
}

}  // namespace bench
