#include "backend/cuda/worker_snapshots.hpp"

#include "backend/transfer.hpp"

namespace ringlet::detail {

std::vector<WorkerSnapshot> read_worker_snapshots(NodeBackend& gpu, const Node& node,
                                                  const HandlerNames& names) {
  const Queues& queues = node.queues;
  const std::vector<ConsumerState> consumers = fetch(gpu, queues.consumers, queues.for_actors);
  const std::vector<u32> running =
      fetch(gpu, queues.running, std::size_t{queues.for_actors} * large_block_threads);
  std::map<u32, u32> types;  // The type number of each group id seen so far.
  const auto name_of = [&](Header header) {
    const auto [known, fresh] = types.try_emplace(header.group());
    if (fresh) known->second = fetch_one(gpu, node.groups.entries + header.group()).type;
    return names.of({.header = header, .type = known->second});
  };

  std::vector<WorkerSnapshot> snapshots;
  for (u32 queue = 0; queue < queues.for_actors; ++queue) {
    const auto own =
        std::span{running}.subspan(std::size_t{queue} * large_block_threads, large_block_threads);
    WorkerSnapshot snapshot{queue, consumers[queue].rounds, {}};
    for (const u32 flags : std::set<u32>{own.begin(), own.end()}) {
      if (flags != 0) snapshot.handlers.insert(name_of({flags}));
    }
    snapshot.handlers.erase("");
    if (!snapshot.handlers.empty()) snapshots.push_back(std::move(snapshot));
  }
  return snapshots;
}

}  // namespace ringlet::detail
