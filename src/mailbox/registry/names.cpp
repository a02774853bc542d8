#include "mailbox/registry/names.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>
#include <ringlet/sender.hpp>

#include "support/printable.hpp"

namespace ringlet::detail {

void check_user_name(std::string_view name) {
  if (!name.empty() && name.size() <= max_name_bytes) return;
  throw InvalidArgument{
      fmt::format("a name has {} bytes, but must have from 1 to {}", name.size(), max_name_bytes)};
}

Input& Names::input_for(const std::string& name) {
  return inputs_.try_emplace(name, checkpoint_barrier_).first->second;
}

std::shared_ptr<Input> Names::borrow_input(const std::string& name) {
  check_user_name(name);
  const std::lock_guard lock{mutex_};
  Input& input = input_for(name);
  if (!input.holder.expired()) {
    throw InvalidArgument{
        fmt::format("a Source or a Sender called '{}' still exists", printable(name))};
  }
  std::shared_ptr<Input> loan{&input, [](Input* /*kept*/) {}};
  input.holder = loan;
  return loan;
}

std::map<std::string, u64> Names::offsets() const {
  const std::lock_guard lock{mutex_};
  std::map<std::string, u64> all;
  for (const auto& [name, input] : inputs_) all[name] = input.offset;
  return all;
}

void Names::set_offset(const std::string& name, u64 offset) {
  const std::lock_guard lock{mutex_};
  input_for(name).offset = offset;
}

void Names::remember(const std::string& name, Remembered value) {
  check_user_name(name);
  const std::lock_guard lock{mutex_};
  values_[name] = std::move(value);
}

std::vector<std::byte> Names::recall(const std::string& name, const TypeDescription& type) const {
  const std::lock_guard lock{mutex_};
  const auto found = values_.find(name);
  if (found == values_.end()) {
    throw InvalidArgument{fmt::format("nothing is remembered as '{}'", printable(name))};
  }
  const TypeDescription& stored = found->second.type;
  if (canonical_name(stored.name) != canonical_name(type.name)) {
    throw InvalidArgument{fmt::format("'{}' is remembered as a {}, and not a {}", printable(name),
                                      printable(stored.name), type.name)};
  }
  if (const auto change = difference_from_stored(stored, type)) {
    throw InvalidArgument{fmt::format("'{}' is remembered as a {} that has changed since: {}",
                                      printable(name), type.name, *change)};
  }
  return found->second.bytes;
}

std::map<std::string, Remembered> Names::values() const {
  const std::lock_guard lock{mutex_};
  return values_;
}

u64 offset_of(const Input& input) { return input.offset; }

void begin_feed(Input& input) {
  if (input.feeding) throw InvalidArgument{"a Sender's feeds cannot nest"};
  input.checkpoint_barrier.enter();
  input.feeding = true;
}

void end_feed(Input& input, std::optional<u64> offset) noexcept {
  if (offset) input.offset = *offset;
  input.feeding = false;
  input.checkpoint_barrier.leave();
}

}  // namespace ringlet::detail
