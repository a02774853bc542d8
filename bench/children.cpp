#include "children.hpp"

#include <iterator>
#include <sstream>

#include "support/files.hpp"
#include "support/process.hpp"
#include "timing.hpp"

namespace bench {

std::filesystem::path beside_this_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

std::vector<double> numbers_from(const std::vector<std::string>& command) {
  const ringlet::detail::TemporaryFolder folder;
  const auto output = folder.path() / "output";
  const bool ran = ringlet::detail::run_program(command, output, {});
  const std::string text = ringlet::detail::read_file(output).value_or("");
  // A launcher may have warned of something first.
  std::istringstream last_line{text.substr(text.rfind('\n', text.size() - 2) + 1)};
  std::vector<double> numbers{std::istream_iterator<double>{last_line}, {}};
  require(ran && !numbers.empty(), command.back() + ": " + text);
  return numbers;
}

double caf_seconds(const std::string& workload, std::uint32_t copies, std::uint32_t length) {
  const auto program = beside_this_program("ringlet-bench-caf");
  if (!exists(program)) return 0;
  const auto with = [&](const char* workers) {
    return numbers_from(
        {program, workers, std::to_string(copies), std::to_string(length), workload})[0];
  };
  return std::min(with("sleeping"), with("spinning"));
}

}  // namespace bench
