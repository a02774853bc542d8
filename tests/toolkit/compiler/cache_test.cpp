#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "support/files.hpp"
#include "support/gpu.hpp"
#include "support/scratch.hpp"
#include "toolkit/compiler/disk_cache.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/nvrtc.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

class Caches : public testing::Test {
 protected:
  Caches() {
    folder_.write("first/unrelated.h", "");
    folder_.write("second/outer.h",
                  "#  include \"sub/inner.h\"\n#if __has_include(<optional.h>)\n#endif\n");
    folder_.write("second/sub/inner.h", "#inc\\\nlude \"../leaf.h\"\n");
    folder_.write("second/leaf.h", "#define LEAF 1\n");
  }

  gpu::CompileRequest request(int n = 0) const {
    return {
        "#include <outer.h>\n#include \"value.h\"\n__global__ void k(int* p) { *p = LEAF + VALUE + "
        "N; }",
        {"k(int*)"},
        {.architecture = "sm_90",
         .defines = {{"N", std::to_string(n)}},
         .include_paths = {folder_.path() / "first", folder_.path() / "second"},
         .headers = {{"value.h", "#define VALUE 1\n"}}}};
  }

  fs::path only_entry() const {
    return fs::directory_iterator { options_.cache_folder } -> path();
  }

  const ScratchFolder folder_;
  gpu::CompilerOptions options_{.cache_folder = folder_.path() / "new/cache"};
};

TEST_F(Caches, GiveBackAllOfABinaryWithoutCompiling) {
  gpu::Compiler first{options_};
  EXPECT_FALSE(first.find(request()));
  const gpu::Binary compiled = first.compile(request());
  EXPECT_EQ(first.find(request()).value().cubin().data(), compiled.cubin().data());
  EXPECT_EQ(first.statistics().memory.hits, 1U);

  gpu::Compiler second{options_};
  const gpu::Binary stored = second.compile(request());
  EXPECT_TRUE(std::ranges::equal(stored.cubin(), compiled.cubin()));
  EXPECT_EQ(stored.mangled_name("k(int*)"), "_Z1kPi");
  EXPECT_EQ(stored.architecture(), "sm_90");
  const gpu::CompilerStatistics counts = second.statistics();
  EXPECT_EQ(counts.compiled, 0U);
  EXPECT_EQ(counts.disk.hits, 1U);
  EXPECT_EQ(counts.disk.entries, 1U);
  EXPECT_EQ(counts.disk.bytes, fs::file_size(only_entry()));
  EXPECT_EQ(counts.memory.entries, 1U);
}

TEST_F(Caches, AreKeyedByAllOfTheRequestAndByNvrtc) {
  gpu::Compiler cached{options_};
  cached.compile(request());
  std::vector changed(12, request());
  changed[0].source += ' ';
  changed[1].entry_points.clear();
  changed[2].name = "other.cu";
  changed[3].options.architecture = "sm_80";
  changed[4].options.defines["N"] = "1";
  std::ranges::reverse(changed[5].options.include_paths);
  changed[6].options.headers["value.h"] = "#define VALUE 2\n";
  changed[7].options.fast_math = true;
  changed[8].options.line_info = true;
  changed[9].options.max_registers = 32;
  changed[10].options.timestamps = true;
  changed[11].options.nvrtc_options = {"--fmad=false"};
  for (const auto& other : changed) EXPECT_FALSE(cached.find(other)) << &other - changed.data();
  EXPECT_THAT(ringlet::detail::inputs_of(request()).value(),
              HasSubstr("NVRTC " + std::to_string(gpu::nvrtc_info().major)));
}

TEST_F(Caches, AreKeyedByIncludedFilesAndByThoseThatWouldBe) {
  gpu::Compiler cached{options_};
  const gpu::Binary before = cached.compile(request());
  folder_.write("first/unrelated.h", "// edited");
  EXPECT_TRUE(cached.find(request()));
  for (const char* file : {"first/outer.h", "first/optional.h"}) {
    const fs::path added = folder_.write(file, "");
    EXPECT_FALSE(cached.find(request())) << file;
    fs::remove(added);
    EXPECT_TRUE(cached.find(request())) << file;
  }
  folder_.write("second/leaf.h", "#define LEAF 2\n");
  EXPECT_FALSE(std::ranges::equal(cached.compile(request()).cubin(), before.cubin()));
}

