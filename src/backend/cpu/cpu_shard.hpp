#pragma once

#include <array>
#include <optional>
#include <ringlet/detail/dispatch/dispatch.hpp>
#include <ringlet/detail/node/shard_input.hpp>
#include <ringlet/device/scheduler/phase_watcher.cuh>
#include <span>

#include "backend/cpu/cpu_link_worker.hpp"

namespace ringlet::detail {

/// Shows other threads which handler a shard's thread is running, and how many it has finished.
struct alignas(64) FaultBreadcrumb {
  Word running{};
  u64 handled = 0;
};

/// A shard's large buffers, which it keeps from one lease to the next.
struct ShardBuffers {
  explicit ShardBuffers(const Node& node) : sends(batch.node.queues, node.queue_count()) {}

  Batch batch{};
  std::array<Word, batch_slots> words;  ///< The batch's slots, as they were in their queue.
  BulkSender sends;
};

/// One thread's work for one lease: its shard, and its share of the rings and the timers. It has
/// the same queues, outbox and dispatch as a GPU's block. But it handles a batch's messages one
/// after another, each in slot 0, and so needs no chains.
class CpuShard {
 public:
  CpuShard(const Node& node, const Lease& lease, u32 shard, std::span<const TypeEntry> types,
           FaultBreadcrumb& breadcrumb, ShardBuffers& buffers);

  /// Fires due timers, polls the rings and handles a batch of up to `most_messages`. Returns
  /// whether it found any work.
  bool step(u32 most_messages);
  /// Whether work is waiting for the lease to end.
  bool awaits_turnover() const { return input_.awaits_turnover(node_.queues); }
  /// Reports the tallies and gives back all credit, so that an idle shard holds none.
  void go_idle();
  /// Saves what the next lease needs.
  void leave();
  Batch& batch() const { return batch_; }

 private:
  bool fire_due_timers();
  /// How many words have arrived at the head of that queue, up to `most`.
  u32 count_arrived(Source source, u32 most) const;
  /// Copies up to `most` words from the head of that queue, and returns their number. It stops at
  /// the first word that shows a message must be staged.
  u32 read_batch(Source source, u32 most);
  /// Each of these three returns whether it handled anything.
  bool run_either_queue(u32 most_messages);
  bool run_batch(Source source, u32 most_messages);
  bool run_staged(u32 most_messages);
  /// Deals with the message at the head of that queue, which no batch can take.
  bool stage_or_hold(Source source, u32 most_messages);
  /// Moves the message at the reader's head into the scratch.
  void stage(QueueReader& reader, Word head);
  /// Runs one unit of a reduction.
  void fold(Header to, const u32* body);
  void handle(Header header, Mode mode, u32 ticket);
  /// Calls a type's entry, and shows the watchdog which.
  RINGLET_DETAIL_INLINE Handled enter(const Target& to, Cursor at, Header header) {
    const u32 position = node_.groups[header.group()].position_of(header);
    publish_word<Scope::node>(breadcrumb_.running,
                              RunningHandler{header, to.type, position}.word());
    const Handled handled = types_[to.type](BlockPointer{batch_}, at, header, to.placement,
                                            to.group, BlockPointer{tallies_[to.type]});
    publish(breadcrumb_.running.control, u64{0});
    publish(breadcrumb_.handled, breadcrumb_.handled + 1);
    return handled;
  }
  /// Adds a handler's last tell straight to `sends_`, if the credit of the handled message pays for
  /// it and no earlier send has overflowed the outbox.
  void send_tell_directly(Handled& handled);
  void open_outbox();
  /// Moves what the outbox holds to `sends_`.
  void take_outbox();
  /// Whether the batch should end after its `count`th handler.
  bool batch_is_over(u32 count) const;
  void send_outbox(u32 handled_words);
  void send_spilled();
  void add_to_sends(Word word);
  /// The first shard also sends on what the held queue has, as if that were its spill queue.
  bool step_without_handlers();
  void report_tallies();

  // These are in cpu_windows.cpp.
  bool run_window(u32 most_messages);
  /// Files the events of the window's bucket, or those of all buckets if the window is empty.
  void drain_calendar();
  void drain_bucket(u32 number);
  /// Runs the due actors from that page of wakeups on, for one batch. Returns whether none is left.
  bool run_due(TimelineState& timeline, u32& page, u32 most_actors);
  void prefetch_events(const Wakeups& wakeups, std::span<const u32> coming) const;
  void run_actor(TimelineState& timeline, const Wakeups& wakeups, u32 wakeup);
  void arrive(TimelineState& timeline, const Window& window);

  Batch& batch_;
  const Node& node_;
  const Lease& lease_;
  std::span<const TypeEntry> types_;
  FaultBreadcrumb& breadcrumb_;
  ShardInput input_{};
  std::array<Word, batch_slots>& words_;
  BulkSender& sends_;
  u32 outbox_taken_ = 0;  ///< The outbox's first slot that has not gone to `sends_`.
  bool must_look_ = true;
  u64 batch_start_ = 0;
  /// For each type, the handled messages that have not been added to the node's meters yet.
  std::vector<u32> tallies_;
  u32 steps_ = 0;
  u64 next_sweep_ = 0;
  CpuLinkWorker link_worker_;
  std::optional<PhaseWatcher> phase_watcher_;  ///< Only the first shard has one.
};

}  // namespace ringlet::detail
