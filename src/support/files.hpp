#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ringlet::detail {

/// Nothing if the file cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

enum class Readers { anyone, owner };

/// Readers see the old file or the whole new one. Throws std::filesystem::filesystem_error.
void replace_file(const std::filesystem::path& path, std::string_view contents,
                  Readers readers = Readers::anyone);

}  // namespace ringlet::detail
