#include "baselines.hpp"
#include "children.hpp"
#include "relays.hpp"
#include "rows.hpp"
#include "senders.hpp"
#include "zipf.hpp"

namespace bench {
namespace {

constexpr double slot_bytes = 16;

/// Zero in a build without CAF.
double caf_rate(const std::string& workload) {
  const double seconds = caf_seconds(workload);
  return seconds != 0 ? 1 / seconds : 0;
}

/// An inbox holds up no actor, so its reader asks for a few rounds at a time.
Tally receive_rounds(ringlet::System& system, ringlet::Inbox<Add>& inbox,
                     ringlet::Group<Emitter> emitters, Clock::time_point until) {
  constexpr Emit emit{4};
  constexpr std::uint64_t rounds_ahead = 4;
  const std::uint64_t round = emitters.size() * emit.count;
  std::vector<Add> messages(4096);
  Tally received;
  for (std::uint64_t asked = 0; asked == 0 || received.messages < asked;) {
    for (; asked - received.messages < rounds_ahead * round && Clock::now() < until; asked += round)
      system.broadcast(emitters, emit);
    const std::size_t count = inbox.receive_many(messages, std::chrono::seconds{5});
    require(count != 0, "an inbox ran dry");
    for (std::size_t i = 0; i < count; ++i) received.sum += messages[i].amount;
    received.messages += count;
  }
  require(received.sum == received.messages * (emit.count + 1) / 2, "the sum of what was received");
  return received;
}

}  // namespace

std::vector<Row> measure_random() {
  const double bare = baseline::lock_step_rate();
  return {{"random", random_rate(on_gpu) / 1e9, bare / 1e9, "G/s"}};
}

std::vector<Row> measure_cpu_random() {
  return {{"cpu_random", random_rate(on_cpu, 4) / 1e6, caf_rate("random") / 1e6, "M/s"}};
}

std::vector<Row> measure_tell() {
  const double bare = baseline::single_stream_rate();
  return {{"tell", ingress_rate<Accumulator>({on_gpu, 1}, tell_singly) / 1e6, bare / 1e6, "M/s"}};
}

std::vector<Row> measure_bulk_in() {
  const double link = baseline::link_bytes_per_second(baseline::Toward::gpu);
  const double bulk = ingress_rate<Accumulator>({on_gpu}, tell_in_bulk);
  constexpr std::uint32_t bytes = 65536;
  const Inflow to_readers{.options = on_gpu, .actors = 1 << 14};
  const double packed = ingress_rate<BlobReader>(to_readers, blob_teller(bytes));
  const double fixed = ingress_rate<SheetReader<bytes>>(to_readers, tell_sheets<bytes>);
  return {{"bulk_in", bulk / 1e9, link / slot_bytes / 1e9, "G/s"},
          {"large", packed * bytes / 1e9, link / 1e9, "GB/s"},
          {"  as a struct", fixed * bytes / 1e9, link / 1e9, "GB/s"}};
}

int print_column_rate() {
  ringlet::System system{on_gpu};
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::vector<std::int64_t> indices(actor_count);
  std::vector<Add> adds(actor_count);
  for (std::uint32_t i = 0; i < actor_count; ++i) {
    indices[i] = scramble(i) % actor_count;
    adds[i] = {i};
  }
  std::uint64_t sent = 0;
  const auto start = Clock::now();
  for (; Clock::now() - start < sustained; sent += actor_count)
    system.tell_many(actors, indices, adds);
  system.wait_idle();
  std::printf("%f\n", static_cast<double>(sent) / seconds_since(start));
  std::uint64_t total = 0;
  for (const Accumulator& actor : system.states(actors)) total += actor.total;
  require(total == sent / 2 * (actor_count - 1), "the totals");
  return 0;
}

std::vector<Row> measure_bulk_out() {
  const double link = baseline::link_bytes_per_second(baseline::Toward::host) / slot_bytes;
  ringlet::System system{on_gpu};
  std::vector<ringlet::Inbox<Add>> inboxes;
  std::vector<ringlet::Group<Emitter>> emitters;
  for (std::uint32_t thread = 0; thread < sending_threads; ++thread) {
    emitters.push_back(
        system.spawn<Emitter>(1 << 14, Emitter{inboxes.emplace_back(system).recipient()}));
  }
  const auto start = Clock::now();
  const Tally received =
      on_threads(sending_threads, sustained, [&](std::uint32_t thread, Clock::time_point until) {
        return receive_rounds(system, inboxes[thread], emitters[thread], until);
      });
  const double rate = static_cast<double>(received.messages) / seconds_since(start);
  system.wait_idle();
  require(system.dead_letters().total() == 0, "there were dead letters");
  return {{"bulk_out", rate / 1e9, link / 1e9, "G/s"}};
}

std::vector<Row> measure_skew() {
  const std::vector<std::uint32_t> draws = zipf_draws();
  const double rate = ingress_rate<Accumulator>(
      {on_gpu}, [&](ringlet::System& system, ringlet::Group<Accumulator> actors,
                    std::uint32_t thread, Clock::time_point until) {
        Tally sent;
        for (std::size_t at = draws.size() / sending_threads * thread; Clock::now() < until;
             at %= draws.size()) {
          for (int i = 0; i < 1024; ++i) {
            system.tell(actors[draws[at++]], Add{++sent.messages});
            sent.sum += sent.messages;
          }
        }
        return sent;
      });
  return {{"skew", rate / 1e6, caf_rate("skew") / 1e6, "M/s"}};
}

}  // namespace bench
