#include "backend/cpu/cpu_shard.hpp"

#include <algorithm>
#include <ringlet/device/scheduler/timer_sweep.cuh>

namespace ringlet::detail {
namespace {

/// All shards add to the same meters, so each adds only this often, to avoid contention.
constexpr u32 steps_per_tally = 64;
/// A batch ends after about this long, so that slow handlers do not hold back what was sent.
constexpr u64 batch_nanoseconds = 50'000;
/// How far ahead of the handlers a batch starts to load states.
constexpr u32 prefetch_words = 16;
constexpr u32 few_words = 8;

/// Whether the word is the head of a broadcast, or continues a long message.
constexpr bool must_be_staged(Header word) {
  return word.is_head() ? word.form() == Form::broadcast : word.total_words() > short_words;
}

/// The state or the event queue that a queued word's message is for, or null.
const void* state_for(const Node& node, Header header) {
  const GroupEntry& group = node.groups[header.group()];
  if (!header.is_head() || !group.holds(header)) return nullptr;
  const Home home = node.linked() ? node.home_of(header) : Home{0, group.position_of(header)};
  if (home.node != node.self()) return nullptr;
  if (is_signal(header, Signal::event) && !header.pooled())
    return node.groups.details_of(header).event_queues + home.slot;
  return group.states + std::size_t{home.slot} * group.state_bytes;
}

}  // namespace

CpuShard::CpuShard(const Node& node, const Lease& lease, u32 shard,
                   std::span<const TypeEntry> types, FaultBreadcrumb& breadcrumb,
                   ShardBuffers& buffers)
    : batch_(buffers.batch),
      node_(batch_.node = node),
      lease_(lease),
      types_(types),
      breadcrumb_(breadcrumb),
      words_(buffers.words),
      sends_(buffers.sends),
      tallies_(types.size()),
      link_worker_(node_, lease, shard, sends_) {
  if (shard == 0) phase_watcher_.emplace(node_, lease);
  std::ranges::fill(batch_.combinable, CombinableSend{});
  batch_.start(shard);
  input_.load(node_.queues, shard);
}

bool CpuShard::step(u32 most_messages) {
  if (!node_.runs_handlers()) return step_without_handlers();
  bool any = fire_due_timers();
  any |= link_worker_.poll_inbound();
  any |=
      input_.staged.header.bits != 0 ? run_staged(most_messages) : run_either_queue(most_messages);
  if (phase_watcher_) any |= phase_watcher_->step();
  if (any && ++steps_ % steps_per_tally == 0) report_tallies();
  return link_worker_.poll_outbound() || any;
}

bool CpuShard::step_without_handlers() {
  if (node_.is_transit() && !node_.holds() && input_.shard == 0 && node_.held_words() != 0) {
    batch_.spill_queue = node_.held_queue();
    batch_.spilled = node_.held_words();
    send_spilled();
  }
  const bool any = link_worker_.poll_inbound();
  return link_worker_.poll_outbound() || any;
}

void CpuShard::report_tallies() {
  for (std::size_t type = 0; type < tallies_.size(); ++type) {
    if (const u64 tally = std::exchange(tallies_[type], 0))
      add(node_.meters.types[type].handled, tally);
  }
}

void CpuShard::go_idle() {
  report_tallies();
  batch_.return_credit();
}

void CpuShard::leave() {
  go_idle();
  input_.save(node_.queues);
  link_worker_.leave();
  if (phase_watcher_) phase_watcher_->save();
}

bool CpuShard::fire_due_timers() {
  if (lease_.timers_fire == 0 || !node_.has_deadlines()) return false;
  const u64 now = node_.clock.now();
  if (now < next_sweep_) return false;
  bool any = false;
  u32 leaves = 0;
  for (u32 number = 0; number < SweptTable::count_in(node_); ++number) {
    const SweptTable table{node_, number};
    for (u32 leaf = input_.shard; leaf < table.leaves(); leaf += node_.queues.shards.count) {
      if (!table.is_due(leaf, now)) continue;
      table.fire(node_, leaf, now);
      any = true;
    }
    leaves += table.leaves();
  }
  // The interval grows with the tables, so sweeping takes a small share of the time however many
  // timers there are.
  next_sweep_ = now + 5000 + u64{leaves} * 16 / node_.queues.shards.count;
  return any;
}

u32 CpuShard::count_arrived(Source source, u32 most) const {
  const QueueReader reader = input_.reader(node_.queues, source);
  u32 count = 0;
  for (Word word{}; count < most && reader.peek(count, word);) ++count;
  return count;
}

bool CpuShard::run_either_queue(u32 most_messages) {
  if (must_look_) {
    // The tails' cache lines are left to the senders, unless the actors' queue has many words.
    const u32 arrived = count_arrived(actor_queue, few_words);
    if (arrived == 0 && count_arrived(host_queue, 1) == 0) return false;
    const u32 actor_tail = arrived < few_words ? input_.places[actor_queue].head + arrived
                                               : input_.tail_now(node_.queues, actor_queue);
    input_.look(actor_tail, input_.tail_now(node_.queues, host_queue));
  }
  const Source source = input_.turn();
  const bool any = run_batch(source, most_messages);
  must_look_ = input_.must_look_after(source);
  return any || !must_look_;
}

u32 CpuShard::read_batch(Source source, u32 most) {
  const QueueReader reader = input_.reader(node_.queues, source);
  const u32 window = std::min({input_.window(source), input_.found(source), most});
  u32 count = 0;
  while (count < window && reader.peek(count, words_[count])) {
    if (must_be_staged(header_of(words_[count++]))) break;
  }
  return count;
}

bool CpuShard::run_batch(Source source, u32 most_messages) {
  const u32 arrived = read_batch(source, most_messages * short_words);
  if (arrived == 0) return false;
  const u32 head_ticket = input_.places[source].head;
  const u32 whole = whole_words(arrived, header_of(words_[arrived - 1]));
  open_outbox();
  u32 taken = 0;
  for (u32 count = 1, prefetched = 1; taken < whole; ++count) {
    for (; prefetched < std::min(taken + prefetch_words, whole); ++prefetched)
      __builtin_prefetch(state_for(node_, header_of(words_[prefetched])), 1);
    const Header head = header_of(words_[taken]);
    const u32 words = head.more() ? header_of(words_[taken + 1]).total_words() : 1;
    if (head.form() == Form::broadcast || !input_.admits(node_, source, taken, head)) break;
    for (u32 i = 0; i < words; ++i) batch_.store(i, words_[taken + i], false);
    handle(head, Mode::combining, head_ticket + taken);
    taken += words;
    if (count == most_messages || batch_is_over(count)) break;
  }
  if (taken == 0) return stage_or_hold(source, most_messages);
  input_.consume(node_.queues, source, taken);
  send_outbox(taken);
  input_.tidy(node_, batch_);
  return true;
}

bool CpuShard::stage_or_hold(Source source, u32 most_messages) {
  if (const Header head = header_of(words_[0]); !input_.admits(node_, source, 0, head)) {
    input_.hold_host(node_, head);
    return true;
  }
  QueueReader reader = input_.reader(node_.queues, source);
  stage(reader, words_[0]);
  input_.advance(source, reader.place());
  input_.tidy(node_, batch_);
  return run_staged(most_messages);
}

void CpuShard::stage(QueueReader& reader, Word head) {
  input_.staged = {header_of(head), 0};
  u32* parts = batch_.scratch.parts(input_.staged.header);
  u32 count = 0;
  for (Word word = head;;) {
    unpack(parts, count++, word);
    reader.advance(1);
    if (!header_of(word).more()) break;
    while (!reader.peek(0, word)) back_off();
  }
  batch_.scratch.words() = count;
}

bool CpuShard::run_staged(u32 most_messages) {
  StagedMessage& staged = input_.staged;
  const Header head = staged.header;
  if (is_window(head)) return run_window(most_messages);
  const u32* body = batch_.scratch.body(head);
  batch_.store_staged(head, 0, 1);
  open_outbox();
  const LivingReceivers living{node_, head};
  const auto next_receiver = [&] {
    staged.served = living.first_from(staged.served);
    return staged_receiver(node_, head, body, staged.served);
  };
  const u32 first = staged.served;
  if (head.is_question()) begin_question(batch_, head, body, batch_.scratch.words(), first);
  Header to = next_receiver();
  for (u32 count = 1; to.bits != 0; ++count) {
    const u32 heads = input_.places[actor_queue].head + input_.places[host_queue].head;
    is_fold(head) ? fold(to, body) : handle(to, cursor_for(staged).mode, heads + staged.served);
    ++staged.served;
    to = next_receiver();
    if (count == most_messages || batch_is_over(count)) break;
  }
  if (head.is_question()) end_question(batch_, head, body[0], first, staged.served);
  if (to.bits == 0) staged = {};
  send_outbox(to.bits == 0 ? batch_.scratch.words() : 0);
  input_.publish_progress(node_.queues, batch_);
  return true;
}

void CpuShard::fold(Header to, const u32* body) {
  run_fold(batch_, to, body, [&](u32 type, Header header, Placement unit) {
    return types_[type](BlockPointer{batch_}, {0, Mode::unpaid}, header, unit, {},
                        BlockPointer{tallies_[type]});
  });
}

RINGLET_DETAIL_INLINE void CpuShard::handle(Header header, Mode mode, u32 ticket) {
  header = marked(header, node_.meters.samples(ticket, input_.shard));
  const Handled done = deliver(
      node_, lease_, batch_, {0, mode}, true, [&](u32 /*slot*/) { return header; },
      [&](const Target& to, Cursor at, Header /*header*/) __attribute__((always_inline)) {
        Handled handled = enter(to, at, header);
        send_tell_directly(handled);
        return handled;
      });
  // The actor's next message starts in `Mode::combining` again, so it must find nothing to merge
  // into that lies before this one's sends.
  if (done.at.mode == Mode::appending) take_outbox();
}

RINGLET_DETAIL_INLINE void CpuShard::send_tell_directly(Handled& handled) {
  if (!handled.holds_tell() || handled.at.mode == Mode::unpaid || handled.spent != 0 ||
      batch_.reserved > batch_.limit)
    return;
  take_outbox();
  add_to_sends(handled.held_tell());
  handled.tell[0] = 0;
  handled.spent = 1;
}

void CpuShard::open_outbox() {
  if (batch_.append_credit == 0) batch_.settle(0, 0);
  batch_.open(short_words);
  outbox_taken_ = short_words;
  batch_start_ = node_nanoseconds();
}

bool CpuShard::batch_is_over(u32 count) const {
  if (ahead(observe(node_.control->stop), lease_.number) >= 0) return true;
  if (batch_.reserved > batch_.limit - (batch_.limit - short_words) / 4) return true;
  // Reading the clock costs as much as a quick handler, so it is read ever more rarely.
  return (count & (count - 1)) == 0 && node_nanoseconds() - batch_start_ > batch_nanoseconds;
}

RINGLET_DETAIL_INLINE void CpuShard::add_to_sends(Word word) {
  if (!header_of(word).is_head()) return sends_.add_continuation(word);
  sends_.add_head(word, node_.queue_at(node_.destination_of(word)));
}

void CpuShard::take_outbox() {
  // Only a send that overflows leaves a gap, and no later send is in the outbox.
  for (; outbox_taken_ < batch_.outbox_end() && batch_.sent[outbox_taken_] != 0; ++outbox_taken_) {
    add_to_sends(batch_.sent_word(outbox_taken_));
    batch_.sent[outbox_taken_] = 0;
  }
}

void CpuShard::send_outbox(u32 handled_words) {
  take_outbox();
  const u32 sent_words = sends_.size();
  sends_.send();
  if (batch_.spilled != 0) send_spilled();
  batch_.settle(handled_words, sent_words);
}

void CpuShard::send_spilled() {
  QueueReader reader = node_.queues.reader(batch_.spill_queue);
  for (u32 left = batch_.spilled; left != 0; --left) {
    const Word word = reader.watch(0).load();
    reader.advance(1);
    add_to_sends(word);
    if (!header_of(word).more() && sends_.size() >= Batch::capacity) sends_.send();
  }
  sends_.send();
  batch_.pass_spilled(reader.save());
}

}  // namespace ringlet::detail
