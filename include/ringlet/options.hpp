/// @file
/// The settings of a `System`: its backend, its nodes, its sizes and its timeouts.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ringlet/time.hpp>
#include <string_view>
#include <vector>

namespace ringlet {

/// What runs the actors.
enum class Backend {
  /// The backend that `RINGLET_BACKEND` names; else the GPU if it can run the actors; else the CPU.
  automatic,
  /// Threads on the host.
  cpu,
  /// An NVIDIA GPU.
  cuda,
};

/// Returns a backend's name: "automatic", "cpu" or "cuda".
///
/// @param backend The backend.
std::string_view to_string(Backend backend);

/// One [node](docs/nodes.md) of a system: a GPU, or some CPU threads.
///
/// A device that is listed several times in `Options::nodes` is shared between those nodes.
struct NodeSpec {
  Backend backend = Backend::cpu;  ///< `cpu` or `cuda`, and never `automatic`.
  int device = 0;                  ///< The CUDA device's ordinal. A CPU node ignores it.
};

/// The settings of a `System`.
///
/// Set the fields by name, since later releases may add more. The `System` constructor throws
/// `InvalidArgument` for a value that is out of range. Any `std::chrono` duration serves as a
/// timeout, and `forever` means none. See [Running a system](docs/system.md).
///
/// @code
/// ringlet::System system{{.gpu_share = 0.5, .ask_timeout = std::chrono::seconds{2}}};
/// @endcode
struct Options {
  /// What runs the actors, unless there is a list of `nodes`.
  Backend backend = Backend::automatic;
  /// The CUDA device's ordinal.
  int device = 0;
  /// The part of the GPU's SMs that get a block of the actors' kernel: above 0, and at most 1.
  double gpu_share = 1.0;
  /// The number of threads of each CPU node, up to 1,024. With zero, the CPU nodes share all the
  /// usable cores but one.
  unsigned cpu_threads = 0;

  /// Up to 32 [nodes](docs/nodes.md) to run on, in place of `backend` and `device`.
  ///
  /// If the list is empty and `backend` is `automatic`, it is read from `RINGLET_NODES`. Each node
  /// has the whole of every size in these options, except `max_timers`, which is divided evenly.
  std::vector<NodeSpec> nodes{};
  /// Whether GPUs that are able to do so write straight into each other's memory. Otherwise their
  /// messages go through pinned memory.
  bool peer_access = true;

  /// A cap on the memory of queued messages, from 256 KiB to 16 GiB. A GPU allocates it at start.
  ///
  /// Without one, the queues start at 128 MiB. They grow up to 16 GiB while a GPU has memory, or to
  /// half of the host's memory on the CPU. Limits that are stated as a part of `queue_bytes` then
  /// take it as 512 MiB.
  ///
  /// Host senders wait once a quarter is in use, and a handler's send that finds no room is a
  /// [loss](docs/losses.md). A message takes one 16-byte slot for its first 8 bytes, and one for
  /// each 12 after that.
  std::optional<std::size_t> queue_bytes{};

  /// The size of each host sender's lane, which is a ring buffer in pinned memory.
  ///
  /// It is a power of two from 1 KiB to 1 GiB, and must hold the slots of the largest message that
  /// the host sends. A 64 KiB message needs 128 KiB.
  std::size_t lane_bytes = std::size_t{2} << 20;

  /// How long the actors' kernel runs before it lets other CUDA calls through, from 20 us to 1 s.
  Duration lease = std::chrono::milliseconds{3};
  /// How long an idle system keeps polling. It then parks, and launches no kernel until a send or a
  /// timer wakes it.
  Duration park_after = std::chrono::milliseconds{10};

  /// How long a send waits for room without progress, before it throws `MailboxFull`.
  Duration tell_timeout = std::chrono::seconds{10};
  /// How long a future waits for its answer, unless the ask gives a timeout of its own.
  Duration ask_timeout = std::chrono::seconds{30};

  /// How long calls such as `spawn`, `states` and `pause` wait before they throw `Timeout`.
  ///
  /// It limits the wait for running handlers to return, and the wait for a backlog of earlier sends
  /// that does not shrink.
  Duration pause_timeout = std::chrono::seconds{30};
  /// How long `System::shutdown`, and so the destructor, waits for a backlog that does not shrink.
  Duration shutdown_timeout = std::chrono::seconds{5};
  /// How long a handler may run before it is reported as [stuck](docs/faults.md); at least 1 ms.
  /// The destructor does not wait for a stuck handler.
  Duration handler_deadline = std::chrono::seconds{10};
  /// Whether a GPU's `DeviceFault` names the handler, as with `RINGLET_DEBUG=1`. The kernel is then
  /// compiled at start and runs one handler at a time, which is far slower.
  bool debug = false;
  /// One message in about this many, up to 2^31, is timed for `System::metrics`. Zero turns
  /// sampling off.
  std::uint32_t sample_every = 1024;

  /// The cap on timers and unanswered requests between actors, together, from 1 to 2^26. Their
  /// table grows as it is needed.
  std::size_t max_timers = std::size_t{1} << 26;
  /// The cap on monitors, from 1 to 2^28. Each subscription of an actor that can end counts as one
  /// too. Their table grows as it is needed.
  std::size_t max_monitors = std::size_t{1} << 28;

  /// The size of each of the three rings for [packed messages](docs/messagepack.md) over 8 KiB: to
  /// the actors, between them, and to the host.
  ///
  /// It is a multiple of 1 KiB, from 64 KiB to 2 GiB, and one message may take half. The memory is
  /// taken when an actor type, an inbox or a service first needs it.
  std::size_t body_bytes = std::size_t{64} << 20;

  /// The stack that each GPU thread gets for recursive calls, up to 256 KiB. If any handler
  /// recurses, the driver reserves it for every thread that the GPU can hold.
  std::size_t recursion_bytes = std::size_t{16} << 10;

  /// A cap on the heap, from 256 KiB to 512 GiB. The heap holds the elements of
  /// [containers](docs/containers.md), the answers of reductions and the subscribers of topics.
  ///
  /// Without one, the heap grows while a GPU has memory, or to half of the host's memory on the
  /// CPU.
  std::optional<std::size_t> heap_bytes{};
};

}  // namespace ringlet
