#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// Binaries on disk, one file each: a line with a checksum, and then a
/// CacheEntry. An entry is used only if its inputs are equal and its checksum holds.
/// Files are replaced whole and may vanish at any time, so threads and processes need no lock.
class DiskCache {
 public:
  explicit DiskCache(const gpu::CompilerOptions& options);

  /// Empty if nothing is cached.
  const std::filesystem::path& folder() const { return folder_; }

  /// Null if there is none.
  BinaryRef find(const std::string& inputs) const;
  /// Returns how many entries went to make room. A folder that cannot be used costs a warning.
  std::size_t store(const std::string& inputs, const BinaryState& binary) const;
  void clear() const;
  /// Sets `entries` and `bytes`.
  void measure(gpu::CacheStatistics& statistics) const;

 private:
  struct File {
    std::filesystem::file_time_type used;
    std::filesystem::path path;
    std::size_t bytes;
  };

  std::filesystem::path entry_for(const std::string& inputs) const;
  bool is_private() const;
  /// Ours alone, with any that a writer left unfinished; the most recently used first.
  std::vector<File> files() const;
  std::size_t trim() const;

  std::filesystem::path folder_;
  std::size_t cap_;
};

}  // namespace ringlet::detail
