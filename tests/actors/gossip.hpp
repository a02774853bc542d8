// Actors for random programs. What a message does follows from its dice alone, so the host can work
// out every total without running anything.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <ringlet/actor.hpp>

#include "ledger.hpp"

namespace gossip {

using test::mix;

inline constexpr std::uint32_t out_edges = 4;
inline constexpr std::uint32_t in_edges = 12;
inline constexpr std::uint32_t feeders = 2;
inline constexpr std::uint32_t tabs = 40;

/// The numbers on an edge count up by one from here, and so wrap around.
inline constexpr std::uint32_t first_sequence = 0U - 20;

struct Rumour {
  std::uint32_t sequence;
  std::uint32_t dice;
  std::uint16_t edge;  ///< Among the receiver's. The feeders' come after the peers'.
  std::uint16_t hops;
  std::uint32_t check;

  constexpr std::uint32_t checksum() const {
    return mix(sequence + mix(dice + (std::uint32_t{edge} << 16 | hops)));
  }
  constexpr Rumour sealed() const { return {sequence, dice, edge, hops, checksum()}; }
};

template <std::size_t Words>
struct Tale {
  Rumour rumour;
  std::array<std::uint32_t, Words> words;

  static constexpr Tale of(Rumour rumour) {
    Tale tale{rumour, {}};
    std::uint32_t value = rumour.check;
    for (std::uint32_t& word : tale.words) word = value += 0x01020305;
    return tale;
  }
  constexpr bool intact() const {
    std::uint32_t value = rumour.check;
    bool same = true;
    for (const std::uint32_t word : words) same &= word == (value += 0x01020305);
    return same;
  }
};

/// As a tell, the second fills the slots that a warp reads at once.
using ShortTale = Tale<7>;
using WholeTale = Tale<91>;
using LongTale = Tale<400>;

/// Packed, and out of line if its text is long. Each byte of that is its length plus its place.
struct Saga {
  std::array<std::uint32_t, 5> rumour;
  ringlet::Binary text;
  RINGLET_FIELDS(rumour, text);

  static constexpr Saga of(Rumour r, ringlet::Binary text) {
    return {{r.sequence, r.dice, r.edge, r.hops, r.check}, text};
  }
};

/// `through` is a Sender or a Context.
template <class Through, class To>
void pass_on(Through& through, To to, Rumour rumour) {
  const std::uint32_t size = rumour.dice >> 26;
  if (size == 0) return through.tell(to, LongTale::of(rumour));
  if (size == 1) return through.tell(to, WholeTale::of(rumour));
  if (size < 16) return through.tell(to, ShortTale::of(rumour));
  through.tell(to, rumour);
}

/// As its hops, marks a rumour of a burst, which is only counted.
inline constexpr std::uint16_t echo_hops = 0xFFFF;

/// What a peer does besides passing a rumour on.
enum class Deed : std::uint32_t { hire, fail, set_timer, ask_tab, burst };

constexpr Deed deed_of(std::uint32_t dice) { return Deed{dice >> 8 & 31}; }
/// One burst in 64 has more slots than a shard's outbox. The others may fill it between them.
constexpr std::uint32_t burst_length(std::uint32_t dice) {
  return (dice >> 13 & 63) == 0 ? 800 : 6;
}
constexpr std::uint32_t edge_of(std::uint32_t dice) { return dice % out_edges; }
/// A broadcast has other dice for each receiver.
constexpr std::uint32_t roll(std::uint32_t dice, std::uint32_t peer) {
  return mix(dice + mix(peer));
}

struct Totals {
  std::uint64_t rumours = 0;
  std::uint64_t dice = 0;
  std::uint32_t hires = 0;  ///< Helpers that have reported, or for which there was no room.
  std::uint32_t ends = 0;   ///< The same for their ends.
  std::uint32_t ticks = 0;
  std::uint32_t answers = 0;
  std::uint32_t torn = 0;
  std::uint32_t out_of_order = 0;

  friend bool operator==(const Totals&, const Totals&) = default;
};

struct Report {
  bool restarted;
};
struct Stumble {};
struct Chore {
  ringlet::Recipient<Report> boss;
};

/// Fails once, which restarts it, and then reports and stops.
struct Helper {
  static constexpr ringlet::Traits traits{.lifecycle = true};
  std::uint32_t hired_with = 0;
  bool soiled = false;

  void on(ringlet::Context<Helper>& ctx, Stumble /*stumble*/) {
    soiled = true;
    ctx.fail(1, "on purpose");
  }
  void on(ringlet::Context<Helper>& ctx, Chore chore) const {
    ctx.tell(chore.boss, Report{!soiled && hired_with == 1});
    ctx.stop();
  }
};
RINGLET_ACTOR(Helper, Stumble, Chore);

struct Mark {
  std::uint32_t dice;
};

struct Tab {
  static constexpr ringlet::Traits traits{.key = ringlet::KeyKind::integer};
  std::uint64_t dice = 0;

