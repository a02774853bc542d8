// Refusals, and what changes between the program that wrote a checkpoint and the one that reads it.
#include <sys/resource.h>

#include <csignal>

#include "actors/versions.hpp"
#include "checkpoint/mill.hpp"
#include "runtime/checkpoint/image_file.hpp"
#include "support/files.hpp"
#include "support/scratch.hpp"

namespace test {
namespace {

using ringlet::CheckpointError;
using ringlet::InvalidArgument;
using ringlet::System;
using Purses = ringlet::Group<Purse<1>>;

class Files : public BackendTest {
 protected:
  static auto cause(const std::string& text) {
    return ThrowsMessage<CheckpointError>(HasSubstr(text));
  }

  /// Two purses that restart from 1 and 2 coins and have 10 more, and one that is being spawned.
  void write_purses() const {
    System system{options()};
    const std::vector<Purse<1>> initial{{1}, {2}};
    const Purses purses = system.spawn<Purse<1>>(
        initial, {.on_failure = ringlet::OnFailure::restart, .log_failures = false});
    const auto pool = system.pool<Purse<1>>(4, {7});
    system.remember("purses", purses);
    system.remember("pool", pool);
    system.broadcast(purses, Deposit{4});
    system.wait_idle();
    system.pause();
    system.broadcast(purses, Deposit{6});
    (void)system.spawn(pool, {50});
    system.checkpoint(file_);
  }

  /// As if a program with other types had written it.
  void edit(const std::function<void(ringlet::detail::Image&)>& change) const {
    auto image = ringlet::detail::read_image(file_);
    change(image);
    ringlet::detail::write_image(file_, image);
  }

  void expect_purses_restore(System& system) const {
    system.restore<Purse<1>>(file_);
    EXPECT_EQ(system.ask(system.recall<Purses>("purses")[1], Deposit{}).get(), 12);
  }

  const ScratchFolder folder_;
  const std::filesystem::path file_ = folder_.path() / "grün.checkpoint";
};
INSTANTIATE_TEST_SUITE_P(, Files, testing::Values(cpu, cuda),
                         [](const auto& each) { return each.param.name(); });

TEST_P(Files, DamageToAnyNodesSectionIsFound) {
  ringlet::Options two_nodes = options();
  two_nodes.nodes = {{GetParam().backend}, {GetParam().backend}};
  {
    System system{two_nodes};
    system.spawn<Purse<1>>(100);
    system.upload(std::vector(100, 1), 1);
    system.checkpoint(file_);
  }
  const std::string whole = ringlet::detail::read_file(file_).value();
  const auto image = ringlet::detail::read_image(file_);
  std::vector<ringlet::detail::StoredSection> sections = image.groups.at(0).shares;
  sections.push_back(image.buffers.at(0).section);
  ASSERT_GE(sections.size(), 3U);
  System system{options()};
  for (const auto& section : sections) {
    std::string flipped = whole;
    flipped.at(section.offset + section.bytes / 2) ^= 4;
    EXPECT_THAT([&] { system.restore<Purse<1>>(folder_.write("damaged", flipped)); },
                cause("checksum"));
  }
}

TEST_P(Files, ADamagedOneIsRefusedAndTheSystemStaysNew) {
  write_purses();
  const std::string whole = ringlet::detail::read_file(file_).value();
  System system{options()};
  const auto restoring = [&](const std::string& bytes) {
    return [&, path = folder_.write("damaged", bytes)] { system.restore<Purse<1>>(path); };
  };
  for (std::size_t at = 16; at < whole.size(); at += whole.size() / 40) {
    std::string flipped = whole;
    flipped[at] ^= 4;
    EXPECT_THAT(restoring(flipped), cause("checksum")) << at;
    EXPECT_THAT(restoring(whole.substr(0, std::max<std::size_t>(at, 24))), cause("checksum")) << at;
  }
  EXPECT_THAT(restoring(std::string{whole}.replace(12, 1, "\7")), cause("version 7"));
  EXPECT_THAT(restoring(""), cause("0 bytes"));
  EXPECT_THAT(restoring(std::string{whole}.erase(10, 1)), cause("changed as text"));
  EXPECT_THAT([&] { system.restore(folder_.path() / "absent"); },
              cause("absent cannot be restored: No such file"));
  EXPECT_THAT([&] { system.restore(folder_.path()); }, cause("directory"));
  expect_purses_restore(system);
  EXPECT_THAT([&] { system.restore<Purse<1>>(file_); }, cause("must be new"));
  EXPECT_THAT([&] { System{options()}.restore<Purse<1>>(file_); }, cause("another System"));
}

TEST_P(Files, AWriteThatFailsLeavesTheLastOneWhole) {
  write_purses();
  const auto abandoned =
      folder_.write(file_.filename().string() + ".partial123", "of a killed process");
  {
    System system{options()};
    ringlet::Inbox<int> inbox{system, {.name = "marked"}};
    system.allocate<char>(1 << 20);
    // To the writer, this is a disk with 4 KiB left.
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{4096, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::string error;
    try {
      system.checkpoint(file_);
    } catch (const CheckpointError& thrown) {
      error = thrown.what();
    }
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);
    EXPECT_THAT(error, HasSubstr("was not written: File too large"));
    EXPECT_THAT([&] { system.checkpoint(folder_.path() / "absent/file"); }, cause("No such file"));
    EXPECT_FALSE(inbox.take_marker());
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder_.path()}, {}), 1) << abandoned;
  System system{options()};
  expect_purses_restore(system);
}

