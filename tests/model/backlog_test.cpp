// Whose backlog it is, when the queues move between the host's copies of them.
#include "runtime/metrics/backlog.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "runtime/node_memory.hpp"

namespace ringlet::detail {
namespace {

/// Two queues, worked by hand.
class Backlogs : public testing::Test, public WordSource {
 protected:
  static constexpr u32 page_count = 256;

  Backlogs() {
    node.queues.shards = Shards::of(2);
    node.queues.for_actors = 2;
    node.queues.arena.page_words = min_page_words;
    node.queues.arena.pages.capacity = page_count;
    empty_ = std::make_unique<EmptyQueues>(node, 0);
    node.queues.tails = empty_->tails.data();
    node.queues.consumers = empty_->consumers.data();
    node.queues.arena = {words_.data(),   as<PageLinks>(empty_->links),
                         &empty_->credit, {cells_.data(), &empty_->pages, nullptr, page_count},
                         min_page_words,  0,
                         page_count,      nullptr};
  }

  void put(u32 queue, Header to, u32 messages, u32 bytes = head_bytes) const {
    const std::vector<std::byte> body(bytes);
    const Envelope<> envelope{to.with_form(Form::tell), 0, body.data(), bytes};
    const QueueWriter writer{node.queues.arena, node.queues.tails[queue]};
    for (u32 message = 0; message < messages; ++message) {
      Claim claim = writer.claim(envelope.words());
      for (u32 i = 0; i < envelope.words(); ++i)
        writer.write(claim.page, claim.ticket + i, envelope.word(i));
    }
  }

  void take(u32 queue, u32 slots) const {
    QueueReader reader{node.queues.arena, node.queues.tails[queue],
                       node.queues.consumers[queue].queue};
    for (u32 i = 0; i < slots; ++i) reader.advance(1);
    node.queues.consumers[queue].queue = reader.save();
  }

  std::vector<u64> peek(WordRow words) override {
    before_copy(words.first);
    std::vector<u64> values(words.count);
    for (std::size_t i = 0; i < words.count; ++i) values[i] = words.first[i * words.stride];
    return values;
  }

  Node node{};
  std::function<void(const u64*)> before_copy = [](const u64* /*from*/) {};

 private:
  std::vector<Word> words_ = std::vector<Word>(std::size_t{page_count + 1} * min_page_words);
  std::vector<u64> cells_ = std::vector<u64>(page_count);
  std::unique_ptr<EmptyQueues> empty_;
};

constexpr Header slow = Header::address(first_spawned_group, 3);
constexpr Header fast = Header::address(first_spawned_group + 1, 0);

TEST_F(Backlogs, ALongMessageCountsInFullForItsPoolAcrossPagesAndTheWrap) {
  constexpr Header pool = Header::address(first_pooled_group, 0);
  constexpr Header pooled = Header::address(first_pooled_group + 5, 7);
  put(0, slow, 800);
  put(0, pooled, 8, head_bytes + 299 * continuation_bytes);
  const QueuedMessages backlog = read_backlog(*this, node);
  EXPECT_EQ(backlog.slots, 3200U);
  ASSERT_EQ(backlog.by_group.size(), 2U);
  EXPECT_NEAR(backlog.by_group.at(slow.group()).slots, 800, 0.01);
  EXPECT_NEAR(backlog.by_group.at(pool.group()).slots, 2400, 0.01);
}

TEST_F(Backlogs, AQueueThatTurnsOverMeanwhileKeepsItsShare) {
  put(0, slow, 320);
  put(1, fast, 2880);
  before_copy = [&](const u64* from) {
    if (from != &node.queues.arena.links->next) return;
    put(1, fast, 4000);
    take(1, 4000);
  };
  const QueuedMessages backlog = read_backlog(*this, node);
  EXPECT_NEAR(backlog.by_group.at(slow.group()).slots, 320, 100);
  EXPECT_NEAR(backlog.by_group.at(fast.group()).slots, 2880, 100);
}

}  // namespace
}  // namespace ringlet::detail
