#include "actors.hpp"
#include "children.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {

std::vector<Row> measure_reload() {
  ringlet::System system{on_gpu};
  const auto actors = system.spawn<Accumulator>(actor_count);
  std::uint64_t total = system.ask(actors[0], Add{1}).get();
  const auto start = Clock::now();
  // The define keeps it out of the cache.
  auto reloaded =
      system.reload({.headers = {source_file("actors.hpp")},
                     .defines = {{"STARTED", std::to_string(start.time_since_epoch().count())}}});
  double longest = 0;
  for (int afterwards = 0; afterwards < 1000;) {
    if (reloaded.wait_for(std::chrono::seconds{0}) == std::future_status::ready) ++afterwards;
    const auto asked = Clock::now();
    require(system.ask(actors[0], Add{1}).get() == ++total, "an answer during a reload");
    longest = std::max(longest, seconds_since(asked));
  }
  require(!reloaded.get().actors.empty(), "the reloaded actors");
  return {{"reload_pause_ms", longest * 1e3, 0, "ms"},
          {"  with its compilation", seconds_since(start) * 1e3, 0, "ms"}};
}

}  // namespace bench
