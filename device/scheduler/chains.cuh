// Finds a batch's chains. A chain is the messages for one actor, linked in slot order through
// `Batch::next`. One thread handles a whole chain, so no actor runs in two threads at once. GPU
// only.
//
// 1. Each message joins the list of its key's bucket in a hash table, in no particular order.
// 2. Each message walks that list, and notes the nearest earlier and later slots with its key.
// 3. If the list is long, the message also scans outwards from its own slot, and stops once it has
//    found both neighbours. So neither a long chain nor a sparse one takes long.
// 4. That leaves a few messages whose neighbour is far away or absent. For each of those, the
//    whole warp scans the batch.
//
// A key is a hash of the receiver. On rare occasions two actors have the same one, and then share a
// chain. Step 2 goes over all of a thread's rows without a branch, so that their latencies
// overlap.
#pragma once

#include <ringlet/device/common/block_memory.cuh>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// A number that is equal for all messages that may touch the same actor's state. A pool's
/// addresses lose their generation, and the address of the states stands for the group, since
/// a pool has many ids.
RINGLET_DETAIL_INLINE u32 actor_hash(const GroupEntry& group, Header to) {
  const u32 position = to.index() & read_table(group.spread.position_mask);
  const u32 states = read_table(reinterpret_cast<const u32&>(group.states));
  const u32 mixed = (position + states * 0x632BE5ABU) * 0x9E3779B1U;
  return (mixed ^ mixed >> 16) * 0x85EBCA6BU;
}

/// The whole block sets the first `Bytes` of an aligned array to copies of `value`.
template <u32 Bytes>
RINGLET_DETAIL_INLINE void fill(void* array, u32 value, u32 thread) {
  constexpr u32 count = Bytes / sizeof(uint4);
  RINGLET_DETAIL_UNROLL
  for (u32 first = 0; first < count; first += block_threads) {
    if (first + block_threads <= count || first + thread < count)
      static_cast<uint4*>(array)[first + thread] = {value, value, value, value};
  }
}

/// Whether a slot has the first message of a chain, and whether that chain goes on.
enum class ChainStart : u32 { none, single, longer };

/// Every thread of the block has a ChainFinder, for one slot in each of `Rows` rows.
template <u32 Rows>
class ChainFinder {
 public:
  /// A barrier must follow.
  RINGLET_DETAIL_INLINE ChainFinder(BlockMemory& memory, u32 thread)
      : batch_(memory.batch), plan_(memory.plan), thread_(thread) {
    fill<buckets * sizeof(Entry)>(table(), list_end, thread);
    if (thread == 0) plan_.links[Batch::capacity] = list_end;
  }

  /// Works out a row's key. A row without a message has a null header.
  RINGLET_DETAIL_INLINE void note(u32 row, const GroupEntry& group, Header head) {
    const u32 key = __umulhi(actor_hash(group, head), buckets << tag_bits);
    keys_[row] = head.is_head() ? key : no_key;
  }

  /// Adds each row's message to its bucket's list (step 1). Call it between two barriers.
  RINGLET_DETAIL_INLINE void join_lists() const {
    Entry links[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 slot = slot_in(row);
      const u32 key = plan_.keys[slot] = keys_[row];
      links[row] =
          atomicExch(key != no_key ? &bucket_of(key) : &plan_.links[slot], entry_for(key, slot));
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) plan_.links[slot_in(row)] = links[row];
  }

