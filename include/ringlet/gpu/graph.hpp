/// @file
/// Builds, captures, launches and updates CUDA graphs.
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

/// Matches contiguous memory, such as a span, a vector or a DeviceArray.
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

/// Identifies one operation of a Graph.
struct Step {
  std::uint32_t index;  ///< The step's number. Steps count from 0, in the order added.

  /// Compares the indices.
  friend bool operator==(Step, Step) = default;
};

/// As the only entry of `StepOptions::after`, it says that a step waits for nothing.
inline constexpr Step graph_start{0xFFFFFFFF};

/// Names memory that a step reads or writes. It does not own the memory.
class Region {
 public:
  /// Covers all the elements of `range`: a span, a vector or a DeviceArray.
  template <detail::Elements Range>
  Region(const Range& range) : bytes_(std::as_bytes(detail::span_of(range))) {}

  /// Returns the memory as bytes.
  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<const std::byte> bytes_;
};

/// A step's name, and what decides its place in the graph's order.
///
/// A step runs after each earlier step that writes what it reads, or that reads or writes what it
/// writes. A kernel or a call that declares no memory is taken to touch all memory, so the default
/// order is safe. A step with an `after` drops that assumption: it waits only for the steps in
/// `after`, and for those whose declared memory conflicts with its own.
struct StepOptions {
  std::string name{};            ///< The name in `Graph::steps`. Empty means a default.
  std::vector<Step> after{};     ///< Earlier steps to wait for, or just `graph_start`.
  std::vector<Region> reads{};   ///< The memory that the step reads.
  std::vector<Region> writes{};  ///< The memory that the step writes.
};

/// What a step does.
enum class StepKind {
  kernel,  ///< Runs a kernel.
  copy,    ///< Copies memory.
  fill,    ///< Sets memory to a value.
  call,    ///< Calls a function on the host.
  other    ///< Any other node of a captured graph.
};

/// Describes one step, as `Graph::steps` lists it.
struct StepInfo {
  Step step;                ///< The step that is described.
  StepKind kind;            ///< What the step does.
  std::string name;         ///< The name from StepOptions, or a default such as the kernel's name.
  std::vector<Step> after;  ///< The steps that it waits for directly.
};

/// Says which threads may make calls that could spoil a capture, such as `cudaMalloc`.
enum class CaptureMode {
  global,       ///< No thread may.
  this_thread,  ///< Every thread but the capturing one may.
  relaxed,      ///< Every thread may.
};

/// The options of `Graph::capture`.
struct CaptureOptions {
  /// Which threads may make unsafe CUDA calls during the capture.
  CaptureMode mode = CaptureMode::this_thread;
  /// The stream to capture, which cannot be the default stream. If none is given, a new one is
  /// made.
  std::optional<StreamRef> stream{};
  /// The GPU that the graph is for.
  Device device{};
};

/// Counts the use of one GraphInstance, or of all the instances of a Graph.
struct GraphStatistics {
  std::uint64_t launches = 0;          ///< Calls of `launch`, `enqueue` and `run`.
  std::uint64_t timed_runs = 0;        ///< Calls of `run`.
  Duration gpu_time{};                 ///< The total time on the GPU of the timed runs.
  std::uint64_t updates_in_place = 0;  ///< Updates that needed no new instantiation.
  std::uint64_t instantiations = 0;    ///< Instantiations, including each instance's first.
  std::size_t resident_instances = 0;  ///< Instances that hold the driver's resources at present.
};

class Graph;

/// How `GraphInstance::update` applied a change.
enum class Update {
  in_place,       ///< The driver changed the existing instance.
  reinstantiated  ///< The graph had to be instantiated again, which is slower.
};

/// A graph that can be launched, from `Graph::instantiate`. Copies share it.
///
/// Its launches run one after another, even in different streams, unless it is instantiated again
/// between them. An update holds for this instance alone, from its next launch on.
/// @threads Any thread may use it.
class GraphInstance {
 public:
  /// Queues the graph in a stream, and returns without waiting for it.
  /// @param stream The stream that runs the graph.
  /// @return A Completion for this launch.
  Completion launch(StreamRef stream);
  /// Queues the graph like `launch`, but saves the cost of recording a Completion.
  /// @param stream The stream that runs the graph.
  void enqueue(StreamRef stream);

