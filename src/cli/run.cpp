// `ringlet run`: it serves the input's lines, lets the actors come to rest, and saves.
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <ringlet/error.hpp>
#include <set>

#include "backend/cpu/handler_faults.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/request.hpp"
#include "cli/versions.hpp"
#include "support/deadline.hpp"
#include "support/files.hpp"

namespace ringlet::cli {
namespace {

/// One run of the command. If a step fails, the later steps still save what they can.
class Run {
 public:
  Run(const RunOptions& options, const Versions& versions, const AnswerOutput& output,
      StopRequest& stop)
      : options_(options),
        versions_(versions),
        output_(output),
        stop_(stop),
        timeout_(options.timeout_seconds),
        system_({.backend = options.backend, .tell_timeout = timeout_, .ask_timeout = timeout_}),
        directory_(system_, options.capacity),
        printer_(output.descriptor(), stop) {
    if (!options.restore.empty()) directory_.restore(options.restore, versions.latest());
    if (!options.trace.empty()) system_.start_trace();
  }

  System& system() { return system_; }

  /// Sends the lines and waits for their answers, until the input ends or a stop is requested.
  void serve() {
    attempt([&] { send_lines(); });
    stop_.wait([&](Duration step) { return printer_.finish(step); });
  }

  /// Saves, prints what is left, and shuts down. Returns the exit status.
  int end() {
    attempt([&] { wait_until_idle(); });
    save(/*to_stdout=*/false);
    const bool printed = print_the_rest();
    if (printed) save(/*to_stdout=*/true);
    if (stop_.signal() != 0)
      notes_.push_back(
          fmt::format("stopped by SIG{} after line {}", sigabbrev_np(stop_.signal()), last_line_));
    show_notes();
    system_.shutdown(Shutdown::cancel);
    const bool failed = failed_ || printer_.saw_bad_line();
    const int status = stop_.signal() != 0 ? 128 + stop_.signal() : failed ? 1 : 0;
    // The printer may be in a write that never returns.
    if (!printed) std::_Exit(status);
    return status;
  }

 private:
  /// The reports are limited, since losses can go on for as long as the actors run.
  static constexpr std::size_t most_losses_shown = 5;
  static constexpr int most_checkpoint_attempts = 100;

  void send_lines() {
    LineReader input{stop_};
    while (const auto line = input.next()) {
      last_line_ = line->number;
      try {
        printer_.push(send_request(*line, versions_.latest(), directory_, system_));
      } catch (const DeviceFault& fault) {
        printer_.push({.line = line->number, .error = fault.what()});
        throw;
      } catch (const Error& error) {
        printer_.push({.line = line->number, .error = error.what()});
      }
    }
  }

  void wait_until_idle() {
    const auto idle_within = [&](Duration step) {
      return unless_lost([&] { return system_.wait_idle(step); });
    };
    if (stop_.wait(idle_within, timeout_)) return;
    notes_.emplace_back(stop_.made() ? "the actors were still busy"
                                     : "the actors were still busy after --timeout");
    // It is no failure if there is a checkpoint, which keeps the messages that are left.
    failed_ = failed_ || options_.checkpoint.empty();
  }

  /// Writes either the files that go to standard output, or the others.
  void save(bool to_stdout) {
    const auto save_to = [&](const std::filesystem::path& path, auto write) {
      attempt([&] {
        if (!path.empty() && names_stdout(path) == to_stdout)
          write(to_stdout ? output_.path() : path);
      });
    };
    save_to(options_.checkpoint, [&](const auto& path) { checkpoint(path); });
    save_to(options_.trace, [&](const auto& path) { system_.stop_trace(path); });
    save_to(options_.metrics, [&](const auto& path) {
      detail::replace_file(path, to_prometheus(system_.metrics()));
    });
  }

  /// A checkpoint that reports a loss has saved nothing, so it is tried again.
  void checkpoint(const std::filesystem::path& path) {
    directory_.store_keys();
    const auto write = [&] {
      system_.checkpoint(path);
      return true;
    };
    for (int attempts = 1; attempts < most_checkpoint_attempts; ++attempts) {
      if (unless_lost(write)) return;
    }
    write();
  }

  /// Goes on printing for as long as answers come and are read, even after a stop. Returns whether
  /// all were printed.
  bool print_the_rest() {
    std::size_t before = 0;
    do {
      before = printer_.printed_through();
      if (!printer_.finish(std::chrono::seconds{1})) continue;
      if (const std::error_code error = printer_.output_error())
        fail("standard output could not be written: " + error.message());
      return true;
    } while (printer_.printed_through() != before);
    printer_.give_up();
    fail(fmt::format("nothing was printed for the lines after line {}", before));
    return false;
  }

  /// Returns `call()`, or false if that reports a loss.
  template <class Call>
  bool unless_lost(Call call) try {
    return call();
  } catch (const DeviceFault&) {
    throw;
  } catch (const CheckpointError&) {
    throw;
  } catch (const Error& loss) {
    if (++losses_ <= most_losses_shown) fail(loss.what());
    return false;
  }

  template <class Step>
  void attempt(Step step) try {
    step();
  } catch (const std::exception& error) {
    fail(error.what());
  }

  void fail(const std::string& problem) {
    failed_ = true;
    if (std::ranges::find(notes_, problem) == notes_.end()) notes_.push_back(problem);
  }

  /// Call it only after saving, since stderr may be the same stalled pipe as standard output.
  void show_notes() const {
    const auto has_room = [](Duration step) {
      pollfd room{STDERR_FILENO, POLLOUT, 0};
      return poll(&room, 1, static_cast<int>(detail::seconds(step) * 1000)) > 0;
    };
    for (const std::string& note : notes_) {
      if (stop_.wait(has_room)) std::fprintf(stderr, "ringlet: %s\n", note.c_str());
    }
  }

  const RunOptions& options_;
  const Versions& versions_;
  const AnswerOutput& output_;
  StopRequest& stop_;
  std::chrono::duration<double> timeout_;
  System system_;
  Directory directory_;
  AnswerPrinter printer_;
  std::size_t last_line_ = 0;
  std::size_t losses_ = 0;
  std::vector<std::string> notes_;  ///< The lines that `show_notes` prints to stderr.
  bool failed_ = false;
};

}  // namespace

int run(const Source& source, const RunOptions& options) {
  const ReloadOptions settled = source.settled();
  check_outputs(source, options);
  const AnswerOutput output;
  StopRequest stop;
  detail::catch_handler_crashes();
  Versions versions{settled, options.backend};

  Run current{options, versions, output, stop};
  std::jthread watcher = options.watch ? versions.watch(current.system()) : std::jthread{};
  current.serve();
  watcher = {};
  return current.end();
}

}  // namespace ringlet::cli
