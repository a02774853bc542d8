#include "cli/emission_printer.hpp"

#include <climits>

#include "cli/emission_port.hpp"

namespace ringlet::cli {

EmissionPrinter::~EmissionPrinter() {
  set_mode(Mode::closing);
  queue_.close();
  thread_.join();
}

void EmissionPrinter::resume() { set_mode(Mode::printing); }

bool EmissionPrinter::suspend(Duration timeout) {
  set_mode(Mode::suspended);
  std::unique_lock lock{mutex_};
  return changed_.wait_until(lock, detail::deadline_after(timeout), [&] { return !writing_; });
}

void EmissionPrinter::set_mode(Mode mode) {
  const std::lock_guard lock{mutex_};
  mode_ = mode;
  changed_.notify_all();
}

void EmissionPrinter::run() {
  constexpr std::size_t most_at_once = 1024;
  for (;;) {
    const std::vector<EmissionQueue::Emission> oldest = queue_.await_oldest(most_at_once);
    if (oldest.empty()) return;
    std::string lines;
    std::size_t count = 0;
    for (const auto& [port, bytes] : oldest) {
      const std::string line = port->line_for(bytes);
      // A pipe takes up to PIPE_BUF bytes whole or not at all, so a stop leaves no half line in it.
      if (lines.size() + line.size() > PIPE_BUF &&
          !write(std::exchange(lines, {}), std::exchange(count, 0)))
        return;
      lines += line;
      ++count;
    }
    if (!write(lines, count)) return;
  }
}

bool EmissionPrinter::write(const std::string& lines, std::size_t count) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return mode_ != Mode::suspended; });
  if (mode_ == Mode::closing) return false;
  writing_ = true;
  lock.unlock();
  const bool written = output_.write(lines);
  lock.lock();
  written ? queue_.pop(count) : stop_.make();
  writing_ = false;
  changed_.notify_all();
  return written;
}

}  // namespace ringlet::cli
