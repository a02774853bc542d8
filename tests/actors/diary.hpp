// An actor with a container, whose handler a macro changes.
#pragma once

#include <ringlet/actor.hpp>
#include <ringlet/containers.hpp>

#ifndef DIARY_REPEATS
#define DIARY_REPEATS 1
#endif

namespace test {

struct Diary {
  ringlet::Vector<int> days;

  /// A negative entry reads past the end.
  void on(int entry) {
    if (entry < 0) days[0] += days[days.size()];
    for (int i = 0; entry >= 0 && i < DIARY_REPEATS; ++i) days.push_back(entry);
  }
};
RINGLET_ACTOR(Diary, int);

}  // namespace test
