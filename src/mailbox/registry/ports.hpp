#pragma once

#include <map>
#include <memory>
#include <ringlet/checkpoint.hpp>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "mailbox/registry/receiver_names.hpp"

namespace ringlet::detail {

/// What a port had yet to take at a checkpoint's cut.
struct PortCut {
  u64 offset = 0;  ///< The messages that it has ever had.
  u64 unread = 0;
  std::vector<u64> sizes{};  ///< Of the unread ones, if they are packed.
  std::vector<std::byte> bytes{};
  std::vector<u64> requests{};  ///< Of a service: for each message, an actor's request or zero.

  RINGLET_FIELDS(offset, unread, sizes, bytes, requests);
};

/// How many bytes past its capacity a port's backlog may grow while the host's senders are held
/// back. That is well over what can be in flight, unless actors multiply it.
inline std::size_t most_excess(const Options& options) {
  return 8 * (options.queue_bytes + options.lane_bytes);
}

enum class PortKind : u8 { service, inbox };

/// A receiver on the host. Any thread may call it.
class Port {
 public:
  /// The name may be empty.
  Port(PortKind kind, const PortSignature& signature, std::string name);
  virtual ~Port() = default;

  PortKind kind() const { return kind_; }
  /// It may be `variable_size`.
  u32 message_size() const { return signature_.message_size; }
  const PortSignature& signature() const { return signature_; }
  const std::string& name() const { return name_; }
  Header address() const { return address_; }

  /// Such as "the inbox 'alerts' for Alert".
  std::string describe() const;

  /// Tells of a fixed size from actors, which cannot wait.
  virtual void deliver(const std::byte* messages, std::size_t count) = 0;

  /// Any one message from an actor, with its asker's token or zero.
  virtual void deliver(Bytes message, u64 promise) = 0;

  /// The same from a host thread. False if that should wait for room.
  virtual bool offer(Bytes message, u64 promise) = 0;

  /// What is full when `offer` fails.
  virtual std::string describe_full() const = 0;

  /// How many messages it has yet to take.
  virtual std::size_t waiting() const = 0;

  virtual PortCut cut() = 0;
  virtual void resume(const PortCut& cut) = 0;
  virtual void mark(CheckpointMarker /*marker*/) {}

  /// The status has finished.
  virtual void wake_readers() {}

 private:
  friend class Ports;

  PortKind kind_;
  PortSignature signature_;
  std::string name_;
  Header address_;
};

/// As `Port::describe`.
std::string describe_port(PortKind kind, std::string_view name, std::string_view message_type);

/// A system's open ports. Any thread may call it.
class Ports {
 public:
  explicit Ports(ReceiverNames& names) : receiver_names_(names) {}

  /// Gives it its address. Throws InvalidArgument if its name is taken.
  void add(const std::shared_ptr<Port>& port, std::size_t capacity);
  void remove(Header address);

  /// Null if there is none.
  std::shared_ptr<Port> find(Header address) const;
  std::shared_ptr<Port> find(const std::string& name) const;
  std::vector<std::shared_ptr<Port>> all() const;

 private:
  ReceiverNames& receiver_names_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<u32, std::shared_ptr<Port>> ports_;
  u32 unnamed_ = 0;
};

}  // namespace ringlet::detail