  std::uint32_t on(Mark mark) {
    dice += mark.dice;
    return mix(mark.dice);
  }
};
RINGLET_ACTOR(Tab, Mark);

struct Tick {};
using TabAnswer = ringlet::Answer<std::uint32_t, Mark>;

struct Edge {
  std::uint32_t peer;
  std::uint16_t number;  ///< Among that peer's.
};

struct Peer {
  static constexpr ringlet::Traits traits{.lifecycle = true, .timers = true};
  using Context = ringlet::Context<Peer>;

  std::array<Edge, out_edges> edges{};
  ringlet::Pool<Helper> helpers{};
  ringlet::Keyed<Tab> tab_of{};
  std::array<std::uint32_t, out_edges> sent{};
  std::array<std::uint32_t, in_edges + feeders> received{};
  Totals totals{};

  void on(Context& ctx, Rumour rumour) { hear(ctx, rumour, true); }
  void on(Context& ctx, const ShortTale& tale) { hear(ctx, tale.rumour, tale.intact()); }
  void on(Context& ctx, const WholeTale& tale) { hear(ctx, tale.rumour, tale.intact()); }
  void on(Context& ctx, const LongTale& tale) { hear(ctx, tale.rumour, tale.intact()); }
  void on(Context& ctx, const Saga& saga) {
    bool intact = true;
    for (std::size_t i = 0; i < saga.text.size(); ++i)
      intact &= saga.text[i] == static_cast<std::byte>(saga.text.size() + i);
    const auto& parts = saga.rumour;
    hear(ctx,
         {parts[0], parts[1], static_cast<std::uint16_t>(parts[2]),
          static_cast<std::uint16_t>(parts[3]), parts[4]},
         intact, saga.text);
  }

  void on(Report report) { ++(report.restarted ? totals.hires : totals.torn); }
  void on(const ringlet::Ended& /*ended*/) { ++totals.ends; }
  void on(Tick /*tick*/) { ++totals.ticks; }
  void on(const TabAnswer& answer) {
    ++(answer && answer.value == mix(answer.tag.dice) ? totals.answers : totals.torn);
  }

  // One copy of it keeps the kernel quick to compile.
  __attribute__((noinline)) void hear(Context& ctx, Rumour rumour, bool intact,
                                      ringlet::Binary text = {}) {
    if (!intact || rumour.check != rumour.checksum()) {
      ++totals.torn;
      return;
    }
    // A feeder's numbers rise over all its receivers.
    std::uint32_t& count = received[rumour.edge];
    const std::uint32_t number = rumour.sequence - first_sequence;
    if (rumour.edge < in_edges ? number != count : number < count) ++totals.out_of_order;
    count = number + 1;
    if (rumour.hops == echo_hops) {
      ++totals.rumours;
      return;
    }

    const std::uint32_t dice = roll(rumour.dice, ctx.index());
    ++totals.rumours;
    totals.dice += dice;
    // A burst goes ahead of the rumour, along the same edge, in messages of every size.
    const Edge edge = edges[edge_of(dice)];
    const ringlet::Ref<Peer> to = ctx.group()[edge.peer];
    const std::uint32_t echoes = deed_of(dice) == Deed::burst ? burst_length(dice) : 0;
    for (std::uint32_t i = 0; i < echoes + (rumour.hops != 0 ? 1 : 0); ++i) {
      const bool is_echo = i < echoes;
      const Rumour next =
          Rumour{first_sequence + sent[edge_of(dice)]++, is_echo ? mix(dice + i) : dice,
                 edge.number, is_echo ? echo_hops : static_cast<std::uint16_t>(rumour.hops - 1), 0}
              .sealed();
      is_echo || text.empty() ? pass_on(ctx, to, next) : ctx.tell(to, Saga::of(next, text));
    }
    act(ctx, dice);
  }

  void act(Context& ctx, std::uint32_t dice) {
    const Deed deed = deed_of(dice);
    if (deed == Deed::fail) ctx.fail(2, "on purpose");
    if (deed == Deed::set_timer) ctx.after(std::chrono::microseconds{dice >> 22}, Tick{});
    if (deed == Deed::ask_tab)
      ctx.ask(tab_of[dice % tabs], Mark{dice}, ringlet::forever, Mark{dice});
    if (deed != Deed::hire) return;
    if (const ringlet::Ref<Helper> helper = ctx.spawn(helpers, Helper{1})) {
      ctx.monitor(helper);
      ctx.tell(helper, Stumble{});
      ctx.tell(helper, Chore{ctx.self()});
    } else {
      ++totals.hires;
      ++totals.ends;
    }
  }
};
RINGLET_ACTOR(Peer, Rumour, ShortTale, WholeTale, LongTale, Saga, Report, ringlet::Ended, Tick,
              TabAnswer);

}  // namespace gossip
