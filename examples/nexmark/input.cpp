#include "input.hpp"

#include <algorithm>
#include <cmath>
#include <ringlet/random.hpp>
#include <utility>

namespace nexmark {
namespace {

constexpr std::uint64_t round_records = 50;
constexpr std::uint64_t round_auctions = 3;
/// The hot auction and the hot people change after this many new ones.
constexpr std::uint64_t hot_span = 100;
constexpr std::uint64_t open_auctions = 100;
constexpr std::uint64_t active_people = 1000;
/// A record may name an auction or a person that is up to this many in the future.
constexpr std::uint64_t lead = 10;
constexpr std::uint64_t batch_records = 8192;

class Generator {
 public:
  explicit Generator(const Workload& workload)
      : random_(workload.seed, 0), spacing_(second / workload.per_second) {}

  Time time_of(std::uint64_t number) const { return number * spacing_; }

  void add(std::uint64_t number, Batch& batch) {
    const std::uint64_t person = number / round_records;
    const std::uint64_t place = number % round_records;
    const std::uint64_t auction =
        person * round_auctions + std::clamp<std::uint64_t>(place, 1, round_auctions) - 1;
    const Time time = time_of(number);
    const auto append = [&](auto& column, auto record) {
      column.records.push_back(record);
      column.times.push_back(time);
    };
    if (place == 0) {
      append(batch.people, Person{person, random_.below(10U), State{random_.below(6U)}});
    } else if (place <= round_auctions) {
      const Time longest = 2 * time_of(open_auctions * round_records / round_auctions);
      append(batch.auctions, Auction{auction, recent(person, active_people, 0.75, 0),
                                     time + 1 + random_.below(longest), price(),
                                     first_category + random_.below(categories)});
    } else {
      append(batch.bids, Bid{recent(auction, open_auctions, 0.5, 0),
                             recent(person, active_people, 0.75, 1), price()});
    }
  }

  ringlet::Random& random() { return random_; }

 private:
  /// With that probability it is the hot id, and otherwise any of the latest `count`.
  std::uint64_t recent(std::uint64_t last, std::uint64_t count, double hot,
                       std::uint64_t hot_offset) {
    if (random_.chance(hot)) return last / hot_span * hot_span + hot_offset;
    const std::uint64_t first = last - std::min(last, count);
    return first + random_.below(last - first + 1 + lead);
  }

  /// In cents, from a dollar to a million.
  std::uint32_t price() {
    return static_cast<std::uint32_t>(100 * std::pow(1e6, random_.uniform()));
  }

  ringlet::Random random_;
  Time spacing_;
};

}  // namespace

Input generate(const Workload& workload) {
  Generator generator{workload};
  const std::uint64_t full = (workload.records + batch_records - 1) / batch_records;
  Input input{std::vector<Batch>(full + workload.streams), workload.streams, generator.time_of(1)};
  std::vector<std::vector<std::uint64_t>> held_back(workload.streams);
  for (std::uint64_t i = 0; i < input.batches.size(); ++i) {
    std::vector<std::uint64_t>& held = held_back[i % workload.streams];
    std::vector<std::uint64_t> numbers = std::exchange(held, {});
    for (std::uint64_t n = i * batch_records;
         n < std::min((i + 1) * batch_records, workload.records); ++n)
      (generator.random().chance(0.1) ? held : numbers).push_back(n);
    std::ranges::shuffle(numbers, generator.random());
    for (const std::uint64_t number : numbers) generator.add(number, input.batches[i]);
    input.batches[i].watermark = generator.time_of(i * batch_records);
  }
  return input;
}

}  // namespace nexmark
