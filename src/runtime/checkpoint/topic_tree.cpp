#include "runtime/checkpoint/topic_tree.hpp"

#include <cstring>

namespace ringlet::detail {
namespace {

u32 next_on_path(u32 part, u64 subscriber) {
  return TopicPart::child_of(part, TopicPart::branch_for({subscriber}, part));
}

bool is_on_path(u32 part, u64 subscriber) {
  u32 reached = 0;
  while (reached < part && part < max_topic_parts) reached = next_on_path(reached, subscriber);
  return reached == part;
}

TopicTable* table_of(const GroupMemory& topic) {
  return reinterpret_cast<TopicTable*>(topic.parts[topic.builtin_home()].states);
}

}  // namespace

TopicTree TopicTree::read(NodeSet& node_set, const GroupMemory& topic) {
  NodeMemory& home = node_set[topic.builtin_home()];
  const FlatStates flat = flatten(
      topic.containers, fetch(home.backend(), bytes_of(table_of(topic)->top), sizeof(TopicPart)),
      HeapSource::in_place(home.backend(), home.node().heap));
  TopicTree tree;
  for (std::vector pending{std::pair{0U, flat.states.data()}}; !pending.empty();) {
    const auto [number, bytes] = pending.back();
    pending.pop_back();
    TopicPart part{};
    std::memcpy(&part, bytes, sizeof part);
    for (const Header subscriber : std::span{part.subscribers, part.count})
      tree.add(number, subscriber.bits);
    for (const u32 branch : std::span{part.children, part.child_count})
      pending.emplace_back(TopicPart::child_of(number, branch),
                           &flat.contents[part.branches[branch].address]);
  }
  return tree;
}

TopicTree TopicTree::of(const StoredTopic& topic) {
  TopicTree tree;
  const auto has_room = [&](u32 part) {
    const auto found = tree.members_.find(part);
    return found == tree.members_.end() || found->second.size() < TopicPart::room;
  };
  for (std::size_t i = 0; i < topic.subscribers.size(); ++i) {
    const u64 subscriber = topic.subscribers[i];
    u32 part = !topic.parts.empty() && is_on_path(topic.parts[i], subscriber) ? topic.parts[i] : 0;
    while (!has_room(part) && part < max_topic_parts) part = next_on_path(part, subscriber);
    tree.add(part, subscriber);
  }
  return tree;
}

void TopicTree::add(u32 part, u64 subscriber) {
  if (!part_of_.emplace(subscriber, part).second) return;
  members_[part].push_back(subscriber);
  while (part != 0 && members_.try_emplace((part - 1) / branches_).second)
    part = (part - 1) / branches_;
}

void TopicTree::remove(u64 subscriber) {
  if (const auto found = part_of_.extract(subscriber))
    std::erase(members_[found.mapped()], subscriber);
}

void TopicTree::list(u32 part, std::vector<u64>& list, std::map<u32, Span>* ranges) const {
  const auto found = members_.find(part);
  if (found == members_.end()) return;
  const auto first = static_cast<u32>(list.size());
  list.insert(list.end(), found->second.begin(), found->second.end());
  for (u32 branch = 0; branch < branches_; ++branch)
    this->list(part * branches_ + 1 + branch, list, ranges);
  if (ranges != nullptr && list.size() != first)
    (*ranges)[part] = {first, static_cast<u32>(list.size())};
}

void TopicTree::upload(NodeSet& node_set, const GroupMemory& topic) const {
  if (members_.rbegin()->first >= topic.positions())
    throw CheckpointError{"a topic in it is larger than it says"};
  // The parts' own bytes serve as flat contents, of which the first is also the root.
  std::vector<TopicPart> parts(members_.size());
  std::unordered_map<u32, std::size_t> places;
  for (const auto& [number, subscribers] : members_) {
    const std::size_t place = places.emplace(number, places.size()).first->second;
    for (const u64 subscriber : subscribers)
      parts[place].subscribers[parts[place].count++] = {subscriber};
    if (number == 0) continue;
    TopicPart& parent = parts[places.at((number - 1) / topic_branches)];
    const u32 branch = (number - 1) % topic_branches;
    parent.branches[branch] = {place * sizeof(TopicPart), 1, 1};
    parent.children[parent.child_count++] = static_cast<u8>(branch);
  }
  const Bytes bytes = std::as_bytes(std::span{parts});
  const u32 home = topic.builtin_home();
  auto table = topic.read_builtin<TopicTable>(node_set);
  const std::vector<std::byte> top = upload_containers(
      node_set, home, topic.containers,
      flatten(topic.containers, {bytes.begin(), bytes.begin() + sizeof(TopicPart)},
              gather_from_contents(bytes)));
  std::memcpy(&table.top, top.data(), sizeof table.top);
  table.parts = static_cast<u32>(parts.size());
  table.subscribers = part_of_.size();
  store_one(node_set[home].backend(), table_of(topic), table);
}

}  // namespace ringlet::detail
