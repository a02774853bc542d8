#pragma once

#include <deque>
#include <numeric>

#include "mailbox/common/status.hpp"
#include "mailbox/registry/ports.hpp"

namespace ringlet::detail {

/// The messages that an inbox or a service has yet to take, oldest first. Its owner locks it, but
/// any thread may read `count` and `full_text`.
class Backlog {
 public:
  /// It is full when it reaches either.
  struct Capacity {
    std::size_t messages;
    std::size_t bytes;
    bool holds_back;  ///< Whether the host's senders wait while it is past that.
  };

  /// `owner` is its name in errors.
  Backlog(Status& status, u32 message_size, Capacity capacity, const std::string& owner);
  ~Backlog();
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;

  std::size_t count() const { return source_.messages; }
  /// How many have been taken or dropped.
  u64 offset() const { return offset_; }
  const std::string& full_text() const { return source_.full_text; }

  bool is_full() const { return count() >= capacity_.messages || bytes_.size() >= capacity_.bytes; }
  /// For messages of a fixed size.
  std::size_t room() const { return capacity_.messages - std::min(count(), capacity_.messages); }
  bool has_most_excess() const {
    return holding_back_ && footprint() >= footprint_when_full_ + most_excess(status_.options);
  }

  /// One packed message, or any number of a fixed size.
  void push(Bytes messages, std::size_t count);

  /// `copy(first, last)` is given the bytes of the oldest `count`.
  template <class Copy>
  void take(std::size_t count, Copy copy) {
    source_.add_reader();
    copy(bytes_.cbegin(), after(count));
    drop(count);
  }
  void drop(std::size_t count);

  PortCut cut() const;
  /// Those of the cut go first.
  void resume(const PortCut& cut);

 private:
  bool is_packed() const { return message_size_ == variable_size; }
  /// With a size or a token for each message.
  std::size_t footprint() const { return bytes_.size() + count() * sizeof(u64); }
  std::deque<std::byte>::const_iterator after(std::size_t count) const;
  void set_count(std::size_t count);

  Status& status_;
  u32 message_size_;
  Capacity capacity_;
  Backpressure::Source source_;

  std::deque<std::byte> bytes_;
  std::deque<std::size_t> sizes_;  ///< If they are packed.
  u64 offset_ = 0;
  bool holding_back_ = false;
  std::size_t footprint_when_full_ = 0;
};

}  // namespace ringlet::detail
