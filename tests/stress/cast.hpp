#pragma once

#include "stress/script.hpp"
#include "support/backends.hpp"

namespace gossip {

/// The groups that play a Script.
struct Cast {
  ringlet::Pool<Helper> helpers{};
  ringlet::Keyed<Tab> tab_of{};
  ringlet::Group<Peer> peers{};

  /// Makes those that it lacks, so it may be called again after an error.
  void spawn(ringlet::System& system, const Script& script, std::size_t room_for_helpers) {
    if (!helpers) {
      helpers = system.pool<Helper>(
          room_for_helpers, {}, {.on_failure = ringlet::OnFailure::restart, .log_failures = false});
    }
    if (!tab_of) tab_of = system.keyed<Tab>(tabs);
    if (!peers) peers = system.spawn<Peer>(script.peers(helpers, tab_of), {.log_failures = false});
  }

  /// Once the feeders are done.
  void expect_outcome(ringlet::System& system, const Script& script) const {
    const Script::Outcome expected = script.outcome();
    Script::Outcome outcome;
    const auto ticks = [](const Script::Outcome& of) {
      std::uint64_t sum = 0;
      for (const Totals& totals : of.peers) sum += totals.ticks;
      return sum;
    };
    // Nothing else waits for timers that are not yet due.
    test::eventually([&] {
      test::expect_all_handled(system);
      outcome.peers.clear();
      for (const Peer& peer : system.states(peers)) outcome.peers.push_back(peer.totals);
      return ticks(outcome) >= ticks(expected) || testing::Test::HasFailure();
    });
    for (const Tab& tab : system.states(tab_of)) outcome.tab_dice += tab.dice;
    for (std::size_t i = 0; i < expected.peers.size(); ++i)
      ASSERT_EQ(outcome.peers[i], expected.peers[i]) << "peer " << i;
    EXPECT_EQ(outcome.tab_dice, expected.tab_dice);
    EXPECT_EQ(system.states(helpers).size(), 0U);
  }
};

}  // namespace gossip
