#include "backend/cuda/worker_snapshots.hpp"

#include "backend/transfer.hpp"

namespace ringlet::detail {
namespace {

/// If more workers than this are busy, only the first ones are reported.
constexpr std::size_t most_snapshots = 64;

class SnapshotReader {
 public:
  SnapshotReader(NodeBackend& gpu, const Node& node, const HandlerNames& names)
      : gpu_(gpu), node_(node), names_(names) {}

  std::vector<WorkerSnapshot> read() {
    std::vector<WorkerSnapshot> worker_snapshots;
    const std::vector<ConsumerState> consumers =
        fetch(gpu_, node_.queues.consumers, node_.queues.for_actors);
    for (u32 queue = 0; queue < consumers.size() && worker_snapshots.size() < most_snapshots;
         ++queue) {
      const Progress progress{consumers[queue].progress};
      if (!progress.in_lease()) continue;
      WorkerSnapshot snapshot{queue, progress.word.control ^ progress.word.payload, {}};
      if (queue >= node_.queues.shards.count) {
        snapshot.handlers.insert(names_.of({.type = progress.dedicated_type()}));
      } else {
        for (const Header header : current_batch(progress))
          snapshot.handlers.insert(name_of(header));
      }
      snapshot.handlers.erase("");
      if (!snapshot.handlers.empty()) worker_snapshots.push_back(std::move(snapshot));
    }
    return worker_snapshots;
  }

 private:
  /// Returns the headers of the messages that the warp may be handling. Its real batch may be
  /// shorter, if some of these arrived after it was read.
  std::vector<Header> current_batch(Progress progress) const {
    if (progress.staged().bits != 0) return {progress.staged()};
    const Arena& arena = node_.queues.arena;
    std::vector<Header> heads;
    u32 ticket = progress.head();
    PageRef page = PageRef::at(arena.page_start(ticket), progress.page());
    for (u32 left = QueueReader::reach; left != 0 && page.bits != 0;) {
      const u32 count = std::min(left, page.first() + arena.page_words - ticket);
      for (const Word word : fetch(gpu_, &arena.slot(page, ticket), count)) {
        const Header header = header_of(word);
        if (header.lap() != page.lap() || header.form() == Form::broadcast) return heads;
        if (header.is_head()) heads.push_back(header);
      }
      left -= count;
      ticket += count;
      page = {fetch_one(gpu_, &arena.links_of(page)).next};
    }
    return heads;
  }

  std::string name_of(Header header) {
    const auto [known, fresh] = types_.try_emplace(header.group());
    if (fresh) known->second = fetch_one(gpu_, node_.groups.entries + header.group()).type;
    return names_.of({.header = header, .type = known->second});
  }

  NodeBackend& gpu_;
  const Node& node_;
  const HandlerNames& names_;
  std::map<u32, u32> types_;  ///< The type number of each group id seen so far.
};

}  // namespace

std::vector<WorkerSnapshot> read_worker_snapshots(NodeBackend& gpu, const Node& node,
                                                  const HandlerNames& names) {
  return SnapshotReader{gpu, node, names}.read();
}

}  // namespace ringlet::detail
