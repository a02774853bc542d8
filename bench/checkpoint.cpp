#include <unistd.h>

#include "actors.hpp"
#include "rows.hpp"
#include "timing.hpp"

namespace bench {

std::vector<Row> measure_checkpoint() {
  constexpr std::uint32_t count = (1U << 30) / sizeof(Accumulator);
  const auto file =
      std::filesystem::temp_directory_path() / ("ringlet-bench-" + std::to_string(getpid()));
  ringlet::Ref<Accumulator> last;
  ringlet::CheckpointInfo written{};
  double writing = 0;
  {
    ringlet::System system{on_gpu};
    last = system.spawn<Accumulator>(count, {7})[count - 1];
    system.ask(last, Add{1}).get();
    const auto start = Clock::now();
    written = system.checkpoint(file);
    writing = seconds_since(start);
  }
  const auto start = Clock::now();
  ringlet::System system{on_gpu};
  system.restore<Accumulator>(file);
  const std::uint64_t total = system.ask(last, Add{1}).get();
  const double restoring = seconds_since(start);
  std::filesystem::remove(file);
  require(total == 9 && written.bytes > 1U << 30, "a restored state");
  return {{"checkpoint_pause_ms", written.pause.count() / 1e6, 0, "ms"},
          {"  until it is on the disk", writing * 1e3, 0, "ms"},
          {"  restoring it", restoring * 1e3, 0, "ms"}};
}

}  // namespace bench
