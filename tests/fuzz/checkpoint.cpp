#include <xxhash.h>

#include <fstream>
#include <ringlet/ringlet.hpp>

#include "actors/gossip.hpp"
#include "fuzz/targets.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "runtime/runtime.hpp"
#include "support/files.hpp"
#include "support/log.hpp"

namespace fuzz {
namespace {

/// A capacity is a setting, and takes as much memory as it did when the program chose it.
bool has_modest_capacities(const ringlet::detail::Image& image) {
  const auto modest = [](const auto& each) { return each.capacity <= 1 << 14; };
  return std::ranges::all_of(image.groups, modest) && std::ranges::all_of(image.topics, modest);
}

/// States are the user's bytes and cannot be checked, so no handler may run on what was restored.
class HaltedSystem {
 public:
  explicit HaltedSystem(std::size_t nodes)
      : system({.cpu_threads = 1,
                .nodes = std::vector<ringlet::NodeSpec>(nodes),
                .queue_bytes = 256 << 10,
                .lane_bytes = 1024,
                .max_timers = 256,
                .max_monitors = 256,
                .body_bytes = 64 << 10}) {
    system.pause();
  }
  ~HaltedSystem() {
    ringlet::detail::Leases& leases = ringlet::detail::runtime_of(system).leases();
    const auto level = ringlet::detail::log().level();
    ringlet::detail::log().set_level(spdlog::level::off);
    leases.fail("halted");
    leases.wait_stopped(ringlet::detail::never);
    ringlet::detail::log().set_level(level);
  }
  HaltedSystem(const HaltedSystem&) = delete;
  HaltedSystem& operator=(const HaltedSystem&) = delete;

  ringlet::System system;
};

}  // namespace

bool read_checkpoint(std::string_view bytes) try {
  static const ringlet::detail::TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "checkpoint";
  const XXH64_hash_t sum = XXH3_64bits(bytes.data(), bytes.size());
  std::ofstream{path, std::ios::binary}
      << bytes << std::string_view{reinterpret_cast<const char*>(&sum), sizeof sum};
  const ringlet::detail::Image image = ringlet::detail::read_image(path);
  if (!has_modest_capacities(image)) return false;

  HaltedSystem halted{1 + image.number % 2};
  ringlet::Inbox<gossip::Mark> marks{halted.system, {.name = "marks"}};
  ringlet::Inbox<gossip::Saga> sagas{halted.system, {.name = "sagas"}};
  halted.system.restore<gossip::Peer, gossip::Helper, gossip::Tab>(path);
  for (int i = 0; i < 100; ++i) {
    static_cast<void>(marks.try_receive());
    static_cast<void>(sagas.try_receive());
  }
  return true;
} catch (const ringlet::CheckpointError&) {
  return false;
}

}  // namespace fuzz
