#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ringlet/error.hpp>

#include "backend/cuda/program.hpp"
#include "generator/kernel_build.hpp"
#include "generator/kernel_source.hpp"
#include "generator/listing.hpp"
#include "support/scratch.hpp"
#include "toolkit/compiler/nvrtc_program.hpp"

namespace ringlet::detail {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string actor_named(const std::string& name) {
  return "#pragma once\n#include <ringlet/actor.hpp>\nstruct " + name +
         " { int n; int on(int) { return n; } };\nRINGLET_ACTOR(" + name + ", int);\n";
}

TEST(Generator, ListsActorsFromHeadersAsPeopleWriteThemWithTheFilesGone) {
  ActorSources sources;
  std::string root;
  {
    const test::ScratchFolder folder;
    folder.write("a/size.hpp", "#pragma once\nconstexpr int a_size = 3;");
    folder.write("b/size.hpp", "#pragma once\nconstexpr int b_size = 5;\n");
    folder.write("b/inner.hpp",
                 "#pragma once\n#include \"size.hpp\"\n#include \"../a/size.hpp\"\n");
    root = folder.write(
        "a/grün.hpp",
        "\xEF\xBB\xBF#pragma once\r\n"
        "#include <array>\r\n"
        "#include <ringlet/actor.hpp>\r\n"
        "  #  include \"size.hpp\"  // a comment\r\n"
        "#include <inner.hpp>\r\n"
        "namespace dsp {\r\n"
        "template <class T, int N> struct Fir { T taps; short on(char) { return N; } };\r\n"
        "RINGLET_ACTOR(Fir<std::array<std::int64_t, a_size>, \\\r\n b_size * SCALE>, char);\r\n"
        "}");
    sources = collect_sources({root, root}, {folder.path() / "b"});
  }
  sources.options = {"-DSCALE=2"};
  const std::vector<ListedActor> actors = list_actors(sources, {"sm_90"});
  ASSERT_EQ(actors.size(), 1U);
  EXPECT_EQ(actors[0].name(), "dsp::Fir<std::array<long, 3ul>, 10>");
  EXPECT_EQ(actors[0].file, root);
  EXPECT_THAT(actors[0].line, testing::AnyOf(8U, 9U));
  ASSERT_EQ(actors[0].types.size(), 3U);
  EXPECT_EQ(actors[0].types[0].size, 24U);
  EXPECT_EQ(actors[0].types[2].name, "short");
}

TEST(Generator, ListsAnActorWithTheMostMessages) {
  std::string list;
  for (int i = 0; i < 256; ++i) list += ", AMessageWithARatherLongName<" + std::to_string(i) + ">";
  const test::ScratchFolder folder;
  const auto header = folder.write("wide.hpp",
                                   "#include <ringlet/actor.hpp>\n"
                                   "template <int N> struct AMessageWithARatherLongName {};\n"
                                   "struct Wide { template <class M> void on(M) {} };\n"
                                   "RINGLET_ACTOR(Wide" +
                                       list + ");\n");
  ActorSources sources = collect_sources({header}, {});
  // The optimiser would take a minute.
  sources.options = {"--Ofast-compile=max"};
  EXPECT_EQ(list_actors(sources, {"sm_90"}).at(0).types.size(), 513U);
}

TEST(Generator, TheKernelCompilesForTheOldestAndNewestGpus) {
  const test::ScratchFolder folder;
  ActorSources sources = collect_sources({folder.write("one.hpp", actor_named("One"))}, {});
  sources.options = {"--Ofast-compile=mid"};
  for (const char* architecture : {"sm_75", "sm_120"}) {
    EXPECT_THAT(
        compile_now(kernel_request(sources, {"One"}, {architecture, KernelKind::linked})).cubin,
        HasSubstr(ring_kernel_name));
  }
}

TEST(Generator, RefusesAPathThatWouldEndTheIncludeLine) {
  const test::ScratchFolder folder;
  EXPECT_THAT([&] { collect_sources({folder.write("a\"b.hpp", "")}, {}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("quote")));
}

class Programs : public testing::Test {
 protected:
  const test::ScratchFolder folder_;
  const test::ScopedVariable cache_{"RINGLET_CACHE_DIR", folder_.path()};
  const std::string one_ = actor_named("One");
  const std::string two_ = actor_named("Two");
  std::vector<ActorModule> modules_{
      {{{"One", "/one.hpp", &typeid(int), {}}},
       {"/one.hpp"},
       {{"/one.hpp", one_}},
       {"-DX=1", "--Ofast-compile=mid"},
       {{86, KernelKind::lone, "of one"}, {89, KernelKind::linked, "with links"}},
       {}},
      {{{"Two", "/two.hpp", &typeid(char), {}}},
       {"/two.hpp"},
       {{"/two.hpp", two_}},
       {},
       {{86, KernelKind::lone, "of two"}},
       {}}};
};

TEST_F(Programs, UseAnEmbeddedCubinOnlyIfItHasEveryActorAndFits) {
  EXPECT_EQ(program_for({modules_[0]}, 89, KernelKind::lone).binary->cubin, "of one");
  EXPECT_EQ(program_for({modules_[0]}, 89, KernelKind::linked).binary->cubin, "with links");
  EXPECT_FALSE(program_for({modules_[0]}, 80, KernelKind::lone).embedded);

  const Program merged = program_for(modules_, 86, KernelKind::lone);
  EXPECT_THAT(merged.binary->cubin, HasSubstr(ring_kernel_name));
  EXPECT_EQ(merged.actors.size(), 2U);
  EXPECT_FALSE(std::filesystem::is_empty(folder_.path()));
}

TEST(Generator, RefusesOneActorTypePastTheLimit) {
  const std::vector<KernelActor> actors(max_actor_types + 1);
  EXPECT_THAT([&] { build_kernel({}, actors, {"sm_90"}); },
              ThrowsMessage<CompileError>(HasSubstr("1001 actor types")));
}

TEST_F(Programs, AreRefusedWithTheReason) {
  EXPECT_THAT([] { program_for({}, 90, KernelKind::lone); },
              ThrowsMessage<BackendUnavailable>(HasSubstr("ringlet_add_actors")));
  modules_[1].options = {"-DX=2"};
  EXPECT_THAT([&] { program_for(modules_, 90, KernelKind::lone); },
              ThrowsMessage<CompileError>(HasSubstr("-DX=2")));
}

}  // namespace
}  // namespace ringlet::detail
