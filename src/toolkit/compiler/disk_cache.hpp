// The cache of compiled binaries on disk, which all of a user's processes share.
//
// The CPU backend keeps its object files here too, in the place of an entry's cubin.
//
// Each entry is one file, named by a hash of its inputs. It holds a line with a checksum, and then
// a CacheEntry. The file's modification time records its last use, and the least recently used
// files go when the folder is over its limit. Any thread of any process may use the cache, and none
// takes a lock. The races:
// - Two writers may store one entry, or a reader may come during a write. A file is written under
//   another name and then renamed, so a reader sees one whole entry or none.
// - Another process may remove a file at any time. That is only a miss.
// - Trimming may come across another writer's partial file. It leaves those alone for ten minutes.
//
// An entry is used only if its checksum holds and its inputs are equal, so damage and colliding
// hashes are misses too.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

class DiskCache {
 public:
  explicit DiskCache(const gpu::CompilerOptions& options);

  /// Returns an empty path if the cache is turned off.
  const std::filesystem::path& folder() const { return folder_; }

  /// Returns the binary for those inputs, or null.
  BinaryRef find(const std::string& inputs) const;
  /// Returns how many entries were evicted to make room. If the folder cannot be used, it only logs
  /// a warning.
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
  /// Lists the cache's own files, the most recently used first. That includes partial files that a
  /// writer has abandoned.
  std::vector<File> files() const;
  std::size_t trim() const;

  std::filesystem::path folder_;
  std::size_t cap_;
};

}  // namespace ringlet::detail