  /// Links the messages in the first `words` slots. The links are complete after the next barrier.
  RINGLET_DETAIL_INLINE void link(u32 words, ChainStart (&starts)[Rows]) const {
    Search searches[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      searches[row] = {entry_for(keys_[row], slot_in(row)),
                       keys_[row] != no_key ? bucket_of(keys_[row]) : list_end};
    }
    RINGLET_DETAIL_ROLLED
    for (u32 steps = 0; steps < short_list && goes_on(searches); steps += 2) {
      walk(searches);
      walk(searches);
    }
    if (goes_on(searches)) [[unlikely]]
      search_long_lists(searches, words);
    u32 links[Rows];
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      const u32 slot = slot_in(row);
      const u32 next = slot + 1 + searches[row].gap_after / sizeof(Entry);
      const bool same = batch_.header(next < words ? next : slot) == batch_.header(slot);
      links[row] = next >= words ? no_slot : same ? next : next | ends_run;
      const bool first = keys_[row] != no_key && slot < words &&
                         searches[row].gap_before() >= slot * sizeof(Entry);
      starts[row] = !first         ? ChainStart::none
                    : next < words ? ChainStart::longer
                                   : ChainStart::single;
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) batch_.next[slot_in(row)] = static_cast<u16>(links[row]);
  }

 private:
  /// A member of a list: the low `tag_bits` of its key, and below them its offset in `links`. So
  /// the difference between two entries with the same key is the distance between their slots, and
  /// any other difference is more than a batch.
  using Entry = u32;
  static constexpr u32 tag_bits = 18;
  static constexpr u32 offset_mask = ~0U >> tag_bits;
  static constexpr Entry list_end = ~offset_mask | Batch::capacity * sizeof(Entry);
  static_assert(sizeof(Entry) * 2 * Batch::capacity <= offset_mask + 1);

  static constexpr u32 buckets = Rows * block_threads * 3 / 2;
  static_assert(buckets <= 3 * (Batch::outbox_capacity - Batch::capacity));
  static constexpr u32 no_key = ~0U;
  static constexpr u32 short_list = 16;
  static constexpr u32 few_searches = 4;

  /// One message's search for its neighbours. A gap is the distance to the nearest so far, less
  /// one.
  struct Search {
    Entry own;
    Entry member;  ///< The next one to look at.
    u32 gap_after = ~0U;
    u32 inverted_gap_before = 0;

    RINGLET_DETAIL_INLINE u32 gap_before() const { return ~inverted_gap_before; }
    RINGLET_DETAIL_INLINE void meet(Entry other) {
      gap_after = min(gap_after, other + ~own);
      inverted_gap_before = max(inverted_gap_before, other - own);
    }
  };

  RINGLET_DETAIL_INLINE u32 slot_in(u32 row) const { return row * block_threads + thread_; }
  /// The table lies in the end of the outbox, which holds nothing until the handlers run.
  RINGLET_DETAIL_INLINE Entry* table() const {
    return &batch_.parts[std::size_t{3} * Batch::capacity];
  }
  RINGLET_DETAIL_INLINE Entry& bucket_of(u32 key) const { return table()[key >> tag_bits]; }
  RINGLET_DETAIL_INLINE static Entry entry_for(u32 key, u32 slot) {
    return (key << (32 - tag_bits)) + slot * sizeof(Entry);
  }

  RINGLET_DETAIL_INLINE static bool goes_on(const Search (&searches)[Rows]) {
    u32 differences = 0;
    RINGLET_DETAIL_UNROLL
    for (const Search& search : searches) differences |= search.member ^ list_end;
    return ballot(differences != 0) != 0;
  }

  RINGLET_DETAIL_INLINE void walk(Search (&searches)[Rows]) const {
    RINGLET_DETAIL_UNROLL
    for (Search& search : searches) {
      search.meet(search.member);
      search.member = plan_.links[(search.member & offset_mask) / sizeof(Entry)];
    }
  }

  /// Ends the searches whose lists are too long to walk (steps 3 and 4).
  RINGLET_DETAIL_INLINE void search_long_lists(Search (&searches)[Rows], u32 words) const {
    RINGLET_DETAIL_ROLLED
    for (u32 distance = 1; count_open(searches) > few_searches; ++distance) {
      walk(searches);
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < Rows; ++row) scan(searches[row], row, distance, words);
    }
    RINGLET_DETAIL_UNROLL
    for (u32 row = 0; row < Rows; ++row) {
      RINGLET_DETAIL_ROLLED
      for (u32 open = ballot(searches[row].member != list_end); open != 0; open &= open - 1)
        scan_together(searches[row], row, past_lowest(open) - 1);
    }
  }

  RINGLET_DETAIL_INLINE static u32 count_open(const Search (&searches)[Rows]) {
    u32 count = 0;
    RINGLET_DETAIL_UNROLL
    for (const Search& search : searches) count += count_bits(ballot(search.member != list_end));
    return count;
  }

  /// The whole warp ends the search of one of its threads.
  RINGLET_DETAIL_INLINE void scan_together(Search& search, u32 row, u32 owner) const {
    const u32 own = thread_ % warp_size;
    const u32 key = from_thread(owner, keys_[row]);
    Search shared{from_thread(owner, search.own)};
    RINGLET_DETAIL_ROLLED
    for (u32 first = own * 4, turn = 0; turn < Rows * block_warps / 4;
         ++turn, first += 4 * warp_size) {
      RINGLET_DETAIL_UNROLL
      for (u32 slot = first; slot - first < 4; ++slot)
        shared.meet(plan_.keys[slot] == key ? entry_for(key, slot) : shared.own);
    }
    RINGLET_DETAIL_ROLLED
    for (u32 distance = 1; distance < warp_size; distance *= 2) {
      shared.gap_after = min(shared.gap_after, from_thread(own ^ distance, shared.gap_after));
      shared.inverted_gap_before =
          max(shared.inverted_gap_before, from_thread(own ^ distance, shared.inverted_gap_before));
    }
    if (own == owner) search = shared;
  }

  /// Looks at the two slots at that distance, and ends the search if no nearer ones can be left.
  RINGLET_DETAIL_INLINE void scan(Search& search, u32 row, u32 distance, u32 words) const {
    const u32 slot = slot_in(row);
    const u32 reach = distance * sizeof(Entry);
    const bool has_earlier = distance <= slot;
    const bool has_later = slot + distance < words;
    if (has_earlier && plan_.keys[slot - distance] == keys_[row]) search.meet(search.own - reach);
    if (has_later && plan_.keys[slot + distance] == keys_[row]) search.meet(search.own + reach);
    if ((!has_earlier || search.gap_before() < reach) && (!has_later || search.gap_after < reach))
      search.member = list_end;
  }

  Batch& batch_;
  PlanMemory<block_threads>& plan_;
  u32 thread_;
  u32 keys_[Rows];
};

}  // namespace ringlet::detail
