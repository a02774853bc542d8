// The exchange moves frames between the ranks of a cluster, and detects a rank that is lost.
//
// Each rank has one exchange thread, which makes all of Ringlet's MPI calls between `start` and
// `finish`. It loops without blocking: it posts the frames that other threads have queued with
// `send`, delivers the frames that have arrived, and polls each system's DataPath for words to
// send. Frames from one rank to another are delivered in the order in which they were posted.
//
// It also copies large blocks of memory, which need no frame. Those have a communicator of their
// own, and may lie on a GPU if MPI is CUDA-aware.
//
// The leader exchanges heartbeats with each follower. A rank aborts the job if a rank that owes it
// heartbeats is silent for `silence_timeout`, or if any rank accepts none of its frames of words
// for that long.
//
// To shut down, the leader sends `finish` to each follower, which ends its nodes and answers with a
// `finish` of its own. All ranks then meet in a non-blocking barrier. The races:
// - A frame is in flight at shutdown. Sends are synchronous, so one completes only once it has been
//   matched, and a rank enters the barrier only after all its sends have completed.
// - A follower takes long to end its nodes. The leader keeps sending heartbeats until every
//   follower has answered, and meanwhile expects none from those that have.
// - A system ends while its words are in flight. `detach` takes the lock under which a DataPath is
//   called, and frames for a system that is not attached are dropped.
// - This process is suspended, and so hears nothing. It notices the gap in its own checks, and
//   restarts every peer's timeout.
#pragma once

#include <mpi.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "support/deadline.hpp"
#include "support/frame.hpp"

namespace ringlet::detail {

/// The rank that has each system's Runtime. The others are its followers.
inline constexpr u32 leader = 0;

/// Names one of the leader's systems on every rank.
enum class SystemId : u64 {};

/// Names a DataPath on every rank. A system has one for its channels, and may have one for its
/// hosts.
enum class PathId : u64 {};
constexpr PathId channels_of(SystemId system) { return PathId{2 * static_cast<u64>(system)}; }
constexpr PathId hosts_of(SystemId system) { return PathId{2 * static_cast<u64>(system) + 1}; }

/// A frame's MPI tag. A frame of `words` is for a DataPath.
enum class FrameKind : int { call, reply, news, meeting, words, heartbeat, abandon, finish };

/// One end of a copy between two ranks' memories.
struct BlockCopy {
  u32 rank;  ///< The other end.
  u32 number;
  std::span<std::byte> memory;
  bool sends;
  std::function<void()> prepare{};  ///< If set, the exchange thread calls it first.
};

/// Moves one system's messages between ranks. Only the exchange thread calls it.
class DataPath {
 public:
  /// Sends the words that are waiting, and returns whether there were any.
  virtual bool poll() = 0;
  /// Takes a frame of words, whose PathId has already been read.
  virtual void receive(Frame& frame) = 0;

 protected:
  ~DataPath() = default;
};

class Exchange {
 public:
  /// Receives a rank's calls, replies, news and meetings, and the leader's `finish`, on the
  /// exchange thread. It must not block.
  using Listener = std::function<void(u32, FrameKind, Frame&)>;

  /// MPI counts a message's bytes in an int.
  static constexpr std::size_t most_frame_bytes = INT32_MAX;
  /// Throws InvalidArgument for a frame that is too long to send.
  static void check_size(const Frame& frame);

  Exchange(MPI_Comm communicator, MPI_Comm for_blocks, Duration silence_timeout);

  u32 rank() const { return rank_; }
  u32 size() const { return static_cast<u32>(peers_.size()); }
  Duration silence_timeout() const { return silence_timeout_; }
  /// Whether this rank's MPI takes pointers to a GPU's memory.
  bool is_cuda_aware() const { return is_cuda_aware_; }

  /// Starts the exchange thread.
  void start(Listener listener);
  /// Returns once every rank has called it, and all that they sent has arrived.
  void finish();

  // Any thread may call these.

  /// Queues the frame. Returns false, and drops it, if `finish` has been called.
  bool send(u32 rank, FrameKind kind, Frame frame);
  /// Returns once this end of the copy is done. Throws DeviceFault if `finish` has been called.
  void copy(BlockCopy copy);
  void attach(PathId id, DataPath& path);
  void detach(PathId id);
  /// Has the data paths polled now, if the exchange thread is asleep.
  void wake();
  /// Makes the exchange thread log the reason and abort the job.
  void abandon(std::string reason);

  // Only a DataPath may call these, on the exchange thread.

  /// Whether `rank` has yet to accept earlier frames of words. While it has, the caller should let
  /// words gather into one larger frame.
  bool is_behind(u32 rank) const { return peers_[rank].unreceived >= 2; }
  void send_words(u32 rank, Frame frame) { post({rank, FrameKind::words, std::move(frame)}); }

 private:
  struct Transfer {
    u32 rank;
    FrameKind kind;
    Frame frame;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  struct Block {
    BlockCopy copy;
    std::promise<void> done{};
    MPI_Request request = MPI_REQUEST_NULL;
  };

  struct Peer {
    Deadline last_heard;
    Deadline last_accepted{};  ///< When it last accepted a frame of words, or had none to accept.
    /// Frames of words that were sent to it, and that it has not accepted yet.
    u32 unreceived = 0;
    /// On the leader: whether this follower has sent its `finish`.
    bool finished = false;
  };

  void run();
  /// These four return whether they did any work.
  bool send_waiting(bool& finishing);
  bool receive(Deadline now);
  bool poll_data_paths();
  bool copy_blocks();
  void post(Transfer transfer);
  void deliver(Transfer& transfer);
  /// Returns whether this rank, which is finishing, may stop its heartbeats and enter the barrier.
  /// On a follower, the first call sends `finish` to the leader.
  bool may_leave(Deadline now);
  void check_peers(Deadline now, bool send_heartbeats);
  void back_off(Duration idle);
  [[noreturn]] void abort_job(const std::string& reason) const;

  MPI_Comm communicator_;
  MPI_Comm for_blocks_;
  Duration silence_timeout_;
  bool is_cuda_aware_;
  u32 rank_ = 0;
  Listener listener_;

  // Only the exchange thread changes these.
  std::vector<Peer> peers_;
  std::vector<Transfer> sending_;
  std::deque<Transfer> receiving_;
  std::vector<Block> copying_;
  Deadline last_check_;
  bool leaving_ = false;

  // `mutex_` guards what other threads hand to the exchange thread.
  std::mutex mutex_;
  std::condition_variable wake_up_;
  std::vector<Transfer> waiting_;
  std::vector<Block> waiting_blocks_;
  bool is_woken_ = false;
  bool finishing_ = false;
  std::string abandoned_for_;

  std::mutex data_paths_mutex_;
  std::map<PathId, DataPath*> data_paths_;
  std::thread thread_;
};

}  // namespace ringlet::detail
