#include "support/files.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>

namespace ringlet::detail {

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream in{path, std::ios::binary};
  if (!in) return std::nullopt;
  std::ostringstream contents;
  contents << in.rdbuf();
  return contents.str();
}

void replace_file(const std::filesystem::path& path, std::string_view contents, Readers readers) {
  std::filesystem::path partial = path;
  partial += ".partial" + std::to_string(std::random_device{}());
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        readers == Readers::owner ? 0600 : 0666);
  std::FILE* out = file < 0 ? nullptr : fdopen(file, "wb");
  const bool written =
      out != nullptr && std::fwrite(contents.data(), 1, contents.size(), out) == contents.size();
  std::error_code error;
  if (out != nullptr && std::fclose(out) == 0 && written) {
    std::filesystem::rename(partial, path, error);
  } else {
    error = {errno != 0 ? errno : EIO, std::generic_category()};
  }
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  throw std::filesystem::filesystem_error{"cannot write", path, error};
}

}  // namespace ringlet::detail
