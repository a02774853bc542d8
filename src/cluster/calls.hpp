// Remote procedure calls, by which the leader drives the nodes and hosts of the other ranks, and
// those hosts reach the Runtime.
//
// A call's frame holds a CallHead and then the arguments. A reply's frame holds the call's number,
// a Fault, and then the results or the error's text. remote_rank.cpp writes each call's arguments,
// and hosted_system.cpp reads them. An exception is rethrown at the caller, with a follower's
// number in its text, and as a DeviceFault unless Fault lists its type.
//
// Any thread may call through its rank's one Caller, and wait for the Reply. The exchange
// thread matches replies to calls by number, since a follower serves calls on several threads and
// may answer out of order. The races:
// - A reply arrives before its call has been recorded. `call` sends and records under the lock that
//   `take_reply` needs.
// - A System outlives the cluster. `close` fails the calls that are pending, and later calls fail
//   at once.
//
// A follower also sends its nodes' news unasked, and the Caller passes those to their system.
#pragma once

#include <future>

#include "cluster/exchange.hpp"
#include "runtime/nodes/rank.hpp"

namespace ringlet::detail {

/// Most calls stand for the function of the same name in Rank or NodeBackend. The order matters: a
/// follower chooses the thread for a call by comparing these values.
enum class Call : u32 {
  // Served at once, on the exchange thread.
  clock,
  order,
  revise,
  cancel_prepare,
  // Each is served on a thread of its own.
  prepare,
  worker_snapshots,
  // These carry the calls of support/rank_call.hpp. A system has one thread for each of the first
  // two, and the leader starts one for each call of the third.
  on_rank,
  on_host,
  on_runtime,
  // Served in order, on one thread of the follower, which all systems share.
  start,
  end,
  connect_links,
  start_leases,
  open_bodies,
  reset_links,
  allocate,
  allocate_common,
  allocate_growing,
  grow,
  heap_job,
  free,
  copy,
  copy_runs,
  write,
  read,
  peek,
  zero,
  type_number,
  install,
  drop_code,
};

struct CallHead {
  SystemId system;
  u64 number;  ///< Zero if no reply is wanted.
  Call call;
  u32 place;  ///< The index of the target node among the rank's nodes.

  RINGLET_FIELDS(system, number, call, place);
};

/// The argument of `Call::start`. Only the options that choose a rank's nodes travel.
struct StartArguments : Options {
  RINGLET_FIELDS(backend, device, gpu_share, cpu_threads, nodes, peer_access, debug,
                 recursion_bytes);
};

/// `Call::start` returns one for each of the rank's nodes.
struct NodeDescription {
  Backend kind;
  std::string name;
  NodeShape shape;

  RINGLET_FIELDS(kind, name, shape);
};

/// The argument of `Call::prepare`.
struct PrepareArguments : ReloadOptions {
  std::vector<u64> digests;  ///< The leader's hash of each of the headers.

  RINGLET_FIELDS(headers, include_paths, defines, digests);
};

/// The type of the exception that a call threw.
enum class Fault : u32 {
  none,
  invalid_argument,
  out_of_memory,
  unavailable,
  compile_error,
  cancelled,
  timeout,
  closed,
  checkpoint,
  actor_failed,
  device
};

/// Appends a Fault to `head`, and then what `work` puts in its frame or else what it throws.
Frame with_outcome(const Frame& head, const std::function<void(Frame&)>& work);
/// Reads the Fault of such an outcome from that rank, and throws its error if it has one.
void throw_any_error(Frame& outcome, u32 rank);

/// Makes the frame in which a follower sends the news of one of a system's nodes.
Frame news_frame(SystemId system, const NodeNews& news);

/// Sends a rank's calls, and keeps those that await a reply. Any thread may call it.
class Caller {
 public:
  class Reply {
   public:
    Reply(u32 rank, std::future<Frame> frame) : rank_(rank), frame_(std::move(frame)) {}

    /// Waits for the results, or throws what the call threw on the other rank. It needs no timeout,
    /// because the exchange aborts the job if that rank falls silent.
    Frame get();

   private:
    u32 rank_;
    std::future<Frame> frame_;
  };

  explicit Caller(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}

  Reply call(u32 rank, CallHead head, const Frame& arguments);
  /// Sends a call that gets no reply, even if it fails.
  void tell(u32 rank, CallHead head, const Frame& arguments);
  void take_reply(Frame& frame);

  /// Has the news of `count` nodes of that system, from `first` on, given to the listener.
  void listen(SystemId system, u32 first, u32 count, LaunchListener& listener);
  /// Once it returns, the listener hears no more of those nodes.
  void stop_listening(SystemId system, u32 first);
  void take_news(Frame& frame);

  /// Fails the calls that are still pending, and tells the listeners that their nodes have stopped.
  /// Call it once the exchange has finished.
  void close();

 private:
  bool send(u32 rank, CallHead head, const Frame& arguments);

  std::shared_ptr<Exchange> exchange_;
  std::mutex mutex_;
  u64 calls_ = 0;
  std::map<u64, std::promise<Frame>> pending_;

  struct Listening {
    u32 count;
    LaunchListener* listener;
  };
  std::mutex listeners_mutex_;  ///< Held while a listener is called, which may then `tell`.
  /// By system and first node.
  std::map<std::pair<SystemId, u32>, Listening> listeners_;
};

/// The target of calls: one system's part on one rank.
struct Endpoint {
  std::shared_ptr<Caller> caller;
  u32 rank;
  SystemId system;
  u32 place = 0;  ///< The index of the target node among the rank's nodes.

  Caller::Reply call(Call call, const Frame& arguments = {}) const {
    return caller->call(rank, {system, 0, call, place}, arguments);
  }
  void tell(Call call, const Frame& arguments = {}) const {
    caller->tell(rank, {system, 0, call, place}, arguments);
  }
  /// `call` is `on_rank`, `on_host` or `on_runtime`.
  std::shared_ptr<CallChannel> channel(Call call) const;
};

/// Makes a job that runs `work(arguments, results)` and sends that rank the reply, if it wants one.
std::function<void()> job_for(Exchange& exchange, u32 rank, const CallHead& head, Frame arguments,
                              std::function<void(Frame&, Frame&)> work);

}  // namespace ringlet::detail
