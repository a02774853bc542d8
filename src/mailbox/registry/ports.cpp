#include "mailbox/registry/ports.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <mutex>
#include <ringlet/detail/node/node.hpp>
#include <ringlet/error.hpp>

#include "mailbox/registry/names.hpp"
#include "support/printable.hpp"
#include "support/type_name.hpp"
#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

/// An id from this one up is the hash of a name. Checkpoints hold such ids, so the hash function
/// must not change.
constexpr u32 first_named_port = 1U << 31;

IdAllocator& port_ids() {
  static IdAllocator dealer{first_named_port - 1, random_id_base()};
  return dealer;
}

u32 id_for_name(const std::string& name) {
  return XXH32(name.data(), name.size(), 0) | first_named_port;
}

/// The low part of the id chooses the egress ring.
u32 rank_of_unnamed(u32 id, u32 hosts) { return id / (egress_ring_count - 1) % hosts; }

}  // namespace

Port::Port(PortKind kind, const PortSignature& signature, std::string name)
    : kind_(kind), signature_(signature), name_(std::move(name)) {
  if (!name_.empty()) check_user_name(name_);
}

std::string describe_port(PortKind kind, std::string_view name, std::string_view message_type) {
  return fmt::format("the {}{} for {}", kind == PortKind::inbox ? "inbox" : "service",
                     name.empty() ? "" : fmt::format(" '{}'", printable(name)),
                     printable(message_type));
}

std::string Port::describe() const {
  return describe_port(kind_, name_, demangle(signature_.message.identity->name()));
}

void Ports::claim(const std::string& name) const {
  if (claim_name_ && !name.empty()) claim_name_(id_for_name(name), name);
}

void Ports::add(const std::shared_ptr<Port>& port, std::size_t capacity) {
  const std::string& name = port->name();
  const std::lock_guard lock{mutex_};
  // Each system assigns its egress rings in the same rotation, so that a simulation is repeatable.
  const u32 egress_ring =
      name.empty() ? egress_ring_of(1 + unnamed_++ % (egress_ring_count - 1)) : 0;
  // The id after `log_port` is reserved: a node reports the losses of every inbox and service under
  // it.
  const auto in_use = [&](u32 id) {
    return id <= log_port + 1 || ports_.contains(id) || egress_ring_of(id) != egress_ring ||
           rank_of_unnamed(id, host_.hosts) != host_.rank;
  };
  const u32 id = name.empty() ? port_ids().next(in_use) : id_for_name(name);
  port->address_ = Header::address(host_group, id);
  if (const auto [other, fresh] = ports_.emplace(id, port); !fresh) {
    throw InvalidArgument{
        fmt::format("the name '{}' is taken, by an inbox or a service called '{}'", printable(name),
                    printable(other->second->name()))};
  }
  receiver_names_.add(port->address_, {.whole = port->describe(), .capacity = capacity});
}

void Ports::set_rank(u32 id, u32 rank) {
  const std::lock_guard lock{mutex_};
  ranks_of_named_[id] = rank;
}

u32 Ports::rank_of(Header address) const {
  const u32 id = address.index();
  if (host_.hosts == 1 || id <= log_port + 1) return host_.rank;
  if (id < first_named_port) return rank_of_unnamed(id, host_.hosts);
  const std::shared_lock lock{mutex_};
  const auto found = ranks_of_named_.find(id);
  return found != ranks_of_named_.end() ? found->second : host_.rank;
}

u32 Ports::rank_of(const std::string& name) const {
  return rank_of(Header::address(host_group, id_for_name(name)));
}

bool Ports::forward(const Forwarded& head, Bytes bytes) const {
  const u32 rank = rank_of(head.header);
  if (rank != host_.rank) host_.others->forward(rank, head, bytes);
  return rank != host_.rank;
}

void Ports::remove(Header address) {
  const std::lock_guard lock{mutex_};
  ports_.erase(address.index());
  receiver_names_.retire(address);
}

std::vector<std::shared_ptr<Port>> Ports::all() const {
  const std::shared_lock lock{mutex_};
  std::vector<std::shared_ptr<Port>> all;
  all.reserve(ports_.size());
  for (const auto& [id, port] : ports_) all.push_back(port);
  return all;
}

std::shared_ptr<Port> Ports::find(const std::string& name) const {
  auto port = find(Header::address(host_group, id_for_name(name)));
  return port && port->name() == name ? port : nullptr;
}

std::shared_ptr<Port> Ports::find(Header address) const {
  const std::shared_lock lock{mutex_};
  const auto found = ports_.find(address.index());
  return found == ports_.end() ? nullptr : found->second;
}

}  // namespace ringlet::detail
