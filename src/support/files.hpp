// Reading files, and writing them so that a failure leaves the old contents whole.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace ringlet::detail {

/// Returns a regular file's contents, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// A private folder that lasts as long as this object. Throws std::filesystem::filesystem_error.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Writes all the bytes, and waits for a slow reader. A pipe with no reader gives an error, and no
/// SIGPIPE.
std::error_code write_all(int descriptor, std::span<const std::byte> bytes);

/// What a path that is to be written leads to, through any symbolic links.
struct Destination {
  enum class Kind {
    absent,
    file,
    special,     ///< A FIFO or a device.
    descriptor,  ///< An open descriptor of this process, such as /dev/stdout.
  };

  Kind kind;
  std::filesystem::path path;
  int descriptor = -1;

  /// Throws std::filesystem::filesystem_error, for a folder too.
  static Destination of(const std::filesystem::path& path);

  /// Whether writing makes a new file. Otherwise the bytes go into the existing FIFO, device or
  /// descriptor.
  bool is_replaced() const { return kind == Kind::absent || kind == Kind::file; }
};

/// Who may read a new file. With `anyone`, the old file's permissions decide, or else the umask.
enum class Readers { anyone, owner };

/// A new file that takes the place of an old one whole, or not at all. It gets the old one's
/// permissions, and its owner if the process may give files away. A symbolic link stays, and its
/// target is replaced. A FIFO, a device or an open descriptor is written into instead.
///
/// Its calls throw std::filesystem::filesystem_error.
class Replacement {
 public:
  /// For a FIFO, it waits until there is a reader.
  Replacement(std::filesystem::path path, Readers readers);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  void write(std::span<const std::byte> bytes);
  /// Passes over that many bytes, which are zero unless someone else writes them.
  void skip(std::size_t bytes);
  /// The new file's path until the commit. It is empty for a FIFO, a device or a descriptor.
  const std::filesystem::path& partial() const { return partial_; }
  void commit();
  /// Commits and syncs, so that the file outlasts a loss of power. If only the folder's sync fails,
  /// it throws with the new file in place.
  void commit_durably();

  /// Throws if the path could not be written now. It changes nothing, and opens no FIFO.
  static void check(const std::filesystem::path& path);
  /// Removes the partial files that killed processes have left for that path. If a living process
  /// is still writing one, its commit fails.
  static void remove_unfinished(const std::filesystem::path& path);

 private:
  void discard();

  std::filesystem::path path_;
  Destination destination_;
  std::filesystem::path partial_;  ///< Empty unless the destination is replaced.
  int file_ = -1;
};

/// Writes what `next()` gives into an existing file from `offset` on, until that is empty, and
/// syncs it. Returns false if it cannot open the file. Throws std::filesystem::filesystem_error.
bool write_into(const std::filesystem::path& path, std::uint64_t offset,
                const std::function<std::span<const std::byte>()>& next);

/// Writes and commits a Replacement in one call. Throws std::filesystem::filesystem_error.
void replace_file(const std::filesystem::path& path, std::string_view contents,
                  Readers readers = Readers::anyone);

}  // namespace ringlet::detail
