#include "mailbox/losses/losses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ringlet/error.hpp>
#include <utility>

namespace ringlet::detail {

void Losses::add(const DroppedWork& work, u64 count) {
  const std::lock_guard lock{mutex_};
  new_.try_emplace(work.kind(), Entry{work, 0}).first->second.count += count;
  total_ += count;
}

void Losses::note_exception(const Failure& failure) {
  const std::lock_guard lock{mutex_};
  if (!first_exception_) first_exception_ = failure;
}

std::string Losses::describe_new() const {
  constexpr std::size_t most_named = 8;
  std::string text;
  std::size_t named = 0;
  for (const auto& [kind, entry] : new_) {
    if (named++ == most_named)
      return fmt::format("{}; and {} more in the log", text, new_.size() - most_named);
    text += (text.empty() ? "" : "; and ") + entry.work.describe(entry.count, true, options_);
  }
  return text;
}

void Losses::throw_new() {
  const std::lock_guard lock{mutex_};
  if (new_.empty()) return;
  last_thrown_ = describe_new();
  const bool met_limit =
      std::ranges::any_of(new_, [](const auto& each) { return is_limit(each.second.work.cause); });
  const bool has_raised = std::ranges::any_of(
      new_, [](const auto& each) { return each.second.work.cause == Cause::exception; });
  const std::optional<Failure> first =
      has_raised ? std::exchange(first_exception_, {}) : std::nullopt;
  new_.clear();
  if (met_limit) throw OutOfMemory{last_thrown_};
  if (has_raised) {
    // The exception's text comes in a log line, which may arrive after the count of losses.
    const Failure failure = first.value_or(Failure{-1, "the log has its text"});
    throw ActorFailed{last_thrown_ + "; the first failed", failure.code, failure.text};
  }
  throw InvalidArgument{last_thrown_};
}

Health Losses::health() const {
  const std::lock_guard lock{mutex_};
  if (new_.empty()) return {Condition::running, last_thrown_, total_};
  return {Condition::degraded, describe_new(), total_};
}

}  // namespace ringlet::detail
