// The backend of a Simulation. The calling thread runs every shard, one message at a time, and a
// seeded generator chooses which shard goes next.
#include <fmt/format.h>

#include <random>
#include <ringlet/detail/wire/refused_spawns.hpp>
#include <ringlet/error.hpp>

#include "backend/cpu/cpu_node.hpp"
#include "backend/cpu/handler_faults.hpp"

namespace ringlet::detail {
namespace {

class SimulatedBackend final : public CpuNode {
 public:
  SimulatedBackend(u32 shards, u64 seed) : CpuNode(shards, false), random_(seed), seed_(seed) {}

  std::string name() const override { return fmt::format("a simulation with seed {}", seed_); }

  void launch(const Node& live, const Lease& lease) override {
    // Handlers run on the user's thread, so their spawns overwrite its flag for untested null Refs.
    // The user's value is put back afterwards.
    const bool user_has_untested_ref = refusal_is_unchecked();
    Node node = live;
    node.clock.simulated = 1;
    node.clock.offset = lease.simulated_time;
    std::vector<std::unique_ptr<CpuShard>> work;
    for (u32 shard = 0; shard < shards(); ++shard) work.push_back(enter(node, lease, shard));
    for (u32 step = 0; step < steps_per_simulated_lease && step_one_of(work);) ++step;
    for (const auto& shard : work) shard->leave();
    write_report(node, lease);
    refusal_is_unchecked() = user_has_untested_ref;
  }

  void await(u32 /*lease_number*/) override {}

 private:
  /// Runs one step of a randomly chosen shard that has work. Returns false if none has any.
  bool step_one_of(std::vector<std::unique_ptr<CpuShard>>& work) {
    // The standard fixes this generator's output, but not a distribution's, so `%` keeps a seed
    // portable.
    const u64 first = random_() % shards();
    for (u32 i = 0; i < shards(); ++i) {
      const auto shard = static_cast<u32>((first + i) % shards());
      try {
        if (with_faults_thrown(work[shard]->batch(), [&] { return work[shard]->step(1); }))
          return true;
      } catch (...) {
        throw DeviceFault{describe_throw(shard)};
      }
    }
    return false;
  }

  std::mt19937_64 random_;
  u64 seed_;
};

}  // namespace

std::unique_ptr<LocalBackend> make_simulated_backend(u32 shards, u64 seed) {
  return std::make_unique<SimulatedBackend>(shards, seed);
}

}  // namespace ringlet::detail
