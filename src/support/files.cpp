#include "support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <utility>

namespace ringlet::detail {
namespace {

constexpr const char* partial_infix = ".partial";

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return "." / file.parent_path();
}

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream in{path, std::ios::binary};
  if (!in) return std::nullopt;
  std::ostringstream contents;
  contents << in.rdbuf();
  return contents.str();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = absolute(std::filesystem::temp_directory_path()) / "ringlet-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::filesystem::filesystem_error{"cannot make", name, {errno, std::generic_category()}};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Replacement::Replacement(std::filesystem::path path, Readers readers)
    : path_(std::move(path)),
      partial_(path_.string() + partial_infix + std::to_string(std::random_device{}())),
      file_(open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                 readers == Readers::owner ? 0600 : 0666)) {
  must(file_ >= 0);
}

Replacement::~Replacement() {
  if (file_ >= 0) close(file_);
  unlink(partial_.c_str());
}

void Replacement::must(bool succeeded) const {
  if (succeeded) return;
  const std::error_code error{errno, std::generic_category()};
  throw std::filesystem::filesystem_error{"cannot write", path_, error};
}

void Replacement::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_, bytes.data(), bytes.size());
    must(written >= 0 || errno == EINTR);
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void Replacement::commit() {
  must(close(std::exchange(file_, -1)) == 0);
  must(std::rename(partial_.c_str(), path_.c_str()) == 0);
}

void Replacement::commit_durably() {
  must(fsync(file_) == 0);
  commit();
  file_ = open(folder_of(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // The file has been replaced by now, and not every folder can be synced.
  if (file_ >= 0) fsync(file_);
}

void Replacement::remove_unfinished(const std::filesystem::path& path) {
  const std::string start = path.filename().string() + partial_infix;
  for (const auto& entry : std::filesystem::directory_iterator{folder_of(path)}) {
    const std::string name = entry.path().filename();
    if (name.size() > start.size() && name.starts_with(start) &&
        name.find_first_not_of("0123456789", start.size()) == std::string::npos) {
      unlink(entry.path().c_str());
    }
  }
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Readers readers) {
  Replacement file{path, readers};
  file.write(std::as_bytes(std::span{contents}));
  file.commit();
}

}  // namespace ringlet::detail
