// Room for the words of one message, either in a batch's outbox or in a queue.
#pragma once

#include <ringlet/message_queue.cuh>

namespace ringlet::detail {

/// Writes the tickets of a claim. It keeps the address of their page, since finding a slot afresh
/// takes several loads.
class ClaimWriter {
 public:
  ClaimWriter() = default;
  RINGLET_DETAIL_INLINE ClaimWriter(QueueWriter queue, Claim claim)
      : arena_(&queue.arena), queue_(&queue.queue), ticket_(claim.ticket) {
    enter(claim.page);
  }

  RINGLET_DETAIL_INLINE explicit operator bool() const { return queue_ != nullptr; }

  /// Writes the claim's `i`th ticket. The store pairs with `QueueReader::Watch::load`.
  RINGLET_DETAIL_INLINE void write(u32 i, Word word) {
    if (ticket_ + i - page_.first() >= page_words_) [[unlikely]]
      enter(find_page(*arena_, *queue_, ticket_ + i));
    publish_word<Scope::node>(slots_[ticket_ + i - page_.first()], with_lap(word, page_.lap()));
  }

 private:
  RINGLET_DETAIL_INLINE void enter(PageRef page) {
    page_ = page;
    page_words_ = arena_->page_words;
    slots_ = arena_->words + arena_->start_of(page);
  }

  const Arena* arena_ = nullptr;
  QueueTail* queue_ = nullptr;
  Word* slots_ = nullptr;
  PageRef page_;
  u32 page_words_ = 0;
  u32 ticket_ = 0;
};

/// Its holder must write every word. A default one stands for a lack of room.
class SlotWriter {
 public:
  SlotWriter() = default;
  /// Writes to a batch's arrays, from those elements on.
  RINGLET_DETAIL_INLINE SlotWriter(u32* flags, u32* parts) : flags_(flags), parts_(parts) {}
  /// Writes the tickets of a claim.
  RINGLET_DETAIL_INLINE SlotWriter(QueueWriter queue, Claim claim) : claim_(queue, claim) {}

  RINGLET_DETAIL_INLINE explicit operator bool() const {
    return flags_ != nullptr || static_cast<bool>(claim_);
  }

  RINGLET_DETAIL_INLINE void write(u32 i, Word word) {
    if (claim_) return claim_.write(i, word);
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
  ClaimWriter claim_;
};

}  // namespace ringlet::detail
