// The entry to checkpoints. Writing and restoring both go through an Image (image.hpp), which
// describes a system without its shards and queues:
//
// - Writing: `take_cut` (cut.cpp) stops the system at one consistent point, the cut, and makes an
//   Image of it. `write_image` (image_file.cpp) puts that in a file.
// - Restoring: `read_image` (image_file.cpp) reads and validates a file. `restore_image`
//   (restore.cpp) loads the Image into a new system.
//
// With several nodes, the actors and the buffers stay out of the Image, and each rank writes its
// own (parts.hpp).
//
// Both directions share the code that translates groups (share_copy.hpp, group_rebuild.hpp), timers
// and monitors (tables.hpp) and messages in flight (messages.hpp). Moves use that too.
#pragma once

#include <filesystem>
#include <ringlet/checkpoint.hpp>

#include "runtime/buffers.hpp"
#include "runtime/checkpoint/parts.hpp"
#include "runtime/hosts/name_claims.hpp"
#include "runtime/timelines/timelines.hpp"

namespace ringlet::detail {

/// For each actor type, by its mangled name: the upgrades that its states no longer need. An
/// upgrade is identified by its old type.
using UpgradesPassed = std::map<std::string, std::vector<TypeDescription>>;

/// The parts of a system that a checkpoint saves and restores.
struct SystemParts {
  NodeParts node;
  Groups& groups;
  Timelines& timelines;
  Buffers& buffers;
  const NameClaims& name_claims;
  UpgradesPassed& upgrades_passed;
};

/// The actor types and the upgrades that the restoring program gives to `System::restore`.
struct KnownTypes {
  std::vector<const ActorType*> types;
  std::vector<Conversion> conversions;
  std::vector<Conversion> constant_conversions{};
};

/// A system's image, and how long its actors were stopped while it was copied.
struct Cut {
  Image image;
  std::unique_ptr<Parts> parts;  ///< Null on a lone node.
  Duration pause;
};

/// Copies the system at one consistent point, stopping it as briefly as it can. Throws Timeout if
/// the host's threads do not come to rest within `Options::pause_timeout`.
Cut take_cut(SystemParts system);

/// Loads an image into a system that has never run. If the image is refused, this undoes its work
/// and throws a CheckpointError that gives the cause.
void restore_image(SystemParts system, Image& image, const KnownTypes& known);

/// Writes and restores a system's checkpoints, one at a time. Any thread may call it but those of
/// callbacks and services, which a checkpoint waits for.
class Checkpoints {
 public:
  Checkpoints(NodeParts node, Groups& groups, Timelines& timelines, Buffers& buffers,
              const NameClaims& name_claims)
      : system_{node, groups, timelines, buffers, name_claims, upgrades_passed_} {}

  CheckpointInfo write(const std::filesystem::path& path);
  CheckpointInfo restore(const std::filesystem::path& path, const KnownTypes& known);

 private:
  void check_caller(const char* call) const;

  UpgradesPassed upgrades_passed_;
  SystemParts system_;
  std::mutex mutex_;
  u64 number_ = 0;
};

}  // namespace ringlet::detail
