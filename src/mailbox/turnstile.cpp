#include "mailbox/turnstile.hpp"

#include <algorithm>
#include <ringlet/error.hpp>

namespace ringlet::detail {

std::vector<std::thread::id>::iterator Turnstile::find_this_thread() {
  return std::find(inside_.begin(), inside_.end(), std::this_thread::get_id());
}

void Turnstile::enter() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return !closed_ || find_this_thread() != inside_.end(); });
  inside_.push_back(std::this_thread::get_id());
}

void Turnstile::leave() {
  const std::lock_guard lock{mutex_};
  inside_.erase(find_this_thread());
  if (closed_ && inside_.empty()) changed_.notify_all();
}

Turnstile::Closure::Closure(Turnstile& turnstile, Deadline deadline) : turnstile_(turnstile) {
  std::unique_lock lock{turnstile.mutex_};
  if (turnstile.find_this_thread() != turnstile.inside_.end()) {
    throw InvalidArgument{"a checkpoint or a restore inside a feed would wait for itself"};
  }
  turnstile.closed_ = true;
  emptied_ =
      turnstile.changed_.wait_until(lock, deadline, [&] { return turnstile.inside_.empty(); });
}

Turnstile::Closure::~Closure() {
  const std::lock_guard lock{turnstile_.mutex_};
  turnstile_.closed_ = false;
  turnstile_.changed_.notify_all();
}

}  // namespace ringlet::detail
