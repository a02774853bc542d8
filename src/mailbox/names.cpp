#include "mailbox/names.hpp"

#include <fmt/core.h>

#include <ringlet/error.hpp>
#include <ringlet/sender.hpp>

#include "support/printable.hpp"

namespace ringlet::detail {

void check_user_name(std::string_view name) {
  if (!name.empty() && name.size() <= max_name_bytes) return;
  throw InvalidArgument{
      fmt::format("a name has {} bytes, but must have from 1 to {}", name.size(), max_name_bytes)};
}

u64 Input::offset() const {
  const std::lock_guard lock{mutex_};
  return offset_;
}

void Input::begin_feed() {
  std::unique_lock lock{mutex_};
  if (feeder_ != std::thread::id{}) throw InvalidArgument{"a Sender's feeds cannot nest"};
  changed_.wait(lock, [&] { return !suspended_; });
  feeder_ = std::this_thread::get_id();
}

void Input::end_feed(std::optional<u64> offset) {
  const std::lock_guard lock{mutex_};
  offset_ = offset.value_or(offset_);
  feeder_ = {};
  if (suspended_) changed_.notify_all();
}

bool Input::suspend(Deadline deadline) {
  std::unique_lock lock{mutex_};
  if (feeder_ == std::this_thread::get_id()) {
    throw InvalidArgument{"a checkpoint or a restore inside a feed would wait for itself"};
  }
  suspended_ = true;
  return changed_.wait_until(lock, deadline, [&] { return feeder_ == std::thread::id{}; });
}

void Input::resume() {
  const std::lock_guard lock{mutex_};
  suspended_ = false;
  changed_.notify_all();
}

void Input::set_offset(u64 offset) {
  const std::lock_guard lock{mutex_};
  offset_ = offset;
}

Names::Stillness::Stillness(Names& names, Deadline deadline)
    : names_(names), lock_(names.inputs_mutex_) {
  try {
    for (auto& [name, slot] : names.inputs_) reached_ = reached_ && slot.input.suspend(deadline);
  } catch (...) {
    resume();
    throw;
  }
}

void Names::Stillness::resume() {
  for (auto& [name, slot] : names_.inputs_) slot.input.resume();
}

std::map<std::string, u64> Names::Stillness::offsets() const {
  std::map<std::string, u64> all;
  for (const auto& [name, slot] : names_.inputs_) all[name] = slot.input.offset();
  return all;
}

void Names::Stillness::set_offset(const std::string& name, u64 offset) {
  names_.inputs_[name].input.set_offset(offset);
}

std::shared_ptr<Input> Names::borrow_input(const std::string& name) {
  check_user_name(name);
  const std::lock_guard lock{inputs_mutex_};
  Slot& slot = inputs_[name];
  if (!slot.holder.expired()) {
    throw InvalidArgument{fmt::format("a Sender called '{}' still exists", printable(name))};
  }
  std::shared_ptr<Input> loan{&slot.input, [](Input* /*kept*/) {}};
  slot.holder = loan;
  return loan;
}

void Names::remember(const std::string& name, Remembered value) {
  check_user_name(name);
  const std::lock_guard lock{values_mutex_};
  values_[name] = std::move(value);
}

std::vector<std::byte> Names::recall(const std::string& name, const NamedLayout& type) const {
  const std::lock_guard lock{values_mutex_};
  const auto found = values_.find(name);
  if (found == values_.end()) {
    throw InvalidArgument{fmt::format("nothing is remembered as '{}'", printable(name))};
  }
  const NamedLayout& stored = found->second.type;
  const bool same_name = without_spaces(stored.name) == without_spaces(type.name);
  if (same_name && stored.lies_like(type)) return found->second.bytes;
  throw InvalidArgument{fmt::format("'{}' is remembered as a {}{}", printable(name),
                                    printable(stored.name),
                                    same_name ? " of another layout" : ", and not a " + type.name)};
}

std::map<std::string, Remembered> Names::values() const {
  const std::lock_guard lock{values_mutex_};
  return values_;
}

u64 offset_of(const Input& input) { return input.offset(); }

void begin_feed(Input& input) { input.begin_feed(); }

void end_feed(Input& input, std::optional<u64> offset) noexcept { input.end_feed(offset); }

}  // namespace ringlet::detail
