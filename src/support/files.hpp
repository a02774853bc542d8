#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ringlet::detail {

/// Nothing if the file cannot be read.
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

enum class Readers { anyone, owner };

/// A new file that takes the place of an old one whole, or not at all. Its calls throw
/// std::filesystem::filesystem_error.
class Replacement {
 public:
  Replacement(std::filesystem::path path, Readers readers);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  void write(std::span<const std::byte> bytes);
  void commit();
  /// It also outlasts a loss of power.
  void commit_durably();

  /// Those that killed processes have left. A living one's commit then fails.
  static void remove_unfinished(const std::filesystem::path& path);

 private:
  void must(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path partial_;
  int file_;
};

/// Readers see the old file or the whole new one. Throws std::filesystem::filesystem_error.
void replace_file(const std::filesystem::path& path, std::string_view contents,
                  Readers readers = Readers::anyone);

}  // namespace ringlet::detail
