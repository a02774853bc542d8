// How a CPU thread writes many messages at once: one atomic takes the tickets for all that go to
// the same queue.
#pragma once

#include <ringlet/detail/node/batch.hpp>
#include <utility>
#include <vector>

namespace ringlet::detail {

class BulkSender {
 public:
  BulkSender(const Queues& queues, u32 queue_count)
      : queues_(queues), counts_(queue_count), claims_(queue_count) {
    words_.reserve(Batch::outbox_capacity);
    used_.reserve(queue_count);
  }

  u32 size() const { return static_cast<u32>(words_.size()); }

  void add_head(Word head, u32 queue) { words_.emplace_back(head.control, head.payload, queue); }
  void add_continuation(Word word) { add_head(word, words_.back().queue); }
  /// Drops all but the first `count` words.
  void keep(u32 count) { words_.erase(words_.begin() + count, words_.end()); }

  /// Writes the words, which must be whole messages that have been paid for. Every ticket is taken
  /// before any word is written, so nothing that one of them causes can overtake another.
  /// `sent(queue, end)` hears of the tickets that were taken.
  template <class Sent>
  void send(Sent sent) {
    for (const Routed& each : words_) {
      if (counts_[each.queue]++ == 0) used_.push_back(each.queue);
    }
    for (const u32 queue : used_)
      claims_[queue] = queues_.writer(queue).claim(std::exchange(counts_[queue], 0));
    for (const Routed& each : words_) {
      Claim& claim = claims_[each.queue];
      queues_.writer(each.queue).write(claim.page, claim.ticket++, {each.control, each.payload});
    }
    for (const u32 queue : used_) sent(queue, claims_[queue].ticket);
    words_.clear();
    used_.clear();
  }

  void send() {
    send([](u32 /*queue*/, u32 /*end*/) {});
  }

 private:
  struct Routed {
    u64 control;
    u64 payload;
    u32 queue;
  };

  const Queues& queues_;
  std::vector<Routed> words_;
  std::vector<u32> used_;    ///< The queues that have any of the words.
  std::vector<u32> counts_;  ///< The words for each queue; zero between sends.
  std::vector<Claim> claims_;
};

}  // namespace ringlet::detail
