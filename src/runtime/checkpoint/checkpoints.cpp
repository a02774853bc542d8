#include "runtime/checkpoint/checkpoints.hpp"

#include <fmt/format.h>

#include "runtime/checkpoint/host_cut.hpp"
#include "runtime/checkpoint/image_file.hpp"

namespace ringlet::detail {

void Checkpoints::check_caller(const char* call) const {
  const Status& status = system_.node.status;
  if (status.gate.any(Gate::draining | Gate::closed)) status.throw_closed();
  if (!status.owns_this_thread()) return;
  throw InvalidArgument{fmt::format("{} in a callback or a service would wait for itself", call)};
}

CheckpointInfo Checkpoints::write(const std::filesystem::path& path) try {
  check_caller("checkpoint");
  const std::lock_guard lock{mutex_};
  auto [image, parts, pause] = take_cut(system_);
  const Hosts& hosts = system_.node.hosts;
  if (hosts.size() == 1) hosts.own().throw_losses();
  const std::vector<bool> has_losses = hosts.each<&Host::has_new_losses>();
  if (const auto found = std::ranges::find(has_losses, true); found != has_losses.end())
    throw CheckpointError{fmt::format("rank {} has lost work", found - has_losses.begin())};
  image.number = number_ + 1;
  const u64 bytes = write_image(path, image, parts.get());
  for (const StoredPort& stored : image.ports) {
    if (stored.name.empty()) continue;
    hosts[hosts.own().mailbox().registry.ports.rank_of(stored.name)].call<&mark_port>(
        stored.name, CheckpointMarker{image.number, stored.backlog.offset});
  }
  return {++number_, bytes, pause};
} catch (const CheckpointError& cause) {
  throw CheckpointError{
      fmt::format("the checkpoint {} was not written: {}", path.string(), cause.what())};
}

CheckpointInfo Checkpoints::restore(const std::filesystem::path& path,
                                    const KnownTypes& known) try {
  check_caller("restore");
  const std::lock_guard lock{mutex_};
  const Deadline start = Clock::now();
  Image image = read_image(path);
  restore_image(system_, image, known);
  std::error_code ignored;
  return {number_ = image.number, std::filesystem::file_size(path, ignored), Clock::now() - start};
} catch (const CheckpointError& cause) {
  throw CheckpointError{
      fmt::format("the checkpoint {} cannot be restored: {}", path.string(), cause.what())};
}

}  // namespace ringlet::detail
