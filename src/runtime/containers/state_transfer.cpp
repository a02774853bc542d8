#include "runtime/containers/state_transfer.hpp"

#include <fmt/format.h>

#include "runtime/nodes/element_copier.hpp"
#include "support/log.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {
namespace {

constexpr std::string_view transfer_purpose = "copying containers";

/// Runs a HeapJob, and fills in the addresses of the blocks that it takes.
void run_on_heap(NodeMemory& node, std::span<HeapBlock> blocks) {
  constexpr std::size_t most_at_once = std::size_t{1} << 20;
  if (blocks.empty()) return;
  NodeBackend& backend = node.backend();
  const Memory list =
      backend.allocate(std::min(blocks.size(), most_at_once) * sizeof(HeapBlock), transfer_purpose);
  for (std::size_t done = 0; done < blocks.size(); done += most_at_once) {
    const std::span some = blocks.subspan(done, std::min(most_at_once, blocks.size() - done));
    store<HeapBlock>(backend, as<HeapBlock>(list), some);
    backend.run_heap_job({node.node().heap, as<HeapBlock>(list), static_cast<u32>(some.size())});
    backend.read(std::as_writable_bytes(some), list.get());
  }
}

}  // namespace

HeapSource HeapSource::in_place(NodeBackend& backend, const Heap& heap) {
  return {{{heap.start, heap.most_items * Heap::item_bytes}, nullptr, &backend}, heap.start};
}

HeapSource HeapSource::snapshot(NodeBackend& backend, const Heap& heap) {
  const HeapCounters counters = fetch_one(backend, heap.counters);
  const u64 bytes = std::min(counters.used, counters.backing.items * Heap::item_bytes);
  return {Blob::snapshot(backend, heap.start, bytes), heap.start};
}

void HeapSource::operator()(std::span<std::byte> to, std::span<const CopyRun> runs) const {
  if (to.empty()) return;
  std::vector<CopyRun> within{runs.begin(), runs.end()};
  for (CopyRun& run : within) run.from -= reinterpret_cast<u64>(start);
  gather_runs(to, bytes, within);
}

void take_blocks(NodeMemory& node, std::span<HeapBlock> blocks, std::string_view purpose) {
  run_on_heap(node, blocks);
  std::vector<HeapBlock> taken;
  std::ranges::copy_if(blocks, std::back_inserter(taken),
                       [](HeapBlock block) { return block.address != nullptr; });
  if (taken.size() == blocks.size()) return;
  run_on_heap(node, taken);
  throw OutOfMemory{fmt::format("{} would take node {}'s heap past {}", purpose,
                                node.node().links.self, heap_limit_text(node.options()))};
}

std::vector<std::byte> upload_containers(NodeSet& node_set, u32 node, const ContainerLayout& layout,
                                         FlatStates flat) {
  std::vector<HeapBlock> taken;
  std::vector<CopyRun> runs = assign_blocks(layout, flat, [&](std::span<HeapBlock> blocks) {
    take_blocks(node_set[node], blocks, "the actors' containers");
    taken.assign(blocks.begin(), blocks.end());
  });
  std::byte* start = node_set[node].node().heap.start;
  for (CopyRun& run : runs) run.to -= reinterpret_cast<u64>(start);
  try {
    ElementCopier{node_set}.copy(node, start, {flat.contents}, runs);
  } catch (const OutOfMemory&) {
    run_on_heap(node_set[node], taken);
    throw;
  }
  return std::move(flat.states);
}

OwnedContainers::~OwnedContainers() {
  if (!states_) return;
  try {
    const HeapSource heap = HeapSource::in_place(node_.backend(), node_.node().heap);
    for (const Bytes states : states_()) {
      std::vector<HeapBlock> blocks =
          blocks_of(layout_, fetch(node_.backend(), states.data(), states.size()), heap);
      run_on_heap(node_, blocks);
    }
  } catch (const DeviceFault&) {
    // The heap has gone with the device.
  } catch (const std::exception& error) {
    log().warn("a group's containers could not be freed: {}", error.what());
  }
}

}  // namespace ringlet::detail
