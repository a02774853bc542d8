// The random number engines. See <random> for what must match the host.
#pragma once
#include <ringlet_draws.h>

#include <initializer_list>

namespace std {

class seed_seq {
 public:
  using result_type = uint_least32_t;

  constexpr seed_seq() = default;
  template <class Iterator>
  constexpr seed_seq(Iterator first, Iterator last) {
    for (; first != last; ++first) {
      if (size_ == capacity) __trap();
      seeds_[size_++] = static_cast<uint32_t>(*first);
    }
  }
  template <integral Seed>
  constexpr seed_seq(initializer_list<Seed> seeds) : seed_seq(seeds.begin(), seeds.end()) {}
  seed_seq(const seed_seq&) = delete;

  constexpr size_t size() const { return size_; }
  template <class Output>
  constexpr void param(Output output) const {
    for (uint32_t i = 0; i < size_; ++i) *output++ = seeds_[i];
  }

  /// As the standard specifies it, with its letters.
  template <class Iterator>
  constexpr void generate(Iterator first, Iterator last) const {
    const auto n = static_cast<uint32_t>(last - first);
    if (n == 0) return;
    const uint32_t t = n >= 623 ? 11 : n >= 68 ? 7 : n >= 39 ? 5 : n >= 7 ? 3 : (n - 1) / 2;
    const uint32_t p = (n - t) / 2;
    const uint32_t m = size_ < n ? n : size_ + 1;
    for (uint32_t k = 0; k < n; ++k) first[k] = 0x8B8B8B8B;
    for (uint32_t k = 0; k < m + n; ++k) {
      auto &here = first[k % n], &near = first[(k + p) % n], &far = first[(k + p + t) % n];
      const auto before = first[(k + n - 1) % n];
      auto mixed = static_cast<uint32_t>(k < m ? here ^ near ^ before : here + near + before);
      mixed = (mixed ^ mixed >> 27) * (k < m ? 1664525 : 1566083941);
      const uint32_t added = k == 0 ? size_ : k % n + (k <= size_ ? seeds_[k - 1] : 0);
      const uint32_t result = k < m ? mixed + added : mixed - k % n;
      near = static_cast<uint32_t>(k < m ? near + mixed : near ^ mixed);
      far = static_cast<uint32_t>(k < m ? far + result : far ^ result);
      here = result;
    }
  }

 private:
  /// The host's is on the heap, and has no limit.
  static constexpr uint32_t capacity = 32;

  uint32_t seeds_[capacity]{};
  uint32_t size_ = 0;
};

namespace ringlet_detail {

template <class Seeds>
concept SeedSequence = requires(Seeds& seeds, uint32_t* words) {
  seeds.generate(words, words);
};

template <size_t Bits>
inline constexpr uint64_t low_bits = Bits < 64 ? (uint64_t{1} << Bits % 64) - 1 : UINT64_MAX;

/// Fills the state with numbers of that many bits, each from one or two of the sequence's words.
template <size_t Bits, size_t Skipped = 0, class Word, size_t Size, class Seeds>
constexpr void fill_from(Seeds& seeds, Word (&state)[Size]) {
  constexpr size_t each = (Bits + 31) / 32;
  uint32_t words[Skipped + Size * each];
  seeds.generate(words, words + Skipped + Size * each);
  for (size_t i = 0; i < Size; ++i) {
    const uint32_t* own = words + Skipped + i * each;
    state[i] = (own[0] | (each == 2 ? uint64_t{own[each - 1]} << 32 : 0)) & low_bits<Bits>;
  }
}

}  // namespace ringlet_detail

// What each engine has, given its `seed` and its `operator()`.
#define RINGLET_DETAIL_ENGINE(Engine)                           \
  constexpr Engine() { seed(); }                                \
  constexpr explicit Engine(result_type value) { seed(value); } \
  template <ringlet_detail::SeedSequence Seeds>                 \
  constexpr explicit Engine(Seeds& seeds) {                     \
    seed(seeds);                                                \
  }                                                             \
  constexpr void discard(unsigned long long count) {            \
    while (count-- != 0) (*this)();                             \
  }                                                             \
  bool operator==(const Engine&) const = default;

template <class Word, Word Multiplier, Word Increment, Word Modulus>
class linear_congruential_engine {
 public:
  using result_type = Word;
  static constexpr Word multiplier = Multiplier, increment = Increment, modulus = Modulus;
  static constexpr Word default_seed = 1;

