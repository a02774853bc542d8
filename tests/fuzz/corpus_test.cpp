// Replays tests/fuzz/corpus. A file whose name starts with `good` must be taken, and any other
// refused.
#include <random>

#include "fuzz/targets.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/memory_cap.hpp"

namespace fuzz {
namespace {

void replay(const char* reader, bool (*read)(std::string_view)) {
  const test::MemoryCap cap;
  int good = 0;
  int bad = 0;
  const auto folder = std::filesystem::path{__FILE__}.replace_filename("corpus") / reader;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    const std::filesystem::path& file = entry.path();
    SCOPED_TRACE(file.string());
    const std::string bytes = ringlet::detail::read_file(file).value();
    const bool is_good = file.filename().string().starts_with("good");
    ++(is_good ? good : bad);
    EXPECT_EQ(read(bytes), is_good);

    std::minstd_rand random{1};
    for (int i = 0; is_good && i < 40; ++i) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(i % 2 == 0 ? 0xFF : random());
      EXPECT_NO_THROW(read(damaged)) << i;
      EXPECT_NO_THROW(read(bytes.substr(0, random() % bytes.size()))) << i;
    }
  }
  EXPECT_TRUE(good != 0 && bad != 0);
}

TEST(Corpus, OfMessagePack) { replay("msgpack", read_msgpack); }

TEST(Corpus, OfCheckpoints) { replay("checkpoint", read_checkpoint); }

#ifdef RINGLET_TEST_CUDA
TEST(Corpus, OfCacheEntries) { replay("cache_entry", read_cache_entry); }
#endif

}  // namespace
}  // namespace fuzz
