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

/// Holds back the host's sends to actors while any inbox or service is past its capacity. Actors
/// cannot wait, so their input is all that can be slowed. Any thread may call it.
class Backpressure {
 public:
  /// What one inbox or service shows of itself.
  class Source {
   public:
    explicit Source(std::string text) : full_text(std::move(text)) {}

    /// This source never holds back the calling thread, which might be all that can empty it.
    void add_reader();
    bool is_read_by_this_thread() const;

    const std::string full_text;
    std::atomic<std::size_t> messages = 0;

   private:
    std::atomic<std::thread::id> last_reader_;
    mutable std::mutex mutex_;
    std::unordered_set<std::thread::id> readers_;
  };

  /// While it lives, the calling thread is not held back. It is for the engine's own signals.
  class Exemption {
   public:
    Exemption();
    ~Exemption();
    Exemption(const Exemption&) = delete;
    Exemption& operator=(const Exemption&) = delete;
  };

  Backpressure(Gate& gate, EventCount& event_count) : gate_(gate), event_count_(event_count) {}

  void add(const Source& source);
  void remove(const Source& source);

  /// Whether the calling thread must wait.
  bool holds_back() const { return !reason().empty(); }
  /// The `full_text` of a source that holds back the calling thread, or nothing.
  std::string reason() const;
  /// The messages of the sources that press.
  std::size_t messages() const;

 private:
  Gate& gate_;
  EventCount& event_count_;
  mutable std::mutex mutex_;
  std::vector<const Source*> over_capacity_;
};

}  // namespace ringlet::detail
