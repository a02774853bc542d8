#include "runtime/checkpoint/image.hpp"

#include "runtime/checkpoint/section.hpp"

namespace ringlet::detail {

void GroupOutline::for_each_range(u32 node, const std::function<void(u32, u32)>& visit) const {
  if (node == whole_group) return visit(0, positions);
  const u64 length = u64{1} << placement.shift;
  for (u64 chunk = 0, first_in = 0; first_in < positions; ++chunk, first_in += length) {
    if (placement.nodes[chunk] == node)
      visit(static_cast<u32>(first_in), static_cast<u32>(std::min(length, positions - first_in)));
  }
}

void for_each_share(const Image& image, const StoredGroup& group, const ShareVisitor& visit) {
  if (group.shares.empty()) return visit(group, whole_group);
  for (const StoredSection& section : group.shares)
    visit(read_section<StoredShare>(section_in(image.file, section)), section.node);
}

ImageIndex::ImageIndex(const Image& image) : image_(image) {
  for (const StoredGroup& group : image.groups) groups_[first_id_of({group.first})] = &group;
  for (std::size_t i = 0; i < image.topics.size(); ++i)
    topics_[Header{image.topics[i].address}.group()] = i;
}

const StoredGroup* ImageIndex::group_of(Header address) const {
  const auto found = groups_.find(first_id_of(address));
  if (found == groups_.end()) return nullptr;
  const StoredGroup& group = *found->second;
  const bool within =
      address.pooled()
          ? number_in_pool(address) >= number_in_pool({group.first}) || group.is_lookup(address)
          : address.index() - Header{group.first}.index() < group.positions;
  return within ? &group : nullptr;
}

std::optional<std::size_t> ImageIndex::topic_of(Header address) const {
  const auto found = topics_.find(address.group());
  return found != topics_.end() ? std::optional{found->second} : std::nullopt;
}

std::size_t ImageIndex::key_size_for(Header address) const {
  const StoredGroup* group = group_of(address);
  if (group == nullptr || group->kind != GroupKind::keyed) return 0;
  const bool by_key = number_in_pool(address) - number_in_pool({group->first}) < group->positions;
  return by_key || group->is_lookup(address) ? image_.types[group->type].key_size() : 0;
}

void add_vacancy(const GroupOutline& pool, StoredShare& share, u32 position, u64 last, bool free) {
  const Header first{pool.first};
  const u64 next = (last != 0 ? number_in_pool({last}) : number_in_pool(first) + position) +
                   pool.generation_step();
  if (!free && next < numbers_per_pool) {
    share.unborn.push_back(address_in_pool(first, next).bits);
  } else if (last != 0) {
    share.spent.push_back(last);
  }
}

}  // namespace ringlet::detail
