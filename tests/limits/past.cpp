// The limits of docs/limits.md that the compiler checks. With PAST 0 each is just met, and this
// compiles. With PAST 1 each is just passed, and check.sh looks for each `error:` comment's words.
#include <array>
#include <ringlet/ringlet.hpp>
#include <utility>

#ifndef PAST
#define PAST 0
#endif

namespace limits {

template <std::size_t Limit>
struct Bytes {
  std::array<char, Limit + PAST> bytes;
};
template <std::size_t Limit>
struct alignas(Limit << PAST) Aligned {};

template <class State>
struct With {
  static constexpr ringlet::Traits traits{.lifecycle = true, .phases = true};
  State state;
  void on(int /*message*/) {}
};

template <ringlet::TeamSize Team, std::size_t Limit>
struct Scratching {
  static constexpr ringlet::Traits traits{.team = Team};
  using Scratch = Bytes<Limit>;
  void on(int /*message*/) {}
};

struct Busy {
  static constexpr ringlet::Traits traits{.timers = true, .team = ringlet::TeamSize::warp};

  static void on(ringlet::Context<Busy>& ctx, Bytes<32> message) {
    ctx.after(ringlet::forever, message);  // error: at most 32 bytes
#if PAST
    ctx.log("", 1, 2, 3, 4, 5, 6, 7);  // error: at most six arguments
#endif
    ctx.log("", 1, 2, 3, 4, 5, 6);
  }
  void on(ringlet::Team<Busy>& team, int /*message*/) const {
    team.once([](Busy& /*self*/) { return Bytes<256>{}; });  // error: a value that a team shares
    team.reduce([](std::uint32_t) { return Bytes<32>{}; },
                [](auto a, auto) { return a; });  // error: a team reduces
  }
};

// The generator's tests have an actor with 256, which takes long to check.
#if PAST
template <std::size_t>
using Numbered = int;
template <std::size_t... Numbers>
auto problem_with(std::index_sequence<Numbers...>)
    -> ringlet::detail::ActorProblem<Busy, Numbered<Numbers>...>;
static_assert(sizeof(problem_with(std::make_index_sequence<257>{})) !=
              0);  // error: ActorListsMoreThan256Messages
#endif

struct Merged : Bytes<1024> {};
Merged ringlet_combine(Merged a, Merged b);

struct Reduced {
  int on(Bytes<8192> question);
  Merged on(int question);
};
RINGLET_ACTOR(Reduced, Bytes<8192>, int);

void reduce(ringlet::System& system, ringlet::Group<Reduced> group) {
  (void)system.reduce(group, Bytes<8192>{}, ringlet::Reduce::sum);  // error: FixedSizeOfAtMost8KiB
  (void)system.reduce(group, 0, ringlet::Reduce::combine);          // error: AnAnswerOfAtMost1KiB
}

struct Timed {
  static constexpr ringlet::Traits traits{.timeline = true};
  void on(Bytes<1024> event);
};
RINGLET_ACTOR(Timed, Bytes<1024>);

template <std::size_t... Numbers>
void make_timeline(ringlet::System& system, ringlet::Group<Timed> group,
                   std::index_sequence<Numbers...> /*all*/) {
  auto timeline = system.timeline({}, (void(Numbers), group)...);  // error: 1 to 1,024 groups
  timeline.schedule(group[0], Bytes<1024>{}, 0);  // error: EventMustHaveAFixedSizeOfAtMost1KiB
}

using Huge = With<Bytes<1 << 30>>;
using Wide = With<Aligned<256>>;
using Born = With<Bytes<8192>>;
using Warp = Scratching<ringlet::TeamSize::warp, 4096>;
using Block = Scratching<ringlet::TeamSize::block, 32768>;
using Dedicated = Scratching<ringlet::TeamSize::dedicated, 32767>;
RINGLET_ACTOR(Huge, int);  // error: ActorIsLargerThan1GiB
RINGLET_ACTOR(Wide, int);  // error: ActorIsAlignedToMoreThan256Bytes
RINGLET_ACTOR(Born, int);
RINGLET_ACTOR(Warp, int);
RINGLET_ACTOR(Block, int);
RINGLET_ACTOR(Dedicated, int);
RINGLET_ACTOR(Busy, Bytes<32>, int);

template <std::size_t... Numbers>
void make_phase(ringlet::System& system, ringlet::Group<Born> group,
                std::index_sequence<Numbers...> /*all*/) {
  system.phase((static_cast<void>(Numbers), group)...);  // error: one to eight groups
}

void use(ringlet::System& system, ringlet::Pool<Born> pool) {
  const ringlet::Inbox<Bytes<65536>> large{system};   // error: MessageIsLargerThan64KiB
  const ringlet::Inbox<Aligned<16>> aligned{system};  // error: MessageIsAlignedToMoreThan16Bytes
  system.topic<Bytes<8192>>();       // error: a topic's messages have at most 8 KiB
  (void)system.spawn(pool, Born{});  // error: a state given to spawn has at most 8 KiB
  make_timeline(system, {}, std::make_index_sequence<1024 + PAST>{});
  make_phase(system, {}, std::make_index_sequence<8 + PAST>{});
  system.spawn<Warp>(1);              // error: at most 4 KiB for a warp
  system.spawn<Block>(1);             // error: TeamSize::block, 32768
  system.spawn<Dedicated>(1);         // error: a dedicated actor and its Scratch
  (void)ringlet::Text<255 + PAST>{};  // error: a Text holds 1 to 255 bytes
}

}  // namespace limits
