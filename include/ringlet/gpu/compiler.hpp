/// @file
/// Compiles CUDA C++ to cubins with NVRTC, through caches. Nothing here needs a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <ringlet/detail/host/gpu_access.hpp>
#include <ringlet/error.hpp>
#include <ringlet/time.hpp>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace ringlet::detail {
struct BinaryState;
class CompileQueue;
}  // namespace ringlet::detail

namespace ringlet::gpu {

/// Says how a source is compiled. Every option is part of the cache key.
struct CompileOptions {
  /// The target, such as `sm_80` or `sm_90a`. Empty means the first GPU's, else `sm_90`.
  std::string architecture{};
  /// The macros to define: each one's name and value.
  std::map<std::string, std::string> defines{};
  /// The folders to search for headers, in order. They cannot replace libcu++ or Ringlet's device
  /// headers.
  std::vector<std::filesystem::path> include_paths{};
  /// Headers in memory: each one's text, by its name. They hide files of the same name.
  std::map<std::string, std::string> headers{};
  /// Passes `--use_fast_math`, which trades accuracy for speed.
  bool fast_math = false;
  /// Adds line numbers to the cubin, for profilers and sanitizers.
  bool line_info = false;
  /// The most registers for each thread, from 16 to 255. Zero leaves the choice to the compiler.
  unsigned max_registers = 0;
  /// Makes each kernel record when it starts, for `Completion::started_at`.
  bool timestamps = false;
  /// Further options, which NVRTC gets unchanged.
  std::vector<std::string> nvrtc_options{};
};

/// A source, and all else that a Compiler needs to compile it.
struct CompileRequest {
  /// The source, in C++20. A function with no annotation is a device function.
  std::string source{};
  /// The kernels that must exist, as C++ names them: `scale`, `dsp::fir<float, 8>` or `fill(int*)`.
  /// Naming an instance of a template instantiates it.
  std::vector<std::string> entry_points{};
  /// The target, the macros, the headers and the compiler's flags.
  CompileOptions options{};
  /// The source's file name in errors and warnings.
  std::string name = "kernel.cu";
};

/// The result of a compilation, which a Module or a Kernel loads. It never changes, and copies
/// share it.
/// @threads Any thread may use it.
class Binary {
 public:
  /// Returns the cubin, which stays valid as long as a copy of this Binary exists.
  std::span<const std::byte> cubin() const;
  /// Returns the architecture that the cubin is for, such as `sm_90`.
  const std::string& architecture() const;
  /// Returns the compiler's warnings.
  const std::string& log() const;

  /// Returns the symbol of the one kernel with a name.
  /// @param name An entry point as it was given, a C++ name with or without its arguments, or a
  ///   symbol.
  /// @throws InvalidArgument if no kernel has that name, or several have.
  std::string mangled_name(std::string_view name) const;
  /// Returns the symbols of all the overloads and template instances with a name, if there are any.
  /// @param name A name in any form that `mangled_name` takes.
  std::vector<std::string> mangled_names(std::string_view name) const;
  /// Returns the symbols of all the kernels.
  std::vector<std::string> mangled_names() const;