TEST_F(Caches, AreKeyedByFilesThatOnlyADefineOrTheToolkitNames) {
  std::vector indirect(3, request());
  indirect[0].source = "#include <cuda.h>";
  indirect[0].options.defines.clear();
  indirect[1].options.defines["HAS"] = "__has_include(<stdlib.h>)";
  indirect[2].source = "%:include <stdlib.h>";
  gpu::Compiler cached{options_};
  for (auto& each : indirect) {
    each.entry_points.clear();
    folder_.write("first/stdlib.h", "");
    cached.compile(each);
    EXPECT_TRUE(cached.find(each));
    folder_.write("first/stdlib.h", "// edited");
    EXPECT_FALSE(cached.find(each));
  }
}

TEST_F(Caches, AreNotUsedWhenTheFilesCannotBeKnown) {
  std::vector hidden(2, request());
  hidden[0].source =
      "#define NAME <leaf.h>\n#include NAME\n__global__ void k(int* p) { *p = LEAF; }";
  hidden[1].options.nvrtc_options = {"--pre-include=" +
                                     (folder_.path() / "first/unrelated.h").string()};
  gpu::Compiler cached{options_};
  for (const auto& each : hidden) {
    EXPECT_EQ(cached.compile(each).mangled_name("k"), "_Z1kPi");
    EXPECT_FALSE(cached.find(each));
  }
}

TEST_F(Caches, KeepToTheirCapsByDroppingWhatWasUsedLongestAgo) {
  gpu::Compiler measure{options_};
  measure.compile(request(1));
  const gpu::CompilerStatistics one = measure.statistics();
  for (const bool disk : {false, true}) {
    measure.clear_disk_cache();
    options_.disk_bytes = disk ? one.disk.bytes * 5 / 2 : 0;
    options_.memory_bytes = disk ? 0 : one.memory.bytes * 5 / 2;
    gpu::Compiler capped{options_};
    for (const int n : {1, 2, 1, 3}) capped.compile(request(n));
    const gpu::CacheStatistics counts =
        disk ? capped.statistics().disk : capped.statistics().memory;
    EXPECT_EQ(counts.entries, 2U);
    EXPECT_EQ(counts.evictions, 1U);
    EXPECT_TRUE(capped.find(request(1)));
    EXPECT_FALSE(capped.find(request(2)));
  }
}

TEST_F(Caches, ClearOnlyTheirOwn) {
  gpu::Compiler cached{options_};
  cached.compile(request());
  const fs::path notes = folder_.write("new/cache/notes.ringlet", "mine");
  cached.clear_memory_cache();
  EXPECT_EQ(cached.statistics().memory.bytes, 0U);
  EXPECT_TRUE(cached.find(request()));
  cached.clear_disk_cache();
  EXPECT_TRUE(cached.find(request()));
  cached.clear_memory_cache();
  EXPECT_FALSE(cached.find(request()));
  EXPECT_EQ(only_entry(), notes);
}

TEST_F(Caches, RecompileADamagedEntry) {
  options_.memory_bytes = 0;
  gpu::Compiler cached{options_};
  const gpu::Binary sound = cached.compile(request());
  const std::string whole = ringlet::detail::read_file(only_entry()).value();
  std::string flipped = whole;
  flipped[whole.size() - 100] ^= 1;
  for (const std::string& damaged : {flipped, whole.substr(0, whole.size() - 1), std::string{}}) {
    ringlet::detail::replace_file(only_entry(), damaged);
    EXPECT_FALSE(cached.find(request()));
    EXPECT_TRUE(std::ranges::equal(cached.compile(request()).cubin(), sound.cubin()));
    EXPECT_TRUE(cached.find(request()));
  }
}

TEST_F(Caches, ArePrivateAndDoWithoutAFolderThatIsNot) {
  gpu::Compiler{options_}.compile(request());
  EXPECT_EQ(fs::status(options_.cache_folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(only_entry()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(options_.cache_folder, fs::perms::all);
  EXPECT_FALSE(gpu::Compiler{options_}.find(request()));
  EXPECT_FALSE(
      gpu::Compiler{{folder_.write("file", "") / "below"}}.compile(request()).cubin().empty());
}

TEST_F(Caches, ShowEachProcessWholeEntriesWhileOthersWriteEvictAndClear) {
  options_.disk_bytes = 250'000;
  const ringlet::detail::DiskCache cache{options_};
  const auto churn = [&](int process) {
    int hits = 0;
    for (int round = 0; round < 200; ++round) {
      const std::string key(1, static_cast<char>('a' + (round + process) % 3));
      const std::string cubin(100'000, key[0]);
      cache.store(key, {cubin, "sm_90"});
      if (const auto found = cache.find(key)) hits += found->cubin == cubin ? 1 : -1000;
      if (round % 50 == process) cache.clear();
    }
    return hits > 0;
  };
  cache.store("first", {"", ""});
  std::vector<pid_t> children;
  for (int process = 0; process < 3; ++process) {
    children.push_back(fork());
    if (children.back() == 0) _exit(churn(process) ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace test
