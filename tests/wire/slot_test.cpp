#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <ringlet/device/common/doorbell.cuh>
#include <vector>

namespace ringlet::detail {
namespace {

void expect_round_trip(Form form, u32 size, std::mt19937& random) {
  SCOPED_TRACE(size);
  std::vector<std::byte> message(size);
  for (std::byte& byte : message) byte = static_cast<std::byte>(random());
  const Header header = Header::address(0xFFFE, 0xFEDCBA98).with_message(255).with_form(form);
  const Envelope<> envelope{header, 0x8877665544332211, message.data(), size};

  std::vector<u32> parts(std::size_t{3} * envelope.words());
  for (u32 i = 0; i < envelope.words(); ++i) {
    const Header read = header_of(envelope.word(i));
    ASSERT_EQ(read.distance_to_head(), i);
    ASSERT_EQ(read.more(), i + 1 < envelope.words());
    ASSERT_TRUE(i == 0 ? (read.bits & ~more_bit) == header.bits
                       : read.total_words() == envelope.words());
    unpack(parts.data(), i, envelope.word(i));
  }
  const u32* body = body_at(parts.data(), 0);
  EXPECT_TRUE(!header.has_token() || token_of(body) == envelope.token);
  EXPECT_TRUE(std::equal(message.begin(), message.end(), bytes_of(*message_of(header, body))));
}

TEST(Slots, EverySizeSurvivesPackingWithAndWithoutAToken) {
  std::mt19937 random{3};
  for (const Form form : {Form::tell, Form::ask}) {
    for (u32 size = 0; size < 100; ++size) expect_round_trip(form, size, random);
    expect_round_trip(form, max_message_bytes, random);
  }
  EXPECT_EQ(words_for(0), 1U);
  EXPECT_EQ(words_for(8), 1U);
  EXPECT_EQ(words_for(9), 2U);
}

TEST(RingBuffer, ASlotHoldsAWordOnlyOnItsOwnLapAcrossTheWrap) {
  for (const u32 capacity : {64U, 2048U, 8192U}) {
    std::vector<RingCursors> memory(RingBuffer::bytes_for(capacity) / sizeof(RingCursors));
    const RingBuffer ring{memory.data(), capacity};
    ring.reset();
    for (u32 position = first_ticket; position != 3 * capacity; ++position) {
      ASSERT_FALSE(ring.holds(position, ring.peek(position)));
      ring.write(position, {0, position});
      ASSERT_TRUE(ring.holds(position, ring.peek(position)));
      ASSERT_EQ(ring.peek(position).payload, position);
    }
  }
}

TEST(Doorbell, EachWordHasThePositionAndClearingEmptiesThem) {
  constexpr u32 capacity = 64;
  std::vector<RingCursors> memory((RingBuffer::bytes_for(capacity) + Doorbell::bytes) /
                                  sizeof(RingCursors));
  const Doorbell doorbell{{memory.data(), capacity}};
  const u64 amount = 7;
  const Envelope<> ask{Header::address(9, 5).with_form(Form::ask), 0x1234, bytes_of(amount),
                       sizeof amount};
  constexpr u32 position = 0xFFFFFFFF;
  for (u32 i = 0; i < ask.words(); ++i) doorbell.lane.write(position + i, ask.word(i));
  doorbell.write(position, ask.words());

  for (u32 number = 0; number < doorbell_replicas; ++number) {
    const Word* copy = doorbell.replica(number);
    ASSERT_LE(bytes_of(copy[doorbell_words + 1]), bytes_of(memory.back()) + sizeof(RingCursors));
    for (u32 i = 0; i <= doorbell_words; ++i)
      EXPECT_EQ(static_cast<u32>(copy[i].control), position);
    EXPECT_EQ(header_of(copy[0]).index(), 5U);
    EXPECT_EQ(copy[0].payload, 0x1234U);
    EXPECT_EQ(header_of(copy[1]).index(), amount);
    EXPECT_EQ(Header{header_of(copy[doorbell_words]).index()}.group(), 9U);
    EXPECT_EQ(copy[doorbell_words].payload, 2U);
  }
  doorbell.clear(position);
  for (u32 number = 0; number < doorbell_replicas; ++number) {
    EXPECT_EQ(doorbell.replica(number)[doorbell_words].payload, 0U);
    // No word vouches for a position that is coming soon, zero least of all.
    for (u32 i = 0; i < doorbell_words; ++i)
      EXPECT_EQ(static_cast<u32>(doorbell.replica(number)[i].control) - position, 1U << 31);
  }
}

}  // namespace
}  // namespace ringlet::detail
