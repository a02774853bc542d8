// Holds back the host's sends to actors while any inbox or service is over its capacity. Actors
// cannot wait, so their input is all that can be slowed.
//
// Each inbox or service has a Source. The thread that takes its backlog over the capacity adds the
// Source to a list, and the thread that brings it back removes it. While the list is not empty, the
// gate has the flag `congested`. A send tests only that flag, and takes the lock only if it is set.
//
// The flag changes under the list's lock, so the two agree. A send that has just passed the gate
// still goes out, and actors go on sending, so a backlog may overshoot; see `most_excess`.
//
// Three kinds of thread are not held back, since the backlog might be waiting for them:
// - A thread that has read from a Source is not held back by that Source. While that is over its
//   capacity, nor is it held back by other ranks, whose readers may be waiting in the same way.
// - The system's own job threads are never held back; see `Status::admits_sender`.
// - Nor is a thread that has an Exemption.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include "mailbox/common/event_count.hpp"
#include "mailbox/common/gate.hpp"

namespace ringlet::detail {

/// Any thread may call it.
class Backpressure {
 public:
  /// The state of one inbox's or service's backlog that senders need.
  class Source {
   public:
    explicit Source(std::string text, bool elsewhere = false)
        : full_text(std::move(text)), is_elsewhere(elsewhere) {}

    /// Exempts the calling thread from this source for good, since it may be the only thread that
    /// can empty it.
    void add_reader();
    bool is_read_by_this_thread() const;

    /// Describes the full receiver in a MailboxFull.
    const std::string full_text;
    const bool is_elsewhere;  ///< Whether it stands for the Summary of another rank's host.
    std::atomic<std::size_t> messages = 0;

   private:
    std::atomic<std::thread::id> last_reader_;
    mutable std::mutex mutex_;
    std::unordered_set<std::thread::id> readers_;
  };

  /// While it lives, the calling thread is not held back. The engine's own signals use it.
  class Exemption {
   public:
    Exemption();
    ~Exemption();
    Exemption(const Exemption&) = delete;
    Exemption& operator=(const Exemption&) = delete;
  };

  /// A host's own sources that are over their capacity.
  struct Summary {
    std::string full_text;  ///< That of the first, or empty if there is none.
    std::size_t messages = 0;

    bool operator==(const Summary&) const = default;
  };

  Backpressure(Gate& gate, EventCount& event_count) : gate_(gate), event_count_(event_count) {}

  /// The source has gone over its capacity.
  void add(const Source& source);
  /// The source is within its capacity again, or is being destroyed.
  void remove(const Source& source);

  /// Whether the calling thread must wait.
  bool holds_back() const { return !reason().empty(); }
  /// Gives the `full_text` of a source that holds back the calling thread, or an empty string.
  std::string reason() const;
  /// Counts the messages in all sources that are over their capacity.
  std::size_t messages() const;
  Summary summary() const;

 private:
  Gate& gate_;
  EventCount& event_count_;
  mutable std::mutex mutex_;
  std::vector<const Source*> over_capacity_;
};

}  // namespace ringlet::detail
