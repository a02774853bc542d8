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
  wire,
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

  Reply call(u32 rank, CallHead head, Frame arguments);
  void tell(u32 rank, CallHead head, Frame arguments);
  void take_reply(Frame& frame);
  /// Once the exchange has finished, fails the calls that are left.
  void close();

 private:
  bool send(u32 rank, CallHead head, Frame arguments);

  std::shared_ptr<Exchange> exchange_;
  std::mutex mutex_;
  u64 calls_ = 0;
  std::map<u64, std::promise<Frame>> pending_;
};

// What does not travel as it lies in memory.

void put(Frame& frame, const ReloadOptions& options);
ReloadOptions get_reload_options(Frame& frame);
void put(Frame& frame, const NewCode& code);
void get(Frame& frame, NewCode& code);
void put(Frame& frame, const std::vector<WorkerSnapshot>& worker_snapshots);
std::vector<WorkerSnapshot> get_worker_snapshots(Frame& frame);
/// Those that choose a rank's nodes.
void put(Frame& frame, const Options& options);
Options get_options(Frame& frame);

}  // namespace ringlet::detail
