// A block's cache of each shard's two newest pages, which saves most sends one of their requests to
// L2. It lies at the start of the dynamic shared memory. GPU only.
//
// All the block's threads load and store entries without a lock, each as one 16-byte access, so an
// old entry may replace a newer one. That is harmless: a PageRef stays true for its tickets, so an
// old entry is never wrong, only useless. An entry is dropped when a ticket falls into its newer
// page, so that the next send reloads it in good time.
#pragma once

#include <ringlet/message_queue.cuh>

namespace ringlet::detail {

class PageCache {
 public:
  /// Empties the cache. The whole block calls it, before a barrier. Pass false for `used`, which
  /// turns the cache off, if pages are so short that entries would often be useless, or if the
  /// lease may last until tickets wrap around.
  RINGLET_DETAIL_INLINE static void reset(u32 queues, bool used) {
    for (u32 queue = threadIdx.x; queue < queues; queue += blockDim.x)
      PageCache{queue}.store({0, used ? 0 : unused});
  }

  RINGLET_DETAIL_INLINE explicit PageCache(u32 queue) {
    extern __shared__ Word dynamic[];
    address_ = static_cast<u32>(__cvta_generic_to_shared(dynamic + queue));
  }

  /// Does what `QueueWriter::claim` does, but guesses the pages from the cache.
  RINGLET_DETAIL_INLINE Claim claim(const QueueWriter& writer, u32 count) const {
    const Arena& arena = writer.arena;
    const u32 ticket = fetch_add(writer.queue.tail, count);
    Word newest = load();
    const bool absent = newest.control == 0;
    const bool kept = newest.payload != unused;
    if (absent) newest = observe_word<Scope::node>(writer.queue.newest);
    const Claim drawn = writer.claim_from(ticket, newest);
    const bool useful = drawn.next_page.first() == arena.page_start(ticket) + arena.page_words;
    if (kept && absent == useful) store(useful ? newest : Word{});
    return writer.settled(drawn, count);
  }

 private:
  static constexpr u64 unused = 1;  ///< The payload of an entry while the cache is off.

  RINGLET_DETAIL_INLINE Word load() const {
    Word word;
    asm volatile("{.reg .b128 w; ld.relaxed.cta.shared.b128 w, [%2]; mov.b128 {%0, %1}, w;}"
                 : "=l"(word.control), "=l"(word.payload)
                 : "r"(address_));
    return word;
  }

  RINGLET_DETAIL_INLINE void store(Word word) const {
    asm volatile(
        "{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.cta.shared.b128 [%0], w;}" ::"r"(address_),
        "l"(word.control), "l"(word.payload));
  }

  u32 address_;
};

}  // namespace ringlet::detail
