// An actor with a container and constants, which macros change.
#pragma once

#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>

#ifndef DIARY_REPEATS
#define DIARY_REPEATS 1
#endif
#ifndef DIARY_FACTOR
#define DIARY_FACTOR int
#endif

namespace test {

struct Diary {
  static constexpr ringlet::Traits traits{.constants = true};
  struct Constants {
    DIARY_FACTOR factor = 1;
    double unused = 0;
  };

  ringlet::Vector<int> days;

  void on(ringlet::Context<Diary>& ctx, float entry) {
    days.push_back(static_cast<int>(entry) * static_cast<int>(ctx.constants().factor));
  }
  /// A negative entry reads past the end.
  void on(int entry) {
    if (entry < 0) days[0] += days[days.size()];
    for (int i = 0; entry >= 0 && i < DIARY_REPEATS; ++i) days.push_back(entry);
  }
};
RINGLET_ACTOR(Diary, int, float);

}  // namespace test
