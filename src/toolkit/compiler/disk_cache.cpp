#include "toolkit/compiler/disk_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "toolkit/compiler/cache_entry.hpp"

namespace ringlet::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_extension = ".ringlet";
constexpr std::size_t hash_digits = 16;

std::string hash_of(std::string_view text) {
  return fmt::format("{:0{}x}", std::hash<std::string_view>{}(text), hash_digits);
}

/// The number changes with the format, so that other releases' entries are passed over.
std::string first_line_for(std::string_view body) {
  return fmt::format("ringlet binary 1 {}\n", hash_of(body));
}

fs::path folder_of_this_user() {
  if (const auto folder = environment("RINGLET_CACHE_DIR")) return *folder;
  if (const auto base = environment("XDG_CACHE_HOME")) return fs::path{*base} / "ringlet";
  if (const auto home = environment("HOME")) return fs::path{*home} / ".cache/ringlet";
  return {};
}

}  // namespace

DiskCache::DiskCache(const gpu::CompilerOptions& options) : cap_(options.disk_bytes) {
  if (cap_ != 0)
    folder_ = options.cache_folder.empty() ? folder_of_this_user() : options.cache_folder;
  if (!folder_.empty()) folder_ = fs::absolute(folder_);
}

fs::path DiskCache::entry_for(const std::string& inputs) const {
  return folder_ / hash_of(inputs).append(entry_extension);
}

// Whoever can write an entry can run code in this process, so the folder must be this user's alone.
bool DiskCache::is_private() const {
  struct stat status {};
  return stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

BinaryRef DiskCache::find(const std::string& inputs) const {
  if (!is_private()) return nullptr;
  const fs::path path = entry_for(inputs);
  const std::string entry = read_file(path).value_or("");
  const std::string_view body = std::string_view{entry}.substr(entry.find('\n') + 1);
  if (!entry.starts_with(first_line_for(body))) return nullptr;

  std::optional<CacheEntry> decoded = decode_entry(body);
  if (!decoded || decoded->inputs != inputs) return nullptr;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::make_shared<BinaryState>(std::move(decoded->binary));
}

std::size_t DiskCache::store(const std::string& inputs, const BinaryState& binary) const {
  if (folder_.empty()) return 0;
  const std::string body = encode_entry(inputs, binary);
  const std::string entry = first_line_for(body).append(body);
  if (entry.size() > cap_) return 0;
  try {
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    if (is_private()) {
      replace_file(entry_for(inputs), entry, Readers::owner);
      // The file system's own timestamps are too coarse to order entries by.
      std::error_code ignored;
      fs::last_write_time(entry_for(inputs), fs::file_time_type::clock::now(), ignored);
      return trim();
    }
    log().warn("the kernel was not cached: other users can write to {}", folder_.string());
  } catch (const fs::filesystem_error& error) {
    log().warn("the kernel was not cached: {}", error.what());
  }
  return 0;
}

std::vector<DiskCache::File> DiskCache::files() const {
  std::vector<File> found;
  std::error_code failed;
  for (fs::directory_iterator next{folder_, failed}; next != fs::directory_iterator{};
       next.increment(failed)) {
    const std::string name = next->path().filename();
    if (name.find_first_not_of("0123456789abcdef") != hash_digits ||
        !name.substr(hash_digits).starts_with(entry_extension)) {
      continue;
    }
    std::error_code gone;
    const File file{next->last_write_time(gone), next->path(), next->file_size(gone)};
    const bool being_written =
        !name.ends_with(entry_extension) &&
        fs::file_time_type::clock::now() - file.used < std::chrono::minutes{10};
    if (!gone && !being_written) found.push_back(file);
  }
  std::sort(found.begin(), found.end(),
            [](const File& a, const File& b) { return a.used > b.used; });
  return found;
}

std::size_t DiskCache::trim() const {
  std::size_t bytes = 0;
  std::size_t removed = 0;
  for (const File& file : files()) {
    std::error_code ignored;
    bytes += file.bytes;
    if (bytes > cap_ && fs::remove(file.path, ignored)) ++removed;
  }
  return removed;
}

void DiskCache::clear() const {
  for (const File& file : files()) {
    std::error_code error;
    fs::remove(file.path, error);
    if (error)
      throw Error{fmt::format("{} cannot be removed: {}", file.path.string(), error.message())};
  }
}

void DiskCache::measure(gpu::CacheStatistics& statistics) const {
  for (const File& file : files()) {
    ++statistics.entries;
    statistics.bytes += file.bytes;
  }
}

}  // namespace ringlet::detail
