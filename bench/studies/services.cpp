// Latency against load for three services: as actors on the GPU and on the CPU, and in
// micro-batches.
#include "actors.hpp"
#include "engines.hpp"
#include "studies.hpp"

namespace bench {
namespace {

using namespace ringlet::actors;
namespace gpu = ringlet::gpu;

constexpr std::size_t no_window = std::size_t{1} << 30;
constexpr unsigned batch_block = 32;
constexpr std::size_t largest_batch = 16384;

template <class Request, class Make>
Traffic<Request> random_traffic(std::uint32_t keys, Make make) {
  Traffic<Request> traffic;
  std::mt19937_64 random{1};
  for (std::uint32_t i = 0; i < 1 << 18; ++i) {
    traffic.keys.push_back(static_cast<std::uint32_t>(random() % keys));
    traffic.requests.push_back(make(random));
  }
  return traffic;
}

/// A service has `run_actors(name, options)`, `run_batches(name)`, and `expected(requests)`, which
/// works out the digest on this thread.
template <class Service>
std::vector<Row> compare(const std::string& name) {
  const Service service;
  std::vector<Row> rows;
  const Curve actors = service.run_actors(name + ": GPU", on_gpu);
  const Curve batches = service.run_batches(name + ": batches");
  for (const Curve& curve : {actors, service.run_actors(name + ": CPU", on_cpu), batches}) {
    require(std::abs(curve.digest / service.expected(curve.requests) - 1) < 1e-10,
            "the digest of the answers");
    rows.insert(rows.end(), curve.rows.begin(), curve.rows.end());
  }
  // A load that the actors cannot sustain counts as the longest p99 that any curve may have.
  double worst = 0;
  for (std::size_t load = 0; load < batches.rows.size(); ++load) {
    const double ours = load < actors.rows.size() ? actors.rows[load].measured : longest_p99 * 1e6;
    worst = std::max(worst, ours / batches.rows[load].measured);
  }
  rows.push_back({name + ": worst ratio", worst, 0, ""});
  return rows;
}

template <class Slot, class... Arguments>
gpu::Graph chains_graph(const gpu::Kernel& kernel, std::span<Slot> requests,
                        Arguments... arguments) {
  return gpu::Graph::chain(
      "", {kernel.bind({{static_cast<unsigned>(requests.size()) / batch_block}, {batch_block}},
                       requests.data(), arguments...)});
}

class Scoring {
 public:
  /// Every window is full, and they slide at different moments.
  Scoring() {
    AnomalyDetector detector;
    for (std::uint32_t i = 0; i < AnomalyDetector::window + series; ++i) {
      detector.take(traffic_.requests[i].value);
      if (i >= AnomalyDetector::window) initial_.push_back(detector);
    }
  }

  Curve run_actors(const std::string& name, const ringlet::Options& options) const {
    ringlet::System system{options};
    Asker<AnomalyDetector, Sample, double> asker{
        system, system.spawn<AnomalyDetector>(initial_), traffic_, no_window, {}};
    return drive(name, asker, 1e4, std::identity{});
  }

  Curve run_batches(const std::string& name) const {
    const gpu::DeviceArray<AnomalyDetector> detectors{initial_};
    const gpu::Kernel kernel = hand_written("score_batch");
    Batcher<Sample, double> batcher{
        traffic_, batch_block, largest_batch, [&](auto requests, auto* answers) {
          return chains_graph(kernel, requests, answers, detectors.data());
        }};
    return drive(name, batcher, 1e4, std::identity{});
  }

  double expected(std::size_t requests) const {
    std::vector<AnomalyDetector> detectors = initial_;
    double sum = 0;
    for (std::size_t i = 0; i < requests; ++i)
      sum += detectors[traffic_.keys[i % traffic_.size()]].take(
          traffic_.requests[i % traffic_.size()].value);
    return sum;
  }

 private:
  static constexpr std::uint32_t series = 16384;

  Traffic<Sample> traffic_ = random_traffic<Sample>(series, [](auto& random) {
    return Sample{std::normal_distribution{50.0, 5.0}(random)};
  });
  std::vector<AnomalyDetector> initial_;
};

class Trading {
 public:
  Curve run_actors(const std::string& name, const ringlet::Options& options) const {
    ringlet::System system{options};
    ringlet::Inbox<Fill> fills{system};
    std::vector<FixedBook> books;
    while (books.size() < symbols) {
      const auto topic = system.topic<Fill>();
      system.subscribe(topic, fills.recipient()).get();
      books.insert(books.end(), symbols_per_topic, FixedBook{topic});
    }
    std::vector<Fill> received(1024);
    Asker<FixedBook, LimitOrder, OrderResult> asker{system, system.spawn<FixedBook>(books),
                                                    traffic_, no_window,
                                                    [&] { fills.receive_many(received, {}); }};
    Curve curve = drive(name, asker, 1e4, digest);
    system.wait_idle();
    while (fills.receive_many(received, {}) != 0) {
    }
    curve.digest += static_cast<double>(fills.offset());
    return curve;
  }

  Curve run_batches(const std::string& name) const {
    const gpu::DeviceArray<FixedBook> books{std::vector<FixedBook>(symbols)};
    const Pinned<Fill> fills{fill_ring_size};
    const gpu::DeviceArray<unsigned> fill_count{1};
    const gpu::Kernel kernel = hand_written("trade_batch");
    Batcher<LimitOrder, OrderResult> batcher{
        traffic_, batch_block, largest_batch, [&](auto requests, auto* answers) {
          return chains_graph(kernel, requests, answers, books.data(), fills.data(),
                              fill_count.data());
        }};
    Curve curve = drive(name, batcher, 1e4, digest);
    curve.digest += fill_count.read()[0];
    return curve;
  }

