#pragma once

#include <map>
#include <ringlet/detail/dispatch/topic_actor.hpp>
#include <vector>

#include "runtime/checkpoint/image.hpp"

namespace ringlet::detail {

/// A stored topic's subscribers, assigned to the parts of its tree as the engine does it
/// (topic_actor.hpp). An image lists them depth first, so that those below any part are one range.
class TopicTree {
 public:
  explicit TopicTree(const StoredTopic& topic)
      : root_{topic.address}, parts_(parts_for_topic(std::max(topic.capacity, 1U))) {
    for (const u64 subscriber : topic.subscribers) own(subscriber).push_back(subscriber);
  }

  u32 parts() const { return parts_; }

  void set_subscribed(u64 subscriber, bool subscribed) {
    std::vector<u64>& list = own(subscriber);
    std::erase(list, subscriber);
    if (subscribed) list.push_back(subscriber);
  }

  /// Appends the subscribers of a part and of the parts below it to `list`. `ranges` gets the
  /// range of the list for each of those parts that has any.
  void list(u32 part, std::vector<u64>& list, std::map<u32, Span>* ranges = nullptr) const {
    const auto first = static_cast<u32>(list.size());
    if (const auto found = members_.find(part); found != members_.end())
      list.insert(list.end(), found->second.begin(), found->second.end());
    const u64 first_child = u64{part} * topic_branches + 1;
    for (u64 child = first_child; child < std::min<u64>(first_child + topic_branches, parts_);
         ++child)
      this->list(static_cast<u32>(child), list, ranges);
    if (ranges != nullptr && list.size() != first)
      (*ranges)[part] = {first, static_cast<u32>(list.size())};
  }

 private:
  std::vector<u64>& own(u64 subscriber) {
    return members_[part_for_subscriber({subscriber}, parts_)];
  }

  Header root_;
  u32 parts_;
  std::map<u32, std::vector<u64>> members_;  ///< By part.
};

}  // namespace ringlet::detail
