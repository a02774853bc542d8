#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <ringlet/system.hpp>

#include "cli/wiring.hpp"
#include "dynamic/descriptors.hpp"

namespace ringlet::cli {

/// Maps the keys in input lines to actors. A type's actors are spawned when a line first names it.
///
/// A type with a key in its traits gets a keyed group. Any other type gets a plain group, in which
/// a key below the group's size is an index. Its other keys are each given a spare actor, and are
/// listed here. So are all the keys of a type that has `on_start`, whose actors must not start
/// before a line names them.
class Directory {
 public:
  /// A `capacity` of zero lets keyed groups and pools grow, and a type's size decide the size of a
  /// group.
  Directory(System& system, Wiring& wiring, std::size_t capacity)
      : system_(system), wiring_(wiring), capacity_(capacity) {}

  /// Throws InvalidArgument for a key of the wrong kind, and OutOfMemory if no actor is left for
  /// it.
  dynamic::Ref find(const dynamic::Actor& actor, const nlohmann::json& given);

  /// Puts the keys into the system, so that its next checkpoint has them.
  void store_keys();
  void restore(const std::filesystem::path& path);

 private:
  struct Entry {
    detail::GroupId group{};
    detail::GroupId spares{};  ///< A group, or a pool if the type has `on_start`.
    /// The spares' addresses, by their keys as JSON.
    std::map<std::string, std::uint64_t> listed{};
  };

  std::size_t capacity_for(const dynamic::Actor& actor) const;
  detail::GroupId make_spares(const dynamic::Actor& actor);
  detail::Header listed(const dynamic::Actor& actor, Entry& entry, const std::string& key);

  System& system_;
  Wiring& wiring_;
  std::size_t capacity_;
  std::map<std::string, Entry> entries_;  ///< By the type's name.
};

}  // namespace ringlet::cli
