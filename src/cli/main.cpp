// The `ringlet` command: parses the command line, and calls a subcommand from commands.hpp.
#include <CLI/CLI.hpp>
#include <ringlet/error.hpp>

#include "cli/commands.hpp"
#include "cli/gpu_tools.hpp"

namespace ringlet::cli {
namespace {

struct Arguments {
  Source source;
  RunOptions run;
  std::string backend;
  std::string architecture;
  std::string cache_action = "show";
  std::filesystem::path path;
};

CLI::App& add_with_source(CLI::App& app, const char* name, const char* purpose, Source& source) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.add_option("FILE", source.file, "A header with actors")->required();
  command.add_option("-I,--include", source.include_paths, "Also look for headers here")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
  command.add_option("-D,--define", source.defines, "Define a macro")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  return command;
}

CLI::App& add_run(CLI::App& app, Arguments& given) {
  CLI::App& command =
      add_with_source(app, "run", "Run a header's actors on JSON lines from stdin", given.source);
  command.footer(R"(A line:     {"actor":"Counter","key":7,"message":"Add","body":{"amount":5}}
Its answer: {"line":2,"reply":5}, or {"line":3,"error":"..."}, or none if the handler returns void
What an actor sends to a Recipient field of its state:
            {"actor":"Counter","field":"watch.listener","message":"Alert","body":{"index":7,"total":5}})");
  RunOptions& run = given.run;
  command.add_option("--backend", given.backend, "By default the first GPU, else the CPU")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command.add_option("--capacity", run.capacity, "Actors of each type; by default keyed ones grow")
      ->check(CLI::Range(1, 1 << 28));
  command
      .add_option("--timeout", run.timeout_seconds, "Seconds that a line may take; 30 by default")
      ->check(CLI::Range(0.001, 1e9));
  const auto add_file = [&](const char* name, std::filesystem::path& path, const char* purpose) {
    command.add_option(name, path, purpose)->type_name("FILE");
  };
  add_file("--checkpoint", run.checkpoint,
           "Save the actors here at the end: a new file, or that of --restore");
  add_file("--restore", run.restore, "Start from this checkpoint");
  add_file("--metrics", run.metrics, "Write Prometheus text here when the input ends");
  add_file("--trace", run.trace, "Write a trace for Perfetto here when the input ends");
  const auto set_address = [&run](const std::string& text) {
    try {
      run.listen = ListenAddress::parse(text);
    } catch (const InvalidArgument& error) {
      throw CLI::ValidationError{"--listen", error.what()};
    }
  };
  command
      .add_option_function<std::string>("--listen", set_address,
                                        "Serve /metrics and /health; on 127.0.0.1 by default")
      ->type_name("[HOST:]PORT");
  command.add_flag("--watch", run.watch, "Reload the header whenever it changes");
  command.add_flag("--no-emit", run.no_emit, "Leave the actors' Recipient fields null");
  return command;
}

int dispatch(std::span<char*> words) {
  CLI::App app{"Actors that live on the GPU", "ringlet"};
  app.set_version_flag("--version", "ringlet " RINGLET_VERSION);
  app.require_subcommand(0, 1);
  Arguments given;
  int status = 0;

  bool peers = false;
  app.add_subcommand("doctor", "Show what is installed, and measure a round trip")
      ->callback([&] { status = peers ? doctor_peers() : doctor(); })
      ->add_flag("--peers", peers, "Check messages under load between every pair of GPUs instead");
  app.add_subcommand("new", "Make a project with an actor, a test and its CMake")
      ->callback([&] { new_project(given.path); })
      ->add_option("NAME", given.path, "Its folder")
      ->required();
  add_with_source(app, "check", "Compile a header's actors and describe them", given.source)
      .callback([&] { check(given.source, given.architecture); })
      ->add_option("--architecture", given.architecture, "By default the first GPU's, or sm_90");
  add_with_source(app, "generate", "Print the source of a header's ring kernel", given.source)
      .callback([&] { fmt::print("{}", kernel_source(given.source.settled())); });
  add_run(app, given).callback([&] {
    if (!given.backend.empty())
      given.run.backend = given.backend == "cpu" ? Backend::cpu : Backend::cuda;
    status = run(given.source, given.run);
  });
  app.add_subcommand("cache", "Show or clear the cache of compiled kernels")
      ->callback([&] { show_cache(given.cache_action == "clear"); })
      ->add_option("ACTION", given.cache_action, "By default, show")
      ->check(CLI::IsMember({"show", "clear"}));
  app.add_subcommand("inspect", "Describe a checkpoint")
      ->callback([&] { inspect(given.path); })
      ->add_option("FILE", given.path, "The checkpoint")
      ->required();

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!app.get_subcommands().empty()) return status;
  fmt::print(stderr, "{}", app.help());
  return 2;
}

}  // namespace
}  // namespace ringlet::cli

int main(int argc, char** argv) {
  try {
    const int status = ringlet::cli::dispatch({argv, static_cast<std::size_t>(argc)});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::fputs("ringlet: standard output could not be written\n", stderr);
  } catch (const ringlet::CompileError& error) {
    std::fprintf(stderr, "%s\n", error.what());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ringlet: %s\n", error.what());
  }
  return 1;
}
