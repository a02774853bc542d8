// The sum, the minimum and the maximum of a reduction's numbers. None depends on the order of the
// numbers, so a pool's need no ranks.
#pragma once

#include <ringlet/detail/dispatch/fold.hpp>

namespace ringlet::detail {

inline constexpr u64 double_sign_bit = u64{1} << 63;
inline constexpr u64 double_infinity = u64{0x7FF} << 52;
inline constexpr u64 double_nan = double_infinity | u64{1} << 51;

/// A sum of doubles that is the same in any order.
///
/// All the bits that a double can have are divided into fixed bins of 30. The sum keeps an integer
/// for each of the highest four bins that its terms reach, and no carries pass between them until
/// the end. So it is exact in the 91 or more bits from the largest term's highest on, and drops
/// each term's lower bits.
struct BinnedSum {
  static constexpr u32 bin_bits = 30;
  static constexpr u32 bin_count = 4;
  enum Special : u32 { plus_infinity = 1, minus_infinity = 2, nan = 3 };

  std::int64_t bins[bin_count];  ///< From the highest down.
  u32 top;                       ///< The number of the highest bin.
  u32 specials;

  RINGLET_DETAIL_INLINE static BinnedSum of(u64 bits) {
    const bool negative = bits >= double_sign_bit;
    const auto exponent = static_cast<u32>(bits >> 52 & 0x7FF);
    const u64 fraction = bits % (u64{1} << 52);
    BinnedSum sum{};
    if (exponent == 0x7FF) {
      sum.specials = fraction != 0 ? nan : negative ? minus_infinity : plus_infinity;
      return sum;
    }
    // The term is `digits` times 2^(`lowest` - 1074).
    const u64 digits = exponent == 0 ? fraction : fraction | u64{1} << 52;
    const u32 lowest = exponent == 0 ? 0 : exponent - 1;
    sum.top = (lowest + 52) / bin_bits;
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < bin_count - 1; ++i) {
      const i32 shift = ahead((sum.top - i) * bin_bits, lowest);
      const u64 moved = shift >= 0 ? digits >> shift : digits << -shift;
      const auto part = static_cast<std::int64_t>(moved % (u64{1} << bin_bits));
      sum.bins[i] = negative ? -part : part;
    }
    return sum;
  }

  RINGLET_DETAIL_INLINE friend BinnedSum operator+(const BinnedSum& a, const BinnedSum& b) {
    BinnedSum sum{{}, a.top > b.top ? a.top : b.top, a.specials | b.specials};
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < bin_count; ++i) sum.bins[i] = a.bin(sum.top, i) + b.bin(sum.top, i);
    return sum;
  }

  /// The bits of the sum as a double.
  RINGLET_DETAIL_INLINE u64 result() const {
    if (specials != 0) {
      return specials == nan ? double_nan
                             : double_infinity | (specials == minus_infinity ? double_sign_bit : 0);
    }
    // With the carries passed on, all but the highest bin are small, and so little is lost to
    // rounding.
    constexpr std::int64_t base = std::int64_t{1} << bin_bits;
    BinnedSum carried = *this;
    RINGLET_DETAIL_UNROLL
    for (u32 i = bin_count - 1; i != 0; --i) {
      carried.bins[i - 1] += carried.bins[i] / base;
      carried.bins[i] %= base;
    }
    double sum = 0;
    RINGLET_DETAIL_UNROLL
    for (const std::int64_t digit : carried.bins) sum = sum * base + static_cast<double>(digit);
    const int exponent = ahead(top, bin_count - 1) * i32{bin_bits} - 1074;
#ifdef __CUDACC_RTC__
    sum = ldexp(sum, exponent);
#else
    sum = __builtin_ldexp(sum, exponent);
#endif
    return copy_of<u64>(reinterpret_cast<const u32*>(bytes_of(sum)));
  }

 private:
  /// What this sum has in the `i`th bin below `highest`.
  RINGLET_DETAIL_INLINE std::int64_t bin(u32 highest, u32 i) const {
    const u32 own = i - (highest - top);
    return own == 0 ? bins[0] : own == 1 ? bins[1] : own == 2 ? bins[2] : own == 3 ? bins[3] : 0;
  }
};

/// Calls `take(bits)` for the number in each of those cells. Several loads travel together.
template <class Take>
RINGLET_DETAIL_INLINE void for_each_number(Reduction& record, Span cells, Take take) {
  constexpr u32 together = 8;
  RINGLET_DETAIL_ROLLED
  for (u32 left = cells.end - cells.first, at = cells.first; left != 0;) {
    const CellBlock block = record.around(at);
    const u64* numbers = in_node_memory(reinterpret_cast<const u64*>(block.value(at)));
    const u32 in_block = block.first + block.count - at;
    const u32 most = in_block < together ? in_block : together;
    const u32 count = left < most ? left : most;
    u64 loaded[together];
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < together; ++i) loaded[i] = numbers[i < count ? i : 0];
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < together; ++i) {
      if (i < count) take(loaded[i]);
    }
    at += count;
    left -= count;
  }
}

struct FloatSumReducer {
  using Value = BinnedSum;
  static_assert(sizeof(Partial<Value>) <= Reduction::number_partial_bytes);

  RINGLET_DETAIL_INLINE static Value combine(const Value& a, const Value& b) { return a + b; }

  RINGLET_DETAIL_INLINE static Partial<Value> of_cells(Reduction& record, Span cells) {
    Value sum{};
    for_each_number(record, cells, [&](u64 bits) { sum = sum + BinnedSum::of(bits); });
    return {sum, true};
  }

