// Actors that this program has no C++ types for.
#include <dlfcn.h>

#include <cstring>
#include <ringlet/dynamic.hpp>

#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

namespace dynamic = ringlet::dynamic;
using ringlet::InvalidArgument;
using ringlet::System;
using testing::ElementsAre;
using testing::FieldsAre;

std::filesystem::path header() {
  return std::filesystem::path{__FILE__}.parent_path() / "../actors/unseen.hpp";
}

const dynamic::Library& library() {
  static const dynamic::Library& loaded = dynamic::load({.headers = {header()}});
  return loaded;
}

template <class T>
dynamic::Bytes bytes_of(const T& value) {
  return std::as_bytes(std::span{&value, 1});
}

template <class T>
T read_at(dynamic::Bytes bytes, std::size_t offset = 0) {
  T value{};
  EXPECT_LE(offset + sizeof value, bytes.size());
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// The type's default value, with one field set.
template <class T>
std::vector<std::byte> with_field(const dynamic::Type& type, std::string_view name, T value) {
  std::vector<std::byte> bytes{type.default_value().begin(), type.default_value().end()};
  std::memcpy(&bytes.at(type.field(name).offset), &value, sizeof value);
  return bytes;
}

auto refused(const char* text) { return ThrowsMessage<InvalidArgument>(HasSubstr(text)); }

TEST(Descriptors, HaveNoDefaultValueForAnAnswer) {
  const dynamic::Library& packers =
      dynamic::load({.headers = {header().replace_filename("packers.hpp")}});
  unsigned answers = 0;
  for (const dynamic::Actor& actor : packers.actors()) {
    for (const dynamic::Message& message : actor.messages()) {
      if (!message.type().name().starts_with("ringlet::Answer<")) continue;
      ++answers;
      EXPECT_TRUE(message.type().default_value().empty()) << message.type().name();
    }
  }
  EXPECT_NE(answers, 0U);
}

TEST(Descriptors, GiveNamesFieldsMessagesAndTraits) {
  const dynamic::Actor& walker = library().actor("Walker");
  EXPECT_EQ(walker.name(), "unseen::Walker");
  EXPECT_EQ(walker.state().size(), 12U);
  const auto fields = walker.state().fields();
  EXPECT_THAT(std::vector(fields.begin(), fields.end()),
              ElementsAre(FieldsAre("place.x", "float32", 0, 4, 0, 0),
                          FieldsAre("place.y", "float32", 4, 4, 0, 0),
                          FieldsAre("lame", "uint32", 8, 4, 0, 1),
                          FieldsAre("moves", "uint32", 8, 4, 1, 20)));
  EXPECT_EQ(read_at<float>(walker.state().default_value(), 4), 2);
  ASSERT_EQ(walker.messages().size(), 4U);
  EXPECT_EQ(walker.message("Label").index(), 2U);
  EXPECT_FALSE(walker.message("Move").reply());
  EXPECT_EQ(walker.message("Where").type().size(), 0U);
  EXPECT_EQ(walker.message("unseen::Where").reply()->name(), "unseen::Place");
  EXPECT_TRUE(walker.message("Label").type().packed());
  EXPECT_THAT(library().actor("ByText").message("Add").reply()->fields()[0],
              FieldsAre("", "uint64", 0, 8, 0, 0));
  EXPECT_EQ(&dynamic::load({.headers = {header()}}), &library());
  EXPECT_EQ(library().actor("ByText").traits().key, ringlet::KeyKind::text);

  EXPECT_THAT([] { library().actor("Runner"); }, refused("no actor named 'Runner'; it has"));
  EXPECT_THAT([&] { walker.message("Add"); }, refused("unseen::Walker has no message named 'Add'"));
  EXPECT_THAT([&] { walker.state().field("z"); }, refused("no field named 'z'"));
}

TEST(Descriptors, AreRefusedForAHeaderThatIsMissingEmptyOrWrong) {
  const ScratchFolder folder;
  const auto loading = [](const std::filesystem::path& path) {
    return [path] { dynamic::load({.headers = {path}}); };
  };
  EXPECT_THAT(loading(folder.path() / "none.hpp"), refused("is no file"));
  EXPECT_THAT(loading(folder.write("empty.hpp", "")), refused("there is no RINGLET_ACTOR"));
  EXPECT_THAT(loading(folder.write("wrong.hpp", "int x = y;")),
              ThrowsMessage<ringlet::CompileError>(HasSubstr("wrong.hpp")));
}

TEST(Descriptors, AreRefusedForAHeaderThatHasChangedSinceItWasLoaded) {
  const ScratchFolder folder;
  const auto version = [&](const std::string& fields) {
    return ringlet::ReloadOptions{
        {folder.write("desk.hpp", "#include <ringlet/actor.hpp>\nstruct Desk { " + fields +
                                      " void on(int) {} };\nRINGLET_ACTOR(Desk, int);\n")}};
  };
  EXPECT_EQ(dynamic::load(version("int a;")).actor("Desk").state().size(), 4U);
  EXPECT_THAT([&] { dynamic::load(version("int a, b;")); }, refused("desk.hpp; System::reload"));
}

class Dynamic : public BackendTest {
 protected:
  void SetUp() override {
    // A GPU cannot start before the program has an actor. With no driver the test is skipped, and
    // need not wait for the compiler.
    if (GetParam().backend == ringlet::Backend::cpu || dlopen("libcuda.so.1", RTLD_LAZY) != nullptr)
      library();
    BackendTest::SetUp();
  }
};
INSTANTIATE_TEST_SUITE_P(, Dynamic,
                         testing::Values(cpu, cuda, Rig{ringlet::Backend::cuda, false, "0c"}),
                         [](const auto& each) { return each.param.name(); });

TEST_P(Dynamic, ActorsAreSpawnedToldAskedAndRead) {
  const dynamic::Actor& walker = library().actor("Walker");
  const dynamic::Message& move = walker.message("Move");
  System system{options()};
  const dynamic::Group walkers = spawn(system, walker, 1000);
  broadcast(system, walkers, move, with_field(move.type(), "by.x", 10.0F));
  tell(system, walkers[999], move, with_field(move.type(), "by.y", 0.5F));
  const dynamic::Reply place = ask(system, walkers[999], walker.message("Where")).get();
  EXPECT_THAT((read_at<std::array<float, 2>>(place.bytes)), ElementsAre(11, 2.5));
  EXPECT_EQ(read_at<float>(ask(system, walkers[3], walker.message("Later")).get().bytes), 11);
  EXPECT_TRUE(ask(system, walkers[3], move, move.type().default_value()).get().bytes.empty());

  const std::vector<std::byte> all = states(system, walkers);
  ASSERT_EQ(all.size(), 12'000U);
  for (std::size_t i = 0; i < 1000; ++i) ASSERT_EQ(read_at<float>(all, 12 * i), 11);

  // Each actor starts from a state of its own.
  const dynamic::Group copies = spawn(system, walker, 1000, all);
  EXPECT_EQ(states(system, copies), all);
  expect_all_handled(system);
}

TEST_P(Dynamic, PackedMessagesAndAnswersAreMessagePack) {
  const dynamic::Actor& walker = library().actor("Walker");
  System system{options()};
  const dynamic::Group walkers = spawn(system, walker, 10);
  const auto packed = [](std::string_view text) { return std::as_bytes(std::span{text}); };
  const dynamic::Message& label = walker.message("Label");
  broadcast(system, walkers, label, packed("\x81\xA4text\xA2up"));
  EXPECT_THAT(ask(system, walkers[9], label, packed("\x81\xA4text\xA4stop")).get().bytes,
              testing::ElementsAreArray(packed("\x81\xA4text\xA3top")));
  expect_all_handled(system);
}

TEST_P(Dynamic, KeysTravelWithMessagesOfAnyAlignment) {
  System system{options()};
  const auto expect_sums = [&](const char* type, auto key, auto other_key) {
    const dynamic::Actor& actor = library().actor(type);
    const dynamic::Group sums = spawn(system, actor, 100);
    tell(system, sums[key], actor.message("Add"), bytes_of(std::uint16_t{7}));
    tell(system, sums[key], actor.message("AddWide"), bytes_of(std::uint64_t{1} << 40));
    tell(system, sums[other_key], actor.message("Add"), bytes_of(std::uint16_t{1}));
    EXPECT_EQ(read_at<std::uint64_t>(ask(system, sums[key], actor.message("Where")).get().bytes),
              (std::uint64_t{1} << 40) + 7);
    EXPECT_EQ(states(system, sums).size(), 2 * actor.state().size());
  };
  expect_sums("ByNumber", ~std::uint64_t{0}, std::uint64_t{5});
  expect_sums("ByText", std::string_view{"größe"}, std::string_view{});
  expect_all_handled(system);
}

TEST_P(Dynamic, MistakesAreRefusedBeforeAnythingIsSent) {
  const dynamic::Actor& walker = library().actor("Walker");
  const dynamic::Actor& by_text = library().actor("ByText");
  System system{options()};
  const dynamic::Group walkers = spawn(system, walker, 10);
  const dynamic::Group sums = spawn(system, by_text, 10);
  EXPECT_THAT([&] { tell(system, walkers[0], walker.message("Move"), bytes_of(1)); },
              refused("unseen::Move has 12 bytes, but 4 were given"));
  EXPECT_THAT([&] { broadcast(system, walkers, by_text.message("Where")); },
              refused("from another descriptor, of unseen::ByText"));
  EXPECT_THAT([&] { spawn(system, walker, 3, std::vector<std::byte>(24)); },
              refused("24 were given for 3 actors"));
  EXPECT_THAT([&] { walkers[10]; }, refused("no index 10"));
  EXPECT_THAT([&] { walkers["a"]; }, refused("not keyed by texts"));
  EXPECT_THAT([&] { sums[1]; }, refused("keyed by texts"));
  EXPECT_THAT([&] { sums[std::string(64, 'a')]; }, refused("at most 63 bytes"));
  expect_all_handled(system);
}

TEST_P(Dynamic, GroupsComeBackFromACheckpoint) {
  const dynamic::Actor& actor = library().actor("ByNumber");
  const ScratchFolder folder;
  {
    System system{options()};
    const dynamic::Group sums = spawn(system, actor, 10);
    tell(system, sums[42], actor.message("Add"), bytes_of(std::uint16_t{7}));
    remember(system, "sums", sums);
    system.checkpoint(folder.path() / "saved");
  }
  System system{options()};
  restore(system, folder.path() / "saved", library());
  EXPECT_THAT([&] { recall(system, "sums", library().actor("Walker")); },
              refused("'sums' is a group of unseen::ByNumber, and not of unseen::Walker"));
  const dynamic::Ref sum = recall(system, "sums", actor)[42];
  EXPECT_EQ(read_at<std::uint64_t>(ask(system, sum, actor.message("Where")).get().bytes), 7U);
}

TEST_P(Dynamic, AnEditedCopyOfALoadedTypeNeverRunsTheOldCode) {
  std::string text = ringlet::detail::read_file(header()).value();
  text.replace(text.find("return place;"), 13, "return {8, 9};");
  const ScratchFolder folder;
  const ringlet::ReloadOptions edited{.headers = {folder.write("edited.hpp", text)}};
  EXPECT_THAT([&] { dynamic::load(edited); }, refused("already has another version of unseen::"));
  const dynamic::Actor& walker = library().actor("Walker");
  System system{options()};
  const dynamic::Ref one = spawn(system, walker, 1)[0];
  system.reload(edited).get();
  EXPECT_EQ(read_at<float>(ask(system, one, walker.message("Where")).get().bytes), 8);
}

}  // namespace
}  // namespace test
