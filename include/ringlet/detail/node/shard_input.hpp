// A shard's position in its two queues, and the order between them. Both backends use it.
//
// The host's messages have a queue of their own, which is served first. The shard looks at both
// tails, handles what the host queue then holds, and goes on with one batch of what the actors'
// queue held. So neither starves the other, and what a host's message causes does not overtake the
// host's earlier ones.
//
// The host's messages do overtake the actors'. No order is promised between senders, but two kinds
// of message must not overtake what caused them:
// - One for a pool's actor whose birth is still in the actors' queue. A broadcast to a pool may be.
// - One for a topic, since a subscription that the host has heard of may still be in that queue.
// When such a message reaches the head of the host queue, that queue waits until the shard has
// handled all that the actors' queue then holds. One wait serves all that the host has queued.
//
// A published message is cheap to queue, and its copies come later. So a shard takes only as many
// of the host's in each turnover (turnover.hpp) as make a sixteenth of the credit in copies. The
// rest wait in the host queue, and so hold back their senders. A lone node need not wait for the
// turnover once all the copies have been made, if they have left the queues room enough.
#pragma once

#include <ringlet/detail/node/batch.hpp>
#include <ringlet/detail/node/topic_table.hpp>

namespace ringlet::detail {

/// Whether the host's message with that head must not overtake the actors' queue.
RINGLET_DETAIL_INLINE bool follows_actors(const Node& node, Header to) {
  const GroupEntry entry = node.groups.entry_of(to);
  if (!to.pooled() || !entry.holds(to)) return entry.type == topic_type;
  const GroupDetails& group = node.groups.details_of(to);
  if (group.key_bytes != 0) return false;
  if (group.is_open_address(to)) return to.form() == Form::broadcast;
  const Home home = node.linked() ? node.home_of(to) : Home{0, entry.position_of(to)};
  return home.node == node.self() && group.free.covers(home.slot) &&
         number_in_pool(group.lives[home.slot].address) < number_in_pool(to);
}

/// About how many copies a topic will make of the message with that head. Zero for any other
/// message.
RINGLET_DETAIL_INLINE u32 fan_out_of(const Node& node, Header to) {
  const GroupEntry entry = node.groups.entry_of(to);
  if (entry.type != topic_type || !entry.holds(to) || to.signal()) return 0;
  return reinterpret_cast<const TopicTable*>(entry.states)->fan_out();
}

/// Only one thread of the shard changes it, while the others wait.
struct ShardInput {
  u32 shard;
  u32 rounds;
  QueueReader::Place places[2];  ///< By Source.
  StagedMessage staged;
  HostOrder order;
  QueueProbe probes[2];
  PutBack put_back[2];
  Progress progress;  ///< As last published.
  PageRef finished;   ///< A page that `consume` has passed and `tidy` has not yet freed, or zero.
  u32 moved;          ///< A bit for each Source whose head has moved since the last `tidy`.
  u32 finished_in;    ///< That page's queue.

  RINGLET_DETAIL_INLINE void load(const Queues& queues, u32 number) {
    shard = number;
    const u32 reach = batch_reach(queues.arena);
    for (u32 source = actor_queue; source <= host_queue; ++source) {
      const u32 own = queue(queues, Source{source});
      const ConsumerState& saved = queues.consumers[own];
      places[source] = QueueReader{queues.arena, queues.tails[own], saved.queue, reach}.place();
      probes[source] = saved.probe;
      put_back[source] = saved.put_back;
    }
    finished = {};
    moved = 0;
    staged = queues.consumers[shard].staged;
    order = queues.consumers[shard].order;
    rounds = queues.consumers[shard].rounds;
    progress = Progress::in(queues.consumers[shard].progress);
    const u32 actor_tail = tail_now(queues, actor_queue);
    look(actor_tail, tail_now(queues, host_queue));
  }

  /// `tidy` has already stored the heads.
  RINGLET_DETAIL_INLINE void save(const Queues& queues) const {
    for (u32 source = actor_queue; source <= host_queue; ++source) {
      ConsumerState& saved = queues.consumers[queue(queues, Source{source})];
      saved.queue.page = places[source].page;
      saved.probe = probes[source];
      saved.put_back = put_back[source];
    }
    queues.consumers[shard].staged = staged;
    queues.consumers[shard].order = order;
  }

  RINGLET_DETAIL_INLINE u32 queue(const Queues& queues, Source source) const {
    return source == host_queue ? queues.host_of(shard) : shard;
  }

  RINGLET_DETAIL_INLINE QueueReader reader(const Queues& queues, Source source) const {
    return {queues.arena, queues.tails[queue(queues, source)], places[source]};
  }

  RINGLET_DETAIL_INLINE u32 tail_now(const Queues& queues, Source source) const {
    return observe(queues.tails[queue(queues, source)].tail);
  }

  /// Takes note of the tails, of which the actors' must have been loaded first. It does nothing if
  /// the actors' queue has not had the batch that the last look found for it.
  RINGLET_DETAIL_INLINE void look(u32 actor_tail, u32 host_tail) {
    if (order.actors_due != 0 && order.waiting == 0) return;
    order.tails[actor_queue] = actor_tail;
    order.tails[host_queue] = host_tail;
    order.actors_due = found(actor_queue) != 0 ? 1 : 0;
  }

  /// How many of the words that the last `look` found in that queue are left.
  RINGLET_DETAIL_INLINE u32 found(Source source) const {
    const i32 left = ahead(order.tails[source], places[source].head);
    return left > 0 ? static_cast<u32>(left) : 0;
  }

  /// The queue whose turn it is.
  RINGLET_DETAIL_INLINE Source turn() const {
    return found(host_queue) != 0 && order.waiting == 0 ? host_queue : actor_queue;
  }

