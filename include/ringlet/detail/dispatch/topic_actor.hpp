// A topic is a tree of parts on one node. Each part is an actor of the engine's own, and holds
// some subscribers. A part passes a published message to its children, and then to its subscribers.
// On a GPU, a warp does that for plain tells (publisher.cuh).
//
// The tree grows as subscribers come. Once a part has been full, it passes all new ones on to its
// children, so that no subscriber can be listed twice on its path.
//
// Only a part's own shard uses its list of subscribers, so there is no lock. The two races:
// - Several senders publish, subscribe and unsubscribe at once. Everything enters at the root and
//   goes down the tree, so all parts see one order.
// - A subscriber ends while it is still listed. One with a lifecycle is monitored, and so
//   unsubscribes as it ends. A published message that finds no receiver unsubscribes it too (see
//   `reject`), and a full part drops the subscribers whose group has been stopped.
#pragma once

#include <ringlet/detail/dispatch/delivery.hpp>
#include <ringlet/detail/node/handler_send.hpp>
#include <ringlet/detail/node/topic_table.hpp>

namespace ringlet::detail {

/// Sends what must keep its order with the part's copies. On a GPU those bypass the outbox.
RINGLET_DETAIL_INLINE bool pass_on(Worker& worker, Envelope<> message) {
  if constexpr (!on_gpu) return post_envelope(worker, message);
  const Node& node = worker.node();
  if (!worker.pay(message.words())) return false;
  node.queues.write(node.queue_at(node.destination_of({message.header.bits, message.token})),
                    message);
  return true;
}

/// Call it with the number of messages that the part has taken, before it makes their copies.
RINGLET_DETAIL_INLINE void count_unfinished(const Node& node, const TopicPart& part, u32 number,
                                            u32 messages) {
  if (const u32 change = part.child_count - (number != 0 ? 1 : 0))
    add(node.counters->unfinished_publications, change * messages);
}

/// Passes a published message to this part's children and subscribers.
RINGLET_DETAIL_INLINE u32 fan_out(Worker& worker, TopicTable& topic, const Delivery& delivery) {
  u32 size = topic.message_bytes;
  if (delivery.header.packed()) {
    const auto head = read_as<PackedHead>(delivery.message());
    if (head.route() != BodyRoute::in_slots) {
      worker.node().note(Cause::bodies, delivery.header);
      return status_of(DeadLetterReason::out_of_memory);
    }
    size = wire_size<PackedHead>() + head.size;
  }
  const TopicPart& part = topic.part(delivery.position);
  count_unfinished(worker.node(), part, delivery.position, 1);
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0, copies = part.copies(); i < copies; ++i) {
    const Header to{topic.copy_at(part, delivery.position, i).bits |
                    (delivery.header.bits & packed_bit)};
    if (!pass_on(worker, {to, topic.root.bits, bytes_of(*delivery.message()), size}))
      worker.node().count_lost(Cause::queues, to);
  }
  answer_bytes(worker, delivery.asker(), status_ok);
  return status_ok;
}

RINGLET_DETAIL_INLINE void remove_subscriber(TopicTable& topic, TopicPart& part, u32 at) {
  part.subscribers[at] = part.subscribers[--part.count];
  add(topic.subscribers, ~u64{0});
}

/// Drops the subscribers whose whole group has been stopped, since nobody tells the topic of that.
RINGLET_DETAIL_INLINE void drop_stopped(const GroupTables& groups, TopicTable& topic,
                                        TopicPart& part) {
  RINGLET_DETAIL_ROLLED
  for (u32 i = part.count; i-- != 0;) {
    const Header each = part.subscribers[i];
    if (each.group() != host_group && !groups.entry_of(each).holds(each))
      remove_subscriber(topic, part, i);
  }
}

/// Sends `monitor` or `demonitor` to a subscriber that has a lifecycle. The monitor makes it
/// unsubscribe when it ends.
RINGLET_DETAIL_INLINE void watch_subscriber(Worker& worker, const TopicTable& topic,
                                            Header subscriber, Signal signal) {
  if (worker.node().groups.entry_of(subscriber).has_lives == 0) return;
  post_value(worker, signal_to(subscriber, signal), 0, subscription_to(topic.root, subscriber));
}

/// Gives a part a child on that branch. Returns the limit that prevents it, or `Cause::none`.
RINGLET_DETAIL_INLINE Cause add_child(Worker& worker, TopicTable& topic, TopicPart& part,
                                      u32 number, u32 branch) {
  if (TopicPart::child_of(number, branch) >= topic.addresses) return Cause::subscribers;
  auto* child = reinterpret_cast<TopicPart*>(
      worker.node().heap.take(Heap::class_for(sizeof(TopicPart)), worker.batch().queue));
  if (child == nullptr) return Cause::heap;
  for (RawStorage& each : child->branches) each = {};
  child->child_count = child->count = 0;
  part.branches[branch].size = part.branches[branch].capacity = 1;
  publish(part.branches[branch].address, reinterpret_cast<u64>(child));
  // Releases the child to its shard. It pairs with the acquire in `change_subscription`, since the
  // first message to a child is a change of subscription.
  fence<Scope::node>();
  add(topic.parts, 1U);
  return Cause::none;
}

