// Room for the words of one message, either in a batch's outbox or in a queue.
#pragma once

#include <ringlet/message_queue.cuh>

namespace ringlet::detail {

/// Its holder must write every word. A default one stands for a lack of room.
class SlotWriter {
 public:
  SlotWriter() = default;
  /// Writes to a batch's arrays, from those elements on.
  RINGLET_DETAIL_INLINE SlotWriter(u32* flags, u32* parts) : flags_(flags), parts_(parts) {}
  /// Writes the tickets of a claim.
  RINGLET_DETAIL_INLINE SlotWriter(QueueWriter queue, Claim claim)
      : arena_(&queue.arena), queue_(&queue.queue), claim_(claim) {}

  RINGLET_DETAIL_INLINE explicit operator bool() const {
    return flags_ != nullptr || queue_ != nullptr;
  }

  RINGLET_DETAIL_INLINE void write(u32 i, Word word) {
    if (queue_ != nullptr)
      return QueueWriter{*arena_, *queue_}.write(claim_.page, claim_.ticket + i, word);
    flags_[i] = static_cast<u32>(word.control);
    unpack(parts_, i, word);
  }

  template <u32 Alignment>
  RINGLET_DETAIL_INLINE void write(const Envelope<Alignment>& message) {
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0, words = message.words(); i < words; ++i) write(i, message.word(i));
  }

 private:
  u32* flags_ = nullptr;
  u32* parts_ = nullptr;
  const Arena* arena_ = nullptr;
  QueueTail* queue_ = nullptr;
  Claim claim_{};
};

}  // namespace ringlet::detail
