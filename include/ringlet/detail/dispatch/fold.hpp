// Combines the cells of a reduction's record, in the tree that FoldShape describes.
//
// Each unit is one receiver of a `fold` signal. On a GPU a whole warp runs it, and on the CPU one
// thread stands in for all 32. A unit combines its cells and stores the partial result. Of the
// children of a node of the tree, the last to finish goes on to combine theirs.
//
// The race: which child is the last. Each releases its partial result and then adds to the parent's
// count, so exactly one sees the count complete.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/node/answers.hpp>

namespace ringlet::detail {

/// The result of combining some answers, of which there may be none.
template <class T>
struct Partial {
  T value;
  bool present;

  /// Combines a later value with this one.
  template <class Reducer>
  RINGLET_DETAIL_INLINE void append(const Reducer& reducer, const T& later) {
    const T both = present ? reducer.combine(value, later) : later;
    copy_bytes(writable_bytes_of(value), bytes_of(both), sizeof(T));
    present = true;
  }
};

/// The 32 threads of a unit.
struct FoldThreads {
  static constexpr u32 size = FoldShape::width;

#ifdef __CUDACC_RTC__
  RINGLET_DETAIL_INLINE static bool leads() { return threadIdx.x % size == 0; }
  RINGLET_DETAIL_INLINE static void sync() { __syncwarp(); }
  RINGLET_DETAIL_INLINE static bool from_leader(bool value) {
    return (__ballot_sync(~0U, value) & 1) != 0;
  }

  /// Gives the leader the results of `partial_of(thread)`, combined in a binary tree.
  template <class Reducer, class PartialOf>
  RINGLET_DETAIL_INLINE static auto combine(const Reducer& reducer, PartialOf partial_of) {
    const u32 own = threadIdx.x % size;
    auto partial = partial_of(own);
    RINGLET_DETAIL_ROLLED
    for (u32 distance = 1; distance < size; distance *= 2) {
      const auto later = shuffled(~0U, partial, static_cast<int>(own + distance));
      if (own % (2 * distance) == 0 && later.present) partial.append(reducer, later.value);
    }
    return partial;
  }
#else
  static bool leads() { return true; }
  static void sync() {}
  static bool from_leader(bool value) { return value; }

  template <class Reducer, class PartialOf>
  static auto combine(const Reducer& reducer, PartialOf partial_of) {
    decltype(partial_of(0)) partials[size]{};
    for (u32 thread = 0; thread < size; ++thread) {
      const auto own = partial_of(thread);
      copy_bytes(writable_bytes_of(partials[thread]), bytes_of(own), sizeof own);
    }
    for (u32 distance = 1; distance < size; distance *= 2) {
      for (u32 thread = 0; thread < size; thread += 2 * distance) {
        if (partials[thread + distance].present)
          partials[thread].append(reducer, partials[thread + distance].value);
      }
    }
    return partials[0];
  }
#endif

  /// Calls `work(thread)` for each thread.
  template <class Work>
  RINGLET_DETAIL_INLINE static void each(Work work) {
#ifdef __CUDACC_RTC__
    work(threadIdx.x % size);
#else
    for (u32 thread = 0; thread < size; ++thread) work(thread);
#endif
  }

