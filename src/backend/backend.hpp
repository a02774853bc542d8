// The interface between the runtime and whatever runs a node: a GPU, CPU threads, a simulation, or
// a proxy for a node in another process.
#pragma once

#include <memory>
#include <ringlet/detail/node/lease.hpp>
#include <ringlet/detail/reflection/actor_type.hpp>
#include <ringlet/device/common/copy_runs.cuh>
#include <ringlet/error.hpp>
#include <ringlet/options.hpp>
#include <ringlet/reload.hpp>
#include <ringlet/views.hpp>
#include <set>
#include <span>
#include <stop_token>
#include <string>

#include "backend/generated_actor.hpp"
#include "backend/growing_arrays.hpp"
#include "backend/interface.hpp"
#include "support/memory.hpp"

struct CUstream_st;

namespace ringlet::detail {

/// The settings with which a system starts a node.
struct NodeRole {
  int device;
  double gpu_share;
  u32 cpu_threads;
  bool linked;     ///< Whether the system has other nodes.
  bool has_lanes;  ///< Whether a host in its process sends to it.
  bool debug;
  std::size_t recursion_bytes = 0;
};

/// The sizes that a backend has chosen for its node.
struct NodeShape {
  u32 shards;
  u32 dedicated_blocks;  ///< Zero if dedicated actors live on the shards.
  u32 workers;           ///< How many grants of credit the workers may hold between them.
  u32 lanes;
  u32 blocks;  ///< The size of the grid when every dedicated block is in use.
  u32 ingress_blocks;
  u32 link_blocks;
  u32 channels;   ///< How many outgoing channels it can keep busy, over all its links.
  u32 run_bytes;  ///< How many bytes of neighbouring states should stay on one shard.
  u32 largest_message;
  u32 queued_leases;  ///< How many may be launched and not yet waited for: 1 or 2.
};

/// Handlers that a backend has compiled and loaded.
struct NewCode {
  virtual ~NewCode() = default;

  std::vector<std::string> declared;   ///< The actors that the reloaded headers declare.
  std::vector<ActorInterface> actors;  ///< Every actor that this code has handlers for.

  RINGLET_FIELDS(declared, actors);
};

/// The watchdog's snapshot of the handlers that a worker may be running.
struct WorkerSnapshot {
  u32 queue;
  u64 mark;                        ///< Changes whenever the worker makes progress.
  std::set<std::string> handlers;  ///< The names of those handlers.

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

  /// Reads words that workers may be changing. No word is torn. Any thread may call it.
  virtual std::vector<u64> peek(WordRow words) = 0;
};

/// An Allocator of ordinary memory.
Memory map_host_memory(std::size_t bytes, std::string_view purpose);
/// Does the same, for memory of which most may never be touched.
Memory map_sparse_memory(std::size_t bytes, std::string_view purpose);
/// Makes arrays that may grow to half of the host's memory.
GrowingArrays map_growing_memory(const GrowthPlan& plan);

/// Owns a node's memory and code. The host cannot dereference pointers to node memory, unless the
/// node is on this process's CPU.
class NodeBackend : public WordSource {
 public:
  virtual Backend kind() const = 0;
  virtual std::string name() const = 0;
  virtual NodeShape shape() const = 0;
  /// The device ordinal, if the node is on a GPU of this process.
  virtual int device() const { return 0; }
  /// Lets this node use the other's memory as its own, and returns whether it can. Both nodes must
  /// be in this process.
  virtual bool reach(const NodeBackend& /*other*/) { return false; }

  // Any thread may call these. Each has finished its work when it returns.

