#include "cli/source.hpp"

#include "runtime/reloader.hpp"

namespace ringlet::cli {

ReloadOptions Source::settled() const {
  ReloadOptions options{{file}, include_paths, {}};
  if (const auto own = prefix() / RINGLET_INCLUDE_FOLDER; is_directory(own))
    options.include_paths.push_back(own);
  for (const std::string& define : defines) {
    const std::size_t equals = define.find('=');
    options.defines[define.substr(0, equals)] =
        equals == std::string::npos ? "1" : define.substr(equals + 1);
  }
  detail::settle(options);
  return options;
}

std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace ringlet::cli