  /// Counts this unit's arrival, and returns whether it is the last of `count`.
  RINGLET_DETAIL_INLINE static bool is_last(u64& arrivals, u32 count) {
    sync();
    if (leads()) fence<Scope::node>();
    return from_leader(leads() && fetch_add(arrivals, u64{1}) + 1 == count);
  }
};

/// The cells of one thread of a unit.
RINGLET_DETAIL_INLINE Span cells_of(const Reduction& record, u32 unit, u32 thread) {
  const u32 each = FoldShape::of(record.count).each;
  const u64 first = (u64{unit} * FoldShape::width + thread) * each;
  if (first >= record.count) return {};
  return {static_cast<u32>(first),
          static_cast<u32>(first + each < record.count ? first + each : record.count)};
}

/// Runs one unit. A Reducer has a `Value` and these calls:
/// - `combine(a, b)`.
/// - `of_cells(record, cells)`, which gives the Partial of those cells.
/// - `answer(node, record, value)`, which sends the result.
template <class Reducer>
RINGLET_DETAIL_INLINE void fold_unit(const Node& node, Collector collector, u32 unit,
                                     const Reducer& reducer) {
  using Result = Partial<typename Reducer::Value>;
  Reduction& record = record_of(node, collector);
  const auto stored = [&](u32 i) {
    return static_cast<std::byte*>(__builtin_assume_aligned(record.partial(i), 16));
  };
  const u32 units = FoldShape::of(record.count).units;
  // The tree's node that is being worked out is the `index`th of a level of `size`. Its children
  // are the partial results in `children`, or else cells.
  Span children{};
  RINGLET_DETAIL_ROLLED
  for (u32 index = unit, size = units, level_start = 0;;) {
    const Result result = FoldThreads::combine(reducer, [&](u32 thread) {
      if (children.empty()) return reducer.of_cells(record, cells_of(record, unit, thread));
      Result child{};
      if (children.first + thread < children.end)
        copy_bytes(writable_bytes_of(child), stored(children.first + thread), sizeof child);
      return child;
    });
    if (size == 1) {
      if (!FoldThreads::leads()) return;
      reducer.answer(node, record, result.value);
      return close_reduction(node, record);
    }
    if (FoldThreads::leads())
      copy_bytes(stored(level_start + index), bytes_of(result), sizeof result);
    index /= FoldShape::width;
    const u32 first = index * FoldShape::width;
    const u32 count = size - first < FoldShape::width ? size - first : FoldShape::width;
    if (!FoldThreads::is_last(record.arrivals[level_start == 0 ? index : FoldShape::width], count))
      return;
    record_of(node, collector);
    children = {level_start + first, level_start + first + count};
    level_start += size;
    size = (size - 1) / FoldShape::width + 1;
  }
}

/// Puts a unit's values of a ranked record into their lists. The last unit starts the fold itself.
RINGLET_DETAIL_INLINE void link_unit(Worker& worker, Collector collector, u32 unit) {
  Reduction& record = record_of(worker.node(), collector);
  FoldThreads::each([&](u32 thread) {
    const Span cells = cells_of(record, unit, thread);
    for (u32 cell = cells.first; cell < cells.end; ++cell) {
      const CellBlock block = record.around(cell);
      const auto list = static_cast<u32>((*block.rank(cell) >> 32) * record.count >> 32);
      *block.list_link(cell) = exchange(*record.around(list).list_head(list), cell + 1);
    }
  });
  const u32 units = FoldShape::of(record.count).units;
  if (FoldThreads::is_last(record.arrivals[FoldShape::width + 1], units) && FoldThreads::leads())
    start_fold(worker, record, {collector, 0});
}

/// Combines answers with their type's own function.
template <class R>
struct OwnReducer {
  using Value = R;

  RINGLET_DETAIL_INLINE static R combine(const R& a, const R& b) { return ringlet_combine(a, b); }

  /// In a ranked record, `cells` are lists, and each is taken in the order of its ranks.
  RINGLET_DETAIL_INLINE Partial<R> of_cells(Reduction& record, Span cells) const {
    const bool is_ranked = record.is_ranked();
    Partial<R> partial{};
    RINGLET_DETAIL_ROLLED
    for (u32 cell = cells.first, link = 0; cell < cells.end;) {
      link = is_ranked ? next_in_list(record, cell, link) : cell + 1;
      if (link != 0)
        partial.append(*this, *reinterpret_cast<const R*>(record.around(link - 1).value(link - 1)));
      if (link == 0 || !is_ranked) ++cell;
    }
    return partial;
  }

  RINGLET_DETAIL_INLINE static void answer(const Node& node, const Reduction& record,
                                           const R& value) {
    answer_directly(node, record.asker, status_ok, bytes_of(value), sizeof value);
  }

 private:
  /// The member of that list whose rank comes next after that of `last`, or zero. A `last` of zero
  /// gives the first.
  RINGLET_DETAIL_INLINE static Link next_in_list(Reduction& record, u32 list, Link last) {
    const auto rank = [&](Link link) { return *record.around(link - 1).rank(link - 1); };
    const auto precedes = [&](Link a, Link b) {
      return rank(a) != rank(b) ? rank(a) < rank(b) : a < b;
    };
    Link next = 0;
    for (Link each = *record.around(list).list_head(list); each != 0;
         each = *record.around(each - 1).list_link(each - 1)) {
      if ((last == 0 || precedes(last, each)) && (next == 0 || precedes(each, next))) next = each;
    }
    return next;
  }
};

template <class R>
RINGLET_DETAIL_OUT_OF_LINE void fold_with_own(const Node& node, Collector collector, u32 unit) {
  fold_unit(node, collector, unit, OwnReducer<R>{});
}

}  // namespace ringlet::detail
