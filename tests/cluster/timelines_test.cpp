// Timelines in a job whose ranks are all hosts.
#include "actors/timekeepers.hpp"
#include "cluster/hosts.hpp"

namespace test {
namespace {

RINGLET_HOSTS_SUITE(HostsTimelines);

TEST_P(HostsTimelines, OrderEachRanksEventsAndFollowEachRanksSource) {
  on_all_ranks([](const Job& job) {
    ringlet::System system{options()};
    const auto diarists = system.spawn<Diarist>(system.node_count());
    ringlet::Timeline timeline = system.timeline({.lookahead = 10}, diarists);
    timeline.schedule_all(diarists, Mark{rank_of(job)}, 5);
    ringlet::Source source = timeline.source("rank " + std::to_string(job.rank()));
    ringlet::Future<void> done = timeline.run();
    source.schedule_all(diarists, Mark{100}, 100 - rank_of(job));
    source.close();
    done.get();

    std::vector<Marked> expected;
    for (std::uint32_t rank = 0; rank < size_of(job); ++rank) expected.push_back({5, rank});
    for (std::uint32_t left = size_of(job); left != 0; --left)
      expected.push_back({101 - left, 100});
    for (const Diarist& each : system.states(diarists))
      EXPECT_EQ(std::vector(each.marks.begin(), each.marks.end()), expected);
    EXPECT_EQ(timeline.now(), 101);
  });
}

TEST_P(HostsTimelines, AFaultReachesEveryRank) {
  on_all_ranks([](const Job& job) {
    ringlet::System system{options()};
    const auto diarists = system.spawn<Diarist>(system.node_count());
    ringlet::Timeline timeline = system.timeline({.lookahead = 10}, diarists);
    if (job.rank() == 1)
      timeline.schedule(diarists[diarists.size() - 1], Appoint{diarists[0], 3}, 0);
    EXPECT_THAT([&] { timeline.run().get(); },
                ThrowsMessage<ringlet::Error>(HasSubstr("handling test::Appoint at tick 0")));
  });
}

}  // namespace
}  // namespace test
