#include "runtime/startup.hpp"

#include <fmt/format.h>

#include <sched.h>

#include <atomic>
#include <bit>
#include <charconv>
#include <mutex>
#include <ringlet/error.hpp>
#include <sstream>
#include <thread>

#include "support/deadline.hpp"
#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet {

std::string_view to_string(Backend backend) {
  switch (backend) {
    case Backend::cpu:
      return "cpu";
    case Backend::cuda:
      return "cuda";
    case Backend::automatic:
      break;
  }
  return "automatic";
}

namespace detail {
namespace {

template <class T>
void require(bool holds, std::string_view name, T value, std::string_view rule) {
  if (holds) return;
  throw InvalidArgument{fmt::format("Options::{} is {}, but must be {}", name, value, rule)};
}

void validate(const Options& o) {
  using namespace std::chrono_literals;
  constexpr std::size_t kib = 1024;
  require(o.device >= 0, "device", o.device, "0 or more");
  for (const NodeSpec& node : o.nodes) {
    require(node.backend != Backend::automatic && node.device >= 0, "nodes",
            fmt::format("given {}:{}", to_string(node.backend), node.device),
            "of cpu, and of cuda with a device of 0 or more");
  }
  require(o.gpu_share > 0 && o.gpu_share <= 1, "gpu_share", o.gpu_share, "above 0 and at most 1");
  require(o.cpu_threads <= 1024, "cpu_threads", o.cpu_threads, "at most 1024");
  require(o.sample_every <= most_sample_every, "sample_every", o.sample_every, "at most 2^31");
  const std::size_t queue_bytes = nominal_queue_bytes(o);
  require(queue_bytes >= 256 * kib && queue_bytes <= max_queue_bytes, "queue_bytes", queue_bytes,
          "from 256 KiB to 16 GiB");
  require(
      std::has_single_bit(o.lane_bytes) && o.lane_bytes >= kib && o.lane_bytes <= kib * kib * kib,
      "lane_bytes", o.lane_bytes, "a power of two from 1 KiB to 1 GiB");
  require(o.max_timers >= 1 && o.max_timers <= max_timers, "max_timers", o.max_timers,
          "from 1 to 2^26");
  require(o.max_monitors >= 1 && o.max_monitors <= max_pool_size, "max_monitors", o.max_monitors,
          "from 1 to 2^28");
  require(
      o.body_bytes >= 64 * kib && o.body_bytes <= 2 * kib * kib * kib && o.body_bytes % kib == 0,
      "body_bytes", o.body_bytes, "a multiple of 1 KiB from 64 KiB to 2 GiB");
  const std::size_t heap_bytes = o.heap_bytes.value_or(max_heap_bytes);
  require(heap_bytes >= 256 * kib && heap_bytes <= max_heap_bytes, "heap_bytes", heap_bytes,
          "from 256 KiB to 512 GiB");
  require(o.recursion_bytes <= 256 * kib, "recursion_bytes", o.recursion_bytes, "at most 256 KiB");

  const auto text = [](Duration duration) { return fmt::format("{} s", seconds(duration)); };
  require(o.lease >= 20us && o.lease <= 1s, "lease", text(o.lease), "from 20 us to 1 s");
  require(o.handler_deadline >= 1ms, "handler_deadline", text(o.handler_deadline), "1 ms or more");
  for (const auto& [name, value] : {std::pair{"park_after", o.park_after},
                                    {"tell_timeout", o.tell_timeout},
                                    {"ask_timeout", o.ask_timeout},
                                    {"pause_timeout", o.pause_timeout},
                                    {"shutdown_timeout", o.shutdown_timeout}}) {
    require(value >= 0s, name, text(value), "0 or more");
  }
}

Backend chosen_backend(const Options& options) {
  const auto name = environment("RINGLET_BACKEND");
  if (options.backend != Backend::automatic || !name) return options.backend;
  for (const Backend backend : {Backend::cpu, Backend::cuda}) {
    if (*name == to_string(backend)) return backend;
  }
  throw InvalidArgument{fmt::format("RINGLET_BACKEND is '{}', but must be cpu or cuda", *name)};
}

bool wants_debug(const Options& options) {
  const std::string value = environment("RINGLET_DEBUG").value_or("0");
  if (value == "0" || value == "1") return options.debug || value == "1";
  throw InvalidArgument{fmt::format("RINGLET_DEBUG is '{}', but must be 0 or 1", printable(value))};
}

NodeSpec parse_node(std::string_view word, const std::string& list) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  word = word.substr(0, word.find_last_not_of(' ') + 1);
  if (word == "cpu") return {Backend::cpu};
  NodeSpec node{Backend::cuda};
  if (word == "cuda") return node;
  if (constexpr std::string_view start = "cuda:"; word.starts_with(start)) {
    const auto [end, error] = std::from_chars(word.begin() + start.size(), word.end(), node.device);
    if (error == std::errc{} && end == word.end() && node.device >= 0) return node;
  }
  throw InvalidArgument{
      fmt::format("RINGLET_NODES is '{}', and '{}' is neither cpu nor a GPU such as cuda:0",
                  printable(list), printable(word))};
}

/// Returns the nodes in `Options::nodes` or RINGLET_NODES, or none if neither applies.
std::vector<NodeSpec> listed_nodes(const Options& options) {
  const auto list = environment("RINGLET_NODES");
  std::vector<NodeSpec> nodes = options.nodes;
  if (nodes.empty() && options.backend == Backend::automatic && list) {
    std::istringstream words{*list + ','};
    for (std::string word; std::getline(words, word, ',');)
      nodes.push_back(parse_node(word, *list));
  }
  if (nodes.size() <= max_local_nodes) return nodes;
  throw InvalidArgument{fmt::format("{} nodes are listed, and a process has at most {}",
                                    nodes.size(), max_local_nodes)};
}

/// Returns the cores for this rank's workers, leaving one for the host. A process that may use
/// every core shares them with the other ranks on its machine. One that is bound to some does not.
u32 spare_cores(const RankRole& rank) {
  const u32 all = std::thread::hardware_concurrency();
  cpu_set_t set;
  const u32 usable =
      sched_getaffinity(0, sizeof set, &set) == 0 ? static_cast<u32>(CPU_COUNT(&set)) : all;
  return std::max(std::min(usable, std::max(all / rank.neighbours, 1U)), 1U) - 1;
}

std::unique_ptr<LocalRank> start_nodes(const std::vector<NodeSpec>& nodes, const Options& options,
                                       const RankRole& rank) {
  std::vector<std::unique_ptr<LocalBackend>> backends;
  for (const NodeSpec& node : nodes) {
    const bool cpu = node.backend == Backend::cpu;
    const auto sharers =
        static_cast<u32>(std::count_if(nodes.begin(), nodes.end(), [&](const NodeSpec& other) {
          return other.backend == node.backend && (cpu || other.device == node.device);
        }));
    const NodeRole role{
        node.device,
        options.gpu_share / sharers,
        options.cpu_threads != 0 ? options.cpu_threads : std::max(spare_cores(rank) / sharers, 1U),
        nodes.size() > 1 || !rank.alone,
        rank.has_host,
        wants_debug(options),
        options.recursion_bytes};
    backends.push_back(cpu ? make_cpu_backend(role) : make_cuda_backend(role));
  }
  return std::make_unique<LocalRank>(std::move(backends), options.peer_access);
}

constinit std::atomic<RankStarter*> current_starter = nullptr;

}  // namespace

