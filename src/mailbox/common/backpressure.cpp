#include "mailbox/common/backpressure.hpp"

#include <algorithm>

namespace ringlet::detail {
namespace {

thread_local unsigned exemptions_of_this_thread = 0;

}  // namespace

void Backpressure::Source::add_reader() {
  const std::thread::id self = std::this_thread::get_id();
  if (last_reader_.load(std::memory_order_relaxed) == self) return;
  const std::lock_guard lock{mutex_};
  readers_.insert(self);
  last_reader_ = self;
}

bool Backpressure::Source::is_read_by_this_thread() const {
  const std::lock_guard lock{mutex_};
  return readers_.contains(std::this_thread::get_id());
}

Backpressure::Exemption::Exemption() { ++exemptions_of_this_thread; }

Backpressure::Exemption::~Exemption() { --exemptions_of_this_thread; }

void Backpressure::add(const Source& source) {
  const std::lock_guard lock{mutex_};
  over_capacity_.push_back(&source);
  gate_.set(Gate::congested);
}

void Backpressure::remove(const Source& source) {
  {
    const std::lock_guard lock{mutex_};
    std::erase(over_capacity_, &source);
    if (over_capacity_.empty()) gate_.clear(Gate::congested);
  }
  event_count_.notify();
}

std::string Backpressure::reason() const {
  if (exemptions_of_this_thread != 0) return {};
  const std::lock_guard lock{mutex_};
  const bool must_read = std::ranges::any_of(over_capacity_, &Source::is_read_by_this_thread);
  for (const Source* source : over_capacity_) {
    if (source->is_elsewhere ? !must_read : !source->is_read_by_this_thread())
      return source->full_text;
  }
  return {};
}

Backpressure::Summary Backpressure::summary() const {
  Summary own;
  const std::lock_guard lock{mutex_};
  for (const Source* source : over_capacity_) {
    if (source->is_elsewhere) continue;
    if (own.full_text.empty()) own.full_text = source->full_text;
    own.messages += source->messages;
  }
  return own;
}

std::size_t Backpressure::messages() const {
  const std::lock_guard lock{mutex_};
  std::size_t sum = 0;
  for (const Source* source : over_capacity_) sum += source->messages;
  return sum;
}

}  // namespace ringlet::detail
