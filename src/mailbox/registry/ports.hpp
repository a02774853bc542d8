// A port is a receiver on the host: an inbox or a service. Its address has the group `host_group`.
#pragma once

#include <map>
#include <memory>
#include <ringlet/checkpoint.hpp>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "mailbox/common/topology.hpp"
#include "mailbox/registry/receiver_names.hpp"
#include "support/queue_bytes.hpp"

namespace ringlet::detail {

/// A port's unread messages at a checkpoint's cut.
struct PortCut {
  u64 offset = 0;  ///< How many messages the port has ever received.
  u64 unread = 0;
  std::vector<u64> sizes{};  ///< The unread messages' sizes, if they are packed.
  std::vector<std::byte> bytes{};
  std::vector<u64> requests{};  ///< For each of a service's messages, an actor's request or zero.

  RINGLET_FIELDS(offset, unread, sizes, bytes, requests);
};

/// How many bytes past its capacity a port's backlog may grow while the host's senders are held
/// back. That is well over what can be in flight, unless actors multiply it.
inline std::size_t most_excess(const Options& options, std::size_t column_bytes) {
  return 8 * (nominal_queue_bytes(options) + options.lane_bytes + column_bytes);
}

enum class PortKind : u8 { service, inbox };

/// Any thread may call it.
class Port {
 public:
  /// The name may be empty.
  Port(PortKind kind, const PortSignature& signature, std::string name);
  virtual ~Port() = default;

  PortKind kind() const { return kind_; }
  /// Gives `variable_size` if the messages are packed.
  u32 message_size() const { return signature_.message_size; }
  const PortSignature& signature() const { return signature_; }
  const std::string& name() const { return name_; }
  Header address() const { return address_; }

  /// Gives a phrase such as "the inbox 'alerts' for Alert".
  std::string describe() const;

  /// Takes a run of fixed-size tells from actors, which cannot wait.
  virtual void deliver(const std::byte* messages, std::size_t count) = 0;

  /// Takes any one message from an actor. `promise` is the asker's token, or zero for a tell.
  virtual void deliver(Bytes message, u64 promise) = 0;

  /// Takes one message from a host thread. Returns false if that thread should wait for room.
  virtual bool offer(Bytes message, u64 promise) = 0;

  /// Says what is full when `offer` fails.
  virtual std::string describe_full() const = 0;

  /// Counts the messages that the user's code has yet to take.
  virtual std::size_t waiting() const = 0;

  /// Copies the unread messages for a checkpoint.
  virtual PortCut cut() = 0;
  /// Puts a checkpoint's unread messages before any that the port has.
  virtual void resume(const PortCut& cut) = 0;
  /// Records where in the port's messages a checkpoint was taken.
  virtual void mark(CheckpointMarker /*marker*/) {}

  /// Wakes the threads that wait for a message, once the status has finished.
  virtual void wake_readers() {}

 private:
  friend class Ports;

  PortKind kind_;
  PortSignature signature_;
  std::string name_;
  Header address_;
};

/// Gives the phrase that `Port::describe` would, for a port that need not exist.
std::string describe_port(PortKind kind, std::string_view name, std::string_view message_type);

/// A system's open ports. Any thread may call it.
class Ports {
 public:
  /// Makes a name this rank's for good, and tells every host. Throws InvalidArgument if another
  /// rank has it.
  using ClaimName = std::function<void(u32 id, const std::string& name)>;

  Ports(ReceiverNames& names, HostPlace host) : receiver_names_(names), host_(std::move(host)) {}

  /// If there are other hosts, call it before any port is added.
  void set_claim_name(ClaimName claim) { claim_name_ = std::move(claim); }

  /// Call it before `add`, with no lock held: it may wait for all hosts. Throws InvalidArgument if
  /// another rank has the name.
  void claim(const std::string& name) const;
  /// Gives the port its address. Throws InvalidArgument if its name is taken.
  void add(const std::shared_ptr<Port>& port, std::size_t capacity);
  void remove(Header address);

  /// Each `find` gives null if no such port is open.
  std::shared_ptr<Port> find(Header address) const;
  std::shared_ptr<Port> find(const std::string& name) const;
  std::vector<std::shared_ptr<Port>> all() const;

  /// Records which rank has the named port with that id.
  void set_rank(u32 id, u32 rank);
  /// Gives the rank that has or had the port, which is this one if there is no telling.
  u32 rank_of(Header address) const;
  u32 rank_of(const std::string& name) const;
  bool is_elsewhere(Header address) const { return rank_of(address) != host_.rank; }
  /// Passes messages on if their port is on another rank, and returns whether it is.
  bool forward(const Forwarded& head, Bytes bytes) const;
  /// Whether whoever can wait should, before it forwards more.
  bool forwarding_is_full() const { return host_.others && host_.others->is_full(); }

 private:
  ReceiverNames& receiver_names_;
  const HostPlace host_;
  ClaimName claim_name_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<u32, std::shared_ptr<Port>> ports_;
  std::unordered_map<u32, u32> ranks_of_named_;
  u32 unnamed_ = 0;
};

}  // namespace ringlet::detail
