#pragma once

#include <cstddef>
#include <cstdint>

namespace test {

/// What this process holds. The first two are Ringlet's alone, and count from any start.
struct Resources {
  std::int64_t mapped_bytes;
  std::int64_t cuda_objects;  ///< Allocations, modules, streams and events, under a ResourceSpy.
  std::size_t threads;
  std::size_t files;
  std::size_t heap_bytes;  ///< From `malloc`, the driver's too.

  static Resources in_use();
};

/// While it lives, it stands between Ringlet and the driver, if asked to, and the calls that map
/// memory.
class ResourceSpy {
 public:
  explicit ResourceSpy(bool with_driver);
  ~ResourceSpy();
  ResourceSpy(const ResourceSpy&) = delete;
  ResourceSpy& operator=(const ResourceSpy&) = delete;

  /// How many of device, pinned or mapped memory there have been.
  std::int64_t allocations() const;
  /// That many more succeed, and the next one alone fails.
  void fail_after(std::int64_t successes);

 private:
  bool with_driver_;
};

}  // namespace test
