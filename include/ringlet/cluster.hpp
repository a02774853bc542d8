// Runs one program's actors on all the ranks of an MPI job. Link `ringlet::cluster` for it.
#pragma once

#include <mpi.h>

#include <chrono>
#include <functional>
#include <ringlet/time.hpp>

namespace ringlet::cluster {

struct Options {
  /// Ringlet talks on a duplicate of it.
  MPI_Comm communicator = MPI_COMM_WORLD;
  /// A rank that has been silent for this long is lost, and the job is aborted. So it is if a
  /// handler on another rank than 0 outlasts the program by this long.
  Duration silence_timeout = std::chrono::seconds{30};
};

/// Every rank calls it. Rank 0 runs `program`, and each System that it starts meanwhile has the
/// nodes of all the ranks. There it returns or throws what `program` does, and elsewhere it then
/// returns 0.
///
/// It initialises and finalises MPI, unless the application has initialised it, with
/// MPI_THREAD_SERIALIZED, or with MPI_THREAD_MULTIPLE if it calls MPI meanwhile. In a process that
/// no MPI launcher started, it only runs `program`.
///
/// Every rank throws InvalidArgument if they were not all built from the same actors.
int run(const std::function<int()>& program, const Options& options = {});

}  // namespace ringlet::cluster
