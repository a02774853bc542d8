#pragma once

#include "runtime/checkpoint/messages.hpp"
#include "runtime/checkpoint/stored_messages.hpp"
#include "runtime/checkpoint/topic_tree.hpp"

namespace ringlet::detail {

/// Turns QueuedMessages into an image's StoredMessages. It leaves out those that end with the
/// process, and those that a restore recreates: waves, probes, due timers and expiries.
class MessageSaver {
 public:
  /// The image must already have its types, groups and topics. `trees` has each topic's
  /// subscribers.
  MessageSaver(Image& image, std::vector<TopicTree> trees)
      : image_(image), index_(image), trees_(std::move(trees)) {}

  /// Add the messages in the order in which they would be handled. Their blobs must be in host
  /// memory.
  void add(const QueuedMessage& message);

  /// Gives the image its messages, and its topics their final lists of subscribers.
  void finish();

 private:
  /// A message that has passed a topic's root, and is on its way down the tree of parts.
  struct WithinTopic {
    MessageKind kind;
    bool packed;
    u64 subscriber;
    std::vector<std::byte> bytes;
  };
  /// The messages for each part, with the deepest parts first, since those have the oldest.
  using TopicBacklog = std::map<u32, std::vector<WithinTopic>, std::greater<>>;

  void read_value(const QueuedMessage& message, StoredMessage& stored) const;
  /// Returns false if the signal is not to be saved.
  bool read_signal(const QueuedMessage& message, StoredMessage& stored) const;
  void keep(const StoredMessage& stored);
  void finish_topic(StoredTopic& topic, TopicTree& tree, const TopicBacklog& backlog);

  Image& image_;
  ImageIndex index_;
  std::vector<TopicTree> trees_;
  std::vector<std::byte> saved_;
  std::map<std::size_t, TopicBacklog> topics_;
};

}  // namespace ringlet::detail