  /// Whether a batch from that queue, now consumed, was the last one before the next `look`.
  RINGLET_DETAIL_INLINE bool must_look_after(Source source) const {
    return source == actor_queue || order.waiting != 0 ||
           found(host_queue) + found(actor_queue) == 0;
  }

  /// How many slots past its head that queue may be read.
  RINGLET_DETAIL_INLINE u32 window(Source source) const {
    const QueueReader::Place& place = places[source];
    // A batch's unhandled messages move to its end, so it must not reach past the point at which
    // the other queue gets its turn.
    const u32 left = source == host_queue ? (order.waiting != 0 ? 0 : found(host_queue))
                     : order.waiting != 0 ? order.until - place.head
                                          : place.reach;
    return left < place.reach ? left : place.reach;
  }

  /// Whether the message with that head, `offset` words into the queue, may be handled now.
  RINGLET_DETAIL_INLINE bool admits(const Node& node, Source source, u32 offset,
                                    Header head) const {
    return source == actor_queue || !follows_actors(node, head) ||
           (offset < order.cleared && fan_out_of(node, head) <= order.fan_out);
  }

  /// Whether the host queue's published messages must wait for the next turnover.
  RINGLET_DETAIL_INLINE bool awaits_turnover(const Queues& queues) const {
    return order.copied >= queues.full_credit / 16;
  }

  /// Whether the last `hold_host` has left the shard nothing to handle until the next turnover.
  RINGLET_DETAIL_INLINE bool is_held_for_turnover(const Queues& queues) const {
    return order.fan_out != 0 && order.cleared == 0 && order.waiting == 0 &&
           awaits_turnover(queues);
  }

  /// Starts the wait for the message at the head of the host queue.
  RINGLET_DETAIL_INLINE void hold_host(const Node& node, Header head) {
    const Queues& queues = node.queues;
    order.cleared = tail_now(queues, host_queue) - places[host_queue].head;
    order.fan_out = fan_out_of(node, head);
    if (awaits_turnover(queues) && !node.linked() &&
        static_cast<i32>(observe(node.counters->unfinished_publications)) <= 0 &&
        !queues.are_filling())
      order.copied = 0;
    if (order.fan_out != 0 && awaits_turnover(queues)) {
      order.cleared = 0;
      // The turnover must not wait for this queue in turn.
      queues.consumers[queues.host_of(shard)].turnover = places[host_queue].head;
    } else if (order.fan_out != 0) {
      const u32 most = (queues.full_credit / 16 - order.copied) / order.fan_out + 1;
      if (order.cleared > most) order.cleared = most;
      order.copied += order.cleared * order.fan_out;
    }
    // Whatever caused the host's messages up to that tail had its tickets before they did.
    fence<Scope::node>();
    order.until = tail_now(queues, actor_queue);
    order.waiting = order.until != places[actor_queue].head ? 1 : 0;
  }

  /// Records that the shard has consumed that queue up to `place`. A call to `tidy` must follow.
  RINGLET_DETAIL_INLINE void advance(Source source, QueueReader::Place place) {
    const u32 words = place.head - places[source].head;
    places[source] = place;
    put_back[source].pass(words, place.head);
    if (source == host_queue) order.cleared -= words < order.cleared ? words : order.cleared;
    if (source == actor_queue) order.actors_due = 0;
    if (source == actor_queue && place.head == order.until) order.waiting = 0;
    moved |= 1U << source;
  }

  /// Does what `advance` does, for that many words that have been loaded.
  RINGLET_DETAIL_INLINE void consume(const Queues& queues, Source source, u32 words) {
    QueueReader passing = reader(queues, source);
    passing.advance(words, false);
    if (passing.place().page.first() != places[source].page.first()) {
      // Every round that consumes words has tidied since the last one, so this is empty.
      finished = places[source].page;
      finished_in = queue(queues, source);
    }
    advance(source, passing.place());
  }

  /// Every message of that queue that had an earlier ticket has been handled or is staged.
  RINGLET_DETAIL_INLINE u32 handled(Source source) const {
    return put_back[source].words != 0 ? put_back[source].handled : places[source].head;
  }

  /// Tells the phases how far the shard has got. Call it only once all that the consumed messages
  /// caused has been sent.
  RINGLET_DETAIL_INLINE void publish_progress(const Queues& queues, const Batch& batch) {
    progress.rounds = batch.rounds;
    // A head has already passed the staged message.
    for (u32 source = actor_queue; source <= host_queue && staged.header.bits == 0; ++source)
      progress.tickets[source] = handled(Source{source});
    progress.publish_to(queues.consumers[shard].progress, queues.has_stamps != 0);
  }

  /// Counts a round, publishes the progress and the heads, times the queues and frees a finished
  /// page. It is apart from `consume`, so that it can run while no message waits for it.
  RINGLET_DETAIL_INLINE void tidy(const Node& node, const Batch& batch) {
    publish_progress(node.queues, batch);
    publish(node.queues.consumers[shard].rounds, ++rounds);
    RINGLET_DETAIL_ROLLED
    for (; moved != 0; moved &= moved - 1) {
      const Source source = (moved & 1) != 0 ? actor_queue : host_queue;
      const u32 own = queue(node.queues, source);
      const u32 head = places[source].head;
      publish(node.queues.consumers[own].queue.head, head);
      if (node.meters.samples(head, own)) probes[source].start(node.queues.tails[own].tail);
      probes[source].reach(head, node.meters.node);
    }
    if (finished.bits == 0) return;
    retire_page(node.queues.arena, node.queues.tails[finished_in], finished);
    finished = {};
  }
};

}  // namespace ringlet::detail
