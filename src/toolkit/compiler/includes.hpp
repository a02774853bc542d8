// Finding the files on disk that a compilation may depend on, for the caches' keys.
#pragma once

#include <map>
#include <optional>
#include <ringlet/gpu/compiler.hpp>
#include <string>

namespace ringlet::detail {

/// Returns, by path, the text of each file outside the toolkit that NVRTC might still look for once
/// the headers are gathered, as for `__has_include` or `#include_next`. NVRTC cannot be asked, so
/// this errs towards too many. Returns nothing if a macro names an included file.
std::optional<std::map<std::string, std::string>> included_files(
    const gpu::CompileRequest& request);

}  // namespace ringlet::detail
