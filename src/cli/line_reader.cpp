#include "cli/line_reader.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace ringlet::cli {
namespace {

sigset_t ending_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  return set;
}

}  // namespace

LineReader::LineReader() {
  sigset_t set = ending_signals();
  sigaddset(&set, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  signals_ = signalfd(-1, &set, SFD_CLOEXEC);
}

LineReader::~LineReader() { close(signals_); }

bool LineReader::fill() {
  if (ended_) return false;
  std::array<pollfd, 2> sources{{{signals_, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), -1) < 0) {
  }
  ssize_t count = 0;
  if (signalfd_siginfo signal{};
      sources[0].revents != 0 && read(signals_, &signal, sizeof signal) > 0) {
    interruption_ = static_cast<int>(signal.ssi_signo);
  } else {
    buffer_.resize(std::size_t{64} << 10);
    count = read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0) throw std::system_error{errno, std::generic_category(), "standard input"};
  }
  buffer_.resize(static_cast<std::size_t>(count));
  taken_ = 0;
  ended_ = count == 0;
  if (ended_) {
    // From here on, another signal ends the program at once.
    const sigset_t set = ending_signals();
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  }
  return !ended_;
}

std::optional<LineReader::Line> LineReader::next() {
  while (!ended_) {
    Line line{++number_, {}, false};
    for (bool whole = false; !whole && (taken_ < buffer_.size() || fill());) {
      const std::size_t end = std::min(buffer_.find('\n', taken_), buffer_.size());
      line.too_long = line.too_long || line.text.size() + end - taken_ > longest_line;
      line.too_long ? line.text = {} : line.text.append(buffer_, taken_, end - taken_);
      whole = end != buffer_.size();
      taken_ = end + 1;
    }
    const bool blank = line.text.find_first_not_of(" \t\r") == std::string::npos;
    if (interruption_ == 0 && (line.too_long || !blank)) return line;
  }
  return std::nullopt;
}

}  // namespace ringlet::cli
