// Capture, which is behind the test Harness. It runs one chosen actor in a Simulation, and records
// the messages for all other actors in place of handling them.
#include <map>
#include <mutex>
#include <ringlet/detail/host/capture.hpp>

#include "runtime/runtime.hpp"
#include "support/type_name.hpp"

namespace ringlet::detail {
namespace {

/// Finds the Capture of a node, since a TypeEntry is a plain function that knows only its node.
struct Captures {
  std::mutex mutex;
  std::map<const NodeCounters*, Capture*> by_node;
};

Captures& captures() {
  static Captures all;
  return all;
}

const NodeCounters* counters_of(System& system) {
  return runtime_of(system).node_set()[0].node().counters;
}

Bytes key_in(const ActorType& type, const Node& node, const Delivery& delivery) {
  const Header header = delivery.header;
  if (type.key_size == 0 || header.form() == Form::broadcast ||
      !node.groups.details_of(header).names_bucket(header))
    return {};
  const bool after_head = header.packed() || header.signal();
  return {bytes_of(delivery.message()[after_head ? 2 : 0]), type.key_size};
}

std::vector<std::byte> take_message(const TypeLayout& layout, const Node& node,
                                    const Delivery& delivery, std::size_t key_size) {
  if (delivery.header.packed()) {
    const Deserializer from =
        open_packed(node.bodies, delivery.message(), static_cast<u32>(key_size));
    std::vector bytes(from.position(),
                      from.position() + read_as<PackedHead>(delivery.message()).size);
    release_body(node.bodies, delivery.message());
    return bytes;
  }
  // An empty message's one byte is not sent, so any byte of the slot will do for it.
  const std::size_t offset =
      (key_size + layout.alignment - 1) / layout.alignment * layout.alignment;
  const std::byte* first = bytes_of(*delivery.message()) + offset;
  return {first, first + layout.size};
}

}  // namespace

void check_reply(std::type_index asked, std::type_index given) {
  if (asked == given) return;
  throw InvalidArgument{"the request waits for " + demangle(asked.name()) +
                        ", so it has no promise<" + demangle(given.name()) + ">"};
}

Capture::Capture() : system_(std::make_unique<Simulation>(0, Options{.cpu_threads = 1})) {
  const std::lock_guard lock{captures().mutex};
  captures().by_node[counters_of(*system_)] = this;
}

Capture::~Capture() {
  system_->shutdown(Shutdown::cancel);
  const std::lock_guard lock{captures().mutex};
  captures().by_node.erase(counters_of(*system_));
}

GroupId Capture::make(const GroupPlan& plan) {
  return runtime_of(*system_).groups().make(plan, {});
}

void Capture::choose(Header actor, Bytes key) {
  chosen_ = actor;
  chosen_key_.assign(key.begin(), key.end());
}

std::vector<Captured> Capture::take(std::type_index type, Header to, Bytes key) {
  const auto wanted = [&](const Captured& each) {
    return each.type == type &&
           (to.bits == 0 || (each.to == to.receiver() && std::ranges::equal(each.key, key)));
  };
  std::vector<Captured> taken;
  std::ranges::copy_if(captured_, std::back_inserter(taken), wanted);
  std::erase_if(captured_, wanted);
  return taken;
}

bool Capture::lets_through(const ActorType& type, Header header, Bytes key) {
  // A keyed actor is also reached by its own Ref, with no key. No other actor of its group lives.
  const bool chosen = chosen_key_.empty()
                          ? header.receiver() == chosen_
                          : first_id_of(header) == first_id_of(chosen_) &&
                                (key.empty() || std::ranges::equal(key, chosen_key_));
  if (!chosen || header.signal()) return chosen;
  const std::type_info& message = *type.messages[header.message()].message.identity;
  return header.form() == Form::timed || header.form() == Form::published ||
         std::exchange(expecting_, false) || message == typeid(Ended) || message == typeid(Quiet);
}

Handled Capture::intercept(const ActorType& type, BlockPointer<Batch> batch, Cursor at,
                           Header header, Placement to, GroupExtent group,
                           BlockPointer<u32> tally) {
  const Node& node = (*batch).node;
  const Delivery delivery{to, group, header, (*batch).body(at.slot, header)};
  const Handled taken = Handled::with(status_ok, at);
  std::unique_lock lock{captures().mutex};
  Capture& self = *captures().by_node.at(node.counters);
  lock.unlock();
  const Bytes key = key_in(type, node, delivery);
  if (self.lets_through(type, header, key)) return type.handle(batch, at, header, to, group, tally);
  // No other actor lives in a pool or a keyed group, so a broadcast to those is not recorded.
  if (header.signal() || (header.pooled() && header.form() == Form::broadcast)) return taken;
  const TypeLayout& layout = type.messages[header.message()].message;
  self.captured_.push_back({*layout.identity,
                            header.receiver(),
                            {key.begin(), key.end()},
                            take_message(layout, node, delivery, key.size()),
                            delivery.asker(),
                            *type.messages[header.message()].reply.identity});
  return taken;
}

}  // namespace ringlet::detail
