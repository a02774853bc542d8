#include "runtime/checkpoint/parts.hpp"

#include "runtime/checkpoint/image_file.hpp"
#include "runtime/checkpoint/section.hpp"
#include "runtime/checkpoint/tables.hpp"

namespace ringlet::detail {

/// One rank's part, in that rank's process.
class PartCopy {
 public:
  PartCopy(LocalRank& rank, PartPlan plan) : plan_(std::move(plan)) {
    HeapSnapshots heaps;
    for (const auto& [group, place, location] : plan_.shares) {
      const ContainerLayout& layout = plan_.layouts[group];
      copies_.emplace_back(rank.node(place), plan_.groups[group].kind, location,
                           ShareCopy::Keeping::snapshot, layout,
                           heaps.of(rank.node(place), location, layout));
    }
    for (const auto& [number, place, entry] : plan_.buffers)
      buffers_.push_back(Blob::snapshot(rank.node(place), entry.data, entry.id.bytes));
    for (u32 place = 0; place < rank.size(); ++place)
      monitors_.push_back(copy_monitors(rank.node(place), plan_.monitors[place]));
  }

  /// Returns the size of each section.
  std::vector<u64> make_sections() {
    std::vector<std::vector<Monitor>> monitors;
    for (const Blob& records : monitors_) monitors.push_back(records.values<Monitor>());
    std::vector<u64> sizes;
    for (const auto& [group, place, location] : plan_.shares) {
      shares_.push_back(
          copies_.front().read_for_file(plan_.groups[group], monitors[place], plan_.cut));
      copies_.pop_front();
      sizes.push_back(stream_.add(shares_.back()));
    }
    for (const Blob& buffer : buffers_) sizes.push_back(stream_.add(buffer));
    return sizes;
  }

  Bytes next() { return stream_.next(); }

 private:
  PartPlan plan_;
  std::deque<ShareCopy> copies_;
  std::vector<Blob> buffers_;
  std::vector<Blob> monitors_;
  std::deque<StoredShare> shares_;
  SectionStream stream_;
};

namespace {

/// No page of a network file system's cache then has two writers.
constexpr u64 part_alignment = u64{64} << 10;

void copy_part(LocalRank& rank, PartPlan plan) {
  rank.checkpoint_part() = std::make_shared<PartCopy>(rank, std::move(plan));
}

std::vector<u64> make_part_sections(LocalRank& rank) {
  return rank.checkpoint_part()->make_sections();
}

/// Returns false if this rank cannot open the file.
bool write_part(LocalRank& rank, const std::filesystem::path& path, u64 offset) try {
  return write_into(path, offset, [&] { return rank.checkpoint_part()->next(); });
} catch (const std::filesystem::filesystem_error& error) {
  throw CheckpointError{error.code().message()};
}

std::vector<std::byte> next_of_part(LocalRank& rank) {
  const Bytes bytes = rank.checkpoint_part()->next();
  return {bytes.begin(), bytes.end()};
}

void drop_part(LocalRank& rank) { rank.checkpoint_part().reset(); }

}  // namespace

Parts::Parts(NodeSet& node_set) : node_set_(node_set), plans_(node_set.ranks().size()) {}

Parts::~Parts() {
  for (Rank* rank : node_set_.ranks()) rank->callee().tell<&drop_part>();
}

void Parts::add_group(const GroupOutline& group, const Groups::Record& record) {
  for (u32 node = 0; node < node_set_.size(); ++node) {
    if (record.memory.distribution->slots(node) == 0) continue;
    plans_[node_set_.rank_of_node()[node]].shares.push_back(
        {static_cast<u32>(groups_.size()), node_set_.place_of(node),
         ShareLocation::of(record, node_set_[node])});
  }
  groups_.push_back(group);
  layouts_.push_back(record.memory.containers);
}

void Parts::add_buffer(const Buffers::Entry& entry) {
  plans_[node_set_.rank_of_node()[entry.node]].buffers.push_back(
      {buffers_++, node_set_.place_of(entry.node), entry});
}

void Parts::copy(u64 cut) {
  for (u32 node = 0; node < node_set_.size(); ++node)
    plans_[node_set_.rank_of_node()[node]].monitors.push_back(node_set_[node].node().monitors);
  std::vector<std::function<void()>> calls;
  for (std::size_t rank = 0; rank < plans_.size(); ++rank) {
    PartPlan plan = plans_[rank];
    plan.groups = groups_;
    plan.layouts = layouts_;
    plan.cut = cut;
    calls.push_back(node_set_.ranks()[rank]->callee().start<&copy_part>(plan));
  }
  await_all(calls);
}

void Parts::lay_out(Image& image) {
  std::vector<Callee<LocalRank>> ranks;
  for (Rank* rank : node_set_.ranks()) ranks.push_back(rank->callee());
  const auto section_sizes = call_each<&make_part_sections, LocalRank>(ranks);
  const u64 alignment = ranks.size() > 1 ? part_alignment : 1;
  starts_ = {image_header_bytes};
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    u64 offset = starts_.back();
    auto size = section_sizes[rank].begin();
    const auto next = [&](u32 node) {
      const StoredSection section{node, offset, *size++};
      offset += section.bytes;
      return section;
    };
    for (const PartPlan::Share& share : plans_[rank].shares)
      image.groups[share.group].shares.push_back(next(share.location.node));
    for (const PartPlan::Buffer& buffer : plans_[rank].buffers)
      image.buffers[buffer.number].section = next(buffer.entry.node);
    sizes_.push_back(offset - starts_.back());
    starts_.push_back((offset + alignment - 1) / alignment * alignment);
  }
}

void Parts::write(Replacement& file) const {
  const std::span ranks = node_set_.ranks();
  std::vector<std::function<bool()>> calls;
  for (std::size_t rank = 0; rank < ranks.size() && !file.partial().empty(); ++rank)
    calls.push_back(
        ranks[rank]->callee().start<&write_part>(absolute(file.partial()), starts_[rank]));
  const std::vector<bool> written = await_all(calls);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    u64 done = 0;
    while (done < sizes_[rank] && (written.empty() || !written[rank])) {
      const std::vector<std::byte> chunk = ranks[rank]->callee().call<&next_of_part>();
      file.write(chunk);
      done += chunk.size();
    }
    file.skip(starts_[rank + 1] - starts_[rank] - done);
  }
}

}  // namespace ringlet::detail
