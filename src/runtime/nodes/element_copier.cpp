#include "runtime/nodes/element_copier.hpp"

namespace ringlet::detail {
namespace {

constexpr u64 long_run_bytes = u64{256} << 10;
/// The most that crosses as one block, with its list of runs.
constexpr u64 most_staged_bytes = u64{16} << 20;
/// Gathering and scattering cost about as much as this many copies.
constexpr std::size_t few_runs = 8;

}  // namespace

void gather_runs(std::span<std::byte> to, const Blob& from, std::span<const CopyRun> runs) {
  const bool one_by_one = from.node == nullptr || runs.size() <= few_runs;
  Memory staging;
  for (auto first = runs.begin(); first != runs.end();) {
    if (one_by_one || first->bytes >= long_run_bytes) {
      from.copy(to.subspan(first->to, first->bytes), first->from);
      ++first;
      continue;
    }
    const u64 start = first->to;
    std::vector<CopyRun> batch;
    u64 bytes = 0;
    for (; first != runs.end() && first->bytes < long_run_bytes &&
           bytes + batch.size() * sizeof(CopyRun) < most_staged_bytes;
         bytes += first++->bytes)
      batch.push_back({bytes, first->from, first->bytes});
    if (!staging) {
      staging = from.node->allocate(std::min(to.size() + runs.size_bytes(),
                                             most_staged_bytes + long_run_bytes + sizeof(CopyRun)),
                                    "copying actors");
    }
    store<CopyRun>(*from.node, as<CopyRun>(staging), batch);
    std::byte* block = staging.get() + batch.size() * sizeof(CopyRun);
    from.node->copy_runs(
        {block, from.bytes.data(), as<CopyRun>(staging), static_cast<u32>(batch.size())});
    from.node->read(to.subspan(start, bytes), block);
  }
}

void ElementRuns::add(u32 from, u32 to, u32 count) {
  Run* last = runs_.empty() ? nullptr : &runs_.back();
  if (last != nullptr && last->from + last->count == from && last->to + last->count == to) {
    last->count += count;
  } else {
    runs_.push_back({from, to, count});
  }
}

void ElementCopier::copy(u32 node, std::byte* to, const Blob& from, const ElementRuns& runs,
                         std::size_t size) {
  if (to == nullptr || from.bytes.empty()) return;
  std::vector<CopyRun> in_bytes;
  for (const ElementRuns::Run run : runs.runs())
    in_bytes.push_back({run.to * size, run.from * size, run.count * size});
  copy(node, to, from, in_bytes);
}

void ElementCopier::copy(u32 node, std::byte* to, const Blob& from, std::span<const CopyRun> runs) {
  std::vector<CopyRun> batch;
  u64 staged = 0;
  for (const CopyRun& run : runs) {
    if (run.bytes >= long_run_bytes || runs.size() <= few_runs) {
      copy_one(node, to, from, run);
      continue;
    }
    batch.push_back(run);
    staged += run.bytes + sizeof run;
    if (staged < most_staged_bytes) continue;
    copy_short(node, to, from, std::exchange(batch, {}));
    staged = 0;
  }
  if (!batch.empty()) copy_short(node, to, from, batch);
}

void ElementCopier::copy_one(u32 node, std::byte* to, const Blob& from, CopyRun run) {
  const std::span target{to + run.to, run.bytes};
  const std::byte* source = from.bytes.data() + run.from;
  if (from.node == nullptr) return node_set_[node].backend().write(target, source);
  node_set_.copy(node, target, {node_set_.number_of(*from.node), source});
}

void ElementCopier::copy_short(u32 node, std::byte* to, const Blob& from,
                               std::span<const CopyRun> runs) {
  NodeBackend& backend = node_set_[node].backend();
  if (from.node == &backend) {
    const RunCopy staged = stage(node, runs, 0);
    return backend.copy_runs({to, from.bytes.data(), staged.runs, staged.count});
  }
  std::vector<CopyRun> gathers;
  std::vector<CopyRun> scatters;
  u64 bytes = 0;
  for (const CopyRun& run : runs) {
    gathers.push_back({bytes, run.from, run.bytes});
    scatters.push_back({run.to, bytes, run.bytes});
    bytes += run.bytes;
  }
  const RunCopy arrival = stage(node, scatters, bytes);
  if (from.node == nullptr) {
    std::vector<std::byte> block(bytes);
    for (const CopyRun& run : gathers)
      from.copy(std::span{block}.subspan(run.to, run.bytes), run.from);
    backend.write({arrival.to, bytes}, block.data());
  } else {
    const u32 source = node_set_.number_of(*from.node);
    const RunCopy block = stage(source, gathers, bytes);
    from.node->copy_runs({block.to, from.bytes.data(), block.runs, block.count});
    node_set_.copy(node, {arrival.to, bytes}, {source, block.to});
  }
  backend.copy_runs({to, arrival.to, arrival.runs, arrival.count});
}

RunCopy ElementCopier::stage(u32 node, std::span<const CopyRun> runs, std::size_t bytes) {
  NodeBackend& backend = node_set_[node].backend();
  Staging& staging = staging_[node];
  if (const std::size_t needed = runs.size_bytes() + bytes; staging.bytes < needed) {
    staging.memory = backend.allocate(std::bit_ceil(needed), "copying actors");
    staging.bytes = std::bit_ceil(needed);
  }
  store<CopyRun>(backend, as<CopyRun>(staging.memory), runs);
  return {staging.memory.get() + runs.size_bytes(), nullptr, as<CopyRun>(staging.memory),
          static_cast<u32>(runs.size())};
}

}  // namespace ringlet::detail
