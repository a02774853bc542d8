#include "runtime/startup.hpp"

#include <fmt/core.h>

#include <bit>
#include <mutex>
#include <ringlet/error.hpp>

#include "support/deadline.hpp"
#include "support/environment.hpp"
#include "support/log.hpp"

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
  require(o.gpu_share > 0 && o.gpu_share <= 1, "gpu_share", o.gpu_share, "above 0 and at most 1");
  require(o.cpu_threads <= 1024, "cpu_threads", o.cpu_threads, "at most 1024");
  require(o.queue_bytes >= 256 * kib && o.queue_bytes <= 16 * kib * kib * kib, "queue_bytes",
          o.queue_bytes, "from 256 KiB to 16 GiB");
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

  const auto text = [](Duration duration) { return fmt::format("{} s", seconds(duration)); };
  require(o.lease >= 20us && o.lease <= 1s, "lease", text(o.lease), "from 20 us to 1 s");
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

}  // namespace

std::unique_ptr<NodeBackend> start_backend(const Options& options) {
  validate(options);
  const Backend backend = chosen_backend(options);
  if (backend == Backend::cuda) return make_cuda_backend(options);
  if (backend == Backend::automatic) {
    try {
      return make_cuda_backend(options);
    } catch (const BackendUnavailable& reason) {
      static std::once_flag logged;
      std::call_once(logged, [&] { log().warn("running on the CPU: {}", reason.what()); });
    }
  }
  return make_cpu_backend(options);
}

}  // namespace detail
}  // namespace ringlet
