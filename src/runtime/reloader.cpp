#include "runtime/reloader.hpp"

#include <fmt/core.h>

#include "support/identifier.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {
namespace {

void settle(ReloadOptions& options) {
  if (options.headers.empty()) throw InvalidArgument{"a reload needs at least one header"};
  std::error_code ignored;
  for (std::filesystem::path& header : options.headers) {
    if (!is_regular_file(header, ignored))
      throw InvalidArgument{fmt::format("the header {} is no file", header.string())};
    header = absolute(header);
    if (header.string().find_first_of("\"\n\r") != std::string::npos) {
      throw InvalidArgument{
          fmt::format("{} cannot be included: its path has a quote or a line break",
                      printable(header.string()))};
    }
  }
  for (std::filesystem::path& folder : options.include_paths) {
    if (!is_directory(folder, ignored))
      throw InvalidArgument{fmt::format("the include path '{}' is no folder", folder.string())};
    folder = absolute(folder);
  }
  for (const auto& [name, value] : options.defines) {
    if (is_identifier(name) && printable(value) == value) continue;
    throw InvalidArgument{fmt::format(
        "the define '{}' is no identifier, or its value has a control character", printable(name))};
  }
}

}  // namespace

std::future<ReloadInfo> Reloader::start(ReloadOptions options) {
  settle(options);
  const std::lock_guard lock{mutex_};
  const Status& status = node_.mailbox.status;
  if (stop_.stop_requested() || status.gate.any(Gate::draining | Gate::closed))
    status.throw_closed();
  std::packaged_task<ReloadInfo()> task{
      [this, options = std::move(options)] { return reload(options); }};
  std::future<ReloadInfo> outcome = task.get_future();
  last_ = std::make_shared<std::jthread>([before = last_, task = std::move(task)]() mutable {
    if (before) std::exchange(before, nullptr)->join();
    task();
  });
  return outcome;
}

ReloadInfo Reloader::reload(const ReloadOptions& options) const {
  if (stop_.stop_requested()) throw Cancelled{"the system was destroyed before the reload"};
  // It holds the old code once it has been installed, which thus goes after the Hold.
  const std::unique_ptr<NewCode> code = node_.backend.prepare(options, stop_.get_token());
  if (code->declared.empty()) {
    throw InvalidArgument{fmt::format("there is no RINGLET_ACTOR in {} or the other headers given",
                                      options.headers.front().string())};
  }
  Needs needs;
  for (const ActorInterface& actor : code->actors) needs = needs | actor.needs();

  const Deadline start = Clock::now();
  const Keeper::Hold hold{node_.keeper};
  if (node_.mailbox.status.gate.any(Gate::closed)) node_.mailbox.status.throw_closed();
  groups_.interfaces().check(code->actors);
  node_.memory.prepare_for_code(needs.largest_message);
  groups_.interfaces().replace(code->actors);
  node_.backend.install(*code);
  return {code->declared, Clock::now() - start};
}

void Reloader::end() {
  std::unique_lock lock{mutex_};
  stop_.request_stop();
  const auto last = std::move(last_);
  lock.unlock();
  if (last) last->join();
}

}  // namespace ringlet::detail
