// The kernel that works on a ColumnJob in the user's stream; see columns.hpp. GPU only.
//
// Its first three passes are a counting sort. `count` finds how many messages each strip has for
// each partition, `scan` turns those counts into places, and `scatter` writes the words there.
#pragma once

#include <ringlet/detail/node/columns.hpp>
#include <ringlet/device/common/warp.cuh>

namespace ringlet::detail {

/// Every thread of the grid has one.
class ColumnPasses {
 public:
  RINGLET_DETAIL_INLINE explicit ColumnPasses(const ColumnPlan& plan)
      : plan_(plan), columns_(plan.columns), job_(*plan.job), thread_(thread_in_warp()) {}

  RINGLET_DETAIL_INLINE void run(ColumnPass pass) const {
    __shared__ u32 shared[warps][max_partitions];
    if (pass == ColumnPass::scan) return scan(shared[0]);
    if (pass == ColumnPass::gather) return gather();
    if (strip() >= plan_.strips) return;
    u32* own = shared[threadIdx.x / warp_size];
    pass == ColumnPass::count ? count(own) : scatter(own);
  }

 private:
  static constexpr u32 warps = ColumnPlan::block_threads / warp_size;
  /// How many keys a thread loads at once.
  static constexpr u32 rows = 4;

  RINGLET_DETAIL_INLINE static u32 strip() { return blockIdx.x * warps + threadIdx.x / warp_size; }
  RINGLET_DETAIL_INLINE u32 size() const { return static_cast<u32>(columns_.count); }
  RINGLET_DETAIL_INLINE u32& count_of(u32 partition, u32 strip) const {
    return plan_.counts[partition * plan_.strips + strip];
  }

  /// The whole warp calls `visit(i, key, partition)` for each 32 messages of its strip, in order.
  /// Past the end, the partition is `max_partitions`.
  template <class Visit>
  RINGLET_DETAIL_INLINE void for_each_message(bool with_messages, Visit visit) const {
    const u32 end = min((strip() + 1) * plan_.strip_size, size());
    RINGLET_DETAIL_ROLLED
    for (u32 first = strip() * plan_.strip_size; first < end; first += rows * warp_size) {
      u64 keys[rows];
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row) {
        const u32 i = min(first + row * warp_size + thread_, end - 1);
        keys[row] = columns_.key(i);
        prefetch_if(with_messages && columns_.message_bytes != 0,
                    columns_.messages + u64{i} * columns_.message_bytes);
      }
      RINGLET_DETAIL_UNROLL
      for (u32 row = 0; row < rows; ++row) {
        const u32 i = first + row * warp_size + thread_;
        const u32 owner = plan_.partition_of(columns_.header_for(keys[row]));
        visit(i, keys[row], i < end ? owner : max_partitions);
      }
    }
  }

  RINGLET_DETAIL_INLINE void count(u32* counts) const {
    for (u32 each = thread_; each < max_partitions; each += warp_size) counts[each] = 0;
    __syncwarp();
    for_each_message(false, [&](u32 /*i*/, u64 /*key*/, u32 partition) {
      if (partition != max_partitions) atomicAdd(&counts[partition], 1);
    });
    __syncwarp();
    for (u32 each = thread_; each < plan_.partitions(); each += warp_size)
      count_of(each, strip()) = counts[each];
  }

