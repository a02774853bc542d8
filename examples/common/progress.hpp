// Waiting for a timeline's run, with a progress bar.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <ringlet/ringlet.hpp>
#include <string>

namespace example {

/// Waits for the run, and throws what it throws. If that takes a while and the standard error is a
/// terminal, it shows a bar there. `part_done()` is from 0 to 1.
inline void await_run(const ringlet::Timeline& timeline, ringlet::Future<void> run,
                      const std::function<double()>& part_done) {
  constexpr int width = 40;
  bool is_shown = false;
  while (isatty(STDERR_FILENO) != 0 && !run.wait_for(std::chrono::milliseconds{250})) {
    const double part = std::clamp(part_done(), 0.0, 1.0);
    const std::string bar(static_cast<std::size_t>(part * width), '#');
    std::fprintf(stderr, "\r[%-*s] %3.0f%%  %.1f M events", width, bar.c_str(), 100 * part,
                 static_cast<double>(timeline.progress().events) / 1e6);
    is_shown = true;
  }
  if (is_shown) std::fputs("\r\033[K", stderr);
  run.get();
}

/// Runs the timeline up to `end` in that way.
inline void run_until(ringlet::Timeline timeline, ringlet::Tick end) {
  await_run(timeline, timeline.run_until(end),
            [&] { return static_cast<double>(timeline.now()) / static_cast<double>(end); });
}

}  // namespace example
