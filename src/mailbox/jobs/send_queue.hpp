// Sends for callers that must not wait for room. What cannot go at once becomes a job, and a
// JobThread runs those jobs in order, waiting for room in the caller's place. Since they are jobs,
// waits for idleness and checkpoints take them into account.
//
// A system has up to two queues, so that no answer waits behind a stream's send to a full port:
// - The Mailbox's queue takes answers to actors and reports of dead letters; see queued_sends.hpp.
// - The Pipeline's queue takes the sends of CUDA streams and graphs. Those come on threads of the
//   driver's, which may neither wait nor call CUDA. Making a lane may call CUDA, so that queue is
//   given its lane in advance.
//
// A lane has one producer at a time. While posted messages are queued, the queue's lane belongs to
// its thread, and later messages queue behind them. Otherwise it belongs to the mutex's holder.
#pragma once

#include <mutex>
#include <optional>
#include <ringlet/error.hpp>

#include "mailbox/jobs/job_thread.hpp"
#include "mailbox/send/send_path.hpp"

namespace ringlet::detail {

/// Any thread may call it. Once it is closed, it may outlive the mailbox.
class SendQueue {
 public:
  /// Makes a queue without a lane of its own, whose thread starts with the first job.
  explicit SendQueue(SendPath& path) : path_(path) {}
  /// Makes a queue that can also `post` through `lane`, and starts its thread.
  explicit SendQueue(LaneSet& lanes);

  SendPath& path() const { return path_; }

  /// Queues a job that sends. Returns false instead if the queue or the gate is closed.
  bool push(Task<> job);

  /// Sends at once if nothing is queued and there is room, and else queues a copy. `token` is an
  /// ask's, or zero. The message becomes a dead letter if the copies would exceed
  /// `Options::queue_bytes`, or if the system shuts down first.
  void post(Header to, u64 token, Bytes message);

  /// Waits for the queued jobs and ends the thread. Call it after the status has finished, and
  /// before the mailbox is destroyed.
  void close();

 private:
  bool send_at_once(Header to, u64 token, Bytes message);
  void send_queued(Header to, u64 token, Bytes message);
  /// The caller holds the mutex, or is the constructor.
  JobThread& started_thread();

  SendPath& path_;
  LaneSet* lanes_ = nullptr;
  std::mutex mutex_;
  std::size_t posted_bytes_ = 0;  ///< The cost of the posted messages that are still queued.
  bool closed_ = false;
  std::optional<JobThread> thread_;
};

/// Calls `send` until it stops throwing MailboxFull, since a job has no caller to throw that to. A
/// shutdown ends the retries by making `send` throw Closed.
template <class Send>
void retry_while_full(Send send) {
  for (;;) {
    try {
      return send();
    } catch (const MailboxFull&) {
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }
}

}  // namespace ringlet::detail