  /// Each block takes one partition, and replaces each strip's count by the sum of those before it.
  RINGLET_DETAIL_INLINE void scan(u32* warp_totals) const {
    constexpr u32 each = ColumnPlan::max_strips / ColumnPlan::block_threads;
    const u32 first = threadIdx.x * each;
    u32 counts[each];
    u32 total = 0;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < each; ++i)
      total += counts[i] = first + i < plan_.strips ? count_of(blockIdx.x, first + i) : 0;
    const u32 end_in_warp = inclusive_sum(total, thread_);
    if (thread_ == warp_size - 1) warp_totals[threadIdx.x / warp_size] = end_in_warp;
    __syncthreads();
    u32 place = end_in_warp - total;
    for (u32 warp = 0; warp < threadIdx.x / warp_size; ++warp) place += warp_totals[warp];
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < each; ++i) {
      if (first + i < plan_.strips) count_of(blockIdx.x, first + i) = place;
      place += counts[i];
    }
    if (threadIdx.x == ColumnPlan::block_threads - 1) job_.sizes[blockIdx.x] = place;
  }

  RINGLET_DETAIL_INLINE void scatter(u32* places) const {
    find_places(places);
    if (strip() == 0 && thread_ == 0) describe_job();
    const u32 words = columns_.words_each();
    for_each_message(true, [&](u32 i, u64 key, u32 partition) {
      const u32 peers = __match_any_sync(whole_warp, partition);
      const bool exists = partition != max_partitions;
      const u32 place = exists ? places[partition] + rank_in(peers) : 0;
      __syncwarp();
      if (exists && peers >> thread_ == 1) places[partition] = place + 1;
      __syncwarp();
      if (!exists) return;
      Word* to = plan_.words + u64{place} * words;
      to[0] = columns_.word(i, key, 0);
      RINGLET_DETAIL_ROLLED
      for (u32 number = 1; number < words; ++number) to[number] = columns_.word(i, key, number);
      if (plan_.asker != 0) open_cell(i);
    });
  }

  /// Finds where this strip's first message for each partition goes. The first strip also sets up
  /// the partitions.
  RINGLET_DETAIL_INLINE void find_places(u32* places) const {
    const u32 partitions = plan_.partitions();
    for (u32 first = 0, before = 0; first < partitions; first += warp_size) {
      const u32 own = first + thread_;
      const u32 messages = own < partitions ? job_.sizes[own] : 0;
      const u32 end = before + inclusive_sum(messages, thread_);
      before = from_thread(warp_size - 1, end);
      if (own >= partitions) continue;
      places[own] = end - messages + count_of(own, strip());
      if (strip() != 0) continue;
      const u32 words = columns_.words_each();
      const u32 share = plan_.share();
      const u64 asks = plan_.asker != 0 && own / share == plan_.answering ? size() : 0;
      job_.parts[own] = {.words = {(end - messages) * words, end * words},
                         .cells = {static_cast<u32>(asks * (own % share) / share),
                                   static_cast<u32>(asks * (own % share + 1) / share)}};
    }
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void describe_job() const {
    for (u32 place = 0; place < plan_.nodes.count; ++place) job_.shares[place].started = 0;
    job_.partitions = plan_.share();
    job_.answering = plan_.answering;
    job_.words_each = columns_.words_each();
    job_.cell_words = words_for(plan_.answer_bytes);
    job_.words = plan_.words;
    job_.cells = plan_.cells;
    job_.asker = plan_.asker;
    job_.failure.status = job_.failure.has_detail = 0;
  }

  RINGLET_DETAIL_INLINE Word* cell(u32 i) const {
    return plan_.cells + u64{i} * words_for(plan_.answer_bytes);
  }

  RINGLET_DETAIL_INLINE void open_cell(u32 i) const {
    RINGLET_DETAIL_ROLLED
    for (u32 number = 0; number < words_for(plan_.answer_bytes); ++number)
      cell(i)[number] = {0, reinterpret_cast<u64>(&job_.failure)};
  }

  /// Copies the answers to the user's array. An ask that has failed or timed out gives zeros.
  RINGLET_DETAIL_INLINE void gather() const {
    const u32 bytes = plan_.answer_bytes;
    const u32 words = words_for(bytes);
    const bool aligned = (reinterpret_cast<u64>(plan_.answers) | bytes) % 4 == 0;
    for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < size(); i += gridDim.x * blockDim.x) {
      const Word head = observe_word<Scope::node>(cell(i)[0]);
      bool whole = header_of(head).lap() && header_of(head).message() == status_ok;
      for (u32 number = 1; number < words; ++number)
        whole = whole && Header{observe(cell(i)[number].control)}.lap();
      std::byte* to = plan_.answers + u64{i} * bytes;
      const auto store = [&](u32 at, u64 part) {
        const u32 value = whole ? static_cast<u32>(part) : 0;
        if (aligned && at < bytes) *reinterpret_cast<u32*>(to + at) = value;
        for (u32 k = 0; !aligned && k < 4 && at + k < bytes; ++k)
          to[at + k] = static_cast<std::byte>(value >> 8 * k);
      };
      store(0, head.payload);
      store(4, head.payload >> 32);
      for (u32 number = 1, at = head_bytes; number < words; ++number, at += continuation_bytes) {
        const Word word = observe_word<Scope::node>(cell(i)[number]);
        store(at, word.control >> 32);
        store(at + 4, word.payload);
        store(at + 8, word.payload >> 32);
      }
    }
  }

  const ColumnPlan& plan_;
  const Columns& columns_;
  ColumnJob& job_;
  u32 thread_;
};

}  // namespace ringlet::detail
