#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/program.hpp"

namespace ringlet::detail {

struct Revision {
  Program program;
  std::vector<ActorInterface> actors;  ///< All of the program's.
  std::vector<std::string> declared;
};

/// The program with the headers' actors in place of those of the same names, which keep their
/// numbers, and the others after them.
Revision revise(const Program& program, const ReloadOptions& options, const std::stop_token& stop);

}  // namespace ringlet::detail