  RINGLET_DETAIL_ENGINE(linear_congruential_engine)

  static constexpr Word min() { return Increment == 0 ? 1 : 0; }
  static constexpr Word max() { return static_cast<Word>(Modulus - uint64_t{1}); }

  constexpr void seed(Word value = default_seed) {
    state_ = reduced(Increment) == 0 && reduced(value) == 0 ? 1 : reduced(value);
  }
  template <ringlet_detail::SeedSequence Seeds>
  constexpr void seed(Seeds& seeds) {
    // libstdc++ rounds the modulus's logarithm down.
    constexpr bool wide = Modulus == 0 ? sizeof(Word) == 8 : uint64_t{Modulus} >> 33 != 0;
    Word value[1];
    ringlet_detail::fill_from<wide ? 64 : 32, 3>(seeds, value);
    seed(value[0]);
  }

  constexpr Word operator()() {
    if constexpr ((Modulus & max()) == 0 || Multiplier <= (UINT64_MAX - Increment) / max()) {
      return state_ = reduced(uint64_t{Multiplier} * state_ + Increment);
    } else {
      // The product would overflow, so it is built by doubling.
      const auto add = [](Word a, Word b) { return a >= Modulus - b ? a - (Modulus - b) : a + b; };
      Word sum = Increment;
      for (Word bits = Multiplier; bits != 0; bits /= 2, state_ = add(state_, state_)) {
        if (bits % 2 != 0) sum = add(sum, state_);
      }
      return state_ = sum;
    }
  }

 private:
  static constexpr Word reduced(uint64_t value) {
    if constexpr (Modulus != 0) value %= Modulus;
    return static_cast<Word>(value);
  }

  Word state_;
};

template <class Word, size_t Bits, size_t Size, size_t Shift, size_t MaskBits, Word Twist,
          size_t FirstShift, Word FirstMask, size_t SecondShift, Word SecondMask, size_t ThirdShift,
          Word ThirdMask, size_t LastShift, Word SeedFactor>
class mersenne_twister_engine {
 public:
  using result_type = Word;
  static constexpr size_t word_size = Bits, state_size = Size, shift_size = Shift,
                          mask_bits = MaskBits;
  static constexpr Word default_seed = 5489;

  RINGLET_DETAIL_ENGINE(mersenne_twister_engine)

  static constexpr Word min() { return 0; }
  static constexpr Word max() { return ringlet_detail::low_bits<Bits>; }

  constexpr void seed(Word value = default_seed) {
    for (size_t i = 0; i < Size; ++i) {
      state_[i] = value &= max();
      value = (value ^ value >> (Bits - 2)) * SeedFactor + i + 1;
    }
    next_ = Size;
  }
  template <ringlet_detail::SeedSequence Seeds>
  constexpr void seed(Seeds& seeds) {
    ringlet_detail::fill_from<Bits>(seeds, state_);
    Word any = state_[0] >> MaskBits;
    for (size_t i = 1; i < Size; ++i) any |= state_[i];
    if (any == 0) state_[0] = Word{1} << (Bits - 1);
    next_ = Size;
  }

  constexpr Word operator()() {
    if (next_ >= Size) twist();
    Word x = state_[next_++];
    x ^= x >> FirstShift & FirstMask;
    x ^= x << SecondShift & SecondMask;
    x ^= x << ThirdShift & ThirdMask;
    return x ^ x >> LastShift;
  }

 private:
  /// Out of line, or each draw would have a copy of it.
  __noinline__ constexpr void twist() {
    constexpr Word low = ringlet_detail::low_bits<MaskBits>;
    for (uint32_t i = 0; i < Size; ++i) {
      const Word joined = (state_[i] & ~low) | (state_[i + 1 < Size ? i + 1 : 0] & low);
      state_[i] = state_[i + Shift < Size ? i + Shift : i + Shift - Size] ^ joined >> 1 ^
                  (joined & 1) * Twist;
    }
    next_ = 0;
  }

  Word state_[Size];
  size_t next_;
};

template <class Word, size_t Bits, size_t ShortLag, size_t LongLag>
class subtract_with_carry_engine {
 public:
  using result_type = Word;
  static constexpr size_t word_size = Bits, short_lag = ShortLag, long_lag = LongLag;
  static constexpr Word default_seed = 19780503;

  RINGLET_DETAIL_ENGINE(subtract_with_carry_engine)

  static constexpr Word min() { return 0; }
  static constexpr Word max() { return ringlet_detail::low_bits<Bits>; }

