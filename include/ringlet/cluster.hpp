/// @file
/// Runs one program's actors on all the ranks of an MPI job; link `ringlet::cluster` to use it.
#pragma once

#include <mpi.h>

#include <chrono>
#include <functional>
#include <ringlet/time.hpp>

/// Systems that span the ranks of an MPI job; see [Clusters](docs/cluster.md).
namespace ringlet::cluster {

/// The settings of `cluster::run`.
struct Options {
  /// The ranks that take part. Ringlet communicates on a duplicate of this communicator.
  MPI_Comm communicator = MPI_COMM_WORLD;
  /// How long a rank may be silent before the job is aborted; at least 0.1 s. The job is also
  /// aborted if a handler on a rank other than 0 still runs this long after the program has ended.
  Duration silence_timeout = std::chrono::seconds{30};
};

/// Runs a program on rank 0, and gives each `System` that it starts the nodes of all the ranks.
///
/// Every rank calls it. In a process that no MPI launcher started, it only calls `program`.
///
/// It initialises and finalises MPI, unless the application has initialised MPI itself. The
/// application must then ask for `MPI_THREAD_SERIALIZED`, or for `MPI_THREAD_MULTIPLE` if it calls
/// MPI while `run` is running.
///
/// @code
/// int main() {
///   return ringlet::cluster::run([] {
///     ringlet::System system;  // every rank's nodes
///     auto counters = system.spawn<Counter>(1'000'000);
///     system.tell(counters[999'999], Add{5});
///     return 0;
///   });
/// }
/// @endcode
///
/// @param program The program, which runs on rank 0 alone. What it throws passes on to the caller
///   there.
/// @param options The communicator, and the timeout for lost ranks.
/// @return On rank 0, what `program` returns. On the other ranks, 0, once the program has ended.
/// @throws InvalidArgument on every rank if they were not all built from the same actors. It is
///   also thrown if an option is invalid, if MPI has been finalised or has too little thread
///   support, or if `run` is already running.
/// @threads One thread of each process may be in it at a time.
int run(const std::function<int()>& program, const Options& options = {});

}  // namespace ringlet::cluster
