// `ringlet run`: it serves the input's lines, lets the actors come to rest, and saves.
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <ringlet/error.hpp>
#include <set>

#include "backend/cpu/handler_faults.hpp"
#include "cli/commands.hpp"
#include "cli/emission_printer.hpp"
#include "cli/metrics_server.hpp"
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
  Run(const RunOptions& options, Versions& versions, JsonOutput& output, StopRequest& stop,
      std::unique_ptr<MetricsServer> server)
      : options_(options),
        versions_(versions),
        output_(output),
        stop_(stop),
        timeout_(options.timeout_seconds),
        system_({.backend = options.backend, .tell_timeout = timeout_, .ask_timeout = timeout_}),
        server_(std::move(server)),
        wiring_(system_, emitted_, versions.latest(), !options.no_emit),
        directory_(system_, wiring_, options.capacity),
        printer_(output, stop),
        emission_printer_(emitted_, output, stop) {
    if (!options.restore.empty()) directory_.restore(options.restore);
    if (!options.trace.empty()) system_.start_trace();
  }

  /// Sends the lines and waits for their answers, until the input ends or a stop is requested.
  void serve() {
    if (server_) {
      server_->start(system_);
      std::fprintf(stderr, "ringlet: listening on http://%s\n", server_->address().text().c_str());
    }
    emission_printer_.resume();
    const std::jthread watcher =
        options_.watch ? versions_.watch(system_, wiring_) : std::jthread{};
    attempt([&] { send_lines(); });
    stop_.wait([&](Duration step) { return printer_.finish(step); });
  }

  /// Saves, prints what is left, and shuts down. Returns the exit status.
  int end() {
    attempt([&] { wait_until_idle(); });
    // From here on, an emitted message is either in the checkpoint or printed after the shutdown.
    await_emitted(emitted_.pushed());
    const bool suspended = emission_printer_.suspend(stall_time);
    save(/*to_stdout=*/false);
    const bool answered = print_the_rest();
    if (answered && suspended) save(/*to_stdout=*/true);
    if (!suspended) fail("standard output was not read in time");
    attempt([&] { system_.shutdown(Shutdown::cancel); });
    if (!checkpointed_) print_last_emitted();
    if (const std::error_code error = output_.error())
      fail("standard output could not be written: " + error.message());
    if (stop_.signal() != 0)
      notes_.push_back(
          fmt::format("stopped by SIG{} after line {}", sigabbrev_np(stop_.signal()), last_line_));
    show_notes();
    const bool failed = failed_ || printer_.saw_bad_line();
    const int status = stop_.signal() != 0 ? 128 + stop_.signal() : failed ? 1 : 0;
    // A printer may be in a write that never returns, and a client may never finish its request.
    if (!answered || !emission_printer_.suspend(Duration::zero()) ||
        (server_ && !server_->stop(stall_time)))
      std::_Exit(status);
    return status;
  }

 private:
  /// The reports are limited, since losses can go on for as long as the actors run.
  static constexpr std::size_t most_losses_shown = 5;
  static constexpr int most_checkpoint_attempts = 100;
  /// At the end, a reader or a client that makes no progress for this long has stalled.
  static constexpr std::chrono::seconds stall_time{1};

  void send_lines() {
    LineReader input{stop_};
    // Actors cannot wait for a slow reader of what they emit, so the input does.
    const auto has_room = [&](Duration step) { return emitted_.await_room(step) || stop_.made(); };
    while (const auto line = stop_.wait(has_room) ? input.next() : std::nullopt) {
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
      const bool has_unprinted = emitted_.popped() != emitted_.pushed();
      system_.checkpoint(path);
      if (has_unprinted)
        notes_.emplace_back("the checkpoint has emitted messages, which --restore will print");
      return checkpointed_ = true;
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
      if (printer_.finish(stall_time)) return true;
    } while (printer_.printed_through() != before);
    printer_.give_up();
    fail(fmt::format("nothing was printed for the lines after line {}", before));
    return false;
  }

  /// Waits until that many emitted messages are printed, the output fails, or a stop's grace ends.
  void await_emitted(std::size_t count) {
    stop_.wait(
        [&](Duration step) { return output_.error() || emitted_.await_popped(count, step); });
  }

  /// Call it after the shutdown. Even after a stop, it goes on for as long as the output is read.
  void print_last_emitted() {
    const std::size_t all = emitted_.pushed();
    emission_printer_.resume();
    await_emitted(all);
    for (std::size_t printed = emitted_.popped(); printed != all; printed = emitted_.popped()) {
      if (output_.error() || !emitted_.await_popped(printed + 1, stall_time))
        return fail(fmt::format("{} of the emitted messages were not printed", all - printed));
    }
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
  Versions& versions_;
  JsonOutput& output_;
  StopRequest& stop_;
  std::chrono::duration<double> timeout_;
  EmissionQueue emitted_;
  System system_;
  std::unique_ptr<MetricsServer> server_;  ///< Null without --listen.
  Wiring wiring_;
  Directory directory_;
  AnswerPrinter printer_;
  EmissionPrinter emission_printer_;
  std::size_t last_line_ = 0;
  std::size_t losses_ = 0;
  std::vector<std::string> notes_;  ///< The lines that `show_notes` prints to stderr.
  bool failed_ = false;
  bool checkpointed_ = false;
};

}  // namespace

int run(const Source& source, const RunOptions& options) {
  const ReloadOptions settled = source.settled();
  check_outputs(source, options);
  JsonOutput output;
  StopRequest stop;
  auto server = options.listen ? std::make_unique<MetricsServer>(*options.listen) : nullptr;
  detail::catch_handler_crashes();
  Versions versions{settled, options.backend};

  Run current{options, versions, output, stop, std::move(server)};
  current.serve();
  return current.end();
}

}  // namespace ringlet::cli
