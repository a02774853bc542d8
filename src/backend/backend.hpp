#pragma once

#include <memory>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/options.hpp>
#include <ringlet/reload.hpp>
#include <ringlet/views.hpp>
#include <set>
#include <span>
#include <stop_token>
#include <string>

#include "backend/interface.hpp"
#include "support/memory.hpp"

struct CUstream_st;

namespace ringlet::detail {

/// What a system wants of a node.
struct NodeRole {
  int device;
  double gpu_share;
  u32 cpu_threads;
  bool linked;  ///< It is one of several.
  bool gateway;
  bool debug;
  std::size_t recursion_bytes = 0;
};

struct NodeShape {
  u32 shards;
  u32 dedicated_blocks;  ///< Zero if dedicated actors live on the shards.
  u32 workers;           ///< Threads that may hold credit.
  u32 lanes;
  u32 blocks;  ///< With every dedicated block.
  u32 ingress_blocks;
  u32 link_blocks;
  u32 link_receivers;  ///< Warps or threads that can land channels side by side.
  u32 run_bytes;       ///< How much neighbouring state should stay on one shard.
  u32 largest_message;
  u32 queued_leases;  ///< How many may be launched and not yet waited for: 1 or 2.
};

/// Handlers that a backend has compiled and loaded.
struct NewCode {
  virtual ~NewCode() = default;

  std::vector<std::string> declared;   ///< The actors of the headers that were given.
  std::vector<ActorInterface> actors;  ///< All that it has code for.
  bool changes_channels = false;       ///< Whether senders will take other channels of the links.

  RINGLET_FIELDS(declared, actors, changes_channels);
};

/// What a worker has in hand.
struct WorkerSnapshot {
  u32 queue;
  u64 mark;                        ///< It differs for the worker's next snapshot.
  std::set<std::string> handlers;  ///< The names of those that it may be running.

  RINGLET_FIELDS(queue, mark, handlers);
};

/// Words of node memory, each `stride` words after the one before it.
struct WordRow {
  const u64* first;
  std::size_t count;
  std::size_t stride;
};

/// Memory that can be read while it is in use.
class WordSource {
 public:
  virtual ~WordSource() = default;

  /// For any thread. Reads words that workers may be changing, each of them whole.
  virtual std::vector<u64> peek(WordRow words) = 0;
};

/// An Allocator of ordinary memory.
Memory map_host_memory(std::size_t bytes, std::string_view purpose);

/// What runs a node. Pointers to node memory mean nothing to the host, except on the CPU.
class NodeBackend : public WordSource {
 public:
  virtual Backend kind() const = 0;
  virtual std::string name() const = 0;
  virtual NodeShape shape() const = 0;
  /// The ordinal, if it is a GPU of this process.
  virtual int device() const { return 0; }
  /// Lets it use the other's memory as its own, if it can. Both are of this process.
  virtual bool reach(const NodeBackend& /*other*/) { return false; }

  // For any thread. Each has finished when it returns.

  /// Memory that the host and the node can both load and store. It may outlive the backend.
  virtual Allocator host_allocator() const { return map_host_memory; }
  /// Zeroed node memory.
  virtual Memory allocate(std::size_t bytes, std::string_view purpose) = 0;
  /// Within the node. In this process, either side may be host memory too.
  virtual void copy(std::span<std::byte> to, const std::byte* from) = 0;
  /// From the host into the node.
  virtual void write(std::span<std::byte> to, const std::byte* from) { copy(to, from); }
  /// From the node to the host.
  virtual void read(std::span<std::byte> to, const std::byte* from) { copy(to, from); }
  /// While a lease runs, and for one thread at a time.
  virtual std::vector<WorkerSnapshot> worker_snapshots(const Node& node) = 0;
  virtual void zero(std::span<std::byte> memory) = 0;
  /// Throws InvalidArgument if handlers could not use the memory, or with `from_cpu`, a CPU's.
  virtual void check_reachable(std::span<const std::byte> /*memory*/, bool /*from_cpu*/) {}
  /// Whether it is a GPU of this process, and that is the host's memory.
  virtual bool is_pinned(const std::byte* /*memory*/) const { return false; }
  /// Puts a fallback launch's lease in that stream, and does not wait for it. Only a GPU has them.
  virtual void launch_fallback(const Node& /*node*/, const Lease& /*lease*/,
                               CUstream_st* /*stream*/) {}

  /// What `deliver` calls the type. Only between leases.
  virtual u32 type_number(const ActorType& type) = 0;

  // For one reload at a time.

  /// It takes seconds, and the node may run meanwhile.
  virtual std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                           const std::stop_token& stop) = 0;
  /// Only between leases. It cannot fail, and may leave the old code in `code`.
  virtual void install(NewCode& code) = 0;
};

/// One in this process.
class LocalBackend : public NodeBackend {
 public:
  // For the launch thread's thread. Both throw if the backend has failed.

  virtual void launch(const Node& node, const Lease& lease) = 0;
  /// Waits until that lease has ended and its report is written.
  virtual void await(u32 lease_number) = 0;
};

std::unique_ptr<LocalBackend> make_cpu_backend(const NodeRole& role);
inline constexpr u32 steps_per_simulated_lease = 256;
/// Its leases are short, and run within `launch`.
std::unique_ptr<LocalBackend> make_simulated_backend(u32 shards, u64 seed);
/// Throws BackendUnavailable with the reason if there is no GPU that can run the actors.
std::unique_ptr<LocalBackend> make_cuda_backend(const NodeRole& role);
/// Throws BackendUnavailable if there is no driver.
int gpu_count();

}  // namespace ringlet::detail
