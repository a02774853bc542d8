// A whole block moves long messages from a lane into the shards' queues, one at a time. They need
// no sorting, and their pages are linked side by side. GPU only.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

inline constexpr u32 long_words = batch_words / 2;
static_assert(long_words >= max_page_words, "a long message starts a page");

/// Every thread of the block has a LongReader, and they all make each call together.
class LongReader {
 public:
  RINGLET_DETAIL_INLINE LongReader(const Node& node, const Lease& lease, LongState& state,
                                   RingBuffer ring)
      : node_(node), arena_(node.queues.arena), lease_(lease), state_(state), ring_(ring) {}

  /// Takes a turn's worth of a known backlog. False if it stopped at a short message.
  RINGLET_DETAIL_INLINE bool take(u32& head, u32& shared_tail) {
    for (u32 taken = 0; taken < batches_per_turn; ++taken) {
      bool is_short = false;
      __syncthreads();
      if (threadIdx.x == 0) is_short = !claim(head, shared_tail, taken == 0);
      if (__syncthreads_or(is_short) != 0) return false;
      const u32 words = state_.words;
      if (words == 0) break;
      link(words);
      copy(head, words);
      head += words;
    }
    return true;
  }

 private:
  /// One thread draws the tickets for the message at `head`, if there is credit. Returns false if
  /// that message is short.
  RINGLET_DETAIL_INLINE bool claim(u32 head, u32& tail, bool first) {
    state_.words = 0;
    ring_.publish_head(head);
    if (ahead(tail, head) <= 0) tail = ring_.tail();
    if (ahead(tail, head) <= 0) return true;
    const u32 stopped_lease = observe(node_.stop_flags[blockIdx.x].lease);
    const Header header = header_of(ring_.peek(head));
    const u32 words = header_of(ring_.peek(head + 1)).total_words();
    if (!header.more() || words < long_words) return false;
    if ((stopped_lease == lease_.number && !first) ||
        !arena_.admit(words, node_.queues.ingress_floor))
      return true;
    state_.shard = node_.shard_of(header);
    state_.ticket = fetch_add(node_.queues.tails[state_.shard].tail, words);
    state_.words = words;
    return true;
  }

  /// The first ticket of `state_.pages[i]`.
  RINGLET_DETAIL_INLINE u32 start_of(u32 i) const {
    return arena_.page_start(state_.ticket - 1) + i * arena_.page_words;
  }
  RINGLET_DETAIL_INLINE PageRef page(u32 i) const {
    return PageRef::at(start_of(i), state_.pages[i]);
  }

  /// Does the work of `link_pages`, with a thread for each page. Other producers have linked the
  /// first two pages.
  RINGLET_DETAIL_INLINE void link(u32 words) {
    QueueTail& queue = node_.queues.tails[state_.shard];
    const u32 i = threadIdx.x;
    const u32 last =
        (arena_.page_start(state_.ticket + words - 1) - start_of(0)) / arena_.page_words + 1;
    if (i >= 2 && i <= last)
      state_.pages[i] = i == 2 ? empty_page(arena_, queue) : arena_.take_page();
    // The first page may have none of our tickets, and then it may be gone.
    if (const u32 known = i - (block_threads - 2);
        known == 1 || (known == 0 && start_of(1) != state_.ticket)) {
      state_.pages[known] = find_page(arena_, queue, start_of(known)).id();
    }
    __syncthreads();
    if (i >= 2 && i <= last) join_pages(arena_, page(i - 1), page(i));
    if (i == block_threads - 1) set_newest(arena_, queue, page(last - 1), page(last));
  }

  RINGLET_DETAIL_INLINE void copy(u32 head, u32 count) const {
    constexpr u32 rounds = (max_message_words / 2 + block_threads) / block_threads;
    const u32 ticket = state_.ticket;
    const u32 page_shift = past_lowest(arena_.page_words) - 1;
    for (u32 first = threadIdx.x; first < count; first += rounds * block_threads) {
      Word words[rounds];
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < rounds; ++round) {
        const u32 i = first + round * block_threads;
        words[round] = i < count ? ring_.peek(head + i) : Word{};
      }
      RINGLET_DETAIL_UNROLL
      for (u32 round = 0; round < rounds; ++round) {
        const u32 i = first + round * block_threads;
        if (i >= count) continue;
        const PageRef to = page((ticket + i - start_of(0)) >> page_shift);
        publish_word<Scope::node>(arena_.slot(to, ticket + i), with_lap(words[round], to.lap()));
      }
    }
  }

  const Node& node_;
  const Arena& arena_;
  const Lease& lease_;
  LongState& state_;
  RingBuffer ring_;
};

}  // namespace ringlet::detail