/// Passes a change of subscription one step down the subscriber's path.
RINGLET_DETAIL_INLINE Cause pass_down(Worker& worker, TopicTable& topic, TopicPart& part,
                                      const Delivery& delivery, Header subscriber) {
  const u32 branch = TopicPart::branch_for(subscriber, delivery.position);
  const Header next = signal_to(topic.address_of(TopicPart::child_of(delivery.position, branch)),
                                signal_of(delivery.header), delivery.header.form());
  if (part.branches[branch].size == 0) {
    const Cause cause = add_child(worker, topic, part, delivery.position, branch);
    if (cause != Cause::none) return cause;
  }
  if (!pass_on(worker, {next, delivery.asker(), bytes_of(subscriber), sizeof subscriber}))
    return Cause::queues;
  // Only now may publications go to the child, whose first message must be this one.
  u32 known = 0;
  while (known < part.child_count && part.children[known] != branch) ++known;
  if (known == part.child_count) part.children[part.child_count++] = static_cast<u8>(branch);
  return Cause::none;
}

/// Drops the stopped subscribers of a part, and has the parts below it do the same. The host starts
/// this with an `unsubscribe` of the null address.
RINGLET_DETAIL_INLINE u32 sweep(Worker& worker, TopicTable& topic, TopicPart& part, u32 number) {
  drop_stopped(worker.node().groups, topic, part);
  const Header nobody{};
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0; i < part.child_count; ++i) {
    const Header child = topic.address_of(TopicPart::child_of(number, part.children[i]));
    pass_on(worker, {signal_to(child, Signal::unsubscribe), 0, bytes_of(nobody), sizeof nobody});
  }
  return status_ok;
}

/// Subscribes or unsubscribes, or passes the signal on to the part that must.
RINGLET_DETAIL_INLINE u32 change_subscription(Worker& worker, TopicTable& topic,
                                              const Delivery& delivery) {
  acquire_fence();
  const auto subscriber = read_as<Header>(delivery.message());
  TopicPart& part = topic.part(delivery.position);
  const bool joins = signal_of(delivery.header) == Signal::subscribe;
  if (!joins && subscriber == Header{}) return sweep(worker, topic, part, delivery.position);
  const auto is_at_limit = [&] { return observe(topic.subscribers) >= topic.most; };
  if (joins && part.child_count == 0 && (part.count == TopicPart::room || is_at_limit()))
    drop_stopped(worker.node().groups, topic, part);
  u32 at = 0;
  RINGLET_DETAIL_ROLLED
  while (at < part.count && part.subscribers[at] != subscriber) ++at;
  const bool has_branch =
      part.branches[TopicPart::branch_for(subscriber, delivery.position)].size != 0;

  Cause cause = Cause::none;
  if (at < part.count) {
    if (!joins) {
      remove_subscriber(topic, part, at);
      watch_subscriber(worker, topic, subscriber, Signal::demonitor);
    }
  } else if (joins && !has_branch && is_at_limit()) {
    cause = Cause::subscribers;
  } else if (has_branch || (joins && (part.child_count != 0 || at == TopicPart::room))) {
    cause = pass_down(worker, topic, part, delivery, subscriber);
    if (cause == Cause::none) return status_ok;
  } else if (joins) {
    part.subscribers[part.count++] = subscriber;
    add(topic.subscribers, u64{1});
    watch_subscriber(worker, topic, subscriber, Signal::monitor);
  }
  if (cause != Cause::none) {
    worker.node().note(cause, delivery.header);
    return status_of(DeadLetterReason::out_of_memory);
  }
  answer_bytes(worker, delivery.asker(), status_ok);
  return status_ok;
}

RINGLET_DETAIL_INLINE u32 run_topic(Worker& worker, const Delivery& delivery) {
  auto& topic = *reinterpret_cast<TopicTable*>(delivery.states);
  if (!delivery.header.signal()) return fan_out(worker, topic, delivery);
  const Signal signal = signal_of(delivery.header);
  // Any other signal was meant for an earlier group with this id.
  if (signal != Signal::subscribe && signal != Signal::unsubscribe)
    return status_of(DeadLetterReason::no_receiver);
  return change_subscription(worker, topic, delivery);
}

}  // namespace ringlet::detail
