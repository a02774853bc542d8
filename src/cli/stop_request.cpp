#include "cli/stop_request.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace ringlet::cli {
namespace {

using detail::Clock;
using detail::Deadline;

int opened(int descriptor) {
  if (descriptor < 0) throw std::system_error{errno, std::generic_category(), "watching signals"};
  return descriptor;
}

int take_over_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  // Under nohup SIGHUP is ignored, and the run goes on.
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  // A write to a closed stderr must not kill the process before it saves the checkpoint.
  std::signal(SIGPIPE, SIG_IGN);
  return signalfd(-1, &set, SFD_CLOEXEC);
}

}  // namespace

StopRequest::StopRequest()
    : signals_(opened(take_over_signals())),
      made_event_(opened(eventfd(0, EFD_CLOEXEC))),
      closing_event_(opened(eventfd(0, EFD_CLOEXEC))),
      thread_([this] { watch_signals(); }) {}

StopRequest::~StopRequest() {
  eventfd_write(closing_event_, 1);
  thread_.join();
  for (const int descriptor : {signals_, made_event_, closing_event_}) close(descriptor);
}

void StopRequest::make() {
  Deadline unmade = detail::never;
  if (made_at_.compare_exchange_strong(unmade, Clock::now())) eventfd_write(made_event_, 1);
}

bool StopRequest::wait(const std::function<bool(Duration)>& wait_briefly, Duration timeout) const {
  constexpr std::chrono::milliseconds step{100};
  const Deadline deadline = detail::deadline_after(timeout);
  while (!wait_briefly(std::min<Duration>(step, timeout))) {
    const Deadline now = Clock::now();
    if (now >= deadline || now - grace >= made_at_.load()) return false;
  }
  return true;
}

void StopRequest::watch_signals() {
  for (Deadline first;;) {
    std::array<pollfd, 2> sources{{{closing_event_, POLLIN, 0}, {signals_, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    if (sources[0].revents != 0) return;
    signalfd_siginfo info{};
    if (read(signals_, &info, sizeof info) <= 0) continue;
    const auto number = static_cast<int>(info.ssi_signo);
    if (signal_ == 0) {
      first = Clock::now();
      signal_ = number;
      make();
    } else if (number != SIGHUP && Clock::now() - first >= std::chrono::seconds{1}) {
      // A signal that comes sooner is the same request: `timeout` signals its child and then the
      // group.
      std::_Exit(128 + number);
    }
  }
}

}  // namespace ringlet::cli
