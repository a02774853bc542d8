// Each mistake is switched on by a macro. With none, this compiles.
#pragma once

#include <array>
#include <ringlet/actor.hpp>

#ifdef HOST_HEADER
#include <vector>  // line of HOST_HEADER
#elif defined(SYSTEM_HEADER)
#include <unistd.h>  // line of SYSTEM_HEADER
#elif defined(SENT_CONTAINER) || defined(ANSWERED_CONTAINER)
#include <ringlet/containers.hpp>
#elif defined(EIGEN)
#include <Eigen/Dense>  // line of EIGEN
#elif defined(HOST_FUNCTION)
#include <cstdlib>
inline int roll() { return std::rand(); }  // line of HOST_FUNCTION
#endif

void defined_elsewhere();  // line of UNDEFINED_FUNCTION

struct Ping {};
struct Pong {};

struct Player {
  void on(Ping /*ping*/) {}
#ifdef WRONG_MESSAGE_IN_HANDLER
  void on(ringlet::Context<Player>& ctx, int /*n*/) { ctx.tell(ctx.self(), Pong{}); }
#elif defined(NO_TIMERS)
  void on(ringlet::Context<Player>& ctx, int /*n*/) { ctx.after(ringlet::forever, Ping{}); }
#elif defined(NO_CONSTANTS)
  void on(ringlet::Context<Player>& ctx, int /*n*/) { ctx.constants(); }
#elif defined(NO_TIMELINE)
  void on(ringlet::Context<Player>& ctx, int /*n*/) { ctx.schedule(Ping{}, 1); }
#elif defined(FRACTIONAL_TICK)
  static constexpr ringlet::Traits traits{.timeline = true};
  void on(ringlet::Context<Player>& ctx, int n) { ctx.schedule(n, 0.5); }
#elif defined(TIMELINE_WITH_TIMERS)
  static constexpr ringlet::Traits traits{.timers = true, .timeline = true};
  void on(int /*n*/) {}
#elif defined(ANSWERED_CONTAINER)
  ringlet::String on(int /*n*/) { return "text"; }
#elif defined(WRITING_TEAM)
  static constexpr ringlet::Traits traits{.team = ringlet::TeamSize::warp};
  void on(ringlet::Team<Player>& /*team*/, int n) { y = n; }
#elif defined(UNDEFINED_FUNCTION)
  void on(int /*n*/) { defined_elsewhere(); }
#else
  void on(int /*n*/) {}
#endif
#ifdef TWO_HANDLERS
  void on(ringlet::Context<Player>& /*ctx*/, Ping /*ping*/) {}
#endif
#ifdef TRAITS_AS_A_FIELD
  ringlet::Traits traits{.timers = true};
#endif
#ifdef WRONG_HOOK
  void on_start(int /*n*/) {}
#endif
#ifdef NOT_COPYABLE
  ~Player() {}
#endif
#ifdef TOO_LARGE
  void on(const std::array<char, 65537>& /*message*/) {}
#endif
#ifdef SENT_CONTAINER
  void on(const ringlet::Vector<int>& /*values*/) {}
#endif
#ifdef POINTER
  void on(const char* /*text*/) {}
#endif
#if defined(HOST_ONLY_CALL) && defined(__CUDACC_RTC__)
  void write() { puts_on_the_host(); }  // line of HOST_ONLY_CALL
#endif
#if defined(OTHER_SIZE) && defined(__CUDACC_RTC__)
  long extra;
#endif
#if defined(OTHER_ORDER) && defined(__CUDACC_RTC__)
  float x;
  int y;
#else
  int y;
  float x;
#endif
#ifdef PRIVATE_HOOK
 private:
  void on_stop() {}
#endif
};

#if defined(NO_HANDLER)
RINGLET_ACTOR(Player, Ping, double);  // line of NO_HANDLER
#elif defined(TOO_LARGE)
RINGLET_ACTOR(Player, std::array<char, 65537>);
#elif defined(SENT_CONTAINER)
RINGLET_ACTOR(Player, ringlet::Vector<int>);
#elif defined(POINTER)
RINGLET_ACTOR(Player, const char*);
#elif !defined(UNDECLARED)
RINGLET_ACTOR(Player, Ping, int);  // line of OTHER_SIZE, line of OTHER_ORDER
#endif

#ifdef UNNAMED_NAMESPACE
namespace {
struct Hidden {
  void on(Ping /*ping*/) {}
};
RINGLET_ACTOR(Hidden, Ping);  // line of UNNAMED_NAMESPACE
}  // namespace
#endif
