// The actors and messages of a header that the command has compiled, looked up by name.
#pragma once

#include <span>

#include "backend/cpu/cpu_code.hpp"

namespace ringlet::cli {

/// The type of a message or an answer.
struct WireType {
  detail::TypeDescription description;
  std::size_t size;  ///< Its size as it travels, which is zero for an empty type.
  bool packed;
  detail::Constructor construct = nullptr;

  bool is_void() const { return description.root().kind == detail::TypeKind::nothing; }
};

struct CataloguedActor {
  std::string name;
  const detail::ActorType* type;
  detail::Constructor construct;
  std::vector<WireType> messages{};
  std::vector<WireType> replies{};
};

/// A header's actors, compiled by the host's compiler and loaded.
class Catalogue {
 public:
  /// Throws CompileError, or InvalidArgument if there is no actor.
  explicit Catalogue(const ReloadOptions& source);

  std::span<const CataloguedActor> actors() const { return actors_; }

  // A name may lack its namespaces if only one type has it. Both throw InvalidArgument.

  const CataloguedActor& actor(const std::string& name) const;
  /// Returns the message's index in the actor's RINGLET_ACTOR.
  std::size_t message(const CataloguedActor& actor, const std::string& name) const;

 private:
  std::unique_ptr<detail::CpuCode> code_;
  std::vector<CataloguedActor> actors_;
  std::vector<std::string> actor_names_;
  std::vector<std::vector<std::string>> message_names_;
};

}  // namespace ringlet::cli
