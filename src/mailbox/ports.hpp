#pragma once

#include <memory>
#include <ringlet/detail/mailbox.hpp>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace ringlet::detail {

/// A receiver on the host. Any thread may call it.
class Port {
 public:
  explicit Port(u32 message_size) : message_size_(message_size) {}
  virtual ~Port() = default;

  /// It may be `variable_size`.
  u32 message_size() const { return message_size_; }

  /// Tells of a fixed size from actors, which cannot wait: what does not fit becomes dead letters.
  virtual void deliver(const std::byte* messages, std::size_t count) = 0;
  /// Any one message, with its asker's token or zero. False if the sender should wait for room.
  virtual bool offer(Bytes message, u64 promise) = 0;
  /// What is full when `offer` fails.
  virtual std::string describe_full() const = 0;

 private:
  u32 message_size_;
};

class Ports {
 public:
  Header add(std::shared_ptr<Port> port);
  void remove(Header address);
  /// Null if there is none.
  std::shared_ptr<Port> find(Header address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<u32, std::shared_ptr<Port>> ports_;
};

}  // namespace ringlet::detail
