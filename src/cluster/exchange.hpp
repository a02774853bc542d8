#pragma once

#include <mpi.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "cluster/frame.hpp"
#include "support/deadline.hpp"

namespace ringlet::detail {

/// The rank that runs the program.
inline constexpr u32 leader = 0;

/// Names one of the leader's systems on every rank.
enum class SystemId : u64 {};

enum class FrameKind : int { call, reply, words, heartbeat, finish };

/// What moves one system's words. Only the exchange's thread calls it.
class DataPath {
 public:
  /// Sends what is waiting, and tells whether there was anything.
  virtual bool poll() = 0;
  /// A frame of words, read up to the end of its SystemId.
  virtual void receive(Frame& frame) = 0;

 protected:
  ~DataPath() = default;
};

/// The one thread of a rank that calls MPI. It aborts the job if a rank that it should hear from
/// has fallen silent: the leader listens for all, and they for the leader. So it does if a rank
/// takes no frames from it.
class Exchange {
 public:
  /// Is given calls, replies and the leader's finish, on the exchange's thread. It must not wait.
  using Listener = std::function<void(FrameKind, Frame&)>;

  Exchange(MPI_Comm communicator, Duration silence_timeout);

  u32 rank() const { return rank_; }
  u32 size() const { return static_cast<u32>(peers_.size()); }
  Duration silence_timeout() const { return silence_timeout_; }

  void start(Listener listener);
  /// Returns once every rank has called it, and all that they sent has arrived.
  void finish();

  // For any thread.

  /// Frames to one rank arrive in order. False if the exchange has begun to finish.
  bool send(u32 rank, FrameKind kind, Frame frame);
  void attach(SystemId system, DataPath& path);
  void detach(SystemId system);
  /// Has the job aborted, for that reason.
  void abandon(std::string reason);

  // For a Traffic.

  /// While that rank has yet to take earlier frames, words had better gather into a larger one.
  bool is_behind(u32 rank) const { return peers_[rank].unreceived >= 2; }
  void send_words(u32 rank, Frame frame) { post({rank, FrameKind::words, std::move(frame)}); }

 private:
  struct Transfer {
    u32 rank;
    FrameKind kind;
    Frame frame;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  struct Peer {
    Deadline last_heard;
    Deadline last_accepted{};  ///< When it last took a frame, or had none to take.
    u32 unreceived = 0;
    bool finished = false;
  };

  void run();
  /// Each tells whether it did anything.
  bool send_waiting(bool& finishing);
  bool receive(Deadline now);
  bool poll_data_paths();
  void post(Transfer transfer);
  void deliver(Transfer& transfer);
  /// Whether this rank, which is finishing, may fall silent.
  bool may_leave(Deadline now);
  void check_peers(Deadline now, bool send_heartbeats);
  void back_off(Duration idle);
  [[noreturn]] void abort_job(const std::string& reason) const;

  MPI_Comm communicator_;
  Duration silence_timeout_;
  u32 rank_ = 0;
  Listener listener_;

  std::vector<Peer> peers_;
  std::vector<Transfer> sending_;
  std::deque<Transfer> receiving_;
  Deadline last_check_;
  bool leaving_ = false;

  std::mutex mutex_;
  std::condition_variable wake_up_;
  std::vector<Transfer> waiting_;
  bool finishing_ = false;
  std::string abandoned_for_;

  std::mutex data_paths_mutex_;
  std::map<SystemId, DataPath*> data_paths_;
  std::thread thread_;
};

}  // namespace ringlet::detail