  /// Launches the graph, and waits for it to finish.
  /// @param stream The stream that runs the graph.
  /// @return The time that the graph took on the GPU.
  /// @throws DeviceFault if the GPU has faulted.
  Duration run(StreamRef stream);

  /// Gives a kernel step other arguments, another shape or another kernel.
  /// @param step The kernel step to change.
  /// @param launch What the step launches from now on.
  /// @return Whether the instance was changed in place, or instantiated again.
  /// @throws InvalidArgument if `step` is not a kernel step of this graph, if the kernel is on
  ///   another GPU, or if the graph allocates memory or has conditional nodes.
  Update update(Step step, const Launch& launch);

  /// Replaces all the steps with those that a graph has at present.
  ///
  /// The change is made in place if only the steps' parameters differ. The instance is still
  /// counted and released with the graph that made it.
  /// @param graph The graph whose steps are taken.
  /// @return Whether the instance was changed in place, or instantiated again.
  /// @throws InvalidArgument if `graph` is for another GPU.
  Update update(const Graph& graph);

  /// Returns the GPU that the instance runs on.
  const Device& device() const;
  /// Returns the counts of this instance alone.
  GraphStatistics statistics() const;

 private:
  friend struct detail::GpuAccess;
  explicit GraphInstance(std::shared_ptr<detail::InstanceState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::InstanceState> state_;
};

/// A CUDA graph: steps, and the order in which they run. Copies share it.
///
/// A graph keeps its kernels loaded, and owns none of the memory that its steps use. StepOptions
/// says how steps are ordered. See [Graphs and fusion](docs/graphs.md).
///
/// Each call that adds a step throws InvalidArgument if the graph was captured, if it already has
/// `max_steps` steps, or if `StepOptions::after` names a step that does not exist. See Device for
/// the driver's errors.
/// @code
/// ringlet::gpu::Graph graph{"twice"};
/// graph.fill(x, 1.0f);
/// graph.add(kernel.bind(shape, x.data(), x.size()), {.reads = {x}, .writes = {x}});
/// ringlet::gpu::GraphInstance instance = graph.instantiate();
/// ringlet::Duration gpu_time = instance.run(stream);
/// @endcode
/// @threads Any thread may use it.
class Graph {
 public:
  /// The most steps that can be added to a graph.
  static constexpr std::size_t max_steps = 16384;

  /// Makes a graph with no steps.
  /// @param name The graph's name, for errors and for a GraphLibrary.
  /// @param device The GPU that the graph is for.
  explicit Graph(std::string name, const Device& device = {});

  /// Makes a graph of the work that a function queues in a stream.
  ///
  /// Work in streams that join that one through events is captured too. If `record` throws, the
  /// capture ends, the stream is usable again, and the exception is rethrown.
  /// @param name The graph's name.
  /// @param record Called once, on this thread, with the stream that is being captured.
  /// @param options The stream, the GPU and the capture mode.
  /// @return A graph to which no steps can be added.
  /// @throws InvalidArgument if the stream is the default stream, or if a call spoils the capture.
  static Graph capture(std::string name, const std::function<void(StreamRef)>& record,
                       const CaptureOptions& options = {});

  /// Makes a graph of kernels that run one after another.
  /// @param name The graph's name.
  /// @param launches The kernels, in order.
  /// @return A graph for the GPU of the first kernel.
  /// @throws InvalidArgument if `launches` is empty, or if its kernels are on different GPUs.
  static Graph chain(std::string name, const std::vector<Launch>& launches);

  /// Adds a step that runs a kernel.
  /// @param launch The kernel, with its shape and arguments.
  /// @param options The step's name, the steps that it waits for, and the memory that it uses.
  /// @return The new step.
  /// @throws InvalidArgument if the kernel is loaded on another GPU.
  Step add(const Launch& launch, const StepOptions& options = {});

