// How the leader works another rank's nodes. A call's frame is a CallHead and the arguments, and a
// reply's is the call's number, a Fault, and then the results or the error's text.
#pragma once

#include <future>

#include "cluster/exchange.hpp"
#include "runtime/nodes/rank.hpp"

namespace ringlet::detail {

/// Most stand for the function of that name in Rank or NodeBackend.
enum class Call : u32 {
  // Answered at once.
  clock,
  cut_short,
  cancel_prepare,
  // In turn with each other.
  launch,
  await,
  settle,
  // Each on a thread of its own.
  prepare,
  worker_snapshots,
  // In turn with each other, and with those of other systems.
  start,
  end,
  connect_links,
  open_bodies,
  reset_links,
  allocate,
  free,
  copy,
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
  u32 place;  ///< Of the node, among the rank's.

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

enum class Fault : u32 {
  none,
  invalid_argument,
  out_of_memory,
  unavailable,
  compile_error,
  cancelled,
  device
};

/// For the exception that is being handled.
Frame reply_with_error(u64 number);

/// The leader's calls that await their replies. Any thread may call it.
class Caller {
 public:
  class Reply {
   public:
    Reply(u32 rank, std::future<Frame> frame) : rank_(rank), frame_(std::move(frame)) {}

    /// The results, or it throws what the other rank did. It cannot hang: a silent rank ends the
    /// job.
    Frame get();

   private:
    u32 rank_;
    std::future<Frame> frame_;
  };

  explicit Caller(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}

  Reply call(u32 rank, CallHead head, const Frame& arguments);
  void tell(u32 rank, CallHead head, const Frame& arguments);
  void take_reply(Frame& frame);
  /// Once the exchange has finished, fails the calls that are left.
  void close();

 private:
  bool send(u32 rank, CallHead head, const Frame& arguments);

  std::shared_ptr<Exchange> exchange_;
  std::mutex mutex_;
  u64 calls_ = 0;
  std::map<u64, std::promise<Frame>> pending_;
};

}  // namespace ringlet::detail
