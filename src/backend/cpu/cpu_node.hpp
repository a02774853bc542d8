#pragma once

#include <map>

#include "backend/backend.hpp"
#include "backend/cpu/cpu_code.hpp"
#include "backend/cpu/cpu_shard.hpp"
#include "backend/handler_names.hpp"

namespace ringlet::detail {

/// A node in ordinary host memory, with its table of handlers. A derived class runs the leases.
class CpuNode : public LocalBackend {
 public:
  CpuNode(u32 shards, bool linked)
      : shards_(shards), linked_(linked), breadcrumbs_(shards), buffers_(shards) {}

  Backend kind() const override { return Backend::cpu; }
  NodeShape shape() const override;
  bool reach(const NodeBackend& other) override { return other.kind() == Backend::cpu; }

  Memory allocate(std::size_t bytes, std::string_view purpose) override {
    return map_host_memory(bytes, purpose);
  }
  GrowingArrays allocate_growing(const GrowthPlan& plan) override;
  void run_heap_job(const HeapJob& job) override;
  void copy(std::span<std::byte> to, const std::byte* from) override;
  void copy_runs(const RunCopy& copy) override;
  std::vector<u64> peek(WordRow words) override;
  void zero(std::span<std::byte> memory) override;

  u32 type_number(const ActorType& type) override;
  std::unique_ptr<NewCode> prepare(const ReloadOptions& options,
                                   const std::stop_token& stop) override;
  std::unique_ptr<NewCode> prepare_generated(std::span<const GeneratedActor> actors,
                                             const std::stop_token& stop) override;
  void install(NewCode& code) override;
  std::vector<WorkerSnapshot> worker_snapshots(const Node& node) override;

 protected:
  u32 shards() const { return shards_; }
  bool linked() const { return linked_; }
  /// Begins that shard's part in a lease.
  std::unique_ptr<CpuShard> enter(const Node& node, const Lease& lease, u32 shard);

  /// Describes the exception that is being handled, and names the shard's running handler. Such an
  /// exception ends the node, as a trap does on a GPU.
  std::string describe_throw(u32 shard) const;
  /// Call this once every shard has left the lease.
  static void write_report(const Node& node, const Lease& lease);

 private:
  /// The program's own handler, and the type's key in `CpuCode::handlers`.
  using KnownType = std::pair<TypeEntry, std::string>;

  TypeEntry handler_for(const KnownType& type) const;
  RunningHandler running_handler_on(u32 shard) const;

  u32 shards_;
  bool linked_;
  std::vector<FaultBreadcrumb> breadcrumbs_;
  std::vector<std::unique_ptr<ShardBuffers>> buffers_;
  HandlerNames names_;
  std::vector<KnownType> types_;
  std::vector<TypeEntry> handlers_;  ///< The current handler of each of `types_`.
  std::map<std::string, LoadedHandler> reloaded_;
};

}  // namespace ringlet::detail
