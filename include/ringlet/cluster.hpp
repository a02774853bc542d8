/// @file
/// Runs one program's actors on all the ranks of an MPI job; link `ringlet::cluster` to use it.
#pragma once

#include <ringlet/detail/wire/hide_macros.hpp>

#include <mpi.h>

#include <chrono>
#include <functional>
#include <ringlet/detail/wire/access.hpp>
#include <ringlet/time.hpp>
#include <span>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace ringlet::detail {
class Meetings;
}  // namespace ringlet::detail

/// Systems that span the ranks of an MPI job; see [Clusters](docs/cluster.md).
namespace ringlet::cluster {

/// The settings of `cluster::run` and `cluster::run_on_all`.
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

/// One rank's view of a job in which every rank runs the program. It lasts until the program
/// returns.
///
/// Its calls need no thread support from MPI, unlike the program's own calls of MPI.
///
/// @threads Any thread may use it. A rank makes one collective call at a time.
class Job {
 public:
  /// This rank's number, from 0.
  int rank() const { return rank_; }
  /// The number of ranks.
  int size() const { return size_; }

  /// Waits until every rank has called it. It does not wait for any message to an actor.
  /// @throws InvalidArgument if another rank has made a different collective call.
  void barrier() const { gather(typeid(void), {}, {}); }

  /// Gives every rank each rank's value, such as the `Recipient` of its inbox. Every rank calls it.
  /// @param value This rank's value.
  /// @return The values, by rank.
  /// @throws InvalidArgument if another rank has made a different collective call, or gives another
  ///   type.
  template <class T>
  std::vector<T> all_gather(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>,
                  "all_gather takes a trivially copyable value other than a bool");
    std::vector<T> values(static_cast<std::size_t>(size_), value);
    gather(typeid(T), std::as_bytes(std::span{&value, 1}),
           std::as_writable_bytes(std::span{values}));
    return values;
  }

 private:
  friend struct detail::Access;
  Job(int rank, int size, detail::Meetings* meetings)
      : rank_(rank), size_(size), meetings_(meetings) {}

  void gather(const std::type_info& type, std::span<const std::byte> own,
              std::span<std::byte> all) const;

  int rank_;
  int size_;
  detail::Meetings* meetings_;  ///< Null if there is one rank.
};

/// Runs a program on every rank. The `System` objects that the ranks make together are one system.
///
/// Each rank sends to any actor, and has inboxes, services and buffers of its own. All ranks make
/// the calls that change what the system is made of together, with the same arguments; see
/// [Every rank as a host](docs/cluster.md#every-rank-as-a-host). It starts and ends MPI as `run`
/// does.
///
/// @code
/// int main() {
///   return ringlet::cluster::run_on_all([](const ringlet::cluster::Job& job) {
///     ringlet::System system;
///     auto counters = system.spawn<Counter>(1'000'000);  // one group, made by all ranks
///     system.tell(counters[7], Add{1});                  // one message from each rank
///     system.wait_idle();
///     return system.ask(counters[7], Total{}).get() == job.size() ? 0 : 1;
///   });
/// }
/// @endcode
///
/// @param program The program. What it throws passes on to the caller on the same rank.
/// @param options The communicator, and the timeout for lost ranks.
/// @return What `program` returns on this rank, once it has ended on all.
/// @throws InvalidArgument as `run` does.
/// @threads One thread of each process may be in it or in `run` at a time.
int run_on_all(const std::function<int(const Job&)>& program, const Options& options = {});

}  // namespace ringlet::cluster

#include <ringlet/detail/wire/restore_macros.hpp>
