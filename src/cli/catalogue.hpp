#pragma once

#include <ringlet/detail/schema.hpp>
#include <span>

#include "backend/cpu/cpu_code.hpp"

namespace ringlet::cli {

/// A header's actors, compiled by the host's compiler and loaded.
class Catalogue {
 public:
  /// Throws CompileError, or InvalidArgument if there is no actor.
  explicit Catalogue(ReloadOptions source);

  std::span<const detail::ActorSchemas> actors() const { return actors_; }

  // A name may lack its namespaces if only one type has it. Both throw InvalidArgument.

  const detail::ActorSchemas& actor(const std::string& name) const;
  /// Its place in the actor's RINGLET_ACTOR.
  std::size_t message(const detail::ActorSchemas& actor, const std::string& name) const;

 private:
  std::unique_ptr<detail::CpuCode> code_;
  std::span<const detail::ActorSchemas> actors_;
  std::vector<std::string> actor_names_;
  std::vector<std::vector<std::string>> message_names_;
};

std::string name_of(const detail::ActorSchemas& actor);
std::string name_of(const detail::Schema& schema);

}  // namespace ringlet::cli
