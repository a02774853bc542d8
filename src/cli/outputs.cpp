#include "cli/outputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <ringlet/error.hpp>

#include "support/files.hpp"

namespace ringlet::cli {
namespace {

using detail::Destination;

Destination writable_destination(const std::filesystem::path& path) try {
  detail::Replacement::check(path);
  return Destination::of(path);
} catch (const std::filesystem::filesystem_error& error) {
  throw InvalidArgument{
      fmt::format("{} cannot be written: {}", path.string(), error.code().message())};
}

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code absent;
  if (exists(a, absent)) return equivalent(a, b, absent);
  return weakly_canonical(absolute(a)) == weakly_canonical(absolute(b), absent);
}

}  // namespace

void check_outputs(const Source& source, const RunOptions& options) {
  std::vector<std::pair<std::string_view, std::filesystem::path>> taken{
      {"the header", source.file},
      {"the input", "/dev/stdin"},
      {"the output", "/dev/stdout"},
      {"stderr", "/dev/stderr"}};
  /// Returns whether it replaces a file that holds something.
  const auto check = [&](std::string_view option, const std::filesystem::path& path) {
    if (path.empty()) return false;
    const Destination destination = writable_destination(path);
    if (!destination.is_replaced()) return false;
    for (const auto& [name, other] : taken) {
      if (same_file(destination.path, other))
        throw InvalidArgument{fmt::format("{} {} would overwrite {}", option, path.string(), name)};
    }
    taken.emplace_back(option, destination.path);
    return destination.kind == Destination::Kind::file && file_size(path) != 0;
  };
  if (check("--checkpoint", options.checkpoint) &&
      !same_file(options.checkpoint, options.restore)) {
    throw InvalidArgument{fmt::format(
        "--checkpoint {0} would overwrite a file that this run does not start from; give "
        "--restore {0} to go on from it, or remove it",
        options.checkpoint.string())};
  }
  taken.emplace_back("--restore", options.restore);
  check("--metrics", options.metrics);
  check("--trace", options.trace);
}

JsonOutput::JsonOutput() : descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  if (descriptor_ < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw std::system_error{errno, std::generic_category(), "standard output or stderr"};
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
}

JsonOutput::~JsonOutput() {
  std::fflush(stdout);
  std::clearerr(stdout);
  dup2(descriptor_, STDOUT_FILENO);
  close(descriptor_);
}

bool JsonOutput::write(std::string_view lines) {
  if (lines.empty()) return error_ == 0;
  const std::lock_guard lock{writing_};
  if (error_ == 0) error_ = detail::write_all(descriptor_, std::as_bytes(std::span{lines})).value();
  return error_ == 0;
}

std::filesystem::path JsonOutput::path() const {
  return fmt::format("/proc/self/fd/{}", descriptor_);
}

bool names_stdout(const std::filesystem::path& path) {
  return Destination::of(path).descriptor == STDOUT_FILENO;
}

}  // namespace ringlet::cli
