// Pointing actors' null Recipient fields at the ports whose messages `ringlet run` prints.
#pragma once

#include <map>

#include "cli/emission_port.hpp"
#include "runtime/checkpoint/checkpoints.hpp"

namespace ringlet::cli {

/// Opens a port for each Recipient field of a type, when the type is first spawned or is restored.
/// The main thread calls it, and so does the thread that reloads.
class Wiring {
 public:
  /// Unless `enabled`, it opens only the ports that a restored checkpoint has.
  Wiring(System& system, EmissionQueue& queue, const dynamic::Library& library, bool enabled)
      : system_(system), queue_(queue), enabled_(enabled), newest_(&library) {}

  /// Returns the type's default value, with its null Recipients wired. Throws InvalidArgument if it
  /// has none.
  std::vector<std::byte> initial_state(const dynamic::Actor& actor);

  /// Opens the ports that a checkpoint's actors need, and returns what to restore it with. If a
  /// field had no port when the file was written, the restore wires it in the stored states.
  detail::KnownTypes prepare_restore(const std::filesystem::path& path);

  /// Calls `swap_code`, which reloads the actors, and prints by the types of `next` unless that
  /// throws. Throws InvalidArgument, without calling it, if a port would misread the new messages.
  void reload(const dynamic::Library& next, const std::function<void()>& swap_code);

 private:
  /// A place in a state, and the address for it.
  struct Wire {
    std::size_t offset;
    detail::Header recipient;
  };

  static void connect(std::span<const Wire> wires, std::byte* state);

  // Call these with the mutex held.

  /// Opens the field's port unless it is open.
  Wire wire_for(const dynamic::Actor& actor, const RecipientField& field);
  /// Calls `visit(port, field)` for each field in the library that has an open port.
  template <class Visit>
  void for_each_port(const dynamic::Library& library, Visit visit);
  /// Throws InvalidArgument if an open port would misread the library's messages.
  void check(const dynamic::Library& library);
  void follow(const dynamic::Library& library);

  System& system_;
  EmissionQueue& queue_;
  bool enabled_;
  std::mutex mutex_;
  const dynamic::Library* newest_;  ///< The version that runs, or is being swapped in.
  std::map<std::string, std::shared_ptr<EmissionPort>> ports_;  ///< By their names.
};

}  // namespace ringlet::cli