 private:
  friend struct detail::GpuAccess;
  explicit Binary(std::shared_ptr<const detail::BinaryState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::BinaryState> state_;
};

/// The options of a Compiler. Past its cap, a cache evicts the least recently used entries.
struct CompilerOptions {
  /// The disk cache's folder. Empty means `$RINGLET_CACHE_DIR`, else `$XDG_CACHE_HOME/ringlet`,
  /// else `~/.cache/ringlet`.
  std::filesystem::path cache_folder{};
  /// The cap of the disk cache. Zero turns that cache off.
  std::size_t disk_bytes = std::size_t{1} << 30;
  /// The cap of the cache in memory. Zero turns that cache off.
  std::size_t memory_bytes = std::size_t{256} << 20;
  /// How many compilations may run at once. Zero means one for each core.
  unsigned threads = 0;
};

/// The use and the contents of one of a Compiler's caches.
struct CacheStatistics {
  std::uint64_t hits = 0;       ///< The requests that this cache answered.
  std::uint64_t evictions = 0;  ///< The entries that were removed to keep under the cap.
  std::size_t entries = 0;      ///< The entries in the cache at present.
  std::size_t bytes = 0;        ///< The total size of those entries.
};

/// Counts what one Compiler has done since it was made.
struct CompilerStatistics {
  CacheStatistics memory;       ///< The cache in memory.
  CacheStatistics disk;         ///< The disk cache. Its entries and bytes cover the whole folder.
  std::uint64_t compiled = 0;   ///< Compilations that succeeded.
  std::uint64_t failed = 0;     ///< Compilations that ended with an error.
  std::uint64_t cancelled = 0;  ///< Compilations given up because no request still wanted them.
  std::uint64_t joined = 0;     ///< Requests that shared an equal one that was under way.
  Duration compile_time{};      ///< The total time of the compilations that succeeded.
};

/// Compiles CUDA C++ with NVRTC, through a cache in memory and one on disk.
///
/// Equal requests that overlap in time compile once. See [The compiler](docs/compiler.md).
/// @code
/// ringlet::gpu::Compiler compiler;
/// ringlet::gpu::Binary binary = compiler.compile(
///     {.source = "__global__ void twice(float* p) { p[threadIdx.x] *= 2; }"});
/// ringlet::gpu::Kernel twice{binary, "twice"};
/// @endcode
/// @threads Any thread may call it.
class Compiler {
 public:
  /// Makes a compiler with an empty cache in memory. Its threads start when requests need them.
  /// @param options The caches' folder and caps, and the number of threads.
  explicit Compiler(const CompilerOptions& options = {});
  /// Ends the requests that are under way with Cancelled, and joins the threads.
  ~Compiler();
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  /// Compiles a source, or finds it in a cache, and waits for the result.
  /// @param request The source and its options.
  /// @param stop Cancels the request when it is stopped.
  /// @return The compiled source.
  /// @throws CompileError if the source does not compile, or lacks an entry point.
  /// @throws InvalidArgument if an option is not valid, or an included file cannot be read.
  /// @throws BackendUnavailable if NVRTC cannot be loaded.
  /// @throws Cancelled as soon as `stop` is stopped.
  Binary compile(const CompileRequest& request, const std::stop_token& stop = {});

  /// Starts to compile a source on one of the compiler's threads.
  /// @param request The source and its options. They are copied.
  /// @param stop Cancels the request when it is stopped.
  /// @return A future that gives the Binary, or throws what `compile` would.
  std::future<Binary> compile_async(const CompileRequest& request,
                                    const std::stop_token& stop = {});

  /// Starts to compile several sources in parallel. One request's failure does not affect the
  /// others.
  /// @param requests The sources and their options. They are copied.
  /// @param stop Cancels all the unfinished requests when it is stopped.
  /// @return A future for each request, in the same order, as from `compile_async`.
  std::vector<std::future<Binary>> compile_batch(std::span<const CompileRequest> requests,
                                                 const std::stop_token& stop = {});

  /// Looks for a request's result in both caches, and never compiles.
  /// @param request The source and its options.
  /// @return The cached Binary, or nothing.
  /// @throws InvalidArgument if an option is not valid, or an included file cannot be read.
  /// @throws BackendUnavailable if NVRTC cannot be loaded.
  std::optional<Binary> find(const CompileRequest& request);

  /// Returns the counts so far. It lists the cache folder to measure the disk cache.
  CompilerStatistics statistics() const;
  /// Returns the disk cache's folder, or an empty path if nothing is cached on disk.
  const std::filesystem::path& cache_folder() const;
  /// Empties the cache in memory. Binaries that were returned stay valid.
  void clear_memory_cache();
  /// Removes the disk cache's entries, including other processes'. Other files in the folder stay.
  /// @throws Error if an entry cannot be removed.
  void clear_disk_cache();

 private:
  std::unique_ptr<detail::CompileQueue> queue_;
};

/// Says whether NVRTC can be used, and its version.
struct NvrtcInfo {
  bool available = false;  ///< Whether NVRTC could be loaded.
  int major = 0;           ///< The major version, or zero if NVRTC is not available.
  int minor = 0;           ///< The minor version, or zero if NVRTC is not available.
  std::string problem;     ///< Why NVRTC is not available, or empty if it is.
};

/// Tries to load NVRTC, and returns its version or the reason for the failure.
/// @threads Any thread may call it.
NvrtcInfo nvrtc_info();

/// Returns the names of the built-in headers, which any source may include. They are Ringlet's
/// device headers and its replacements for the standard ones.
/// @threads Any thread may call it.
std::vector<std::string_view> device_header_names();

/// Returns the text of a built-in header, or nothing if there is none of that name.
/// @param name One of the names that `device_header_names` gives.
/// @threads Any thread may call it.
std::optional<std::string_view> device_header(std::string_view name);

}  // namespace ringlet::gpu