  RINGLET_DETAIL_INLINE static void answer(const Node& node, const Reduction& record,
                                           const Value& sum) {
    const u64 bits = sum.result();
    answer_directly(node, record.asker, status_ok, bytes_of(bits), sizeof bits);
  }
};

/// Works out a sum of integers, or an extreme. For an extreme, each number becomes a key that is
/// the greater, the better the number is.
struct WordReducer {
  using Value = u64;

  ReductionKind kind;

  RINGLET_DETAIL_INLINE u64 combine(u64 a, u64 b) const {
    return kind.operation == ReduceOperation::sum ? a + b : a > b ? a : b;
  }

  RINGLET_DETAIL_INLINE Partial<u64> of_cells(Reduction& record, Span cells) const {
    u64 value = 0;
    for_each_number(record, cells, [&](u64 bits) { value = combine(value, key_of(bits)); });
    return {value, true};
  }

  RINGLET_DETAIL_INLINE void answer(const Node& node, const Reduction& record, u64 key) const {
    u64 bits = number_of(key);
    if (kind.number == NumberKind::floating && kind.result_bytes == sizeof(float)) {
      const auto narrow =
          static_cast<float>(copy_of<double>(reinterpret_cast<const u32*>(bytes_of(bits))));
      copy_bytes(writable_bytes_of(bits), bytes_of(narrow), sizeof narrow);
    }
    // A narrower integer is the first bytes of a wide one.
    answer_directly(node, record.asker, status_ok, bytes_of(bits), kind.result_bytes);
  }

 private:
  RINGLET_DETAIL_INLINE u64 inversion() const {
    return kind.operation == ReduceOperation::minimum ? ~u64{0} : 0;
  }

  RINGLET_DETAIL_INLINE u64 key_of(u64 bits) const {
    if (kind.operation == ReduceOperation::sum) return bits;
    if (kind.number == NumberKind::unsigned_integer) return bits ^ inversion();
    if (kind.number == NumberKind::signed_integer) return bits ^ double_sign_bit ^ inversion();
    if (bits % double_sign_bit > double_infinity) return ~u64{0};
    return (bits >= double_sign_bit ? ~bits : bits ^ double_sign_bit) ^ inversion();
  }

  RINGLET_DETAIL_INLINE u64 number_of(u64 key) const {
    if (kind.operation == ReduceOperation::sum || kind.number != NumberKind::floating)
      return key_of(key);
    if (key == ~u64{0}) return double_nan;
    key ^= inversion();
    return key >= double_sign_bit ? key ^ double_sign_bit : ~key;
  }
};

/// Works out a sum of integers in 128 bits, and fails unless that fits in 64.
struct CheckedSumReducer {
  struct Value {
    u64 low;
    u64 high;
  };
  static constexpr i32 overflow_code = -2;

  bool is_signed;

  RINGLET_DETAIL_INLINE static Value combine(const Value& a, const Value& b) {
    const u64 low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low ? 1 : 0)};
  }

  RINGLET_DETAIL_INLINE Partial<Value> of_cells(Reduction& record, Span cells) const {
    Value sum{};
    for_each_number(record, cells, [&](u64 bits) { sum = combine(sum, {bits, high_of(bits)}); });
    return {sum, true};
  }

  RINGLET_DETAIL_INLINE void answer(const Node& node, const Reduction& record,
                                    const Value& sum) const {
    if (sum.high == high_of(sum.low))
      return answer_directly(node, record.asker, status_ok, bytes_of(sum.low), sizeof sum.low);
    const Failure failure{overflow_code, "the sum does not fit in 64 bits"};
    answer_directly(node, record.asker, status_failed, bytes_of(failure), sizeof failure);
  }

 private:
  RINGLET_DETAIL_INLINE u64 high_of(u64 low) const { return is_signed ? 0 - (low >> 63) : 0; }
};

/// Stands in for a type's own function that a reload or a restore has taken away.
struct MissingReducer {
  using Value = u32;

  static constexpr u32 combine(u32 /*a*/, u32 /*b*/) { return 0; }
  static constexpr Partial<u32> of_cells(Reduction& /*record*/, Span /*cells*/) { return {}; }
  RINGLET_DETAIL_INLINE static void answer(const Node& node, const Reduction& record,
                                           u32 /*value*/) {
    answer_directly(node, record.asker, status_of(DeadLetterReason::no_receiver));
  }
};

/// Runs the unit for the receiver `to` of a `fold` signal. On a GPU, a whole warp calls it.
/// `enter(type, header, placement)` must call that type's general entry.
template <class Enter>
RINGLET_DETAIL_INLINE void run_fold(Batch& batch, Header to, const u32* body, Enter enter) {
  const Node& node = batch.node;
  const auto step = read_as<FoldStep>(message_of(to, body));
  const Reduction& record = record_of(node, step.collector);
  const u32 unit = to.index() - first_unit(node, step.collector).index();
  if (step.links != 0) {
    Worker worker{batch, {0, Mode::unpaid}};
    link_unit(worker, step.collector, unit);
  } else if (record.kind.operation == ReduceOperation::combine) {
    const Placement placement{node.heap.start + step.collector.block(), unit};
    if (enter(record.type, signal_to(record.question, Signal::fold), placement).status != status_ok)
      fold_unit(node, step.collector, unit, MissingReducer{});
  } else if (record.kind.operation == ReduceOperation::sum &&
             record.kind.number == NumberKind::floating) {
    fold_unit(node, step.collector, unit, FloatSumReducer{});
  } else if (record.kind.operation == ReduceOperation::checked_sum) {
    fold_unit(node, step.collector, unit,
              CheckedSumReducer{record.kind.number == NumberKind::signed_integer});
  } else {
    fold_unit(node, step.collector, unit, WordReducer{record.kind});
  }
}

}  // namespace ringlet::detail