  /// Allocates memory that both the host and the node can load and store. The memory may outlive
  /// the backend.
  virtual Allocator host_allocator() const { return map_host_memory; }
  /// Allocates zeroed node memory.
  virtual Memory allocate(std::size_t bytes, std::string_view purpose) = 0;
  virtual GrowingArrays allocate_growing(const GrowthPlan& plan) = 0;
  /// Tries to make that many items of some growing arrays ready for use, and returns how many are.
  virtual u32 grow(Growth* growth, u64 items) { return ArrayGrower::of(*growth).grow_to(items); }
  /// How many items have memory, although some may not be ready for use.
  virtual u32 mapped_items(Growth* growth) { return observe(growth->mapped); }
  virtual void run_heap_job(const HeapJob& job) = 0;
  /// Copies within the node. If the node is in this process, either side may be host memory.
  virtual void copy(std::span<std::byte> to, const std::byte* from) = 0;
  virtual void copy_runs(const RunCopy& copy) = 0;
  /// Copies from the host to the node.
  virtual void write(std::span<std::byte> to, const std::byte* from) { copy(to, from); }
  /// Copies from the node to the host.
  virtual void read(std::span<std::byte> to, const std::byte* from) { copy(to, from); }
  /// Reports what the workers are doing while a lease runs. Only one thread may call it at a time.
  virtual std::vector<WorkerSnapshot> worker_snapshots(const Node& node) = 0;
  virtual void zero(std::span<std::byte> memory) = 0;
  /// Throws InvalidArgument if this node's handlers could not use the memory or, with `from_cpu`,
  /// if a CPU node's handlers could not.
  virtual void check_reachable(std::span<const std::byte> /*memory*/, bool /*from_cpu*/) {}
  /// Whether the node is on a GPU of this process, and `memory` is host memory.
  virtual bool is_pinned(const std::byte* /*memory*/) const { return false; }
  /// Enqueues a fallback launch in that stream, and does not wait for it. Only a GPU has these.
  virtual void launch_fallback(const Node& /*node*/, const Lease& /*lease*/,
                               CUstream_st* /*stream*/) {}
  /// Enqueues a pass over a bulk send from device memory in the same way.
  virtual void launch_column_pass(const ColumnPlan& /*plan*/, ColumnPass /*pass*/,
                                  CUstream_st* /*stream*/) {}

  /// Returns the number by which `deliver` knows the type. Call it only between leases.
  virtual u32 type_number(const ActorType& type) = 0;

  // Only one reload may use these at a time.

  /// Compiles and loads the headers' actors. This takes seconds, and the node may run meanwhile.
  virtual std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                           const std::stop_token& stop) = 0;
  /// Does the same for generated types, each of which is added or gets new code.
  virtual std::unique_ptr<NewCode> prepare_generated(std::span<const GeneratedActor> /*actors*/,
                                                     const std::stop_token& /*stop*/) {
    throw InvalidArgument{"generated actors cannot run on another rank of a cluster"};
  }
  /// Switches to the prepared code, and cannot fail. Call it only between leases. It may leave the
  /// old code in `code`, for the caller to destroy.
  virtual void install(NewCode& code) = 0;
};

/// The backend of a node in this process.
class LocalBackend : public NodeBackend {
 public:
  /// Lets other libraries use the node's memory on the calling thread, from now on.
  virtual void make_current() const {}

  // Only the node's launch thread calls these. Both throw if the backend has failed.

  virtual void launch(const Node& node, const Lease& lease) = 0;
  /// Waits until that lease has ended and its report is written.
  virtual void await(u32 lease_number) = 0;
};

std::unique_ptr<LocalBackend> make_cpu_backend(const NodeRole& role);
inline constexpr u32 steps_per_simulated_lease = 256;
/// Makes a backend whose leases are short, and run to their end inside `launch`.
std::unique_ptr<LocalBackend> make_simulated_backend(u32 shards, u64 seed);
/// Throws BackendUnavailable with the reason if there is no GPU that can run the actors.
std::unique_ptr<LocalBackend> make_cuda_backend(const NodeRole& role);
/// Throws BackendUnavailable if there is no driver.
int gpu_count();

}  // namespace ringlet::detail
