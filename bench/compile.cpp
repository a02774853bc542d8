// What `ringlet_add_actors` takes, from an empty cache and after a change to one header.
#include <fmt/format.h>

#include "children.hpp"
#include "rows.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "timing.hpp"

namespace bench {
namespace {

/// A folder with a header for each of some actor types, and a compiler's cache of its own.
class ActorProject {
 public:
  explicit ActorProject(std::uint32_t types) : types_(types) {
    for (std::uint32_t header = 0; header < types; ++header) declare(header, header);
  }

  /// Makes that header declare the Follower with that number.
  void declare(std::uint32_t header, std::uint32_t number) const {
    ringlet::detail::replace_file(
        path_of(header),
        fmt::format("#pragma once\n#include \"follower.hpp\"\n"
                    "namespace bench {{ RINGLET_ACTOR(Follower<{}>, Pass, Follow); }}\n",
                    number));
  }

  double seconds_to_compile() const {
    const auto in_folder = [&](const std::string& key) {
      return key + "=" + (folder_.path() / key).string();
    };
    std::vector<std::string> command{"env",
                                     in_folder("RINGLET_CACHE_DIR"),
                                     beside_this_program("ringlet-stubgen"),
                                     in_folder("output"),
                                     in_folder("depfile"),
                                     "anchor=a",
                                     "architecture=native",
                                     "include=" + source_file("").string()};
    for (std::uint32_t header = 0; header < types_; ++header)
      command.push_back("header=" + path_of(header).string());
    const auto start = Clock::now();
    require(ringlet::detail::run_program(command, folder_.path() / "log", {}),
            "the compilation of the actors");
    return seconds_since(start);
  }

 private:
  std::filesystem::path path_of(std::uint32_t header) const {
    return folder_.path() / fmt::format("type_{}.hpp", header);
  }

  ringlet::detail::TemporaryFolder folder_;
  std::uint32_t types_;
};

}  // namespace

std::vector<Row> measure_compile() {
  std::vector<Row> rows;
  for (const std::uint32_t types : {1U, 4U, 16U, 64U}) {
    const ActorProject project{types};
    const double seconds = project.seconds_to_compile();
    rows.push_back({"compile", seconds, 0, "s", types});
    if (types == 1 || types == 64)
      rows.push_back({fmt::format("compile{}_s", types), seconds, 0, "s"});
    if (types == 16) {
      project.declare(7, 63);
      rows.push_back({"recompile_s", project.seconds_to_compile(), 0, "s"});
    }
  }
  return rows;
}

}  // namespace bench
