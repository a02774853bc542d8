#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ringlet/error.hpp>

namespace ringlet::detail {
namespace {

pid_t start_program(const std::vector<std::string>& command, const std::filesystem::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // The child gets its own process group and default signal settings, so that one signal stops it
  // and its children.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  throw BackendUnavailable{
      fmt::format("{} cannot be run: {}", command[0], std::generic_category().message(error))};
}

}  // namespace

bool run_program(const std::vector<std::string>& command, const std::filesystem::path& log,
                 const std::stop_token& stop) {
  const pid_t child = start_program(command, log);
  siginfo_t end{};
  int result = 0;
  {
    // The child is not reaped yet, so its id cannot have gone to another process.
    const std::stop_callback on_stop{stop, [child] { kill(-child, SIGTERM); }};
    do {
      result = waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOWAIT);
    } while (result != 0 && errno == EINTR);
  }
  waitpid(child, nullptr, WNOHANG);
  if (stop.stop_requested()) throw Cancelled{fmt::format("{} was stopped", command[0])};
  // If the application has reaped the child, its status is lost. Report success, and let the caller
  // find out from its output files.
  return result != 0 || (end.si_code == CLD_EXITED && end.si_status == 0);
}

}  // namespace ringlet::detail
