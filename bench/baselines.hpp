// What the hardware does with no framework. Each checks its result, and each kernel ends by itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace bench::baseline {

/// Runs `drive` while one GPU thread copies `request` to `reply` whenever it changes. Each `place`
/// puts the two on other pages.
void with_echo(std::size_t place,
               const std::function<void(volatile std::uint64_t& request,
                                        const volatile std::uint64_t& reply)>& drive);

/// Nanoseconds for a store on one SM to be seen on another: the mean over many pairs.
double l2_hop_nanoseconds();

/// Messages per second among 2^20 mailboxes, from a kernel that steps them all in lock step.
double lock_step_rate();

/// 16-byte slots per second from one host thread that publishes each singly to a block that sums
/// them.
double single_stream_rate();

enum class Toward { gpu, host };

/// Bytes per second that kernels can read from pinned memory or write to it, with the best number
/// of blocks.
double link_bytes_per_second(Toward direction);

enum class Launcher { kernel, graph };

/// Totals in device memory, with a launch for each addition. It answers through pinned memory.
class Accumulators {
 public:
  explicit Accumulators(Launcher launcher);
  ~Accumulators();

  void add(std::uint32_t index, std::uint64_t amount);
  /// Spins until the last addition has given its total.
  std::uint64_t await_total() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bench::baseline
