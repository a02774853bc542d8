#include "runtime/checkpoint/checkpoints.hpp"

#include <fmt/format.h>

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
  auto [image, pause] = take_cut(system_);
  system_.host.dead_letters.throw_losses();
  image.number = number_ + 1;
  const u64 bytes = write_image(path, image);
  for (const StoredPort& stored : image.ports) {
    if (const auto port = system_.host.registry.ports.find(stored.name))
      port->mark({image.number, stored.backlog.offset});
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