  double expected(std::size_t requests) const {
    std::vector<FixedBook> books(symbols);
    double sum = 0;
    for (std::size_t i = 0; i < requests; ++i) {
      const OrderResult result = books[traffic_.keys[i % traffic_.size()]].place(
          traffic_.requests[i % traffic_.size()], 0, [&](const Fill&) { ++sum; });
      sum += digest(result);
    }
    return sum;
  }

 private:
  static constexpr std::uint32_t symbols = 16384;
  static constexpr std::uint32_t symbols_per_topic = 128;

  static double digest(OrderResult result) {
    return result.filled + 3.0 * result.resting + 7.0 * result.refused;
  }

  Traffic<LimitOrder> traffic_ = random_traffic<LimitOrder>(symbols, [](auto& random) {
    return LimitOrder{random(), static_cast<std::int32_t>(1000 + random() % 10),
                      static_cast<std::uint32_t>(1 + random() % 100),
                      random() % 2 == 0 ? Side::buy : Side::sell};
  });
};

class Searching {
 public:
  /// Small whole numbers, so that every distance is exact.
  Searching() {
    std::mt19937_64 random{1};
    for (float& value : values_) value = static_cast<float>(random() % 4);
    for (std::uint32_t key = 0; key < searchers; ++key) {
      traffic_.keys.push_back(key);
      for (float& value : traffic_.requests.emplace_back().query)
        value = static_cast<float>(random() % 4);
      digests_.push_back(digest(brute_force(traffic_.requests.back().query)));
    }
  }

  Curve run_actors(const std::string& name, const ringlet::Options& options) const {
    ringlet::System system{options};
    constexpr std::size_t segment_values = std::size_t{segment_vectors} * embedding_size;
    std::vector<float> values(values_.size());
    for (std::uint32_t id = 0; id < search_tiles * tile_vectors; ++id) {
      for (std::size_t dimension = 0; dimension < embedding_size; ++dimension) {
        values[id / segment_vectors * segment_values +
               VectorSegment::place(id % segment_vectors, dimension, segment_vectors)] =
            value_of(id, dimension);
      }
    }
    const auto buffer = system.replicate(values);
    std::vector<VectorSegment> segments;
    for (std::uint32_t first = 0; first < search_tiles * tile_vectors; first += segment_vectors)
      segments.push_back(
          {buffer.slice(std::size_t{first} * embedding_size, segment_values), first});
    Reducer asker{system, system.spawn<VectorSegment>(segments), traffic_, searchers};
    return drive(name, asker, first_rate, digest);
  }

  Curve run_batches(const std::string& name) const {
    const gpu::DeviceArray<float> values{values_};
    const gpu::DeviceArray<RequestSlot<Search>> queries{searchers};
    const gpu::DeviceArray<unsigned long long> found{std::size_t{searchers} * search_tiles *
                                                     Nearest::k};
    const gpu::DeviceArray<unsigned> tiles_done{searchers};
    const gpu::Kernel kernel = hand_written("search_batch");
    Batcher<Search, Nearest> batcher{
        traffic_, 1, searchers, [&](auto requests, auto* answers) {
          gpu::Graph graph{""};
          graph.copy(queries.span().first(requests.size()), requests);
          graph.add(kernel.bind(
              {{search_tiles, static_cast<unsigned>(requests.size())}, {search_threads}},
              queries.data(), answers, values.data(), found.data(), tiles_done.data()));
          return graph;
        }};
    return drive(name, batcher, first_rate, digest);
  }

  double expected(std::size_t requests) const {
    double sum = 0;
    for (std::size_t i = 0; i < requests; ++i) sum += digests_[i % searchers];
    return sum;
  }

 private:
  static constexpr std::uint32_t searchers = 64;
  static constexpr std::size_t tile_values = std::size_t{tile_vectors} * embedding_size;
  static constexpr std::uint32_t segment_vectors = 2 * VectorSegment::members;
  static constexpr double first_rate = 1e3;

  float value_of(std::uint32_t id, std::size_t dimension) const {
    return values_[id / tile_vectors * tile_values +
                   VectorSegment::place(id % tile_vectors, dimension, tile_vectors)];
  }

  static double digest(const Nearest& nearest) {
    double sum = 0;
    for (std::uint32_t rank = 0; rank < Nearest::k; ++rank)
      sum += (rank + 1.0) * nearest.ranks[rank].id + nearest.ranks[rank].distance;
    return sum;
  }

  Nearest brute_force(const Embedding& query) const {
    Nearest nearest;
    for (std::uint32_t id = 0; id < search_tiles * tile_vectors; ++id) {
      float distance = 0;
      for (std::size_t dimension = 0; dimension < embedding_size; ++dimension) {
        const float gap = value_of(id, dimension) - query[dimension];
        distance += gap * gap;
      }
      nearest.offer({distance, id});
    }
    return nearest;
  }

  std::vector<float> values_ = std::vector<float>(search_tiles * tile_values);
  Traffic<Search> traffic_;
  std::vector<double> digests_;
};

}  // namespace

std::vector<Row> study_services() {
  std::vector<Row> rows = compare<Scoring>("anomaly");
  const std::vector<Row> trading = compare<Trading>("order book");
  const double worst = std::max(rows.back().measured, trading.back().measured);
  rows.insert(rows.end(), trading.begin(), trading.end());
  rows.push_back({"service_p99", worst, 0, ""});
  return rows;
}

std::vector<Row> study_vector_search() {
  std::vector<Row> rows = compare<Searching>("vector search");
  rows.back().id = "search_p99";
  return rows;
}

}  // namespace bench
