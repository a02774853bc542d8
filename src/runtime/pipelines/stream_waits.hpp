// Streams that wait for asks to end.
//
// A stream waits on the ask's reply cell, so a handler's answer releases it with no host thread on
// the way. But while it waits, CUDA may hold back every later launch: behind a cudaFree, a module
// load or a kernel's first launch, or in a hardware queue that both streams share. The leases that
// should bring the answer would never start. So each wait is followed, in the same stream, by a
// fallback launch: a lease that normally leaves at once. If the launch thread's leases stall, the
// stream is let through early, and the fallback launch runs the actors until the answer has come.
#pragma once

#include <list>
#include <mutex>
#include <ringlet/gpu/device.hpp>
#include <thread>

#include "runtime/leases.hpp"

namespace ringlet::detail {

/// Any thread may call it. Its own thread never calls CUDA, which might block just when it is
/// needed.
class StreamWaits {
 public:
  static constexpr std::size_t most_waits = 2048;

  /// `leases` may be null unless the system has one node.
  StreamWaits(Host& host, Leases* leases, gpu::Device device);
  /// The mailbox must have finished. Waits until each stream is past its waits.
  ~StreamWaits();

  /// The words in pinned memory through which one wait's stream and the host signal each other.
  struct Signals {
    Word released;  ///< The stream waits on this if it has no reply cell to itself.
    u32 passed;     ///< The stream sets this once it is past the wait and its fallback launch.
  };

  struct GiveBack {
    StreamWaits* waits;
    void operator()(Signals* signals) const noexcept;
  };
  /// The parts of a wait that can time out, so a caller reserves them before it sends.
  struct Place {
    std::unique_ptr<Signals, GiveBack> signals;
    Lease lease;               ///< For the fallback launch.
    std::optional<Node> node;  ///< Only a lone GPU has fallback launches.
  };

  /// Takes a place, waiting for one if all are in use. Throws Timeout after `tell_timeout`, or if
  /// another thread keeps a Hold for `pause_timeout`.
  Place reserve();
  /// It reserves a place if it needs one and is given none. The device's context must be current.
  void add(gpu::StreamRef stream, Ask& ask, std::optional<Place> reserved = {});

 private:
  struct Wait {
    AskHandle ask;
    std::size_t place;  ///< An index into `signals_` and `verdicts_`.
    Word* awaited;
    std::optional<Node> fallback{};  ///< The node as the fallback launch was given it.
    bool released = false;
    bool fallback_requested = false;
  };

  void enqueue(gpu::StreamRef stream, const Word& awaited, std::size_t place,
               const std::optional<Node>& node, const Lease& lease);
  void watch();
  /// Releases the waits that have ended, requests fallback launches if the leases have stalled, and
  /// frees the places of passed waits. Returns the time by which it must be called again.
  Deadline poll();
  void release_if_ended(Wait& wait, Deadline now);
  bool leases_stalled(Deadline now);

  Host& host_;
  Leases* leases_;
  gpu::Device device_;
  Memory signals_;
  Memory verdicts_;
  std::atomic<u64> serial_ = 0;

  std::mutex mutex_;
  std::vector<std::size_t> free_places_;
  std::list<Wait> waits_;
  std::optional<u32> awaited_lease_;
  Deadline awaited_since_;

  std::atomic<bool> closing_ = false;
  std::thread watcher_;
};

}  // namespace ringlet::detail