  constexpr void seed(Word value = default_seed) {
    struct {
      linear_congruential_engine<uint64_t, 40014, 0, 2147483563> engine;
      constexpr void generate(uint32_t* first, uint32_t* last) {
        while (first != last) *first++ = static_cast<uint32_t>(engine());
      }
    } seeds;
    seeds.engine.seed(value == 0 ? default_seed : value);
    seed(seeds);
  }
  template <ringlet_detail::SeedSequence Seeds>
  constexpr void seed(Seeds& seeds) {
    ringlet_detail::fill_from<Bits>(seeds, state_);
    carry_ = state_[LongLag - 1] == 0;
    next_ = 0;
  }

  constexpr Word operator()() {
    const Word recent = state_[(next_ + LongLag - ShortLag) % LongLag];
    Word& oldest = state_[next_];
    const Word taken = oldest + carry_;
    carry_ = recent < taken;
    next_ = (next_ + 1) % LongLag;
    return oldest = (recent - taken) & max();
  }

 private:
  Word state_[LongLag];
  Word carry_;
  size_t next_;
};

template <class Base, size_t Block, size_t Used>
class discard_block_engine {
 public:
  using result_type = typename Base::result_type;
  static constexpr size_t block_size = Block, used_block = Used;

  RINGLET_DETAIL_ENGINE(discard_block_engine)
  constexpr explicit discard_block_engine(const Base& base) : base_(base), used_(0) {}

  static constexpr result_type min() { return Base::min(); }
  static constexpr result_type max() { return Base::max(); }
  constexpr const Base& base() const { return base_; }

  constexpr void seed(auto&&... seeds) {
    base_.seed(seeds...);
    used_ = 0;
  }

  constexpr result_type operator()() {
    if (used_ >= Used) {
      base_.discard(Block - used_);
      used_ = 0;
    }
    ++used_;
    return base_();
  }

 private:
  Base base_;
  size_t used_;
};

template <class Base, size_t Size>
class shuffle_order_engine {
 public:
  using result_type = typename Base::result_type;
  static constexpr size_t table_size = Size;

  RINGLET_DETAIL_ENGINE(shuffle_order_engine)
  constexpr explicit shuffle_order_engine(const Base& base) : base_(base) { fill_table(); }

  static constexpr result_type min() { return Base::min(); }
  static constexpr result_type max() { return Base::max(); }
  constexpr const Base& base() const { return base_; }

  constexpr void seed(auto&&... seeds) {
    base_.seed(seeds...);
    fill_table();
  }

  constexpr result_type operator()() {
    static_assert(max() - min() < uint64_t{1} << 53,
                  "the host would shuffle so wide an engine with long double, which a GPU lacks");
    result_type& chosen =
        table_[static_cast<size_t>(Size * ((last_ - min()) / (max() - min() + 1.0)))];
    last_ = chosen;
    chosen = base_();
    return last_;
  }

 private:
  constexpr void fill_table() {
    for (result_type& entry : table_) entry = base_();
    last_ = base_();
  }

  Base base_;
  result_type table_[Size];
  result_type last_;
};

#undef RINGLET_DETAIL_ENGINE

using minstd_rand0 = linear_congruential_engine<uint_fast32_t, 16807, 0, 2147483647>;
using minstd_rand = linear_congruential_engine<uint_fast32_t, 48271, 0, 2147483647>;
using mt19937 = mersenne_twister_engine<uint_fast32_t, 32, 624, 397, 31, 0x9908B0DF, 11, 0xFFFFFFFF,
                                        7, 0x9D2C5680, 15, 0xEFC60000, 18, 1812433253>;
using mt19937_64 = mersenne_twister_engine<uint_fast64_t, 64, 312, 156, 31, 0xB5026F5AA96619E9, 29,
                                           0x5555555555555555, 17, 0x71D67FFFEDA60000, 37,
                                           0xFFF7EEE000000000, 43, 6364136223846793005>;
using ranlux24_base = subtract_with_carry_engine<uint_fast32_t, 24, 10, 24>;
using ranlux48_base = subtract_with_carry_engine<uint_fast64_t, 48, 5, 12>;
using ranlux24 = discard_block_engine<ranlux24_base, 223, 23>;
using ranlux48 = discard_block_engine<ranlux48_base, 389, 11>;
using knuth_b = shuffle_order_engine<minstd_rand0, 256>;
using default_random_engine = minstd_rand0;

}  // namespace std
