#include "runtime/reloader.hpp"

#include <fmt/format.h>

#include <ringlet/error.hpp>

#include "support/identifier.hpp"
#include "support/printable.hpp"

namespace ringlet::detail {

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

std::future<ReloadInfo> Reloader::start(ReloadOptions options) {
  node_.status.refuse_if_simulated("reload");
  settle(options);
  return enqueue([this, options = std::move(options)](NodeBackend& backend) {
    std::unique_ptr<NewCode> code = backend.prepare(options, stop_.get_token());
    if (!code->declared.empty()) return code;
    throw InvalidArgument{fmt::format("there is no RINGLET_ACTOR in {} or the other headers given",
                                      options.headers.front().string())};
  });
}

std::future<ReloadInfo> Reloader::start(std::vector<GeneratedActor> actors) {
  Needs needs;
  for (const GeneratedActor& actor : actors) needs = needs | actor.type->needs;
  const auto prepare = [this, actors = std::move(actors)](NodeBackend& backend) {
    return backend.prepare_generated(actors, stop_.get_token());
  };
  return enqueue(prepare, needs);
}

std::future<ReloadInfo> Reloader::enqueue(Prepare prepare, Needs needs) {
  const std::lock_guard lock{mutex_};
  const Status& status = node_.status;
  if (stop_.stop_requested() || status.gate.any(Gate::draining | Gate::closed))
    status.throw_closed();
  std::packaged_task<ReloadInfo()> task{
      [this, prepare = std::move(prepare), needs] { return reload(prepare, needs); }};
  std::future<ReloadInfo> outcome = task.get_future();
  last_ = std::make_shared<std::jthread>([before = last_, task = std::move(task)]() mutable {
    if (before) std::exchange(before, nullptr)->join();
    task();
  });
  return outcome;
}

ReloadInfo Reloader::reload(const Prepare& prepare, Needs needs) const {
  if (stop_.stop_requested()) throw Cancelled{"the system was destroyed before the reload"};
  // Installing swaps the old code into these, so it is unloaded only after the Hold has ended.
  std::vector<std::unique_ptr<NewCode>> codes;
  for (NodeMemory& memory : node_.node_set) codes.push_back(prepare(memory.backend()));

  for (const auto& code : codes) {
    for (const ActorInterface& actor : code->actors) needs = needs | actor.needs();
  }

  const auto unchanging = groups_.exclude_changes();
  const Deadline start = Clock::now();
  const Leases::Hold hold{node_.leases};
  if (node_.status.gate.any(Gate::closed)) node_.status.throw_closed();
  for (const auto& code : codes) groups_.interfaces().check(code->actors);
  for (NodeMemory& memory : node_.node_set) memory.prepare_for_code(needs.largest_message);
  for (u32 node = 0; node < node_.node_set.size(); ++node) {
    groups_.interfaces().replace(codes[node]->actors);
    node_.node_set[node].backend().install(*codes[node]);
  }
  return {codes.front()->declared, Clock::now() - start};
}

void Reloader::end() {
  std::unique_lock lock{mutex_};
  stop_.request_stop();
  const auto last = std::move(last_);
  lock.unlock();
  if (last) last->join();
}

}  // namespace ringlet::detail
