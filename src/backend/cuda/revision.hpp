// Compiles a new ring kernel for a reload.
#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/program.hpp"

namespace ringlet::detail {

struct Revision {
  Program program;
  std::vector<ActorInterface> actors;  ///< Every actor of the new program.
  std::vector<std::string> declared;
};

/// Compiles `program` again with the reloaded headers. Their actors replace those of the same names
/// and keep those type numbers, and new actors are numbered after the rest. The result is empty if
/// the headers declare no actor.
Revision revise(const Program& program, const ReloadOptions& options, const std::stop_token& stop);
/// Does the same for generated types. The result has only its `program`.
Revision revise(Program program, std::span<const GeneratedActor> generated,
                const std::stop_token& stop);

}  // namespace ringlet::detail