std::unique_ptr<LocalRank> start_rank(const Options& options, const RankRole& role) {
  if (const auto nodes = listed_nodes(options); !nodes.empty())
    return start_nodes(nodes, options, role);
  const Backend backend = chosen_backend(options);
  try {
    if (backend != Backend::cpu) {
      // The processes of one machine take its GPUs in turn.
      const int device = role.place == 0 ? options.device
                                         : (options.device + static_cast<int>(role.place)) %
                                               std::max(gpu_count(), 1);
      return start_nodes({{Backend::cuda, device}}, options, role);
    }
  } catch (const BackendUnavailable& reason) {
    if (backend == Backend::cuda) throw;
    static std::once_flag logged;
    std::call_once(logged, [&] { log().warn("running on the CPU: {}", reason.what()); });
  }
  return start_nodes({{Backend::cpu}}, options, role);
}

void set_rank_starter(RankStarter* rank_starter) { current_starter = rank_starter; }

Ranks start_simulation(const Options& options, u64 seed) {
  validate(options);
  std::vector<std::unique_ptr<LocalBackend>> backends;
  backends.push_back(make_simulated_backend(options.cpu_threads, seed));
  return {std::make_unique<LocalRank>(std::move(backends), false)};
}

Started start_ranks(const Options& options) {
  validate(options);
  RankStarter* const rank_starter = current_starter;
  if (rank_starter != nullptr) return rank_starter->start(options);
  return Ranks{start_rank(options, {})};
}

}  // namespace detail
}  // namespace ringlet