TEST_P(Files, AChangedLayoutNeedsAnUpgradeWhichReachesEveryState) {
  write_purses();
  edit([](auto& image) {
    for (std::string* name : {&image.types[0].state.name, &image.values["purses"].type.name,
                              &image.values["pool"].type.name}) {
      name->replace(name->find('1'), 1, "2");
    }
  });
  System system{options()};
  const auto from_coins =
      ringlet::upgrade<Purse<1>>([](const Purse<1>& old) { return Purse<2>{100.0 * old.coins}; });
  const auto from_another = ringlet::upgrade<char>([](char) { return Purse<2>{}; });
  const auto throwing =
      ringlet::upgrade<Purse<1>>([](const Purse<1>&) -> Purse<2> { throw std::domain_error{""}; });
  EXPECT_THAT([&] { system.restore<Purse<1>>(file_); },
              cause("test::Purse<2>, which is not among"));
  EXPECT_THAT([&] { system.restore<Purse<2>>(file_); },
              cause("the field cents is in the place of coins"));
  EXPECT_THAT([&] { system.restore(file_, {from_another}); }, cause("no upgrade takes"));
  EXPECT_THROW(system.restore(file_, {throwing}), std::domain_error);

  system.restore(file_, {from_another, from_coins});
  const auto purses = system.recall<ringlet::Group<Purse<2>>>("purses");
  const auto pool = system.recall<ringlet::Pool<Purse<2>>>("pool");
  EXPECT_EQ(system.ask(purses[1], Deposit{}).get(), 1200);
  system.tell(purses[1], Fail{});
  EXPECT_EQ(system.ask(purses[1], Deposit{}).get(), 200);
  EXPECT_EQ(system.ask(system.spawn(pool).get(), Deposit{}).get(), 700);
  expect_all_handled(system);
  EXPECT_THAT(system.states(pool),
              testing::UnorderedElementsAre(testing::Field(&Purse<2>::cents, 700),
                                            testing::Field(&Purse<2>::cents, 5000)));
}

TEST_P(Files, OtherChangesToAnActorAreRefusedIfTheyMatter) {
  const auto restoring = [&](const std::function<void(ringlet::detail::StoredActorType&)>& change) {
    write_purses();
    edit([&](auto& image) { change(image.types[0]); });
    return [&] {
      System system{options()};
      expect_purses_restore(system);
    };
  };
  EXPECT_THAT(restoring([](auto& type) { std::swap(type.messages[1], type.messages[2]); }),
              cause("must go last"));
  EXPECT_THAT(restoring([](auto& type) { type.messages[0].type.size = 2; }),
              cause("a test::Deposit is on its way"));
  EXPECT_THAT(restoring([](auto& type) { type.key = ringlet::KeyKind::text; }), cause("traits"));
  EXPECT_THAT(restoring([](auto& type) { type.messages[1].deferred = 0; }),
              cause("now takes a Promise"));
  EXPECT_NO_THROW(restoring([](auto& type) { type.messages[4].type.size = 2; })());
}

TEST_P(Files, ARestoreNamesWhatTheNewSystemLacks) {
  {
    Mill run{options()};
    run.start(5000);
    run.feed_until(2000);
    run.finish();
    run.system.pause();
    for (int i = 0; i < 600; ++i) run.system.tell(run.group()[0], mill::Sack{});
    run.system.checkpoint(file_);
  }
  const auto restoring = [&](const ringlet::Options& chosen) {
    return [this, chosen] { Mill{chosen}.restore(file_); };
  };
  ringlet::Options small = options();
  small.queue_bytes = 256 << 10;
  EXPECT_THAT(restoring(small), cause("queue_bytes"));
  small = options();
  small.max_timers = 10;
  EXPECT_THAT(restoring(small), cause("max_timers of at least"));

  System bare{options()};
  const auto restore_bare = [&] { bare.restore<mill::Stone, mill::Scale, mill::Hand>(file_); };
  const ringlet::Inbox<ringlet::Ended> endings{bare, {.name = "endings"}};
  EXPECT_THAT(restore_bare, cause("open the inbox 'flour'"));
  const ringlet::Inbox<double> other{bare, {.name = "flour"}};
  EXPECT_THAT(restore_bare, cause("it was mill::Grain, and is double"));
}

TEST_P(Files, NamesAreCheckedWhenTheyAreUsed) {
  const auto refused = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  System system{options()};
  ringlet::Sender named = system.sender("log");
  system.serve<int>("taken", [](int) {});
  system.remember("number", 1);
  EXPECT_THAT([&] { system.sender("log"); }, refused("still exists"));
  EXPECT_THAT([&] { system.sender(std::string(256, 'x')); }, refused("from 1 to 255"));
  EXPECT_THAT([&] { system.sender().offset(); }, refused("with a name"));
  EXPECT_THAT([&] { ringlet::Inbox<int>(system, {.name = "taken"}); }, refused("'taken' is taken"));
  EXPECT_THAT([&] { system.recall<float>("number"); }, refused("as a int, and not a float"));
  EXPECT_THAT([&] { system.recall<int>("other"); }, refused("'other'"));

  named.feed(3, [] {});
  EXPECT_THAT([&] { named.feed(4, [&] { system.checkpoint(file_); }); }, refused("inside a feed"));
  EXPECT_THAT([&] { named.feed(4, [&] { named.feed(5, [] {}); }); }, refused("nest"));
  named = system.sender();
  EXPECT_EQ(system.sender("log").offset(), 3U);
  system.shutdown();
  EXPECT_THROW(system.checkpoint(file_), ringlet::Closed);
}

}  // namespace
}  // namespace test
