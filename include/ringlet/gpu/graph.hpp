// CUDA graphs. Any thread may use any of this. Copies of a Graph or a GraphInstance share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <ringlet/gpu/kernel.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace ringlet::detail {

class GraphState;
class InstanceState;

/// A span, a vector or a DeviceArray.
template <class Range>
concept Elements = requires(const Range& range) {
  std::span{range.data(), range.size()};
};

/// A graph uses memory long after the call, so a temporary that owns it would dangle.
template <class Range>
concept Lasting = Elements<Range> &&
    (std::is_lvalue_reference_v<Range> || std::ranges::borrowed_range<Range>);

template <Elements Range>
auto span_of(Range&& range) {
  return std::span{range.data(), range.size()};
}

}  // namespace ringlet::detail

namespace ringlet::gpu {

/// One operation of a graph. Steps are numbered from 0 in the order added.
struct Step {
  std::uint32_t index;

  friend bool operator==(Step, Step) = default;
};

/// As the only entry of `StepOptions::after`, it says that a step waits for nothing.
inline constexpr Step graph_start{0xFFFFFFFF};

/// Memory that a step reads or writes.
class Region {
 public:
  template <detail::Elements Range>
  Region(const Range& range) : bytes_(std::as_bytes(detail::span_of(range))) {}

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<const std::byte> bytes_;
};

/// A step comes after each earlier one that writes what it reads, or reads or writes what it
/// writes. A kernel or a call that declares no memory is taken to touch all of it, except by a step
/// that has an `after`: that one comes after those, and what is declared.
struct StepOptions {
  std::string name{};
  std::vector<Step> after{};
  std::vector<Region> reads{};
  std::vector<Region> writes{};
};

enum class StepKind { kernel, copy, fill, call, other };

struct StepInfo {
  Step step;
  StepKind kind;
  std::string name;
  std::vector<Step> after;
};

/// Which threads may make calls that could spoil a capture, such as `cudaMalloc`.
enum class CaptureMode {
  global,       ///< None.
  this_thread,  ///< All but the capturing one.
  relaxed,      ///< All.
};

struct CaptureOptions {
  CaptureMode mode = CaptureMode::this_thread;
  /// By default, a new one.
  std::optional<StreamRef> stream{};
  Device device{};
};

struct GraphStatistics {
  std::uint64_t launches = 0;
  std::uint64_t timed_runs = 0;  ///< The launches that were by `run`.
  Duration gpu_time{};           ///< Of those together.
  std::uint64_t updates_in_place = 0;
  std::uint64_t instantiations = 0;
  std::size_t resident_instances = 0;
};

class Graph;

enum class Update { in_place, reinstantiated };

/// A graph that can be launched. Its launches run one after another, even in different streams,
/// unless it is instantiated again between them.
/// Updates hold for this instance alone, from its next launch on.
class GraphInstance {
 public:
  Completion launch(StreamRef stream);
  /// Saves the cost of a Completion.
  void enqueue(StreamRef stream);
  /// Launches it, waits for it, and gives the time that it took on the GPU.
  Duration run(StreamRef stream);

  /// Gives a kernel's step other arguments, another shape or another kernel.
  Update update(Step step, const Launch& launch);
  /// Takes the steps that that graph has now, in place if only their parameters differ. It is still
  /// counted and released with the graph that made it.
  Update update(const Graph& graph);

  const Device& device() const;
  GraphStatistics statistics() const;

 private:
  friend struct detail::GpuAccess;
  explicit GraphInstance(std::shared_ptr<detail::InstanceState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::InstanceState> state_;
};

/// Steps and their order. It keeps its kernels loaded, and owns none of the memory that they use.
class Graph {
 public:
  static constexpr std::size_t max_steps = 16384;

  explicit Graph(std::string name, const Device& device = {});

  /// What `record` puts in the stream, and in any that join it through events. If it throws, the
  /// capture ends, the stream is usable again, and the exception goes on.
  static Graph capture(std::string name, const std::function<void(StreamRef)>& record,
                       const CaptureOptions& options = {});
  /// The launches, each after the one before.
  static Graph chain(std::string name, const std::vector<Launch>& launches);

  Step add(const Launch& launch, const StepOptions& options = {});

  /// Either side may be host memory. It declares its own reads and writes, as `fill` does.
  template <detail::Lasting To, detail::Lasting From>
  Step copy(To&& to, From&& from, const StepOptions& options = {}) {
    static_assert(std::is_same_v<const std::remove_pointer_t<decltype(to.data())>,
                                 const std::remove_pointer_t<decltype(from.data())>>,
                  "a copy is between elements of one type");
    return add_copy(std::as_writable_bytes(detail::span_of(to)),
                    std::as_bytes(detail::span_of(from)), options);
  }

  /// A memset. The value has 1, 2 or 4 bytes, or repeats such a part of itself, as zero does.
  template <detail::Lasting To>
  Step fill(To&& to, const std::remove_pointer_t<decltype(to.data())>& value,
            const StepOptions& options = {}) {
    return add_fill(std::as_writable_bytes(detail::span_of(to)),
                    std::as_bytes(std::span{&value, 1}), options);
  }

  /// Runs on a thread of the driver's. It must not call CUDA or wait, and what it throws is logged.
  Step call(std::function<void()> function, const StepOptions& options = {});

  /// Steps that are added later do not change the instance.
  GraphInstance instantiate() const;
  /// Frees the driver's resources of each instance that has not been used for this long, and
  /// returns how many. Such an instance still works: its next launch instantiates it again.
  std::size_t release_unused(Duration unused_for) const;

  const std::string& name() const;
  const Device& device() const;
  std::vector<StepInfo> steps() const;
  /// Of all its instances, past and present.
  GraphStatistics statistics() const;
  /// For Graphviz.
  std::string to_dot() const;

 private:
  friend struct detail::GpuAccess;
  explicit Graph(std::shared_ptr<detail::GraphState> state) : state_(std::move(state)) {}

  Step add_copy(std::span<std::byte> to, std::span<const std::byte> from, StepOptions options);
  Step add_fill(std::span<std::byte> to, std::span<const std::byte> value, StepOptions options);

  std::shared_ptr<detail::GraphState> state_;
};

/// Graphs by their names.
class GraphLibrary {
 public:
  /// Throws InvalidArgument if the name is taken.
  void add(const Graph& graph);
  std::optional<Graph> find(std::string_view name) const;
  /// Whether there was one. Its instances live on.
  bool remove(std::string_view name);
  std::vector<std::string> names() const;

  /// For every graph.
  std::size_t release_unused(Duration unused_for) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Graph, std::less<>> graphs_;
};

}  // namespace ringlet::gpu
