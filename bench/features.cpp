// Keys, requests, timers, steps, gathers, reductions, topics, bulk asks and device columns.
#include <ringlet/gpu/columns.hpp>
#include <ringlet/ringlet.hpp>

#include "actors.hpp"
#include "feature_actors.hpp"
#include "relays.hpp"
#include "rows.hpp"

namespace bench {
namespace {

/// Repeats `work()` for a while, and gives the median of its microseconds and the number of runs.
template <class Work>
std::pair<double, std::uint32_t> median_us(Work work) {
  std::vector<double> micros;
  for (const auto began = Clock::now();
       micros.size() < 5 || Clock::now() - began < sustained / 4;) {
    const auto start = Clock::now();
    work();
    micros.push_back(seconds_since(start) * 1e6);
  }
  return {median(micros), static_cast<std::uint32_t>(micros.size())};
}

std::uint64_t keyed_visits(ringlet::System& system, ringlet::Keyed<KeyedRelay> relays) {
  std::uint64_t visits = 0;
  for (const KeyedRelay& relay : system.states(relays)) visits += relay.visits;
  return visits;
}

/// The sum of the numbers below `count`, as a 32-bit total has it.
std::uint32_t sum_below(std::uint64_t count) {
  return static_cast<std::uint32_t>(count * (count - 1) / 2);
}

double step_us(ringlet::System& system, std::uint32_t count, std::uint32_t steps) {
  const auto cells = system.spawn<Cell>(count);
  const RunSteps run{cells, system.phase(cells), steps};
  const auto conductor = system.spawn<Conductor>(1)[0];
  const auto [micros, runs] = median_us([&] { system.ask(conductor, run).get(); });
  for (const Cell& cell : system.states(cells))
    require(cell.steps == runs * steps && cell.nudges == cell.steps, "a cell's steps");
  return micros / steps;
}

/// From the broadcast that tells the actors to report until the collector has it all.
template <bool Combines>
double gather_us(ringlet::System& system) {
  const auto reporters = system.spawn<Reporter>(actor_count);
  const auto collector = system.spawn<Collector>(1)[0];
  std::uint32_t rounds = 0;
  return median_us([&] {
           system.broadcast(reporters, Report<Combines>{collector});
           ++rounds;
           Part<false> total{};
           do {
             total = system.ask(collector, Collected{}).get();
           } while (total.count != rounds * actor_count);
           require(total.amount == rounds * sum_below(actor_count), "the collected total");
         })
      .first;
}

/// Has `publish(count)` send off that many rounds of `each` messages, and returns the messages a
/// second that the topic took in.
template <class Publish>
double topic_rate(ringlet::System& system, std::uint32_t subscribers, std::uint32_t each,
                  Publish publish) {
  const auto topic = system.topic<Part<false>>(subscribers);
  const auto collectors = system.spawn<Collector>(subscribers);
  for (std::uint32_t i = 0; i < subscribers; ++i) system.subscribe(topic, collectors[i]);
  system.wait_idle();
  const auto received = [&] {
    const std::vector<Collector> states = system.states(collectors);
    for (const Collector& state : states)
      require(state.count == states[0].count && state.amount == states[0].amount, "a subscriber");
    return states[0].count;
  };
  return token_rate(
      system, each, [&](std::uint32_t more) { publish(topic, more + 1); }, received, 1);
}

/// The median and the p99 of how late the timers of that many actors come, in microseconds.
std::pair<double, double> lateness_us(ringlet::System& system, std::uint32_t count,
                                      std::chrono::milliseconds period) {
  const auto sleepers = system.spawn<Sleeper>(count);
  system.broadcast(sleepers, SetAlarms{period, Sleeper::most_alarms});
  std::vector<double> late;
  while (late.size() != std::size_t{count} * Sleeper::most_alarms) {
    std::this_thread::sleep_for(period * (Sleeper::most_alarms + 4));
    late.clear();
    for (const Sleeper& sleeper : system.states(sleepers))
      late.insert(late.end(), sleeper.late_ns, sleeper.late_ns + sleeper.heard);
  }
  std::ranges::sort(late);
  return {late[late.size() / 2] / 1e3, late[late.size() * 99 / 100] / 1e3};
}

}  // namespace

std::vector<Row> measure_keys() {
  ringlet::System system{on_gpu};
  const auto relays = system.keyed<KeyedRelay>(actor_count);
  const std::vector last_hops(actor_count, KeyedHop{1, 0});
  for (std::uint32_t i = 0; i < actor_count; ++i) system.tell(relays[key_for(i)], last_hops[i]);
  const std::uint64_t made = keyed_visits(system, relays);
  const double between = token_rate(
      system, actor_count,
      [&](std::uint32_t hops) {
        system.broadcast(relays, KeyedHop{1, hops});
      },
      [&] { return keyed_visits(system, relays) - made; }, 20);

  std::vector<std::uint64_t> keys(actor_count);
  for (std::uint32_t i = 0; i < actor_count; ++i) keys[i] = key_for(scramble(i) % actor_count);
  const std::uint64_t before = keyed_visits(system, relays);
  const double in = token_rate(
      system, actor_count,
      [&](std::uint32_t more) {
        for (std::uint32_t i = 0; i <= more; ++i) system.tell_many(relays, keys, last_hops);
      },
      [&] { return keyed_visits(system, relays) - before; }, 2);
  return {{"keyed", between / 1e9, 0, "G/s"}, {"keyed_in", in / 1e9, 0, "G/s"}};
}

std::vector<Row> measure_bulk_asks() {
  ringlet::System system{on_gpu};
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::vector<std::uint64_t> totals(actor_count);
  std::vector<Row> rows;
  for (const std::uint32_t count : {64U, 4096U}) {
    std::vector<std::uint32_t> indices(count);
    std::vector<Add> adds(count);
    std::vector<std::uint64_t> answers(count);
    std::vector<double> micros;
    std::uint32_t drawn = 0;
    for (const auto began = Clock::now(); Clock::now() - began < sustained / 4;) {
      for (std::uint32_t i = 0; i < count; ++i) {
        indices[i] = scramble(++drawn) % actor_count;
        adds[i] = {drawn};
      }
      const auto start = Clock::now();
      system.ask_many(actors, indices, adds).get_into(answers);
      micros.push_back(seconds_since(start) * 1e6);
      for (std::uint32_t i = 0; i < count; ++i) {
        totals[indices[i]] += adds[i].amount;
        if (answers[i] != totals[indices[i]]) require(false, "an answer");
      }
    }
    rows.push_back({"ask_many_" + std::to_string(count), median(micros), 0, "us"});
  }
  return rows;
}

std::vector<Row> measure_device_columns() {
  namespace gpu = ringlet::gpu;
  constexpr std::uint32_t count = 4 * actor_count;
  ringlet::System system{on_gpu};
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::vector<std::uint32_t> indices(count);
  std::vector<std::uint64_t> hits(actor_count);
  for (std::uint32_t i = 0; i < count; ++i) ++hits[indices[i] = scramble(i) % actor_count];
  const gpu::DeviceArray<std::uint32_t> device_indices{indices};
  const gpu::DeviceArray<Add> adds{std::vector(count, Add{1})};
  const gpu::DeviceArray<std::uint64_t> answers{count};
  const gpu::Stream stream;

  std::uint64_t calls = 0;
  const auto rate = [&](auto send) {
    const std::uint64_t before = calls;
    const auto send_many = [&](std::uint32_t more) {
      for (std::uint32_t i = 0; i <= more; ++i, ++calls) send();
      stream.synchronize();
    };
    const auto handled = [&] {
      const std::vector<Accumulator> states = system.states(actors);
      for (std::uint32_t i = 0; i < actor_count; ++i)
        require(states[i].total == calls * hits[i], "an actor's total");
      return (calls - before) * count;
    };
    return token_rate(system, count, send_many, handled, 20) / 1e9;
  };
  const double told = rate([&] { gpu::tell_many(system, stream, actors, device_indices, adds); });
  const double asked =
      rate([&] { gpu::ask_many(system, stream, actors, device_indices, adds, answers).get(); });
  const std::vector<std::uint64_t> totals = answers.read();
  std::vector<std::uint64_t> later(actor_count);
  for (std::uint32_t i = count; i-- != 0;)
    require(totals[i] == calls * hits[indices[i]] - later[indices[i]]++, "an answer");
  return {{"device_in", told, 0, "G/s"}, {"  asked", asked, 0, "G/s"}};
}

std::vector<Row> measure_requests() {
  ringlet::System system{on_gpu};
  const auto requesters = system.spawn<Requester>(actor_count);
  const auto start = [&](std::uint32_t more) {
    system.broadcast(requesters, MakeRequests{more + 1});
  };
  return {{"requests", relay_rate(system, requesters, actor_count, start, 10) / 1e9, 0, "G/s"}};
}

std::vector<Row> measure_timers() {
  ringlet::System system{on_gpu};
  std::vector<Row> rows;
  const auto add = [&](const std::string& name, std::uint32_t count, int period) {
    const auto [p50, p99] = lateness_us(system, count, std::chrono::milliseconds{period});
    rows.push_back({"timers late, " + name + ", p50", p50, 0, "us"});
    rows.push_back({"  p99", p99, 0, "us"});
  };
  add("0.1 M/s", 1000, 10);
  add("100 M/s", 1'000'000, 10);
  system.broadcast(system.spawn<Relay>(actor_count), Wander{1, 0xFFFFFFFF});
  add("0.1 M/s beside random", 1000, 10);
  system.shutdown(ringlet::Shutdown::cancel);
  return rows;
}

std::vector<Row> measure_steps() {
  ringlet::System system{on_gpu};
  return {{"step_small", step_us(system, 1024, 1000), 0, "us"},
          {"step_large", step_us(system, actor_count, 200), 0, "us"}};
}

std::vector<Row> measure_gathers() {
  ringlet::System system{on_gpu};
  return {{"gather", gather_us<false>(system), 0, "us"},
          {"gather_combined", gather_us<true>(system), 0, "us"}};
}

std::vector<Row> measure_reduce() {
  ringlet::System system{on_gpu};
  std::vector<Reporter> initial(actor_count);
  for (std::uint32_t i = 0; i < actor_count; ++i) initial[i].value = i;
  const auto reporters = system.spawn<Reporter>(initial);
  const auto time = [&](std::uint64_t count) {
    return median_us([&] {
             auto sum = system.reduce(reporters.slice(0, count), Value{}, ringlet::Reduce::sum);
             require(sum.get() == count * (count - 1) / 2, "the sum");
           })
        .first;
  };
  return {{"reduce", time(actor_count), 0, "us"}, {"  of 1,024", time(1024), 0, "us"}};
}

std::vector<Row> measure_topics() {
  constexpr std::uint32_t publisher_count = 1 << 16;
  constexpr std::uint32_t subscribers = 1 << 18;
  ringlet::System system{on_gpu};
  const auto publishers = system.spawn<Reporter>(publisher_count);
  const double in = topic_rate(system, 4, publisher_count, [&](auto topic, std::uint32_t count) {
    system.broadcast(publishers, PublishParts{topic, count});
  });
  const double out = topic_rate(system, subscribers, 1, [&](auto topic, std::uint32_t count) {
    for (std::uint32_t i = 0; i < count; ++i) system.publish(topic, Part<false>{1, i});
  });
  return {{"topic_in", in / 1e9, 0, "G/s"}, {"topic_out", out * subscribers / 1e9, 0, "G/s"}};
}

}  // namespace bench
