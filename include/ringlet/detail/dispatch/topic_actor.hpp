// A topic is a tree of parts on one node. Each part is an actor of the engine's own, and holds
// the subscribers whose addresses hash to it. A part passes a published message to its children,
// and then to its subscribers. On a GPU, a warp does that for plain tells (publisher.cuh).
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
RINGLET_DETAIL_INLINE void count_unfinished(const Node& node, const TopicTable& topic, u32 part,
                                            u32 messages) {
  if (topic.parts == 1) return;
  add(node.counters->unfinished_publications,
      (topic.children_of(part) - (part != 0 ? 1 : 0)) * messages);
}

/// Passes a published message to this part's children and subscribers.
RINGLET_DETAIL_INLINE u32 fan_out(Worker& worker, const TopicTable& topic,
                                  const Delivery& delivery) {
  u32 size = topic.message_bytes;
  if (delivery.header.packed()) {
    const auto head = read_as<PackedHead>(delivery.message());
    if (head.route() != BodyRoute::in_slots) {
      worker.node().note(Cause::bodies, delivery.header);
      return status_of(DeadLetterReason::out_of_memory);
    }
    size = wire_size<PackedHead>() + head.size;
  }
  count_unfinished(worker.node(), topic, delivery.position, 1);
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0, copies = topic.copies_at(delivery.position); i < copies; ++i) {
    const Header to{topic.copy_at(delivery.position, i).bits | (delivery.header.bits & packed_bit)};
    if (!pass_on(worker, {to, topic.root.bits, bytes_of(*delivery.message()), size}))
      worker.node().count_lost(Cause::queues, to);
  }
  answer_bytes(worker, delivery.asker(), status_ok);
  return status_ok;
}

/// Drops the subscribers whose whole group has been stopped, since nobody tells the topic of that.
RINGLET_DETAIL_INLINE void drop_stopped(const GroupTables& groups, Header* subscribers,
                                        u32& count) {
  RINGLET_DETAIL_ROLLED
  for (u32 i = count; i-- != 0;) {
    const Header each = subscribers[i];
    if (each.group() != host_group && !groups.entry_of(each).holds(each))
      subscribers[i] = subscribers[--count];
  }
}

/// Sends `monitor` or `demonitor` to a subscriber that has a lifecycle. The monitor makes it
/// unsubscribe when it ends.
RINGLET_DETAIL_INLINE void watch_subscriber(Worker& worker, const TopicTable& topic,
                                            Header subscriber, Signal signal) {
  if (worker.node().groups.entry_of(subscriber).has_lives == 0) return;
  post_value(worker, signal_to(subscriber, signal), 0, subscription_to(topic.root, subscriber));
}

/// Subscribes or unsubscribes, or passes the signal one step down towards the subscriber's part.
RINGLET_DETAIL_INLINE u32 change_subscription(Worker& worker, const TopicTable& topic,
                                              const Delivery& delivery) {
  const auto subscriber = read_as<Header>(delivery.message());
  u32 part = topic.part_for(subscriber);
  if (part != delivery.position) {
    while ((part - 1) / topic_branches != delivery.position) part = (part - 1) / topic_branches;
    const Header next =
        signal_to(topic.address_of(part), signal_of(delivery.header), delivery.header.form());
    if (pass_on(worker, {next, delivery.asker(), bytes_of(subscriber), sizeof subscriber}))
      return status_ok;
    worker.node().note(Cause::queues, delivery.header);
    return status_of(DeadLetterReason::out_of_memory);
  }

  Header* subscribers = topic.subscribers_of(part);
  u32& count = topic.counts[part];
  const bool joins = signal_of(delivery.header) == Signal::subscribe;
  if (joins && count == topic.part_capacity) drop_stopped(worker.node().groups, subscribers, count);
  u32 at = 0;
  RINGLET_DETAIL_ROLLED
  while (at < count && subscribers[at] != subscriber) ++at;
  if (!joins) {
    if (at < count) {
      subscribers[at] = subscribers[--count];
      watch_subscriber(worker, topic, subscriber, Signal::demonitor);
    }
  } else if (at == topic.part_capacity) {
    worker.node().note(Cause::subscribers, delivery.header);
    return status_of(DeadLetterReason::out_of_memory);
  } else if (at == count) {
    subscribers[count++] = subscriber;
    watch_subscriber(worker, topic, subscriber, Signal::monitor);
  }
  answer_bytes(worker, delivery.asker(), status_ok);
  return status_ok;
}

RINGLET_DETAIL_INLINE u32 run_topic(Worker& worker, const Delivery& delivery) {
  const auto& topic = *reinterpret_cast<const TopicTable*>(delivery.states);
  if (!delivery.header.signal()) return fan_out(worker, topic, delivery);
  const Signal signal = signal_of(delivery.header);
  // Any other signal was meant for an earlier group with this id.
  if (signal != Signal::subscribe && signal != Signal::unsubscribe)
    return status_of(DeadLetterReason::no_receiver);
  return change_subscription(worker, topic, delivery);
}

}  // namespace ringlet::detail