  /// Adds a step that copies memory. The step declares its own reads and writes.
  ///
  /// Each side is a span, a vector or a DeviceArray, in device or host memory, and both have the
  /// same element type. The memory must outlive the launches, so a temporary that owns it does not
  /// compile.
  /// @param to The memory to write.
  /// @param from The memory to read.
  /// @param options The step's name, and what else it waits for.
  /// @return The new step.
  /// @throws InvalidArgument if the two sides differ in size, or overlap.
  template <detail::Lasting To, detail::Lasting From>
  Step copy(To&& to, From&& from, const StepOptions& options = {}) {
    static_assert(std::is_same_v<const std::remove_pointer_t<decltype(to.data())>,
                                 const std::remove_pointer_t<decltype(from.data())>>,
                  "a copy is between elements of one type");
    return add_copy(std::as_writable_bytes(detail::span_of(to)),
                    std::as_bytes(detail::span_of(from)), options);
  }

  /// Adds a step that sets every element to one value, with a memset. The step declares its own
  /// writes.
  /// @param to A span, a vector or a DeviceArray, whose memory must outlive the launches.
  /// @param value A value that has 1, 2 or 4 bytes, or that repeats such a part of itself, as zero
  ///   does.
  /// @param options The step's name, and what else it waits for.
  /// @return The new step.
  /// @throws InvalidArgument if a memset cannot write the value, or if the GPU cannot reach the
  ///   memory.
  template <detail::Lasting To>
  Step fill(To&& to, const std::remove_pointer_t<decltype(to.data())>& value,
            const StepOptions& options = {}) {
    return add_fill(std::as_writable_bytes(detail::span_of(to)),
                    std::as_bytes(std::span{&value, 1}), options);
  }

  /// Adds a step that calls a function on the host.
  /// @param function Runs on one of the driver's threads at each launch. It must not call CUDA or
  ///   wait. An exception that it throws is logged.
  /// @param options The step's name, the steps that it waits for, and the memory that it uses.
  /// @return The new step.
  /// @throws InvalidArgument if `function` is empty.
  Step call(std::function<void()> function, const StepOptions& options = {});

  /// Returns an instance that can be launched. Steps that are added later do not change it.
  /// @throws InvalidArgument if the driver refuses. A graph that allocates memory or has
  ///   conditional nodes can have only one instance at a time.
  GraphInstance instantiate() const;

  /// Frees the driver's resources of the graph's idle instances.
  ///
  /// Such an instance still works, and keeps its updates: its next launch instantiates it again.
  /// @param unused_for How long an instance must have been unused, to within a few milliseconds.
  /// @return The number of instances that were released.
  std::size_t release_unused(Duration unused_for) const;

  /// Returns the name that the graph was given.
  const std::string& name() const;
  /// Returns the GPU that the graph is for.
  const Device& device() const;
  /// Returns the steps with their dependencies, in the order added.
  std::vector<StepInfo> steps() const;
  /// Returns the sum of the counts of all the graph's instances, including those that were
  /// destroyed.
  GraphStatistics statistics() const;
  /// Returns the steps and their dependencies in Graphviz's DOT language.
  std::string to_dot() const;

 private:
  friend struct detail::GpuAccess;
  explicit Graph(std::shared_ptr<detail::GraphState> state) : state_(std::move(state)) {}

  Step add_copy(std::span<std::byte> to, std::span<const std::byte> from, StepOptions options);
  Step add_fill(std::span<std::byte> to, std::span<const std::byte> value, StepOptions options);

  std::shared_ptr<detail::GraphState> state_;
};

/// Keeps graphs by their names.
/// @threads Any thread may use it.
class GraphLibrary {
 public:
  /// Adds a graph under its own name.
  /// @param graph The graph, which the library shares with the caller.
  /// @throws InvalidArgument if the library already has a graph of that name.
  void add(const Graph& graph);
  /// Returns the graph with a name, or nothing.
  /// @param name The graph's name.
  std::optional<Graph> find(std::string_view name) const;

  /// Removes a graph from the library. Its copies and its instances stay valid.
  /// @param name The graph's name.
  /// @return Whether the library had such a graph.
  bool remove(std::string_view name);
  /// Returns the names of all the graphs, sorted.
  std::vector<std::string> names() const;

  /// Calls `Graph::release_unused` on every graph.
  /// @param unused_for How long an instance must have been unused.
  /// @return The total number of instances that were released.
  std::size_t release_unused(Duration unused_for) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Graph, std::less<>> graphs_;
};

}  // namespace ringlet::gpu
