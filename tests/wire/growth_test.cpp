// Growth over memory that starts dirty, as a GPU's does.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "backend/growing_arrays.hpp"

namespace ringlet::detail {
namespace {

class DirtyRange final : public ReservedRange {
 public:
  explicit DirtyRange(std::size_t bytes) : words_(bytes / sizeof(Word), Word{~0UL, ~0UL}) {}

  std::byte* data() const override { return data_; }
  void extend_to(std::size_t bytes, std::string_view /*purpose*/) override {
    EXPECT_LE(bytes, words_.size() * sizeof(Word));
  }
  bool starts_cleared() const override { return false; }
  void clear(std::span<std::byte> memory) override { std::ranges::fill(memory, std::byte{}); }

 private:
  std::vector<Word> words_;
  std::byte* data_ = reinterpret_cast<std::byte*>(words_.data());
};

TEST(TableGrowth, ClearsEachItemOnceAndBeforeItsUse) {
  constexpr u32 most = 400'003;
  constexpr std::size_t item_bytes = 24;
  Growth growth{};
  ArrayGrower grower{{{8 * item_bytes, 1}, 7, most, true, "a test"},
                     std::size_t{1} << 30,
                     growth,
                     [](std::size_t bytes) { return std::make_unique<DirtyRange>(bytes); }};
  const std::vector<std::byte*> arrays = grower.arrays(nullptr).arrays;
  Backing backing{.items = grower.grow_to(100)};
  std::atomic<u32> next = 0;
  const auto work = [&] {
    for (u32 item = 0; (item = next++) < most;) {
      ASSERT_TRUE(backing.await(item + 1, &growth));
      for (std::byte& each : std::span{arrays[0] + item * item_bytes, item_bytes})
        each = static_cast<std::byte>(static_cast<int>(each) + 2);
    }
  };
  { const std::array threads{std::jthread{work}, std::jthread{work}, std::jthread{work}}; }
  EXPECT_EQ(std::count(arrays[0], arrays[0] + most * item_bytes, std::byte{2}), most * item_bytes);
  EXPECT_EQ(std::count(arrays[1], arrays[1] + array_bytes(most, 1), std::byte{}),
            array_bytes(most, 1));
  EXPECT_FALSE(backing.await(most + 1, &growth));
}

}  // namespace
}  // namespace ringlet::detail
