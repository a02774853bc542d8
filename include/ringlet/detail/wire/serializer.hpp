// Writes MessagePack inside a node, into slots or into memory. Each value takes its
// shortest form, except that a float or a double keeps its own width.
#pragma once

#include <bit>
#include <ringlet/detail/wire/slot_writer.hpp>

namespace ringlet::detail {

/// Writes one message's slots a byte at a time.
class SlotStream {
 public:
  RINGLET_DETAIL_INLINE SlotStream(SlotWriter room, Header header, u32 words)
      : room_(room), word_{header.bits, 0}, words_(words) {}

  RINGLET_DETAIL_OUT_OF_LINE void put(const std::byte* bytes, u64 count) {
    for (u64 i = 0; i < count; ++i) {
      const auto byte = static_cast<u64>(bytes[i]);
      if (filled_ < 8) {
        word_.control |= byte << 8 * filled_;
      } else {
        word_.payload |= byte << 8 * (filled_ - 8);
      }
      if (++filled_ == sizeof(Word)) flush();
    }
  }

  /// Writes every remaining word, since the consumer cannot pass one that is unwritten.
  RINGLET_DETAIL_INLINE void finish() {
    while (written_ != words_) flush();
  }

 private:
  RINGLET_DETAIL_OUT_OF_LINE void flush() {
    if (written_ + 1 < words_) word_.control |= more_bit;
    room_.write(written_++, word_);
    word_ = {continuation_control(written_, words_), 0};
    filled_ = sizeof(Word) - continuation_bytes;
  }

  SlotWriter room_;
  Word word_;
  u32 words_;
  u32 written_ = 0;
  u32 filled_ = sizeof(Word) - head_bytes;
};

/// A value is serialised twice: first into a default Serializer, which only measures it, and then
/// into one with that much room. If the value has grown in between, it is cut short.
class Serializer {
 public:
  Serializer() = default;
  RINGLET_DETAIL_INLINE Serializer(std::byte* memory, u64 room) : memory_(memory), room_(room) {}
  RINGLET_DETAIL_INLINE Serializer(SlotStream& slots, u64 room) : slots_(&slots), room_(room) {}

  RINGLET_DETAIL_INLINE u64 size() const { return size_; }

  RINGLET_DETAIL_INLINE void nil() { start(0xC0, 0, 0); }
  RINGLET_DETAIL_INLINE void boolean(bool value) { start(value ? 0xC3 : 0xC2, 0, 0); }
  RINGLET_DETAIL_INLINE void real(float value) { start(0xCA, 4, std::bit_cast<u32>(value)); }
  RINGLET_DETAIL_INLINE void real(double value) { start(0xCB, 8, std::bit_cast<u64>(value)); }

  RINGLET_DETAIL_OUT_OF_LINE void natural(u64 value) {
    value < 0x80 ? start(value, 0, 0) : sized(0xCC, 0, value, value);
  }

  RINGLET_DETAIL_OUT_OF_LINE void integer(std::int64_t value) {
    const auto bits = static_cast<u64>(value);
    if (value >= 0) return natural(bits);
    value >= -32 ? start(bits, 0, 0) : sized(0xD0, 0, ~bits << 1, bits);
  }

  RINGLET_DETAIL_OUT_OF_LINE void string(const std::byte* bytes, u64 count) {
    count < 32 ? start(0xA0 + count, 0, 0) : sized(0xD9, 0, count, count);
    raw(bytes, count);
  }

  RINGLET_DETAIL_OUT_OF_LINE void binary(const std::byte* bytes, u64 count) {
    sized(0xC4, 0, count, count);
    raw(bytes, count);
  }

  RINGLET_DETAIL_OUT_OF_LINE void extension(std::int8_t type, const std::byte* bytes, u64 count) {
    u32 power = 0;
    while (power < 5 && count != u64{1} << power) ++power;
    power < 5 ? start(0xD4 + power, 0, 0) : sized(0xC7, 0, count, count);
    start(static_cast<u8>(type), 0, 0);
    raw(bytes, count);
  }

  RINGLET_DETAIL_INLINE void array(u64 count) {
    count < 16 ? start(0x90 + count, 0, 0) : sized(0xDB, 1, count, count);
  }

  RINGLET_DETAIL_INLINE void map(u64 count) {
    count < 16 ? start(0x80 + count, 0, 0) : sized(0xDD, 1, count, count);
  }

  /// Appends bytes that are MessagePack already.
  RINGLET_DETAIL_OUT_OF_LINE void raw(const std::byte* bytes, u64 count) {
    const u64 at = size_;
    size_ += count;
    if (size_ > room_) return;
    if (slots_ != nullptr) {
      slots_->put(bytes, count);
    } else if (count != 0) {
      copy_long(memory_ + at, bytes, count);
    }
  }

 private:
  /// Writes `number` in the narrowest format that holds `magnitude`, of at least 2^`power` bytes.
  /// The format for 2^n bytes has the code `narrowest + n`.
  RINGLET_DETAIL_OUT_OF_LINE void sized(u32 narrowest, u32 power, u64 magnitude, u64 number) {
    while (power < 3 && magnitude >> (8U << power) != 0) ++power;
    start(narrowest + power, 1U << power, number);
  }

  /// Writes the byte `first`, and then `number` in `width` big-endian bytes.
  RINGLET_DETAIL_OUT_OF_LINE void start(u64 first, u32 width, u64 number) {
    std::byte bytes[9] = {static_cast<std::byte>(first)};
    for (u32 i = 1; i <= width; ++i) bytes[i] = static_cast<std::byte>(number >> 8 * (width - i));
    raw(bytes, 1 + width);
  }

  /// Copies in whole words where it can. A GPU's memcpy stores single bytes, and each would cross
  /// the bus to pinned memory on its own.
  RINGLET_DETAIL_INLINE static void copy_long(std::byte* to, const std::byte* from, u64 count) {
#ifdef __CUDACC_RTC__
    for (; count != 0 && reinterpret_cast<u64>(to) % sizeof(Word) != 0; --count) *to++ = *from++;
    for (constexpr u32 step = 4; count >= step * sizeof(Word); count -= step * sizeof(Word)) {
      Word words[step];
      copy_bytes(writable_bytes_of(words), from, sizeof words);
      for (const Word word : words) {
        *reinterpret_cast<Word*>(to) = word;
        to += sizeof(Word);
      }
      from += sizeof words;
    }
#endif
    copy_bytes(to, from, count);
  }

  std::byte* memory_ = nullptr;
  SlotStream* slots_ = nullptr;
  u64 room_ = 0;
  u64 size_ = 0;
};

}  // namespace ringlet::detail
