// Checkpoints that earlier releases wrote, and the same from this one.
#include "checkpoint/archive.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "runtime/checkpoint/stored_messages.hpp"
#include "support/backends.hpp"
#include "support/log_capture.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

RINGLET_LINKED_SUITE(Samples, cpu, cuda);

std::size_t count_of(const std::filesystem::path& file, ringlet::detail::MessageKind kind) {
  const ringlet::detail::Image image = ringlet::detail::read_image(file);
  std::size_t count = 0;
  ringlet::detail::for_each_message(image.messages.bytes,
                                    [&](const auto& each) { count += each.kind == kind ? 1 : 0; });
  return count;
}

void expect_whole(const ringlet::Options& options, const std::filesystem::path& file,
                  bool late_subscriber) {
  using archive::Reader;
  SCOPED_TRACE(file.string());
  ringlet::System system{options};
  ringlet::Inbox<ringlet::Ended> endings{system, {.name = "endings"}};
  system.restore<archive::Shelf, archive::Drawer, Reader>(file);
  const auto shelves = system.recall<ringlet::Keyed<archive::Shelf>>("shelves");
  const auto readers = system.recall<ringlet::Pool<Reader>>("readers");
  EXPECT_TRUE(eventually([&] {
    std::uint32_t rung = 0;
    for (const Reader& reader : system.states(readers)) rung += reader.rings != 0 ? 1 : 0;
    return rung == archive::reader_count &&
           system.states(system.recall<ringlet::Keyed<archive::Shelf>>("fleeting")).empty();
  }));
  expect_all_handled(system);

  EXPECT_EQ(system.ask(shelves["grün"], archive::Note{}).get(), 16U);
  EXPECT_EQ(system.ask(shelves["long"], archive::Note{}).get(), 9000U);
  EXPECT_EQ(system.states(system.recall<ringlet::Keyed<archive::Drawer>>("drawers")).at(0).total,
            21U);
  std::vector<Reader> states = system.states(readers);
  std::ranges::sort(states, {}, &Reader::name);
  ASSERT_EQ(states.size(), archive::reader_count + 1);
  EXPECT_EQ(states.back().name, 999U);
  for (std::uint32_t name = 0; name < archive::reader_count; ++name) {
    const bool late = late_subscriber && name == 0;
    const Reader& reader = states[name];
    ASSERT_EQ(std::tuple(reader.name, reader.notes, reader.out_of_order, reader.rings),
              std::tuple(name, late ? 1 : archive::note_count, late ? 1U : 0U, 1U));
  }
  system.tell(system.recall<ringlet::Ref<Reader>>("first"), archive::Leave{});
  expect_all_handled(system);
  EXPECT_EQ(all_of(endings).size(), 2U);

  // Every place of the pool is there, under a new address.
  const LogCapture log;
  std::size_t spawned = 0;
  for (int i = 0; i < 2000; ++i) spawned += system.spawn(readers).get() ? 1U : 0U;
  EXPECT_EQ(spawned, 200 - archive::reader_count);
  EXPECT_THROW(system.ask(system.recall<ringlet::Ref<Reader>>("ended"), archive::Note{}).get(),
               ringlet::Undeliverable);
  system.shutdown();
}

TEST_P(Samples, OfEachVersionOpenWhole) {
  const auto sample = [](const char* name) {
    return std::filesystem::path{__FILE__}.replace_filename(name);
  };
  for (const char* name : {"version-1-archive.checkpoint", "version-2-archive.checkpoint"}) {
    EXPECT_NE(count_of(sample(name), ringlet::detail::MessageKind::partial_publication), 0U);
    expect_whole(options(), sample(name), false);
  }
  expect_whole(options(), sample("version-3-archive-three-nodes.checkpoint"), false);
  expect_whole(options(), sample("version-1-archive-late.checkpoint"), true);
}

TEST_P(Samples, ThatAreWrittenNowOpenWhole) {
  const ScratchFolder folder;
  for (const bool late_subscriber : {false, true}) {
    {
      const LogCapture log;
      archive::write(folder.path() / "file", late_subscriber);
    }
    expect_whole(options(), folder.path() / "file", late_subscriber);
  }
}

TEST_P(Samples, ThatSeveralNodesWriteNowOpenWhole) {
  const ScratchFolder folder;
  {
    const LogCapture log;
    archive::write(folder.path() / "one node", false);
    ringlet::System system{
        {.cpu_threads = 1, .nodes = std::vector<ringlet::NodeSpec>(3, {ringlet::Backend::cpu})}};
    const ringlet::Inbox<ringlet::Ended> endings{system, {.name = "endings"}};
    system.pause();
    system.restore<archive::Shelf, archive::Drawer, archive::Reader>(folder.path() / "one node");
    system.checkpoint(folder.path() / "file");
    system.shutdown(ringlet::Shutdown::cancel);
  }
  expect_whole(options(), folder.path() / "file", false);
}

TEST_P(Samples, PublicationsReachTheirSubscribersWhateverTheOrderOfTheList) {
  const ScratchFolder folder;
  ringlet::detail::Image image = ringlet::detail::read_image(
      std::filesystem::path{__FILE__}.replace_filename("version-2-archive.checkpoint"));
  // With another capacity, the engine deals the subscribers out differently.
  image.topics.at(0).capacity = 200;
  ringlet::detail::write_image(folder.path() / "file", image);
  expect_whole(options(), folder.path() / "file", false);
}

}  // namespace
}  // namespace test
