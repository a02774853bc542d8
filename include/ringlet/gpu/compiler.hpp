// CUDA C++ to cubins, with NVRTC. Nothing here needs a GPU.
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

struct CompileOptions {
  /// Such as "sm_80" or "sm_90a". Empty means the first GPU's, or sm_90 without one.
  std::string architecture{};
  /// Each macro's name and value.
  std::map<std::string, std::string> defines{};
  /// Searched in order. They cannot replace libcu++ or Ringlet's device headers.
  std::vector<std::filesystem::path> include_paths{};
  /// Texts by the name under which they are included. They come before any file.
  std::map<std::string, std::string> headers{};
  bool fast_math = false;
  bool line_info = false;
  /// For each thread, from 16 to 255. Zero leaves it to the compiler.
  unsigned max_registers = 0;
  /// Each kernel records when it starts, for `Completion::started_at`.
  bool timestamps = false;
  /// Passed on as they are.
  std::vector<std::string> nvrtc_options{};
};

struct CompileRequest {
  /// C++20, in which a function with no annotation is a device function.
  std::string source{};
  /// Kernels that must exist, as C++ names them: `scale`, `dsp::fir<float, 8>` or `fill(int*)`.
  /// Naming an instance of a template makes it.
  std::vector<std::string> entry_points{};
  CompileOptions options{};
  /// What errors call the source.
  std::string name = "kernel.cu";
};

/// A compiled source. It never changes, and copies share it.
class Binary {
 public:
  std::span<const std::byte> cubin() const;
  const std::string& architecture() const;
  /// The compiler's warnings.
  const std::string& log() const;

  /// The symbol of the one kernel with that name: an entry point as it was given, a C++ name with
  /// or without its arguments, or a symbol. Throws InvalidArgument if there are none or several.
  std::string mangled_name(std::string_view name) const;
  /// Those of all its overloads and instances.
  std::vector<std::string> mangled_names(std::string_view name) const;
  /// Those of every kernel.
  std::vector<std::string> mangled_names() const;

 private:
  friend struct detail::GpuAccess;
  explicit Binary(std::shared_ptr<const detail::BinaryState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::BinaryState> state_;
};

struct CompilerOptions {
  /// Empty means RINGLET_CACHE_DIR, else `ringlet` in XDG_CACHE_HOME, else in ~/.cache.
  std::filesystem::path cache_folder{};
  /// Past a cap, the entries that were used longest ago go. Zero turns that cache off.
  std::size_t disk_bytes = std::size_t{1} << 30;
  std::size_t memory_bytes = std::size_t{256} << 20;
  /// How many compilations may run at once. Zero means one for each core.
  unsigned threads = 0;
};

struct CacheStatistics {
  std::uint64_t hits = 0;
  std::uint64_t evictions = 0;
  std::size_t entries = 0;
  std::size_t bytes = 0;
};

/// The counts are of this Compiler's requests. The disk's entries and bytes are the whole folder's.
struct CompilerStatistics {
  CacheStatistics memory;
  CacheStatistics disk;
  std::uint64_t compiled = 0;
  std::uint64_t failed = 0;
  std::uint64_t cancelled = 0;  ///< Compilations given up because nobody wanted them any more.
  std::uint64_t joined = 0;     ///< Requests that shared an equal one that was under way.
  Duration compile_time{};
};

/// Compiles through a cache in memory and one on disk. Any thread may call it.
///
/// A request ends with a Binary, or with CompileError, InvalidArgument, BackendUnavailable if there
/// is no NVRTC, or Cancelled as soon as its token is stopped.
class Compiler {
 public:
  explicit Compiler(const CompilerOptions& options = {});
  /// Cancels what is under way.
  ~Compiler();
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;

  Binary compile(const CompileRequest& request, const std::stop_token& stop = {});
  std::future<Binary> compile_async(const CompileRequest& request,
                                    const std::stop_token& stop = {});
  /// In parallel. Each request has its own outcome.
  std::vector<std::future<Binary>> compile_batch(std::span<const CompileRequest> requests,
                                                 const std::stop_token& stop = {});

  /// Looks in both caches, and never compiles.
  std::optional<Binary> find(const CompileRequest& request);

  CompilerStatistics statistics() const;
  /// Empty if nothing is cached on disk.
  const std::filesystem::path& cache_folder() const;
  void clear_memory_cache();
  void clear_disk_cache();

 private:
  std::unique_ptr<detail::CompileQueue> queue_;
};

struct NvrtcInfo {
  bool available = false;
  int major = 0;
  int minor = 0;
  std::string problem;  ///< Why it is not available.
};

NvrtcInfo nvrtc_info();

/// Ringlet's device headers and its replacements for the standard ones. Any source may include
/// them.
std::vector<std::string_view> device_header_names();
std::optional<std::string_view> device_header(std::string_view name);

}  // namespace ringlet::gpu
