// A warp as a shard: it reads 32 slots at once and runs a message in each thread. GPU only.
#pragma once

#include <ringlet/hall.cuh>

namespace ringlet::detail {

/// Only a batch that has taken this long spends a trip to L2 on the stop flag between turns.
inline constexpr u32 slow_batch_cycles = 20'000;

/// A warp moves one message into scratch: `peek(word)` looks at this thread's word past the head,
/// and `advance(words)` passes some. The sender waits for no consumer, so the rest is sure to come.
template <class Peek, class Advance>
RINGLET_DETAIL_INLINE void gather(Scratch scratch, u32 scratch_bytes, Header header, Peek peek,
                                  Advance advance) {
  const u32 thread = thread_in_warp();
  u32* parts = scratch.parts(header);
  for (u32 gathered = 0, ends = 0; ends == 0;) {
    Word word;
    const u32 arrived = leading_run(ballot(peek(word)));
    ends = arrived & ~ballot(header_of(word).more());
    const u32 count = ends != 0 ? past_lowest(ends) : count_bits(arrived);
    // What outgrows the scratch is for no actor here, and only its start will be read.
    if (thread < count && Scratch::has_room(scratch_bytes, gathered + thread)) {
      unpack(parts, gathered + thread, word);
    }
    gathered += count;
    if (thread == 0) scratch.words() = gathered;
    advance(count);
  }
  __syncwarp();
}

template <class Program>
class WarpShard {
 public:
  RINGLET_DETAIL_INLINE WarpShard(const Node& node, const Lease& lease, u32 shard, Stage& stage,
                                  Teams<Program> teams)
      : node_(node),
        lease_(lease),
        shard_(shard),
        stage_(stage),
        teams_(teams),
        worker_(node),
        reader_(node.reader(shard)),
        solo_(node.consumers[shard].solo),
        unfinished_(node.consumers[shard].batch) {}

  RINGLET_DETAIL_INLINE void run() {
    clear_seen();
    // Once the lease is over, no further handler starts, unless it is the lease's first.
    Task task;
    for (bool fresh = true; !stop_ || turn_ != 0;) {
      if (turn_ == 0) {
        task = {};
        if (solo_.header.bits != 0) {
          stop_ = !fresh && is_over(stopped_lease());
          if (stop_) break;
          teams_.attend_if_called(worker_);
          next_of_solo(task);
        } else if (!next_batch(task) || (stop_ && !fresh)) {
          continue;
        }
        batch_start_ = cycles();
      }
      // The call is made here, and by the whole warp, because the registers and convergence
      // barriers that it takes would slow every handler if it were nested among them.
      const u32 status = take_turn(task);
      if (ballot(status != status_ok) != 0)
        finish_delivery(worker_, task.header, task.body, status);
      end_turn(task);
      fresh = false;
    }
    teams_.leave(worker_);
    const u32 credit = warp_sum(worker_.surrender());
    if (thread_in_warp() != 0) return;
    if (credit != 0) node_.arena.refund(credit);
    node_.consumers[shard_] = {reader_.save(), solo_, unfinished_};
  }

 private:
  static constexpr u32 idle_width = 4;
  static constexpr u32 no_turn = 0xFFFFFFFF;

  /// One thread's message. Threads that meet on an actor take turns, in slot order.
  struct Task {
    Header header;
    const u32* body = nullptr;
    u32 turn = no_turn;
    u32 words = 0;
    u32 batch_words = 0;  ///< To pass once every turn is done.
  };

  /// Under a backlog, the next batch is loaded while this one is handled.
  struct EarlyLoad {
    Word word{};
    u32 stopped_lease = 0;
    bool loaded = false;
  };

  /// Gives what is left to do for this thread's message.
  RINGLET_DETAIL_INLINE u32 take_turn(const Task& task) {
    // Orders the unpacking before the handlers, and one turn's state before the next turn.
    __syncwarp();
    u32 status = status_ok;
    TeamSize team = TeamSize::none;
    if (task.turn == turn_) {
      if constexpr (Program::has_teams) team = team_for(task.header);
      if (team == TeamSize::none) {
        worker_.earn(task.words);
        status = Program::template start<false>(Alone{}, lease_, worker_, task.header, task.body);
      }
    }
    if constexpr (Program::has_teams) run_team(task, team);
    return status;
  }

  RINGLET_DETAIL_INLINE void end_turn(const Task& task) {
    const u32 waiting = ballot(task.turn != no_turn && task.turn > turn_);
    if (waiting == 0) {
      __syncwarp();
      turn_ = 0;
      unfinished_ = {};
      reader_.advance(task.batch_words, thread_in_warp() == 0);
      worker_.return_surplus();
    } else if (ballot(cycles() - batch_start_ > slow_batch_cycles) != 0 &&
               is_over(stopped_lease())) {
      turn_ = 0;
      unfinished_ = {task.batch_words, ~waiting};
      stop_ = true;
    } else {
      ++turn_;
    }
  }

  RINGLET_DETAIL_INLINE u32 type_of(Header header) const { return node_.entry_of(header).type; }

  /// A message here that seems to be for a dedicated actor is a stale one.
  RINGLET_DETAIL_INLINE TeamSize team_for(Header header) const {
    const TeamSize team = Program::team_for(type_of(header), header);
    return team == TeamSize::dedicated ? TeamSize::none : team;
  }

  /// A turn has at most one message for a team.
  RINGLET_DETAIL_INLINE void run_team(const Task& task, TeamSize team) {
    const u32 caller = ballot(team != TeamSize::none);
    if (caller == 0) return;
    const u32 thread = past_lowest(caller) - 1;
    const TeamJob job{
        {from_thread(thread, task.header.bits)},
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a shuffle takes no pointer
        reinterpret_cast<const u32*>(from_thread(thread, reinterpret_cast<u64>(task.body))),
        from_thread(thread, task.words)};
    const bool in_warp = ballot(team == TeamSize::warp) != 0;
    if constexpr (Program::needs.warp_teams) {
      if (in_warp) teams_.run_in_warp(worker_, job);
    }
    if constexpr (Program::needs.block_teams) {
      if (!in_warp) teams_.run_in_block(worker_, job);
    }
  }

  RINGLET_DETAIL_INLINE bool is_over(u32 stopped) const {
    return ballot(stopped == lease_.number) != 0;
  }

  RINGLET_DETAIL_INLINE u32 stopped_lease() const {
    return observe(node_.stop_flags[blockIdx.x].lease);
  }

  /// Waits for a word or the end of the lease. Returns the threads whose words have arrived.
  RINGLET_DETAIL_INLINE u32 poll(Word& word) {
    // An idle shard reads only the first few slots, which spares the L2 cache.
    const QueueReader::Watch wide = reader_.watch(thread_in_warp());
    if (early_.loaded) {
      teams_.attend_if_called(worker_);
      early_.loaded = false;
      word = early_.word;
      stop_ = is_over(early_.stopped_lease);
      if (ballot(wide.holds(word)) == whole_warp) return whole_warp;
    }
    for (QueueReader::Watch watch = wide;; watch = reader_.watch(thread_in_warp() % idle_width)) {
      const u32 stopped = stopped_lease();
      word = watch.load();
      teams_.attend_if_called(worker_);
      const u32 arrived = ballot(watch.holds(word) && watch.slot == wide.slot);
      stop_ = is_over(stopped);
      if ((arrived & 1) != 0 || stop_) return leading_run(arrived);
    }
  }

  /// Takes the whole messages that have arrived, up to the first broadcast.
  RINGLET_DETAIL_INLINE bool next_batch(Task& task) {
    const u32 thread = thread_in_warp();
    Word word;
    // An unfinished batch is read again just as it was, and what is left of it takes turns.
    const u32 arrived = poll(word) & whole_warp >> (0U - unfinished_.words) % warp_size;
    const Header header = header_of(word);
    unpack(stage_.parts, thread, word);
    const u32 plain = leading_run(arrived & ~ballot(header.form() == Form::broadcast));
    const u32 ends = plain & ~ballot(header.more());
    if (ends == 0) {
      const bool broadcast = arrived != 0 && plain == 0;
      if (broadcast || arrived == whole_warp) gather_solo({from_thread(0, header.bits)});
      return false;
    }

    const bool mine =
        ends >> thread != 0 && header.is_head() && (unfinished_.done >> thread & 1) == 0;
    u32 turn = 0;
    if (several(ends)) {
      if (past_highest(ends) == warp_size && reader_.in_page(2 * warp_size - 1)) {
        early_ = {reader_.watch(warp_size + thread).load(), stopped_lease(), true};
      }
      turn = turn_among(mine, contested_by(header));
    }
    task = {header, body_at(stage_.parts, thread), mine ? turn : no_turn,
            past_lowest(ends >> thread), past_highest(ends)};
    return true;
  }

  /// What a message needs to itself for a turn: its receiver's position, or the warp's one team.
  RINGLET_DETAIL_INLINE Header contested_by(Header header) const {
    if constexpr (Program::has_teams) {
      if (Program::is_team_type(type_of(header))) return Header::address(host_group, 0);
    }
    if constexpr (Program::needs.lifecycle) {
      if (header.pooled()) {
        return address_in_pool(header, node_.entry_of(header).position_of(header));
      }
    }
    return header;
  }

  /// How many earlier threads have a message for the same actor.
  RINGLET_DETAIL_INLINE u32 turn_among(bool active, Header header) {
    const u32 hash = (header.index() + header.group() * 0x632BE5ABU) * 0x9E3779B1U >> 20;
    const u32 bit = 1U << hash % 32;
    const u32 suspects = ballot(active && (atomicOr(&stage_.seen[hash / 32], bit) & bit) != 0);
    __syncwarp();
    clear_seen();
    return rank_in(same_key(suspects, active, header.bits >> 16));
  }

  RINGLET_DETAIL_INLINE void clear_seen() {
    reinterpret_cast<Word*>(stage_.seen)[thread_in_warp()] = {};
    __syncwarp();
  }

  RINGLET_DETAIL_INLINE void gather_solo(Header header) {
    const u32 thread = thread_in_warp();
    gather(
        node_.scratch_of(shard_), node_.scratch_bytes, header,
        [&](Word& word) { return reader_.peek(thread, word); },
        [&](u32 words) {
          reader_.advance(words, thread == 0);
          if (thread == 0) worker_.earn(words);
        });
    solo_ = {header, 0};
  }

  RINGLET_DETAIL_INLINE void next_of_solo(Task& task) {
    u32 width = warp_size;
    if constexpr (Program::has_teams) {
      if (team_for(solo_.header) != TeamSize::none) width = 1;
    }
    task.body = node_.scratch_of(shard_).body(solo_.header);
    task.header = solo_receiver(node_, solo_.header, task.body, solo_.served + thread_in_warp());
    if (task.header.bits != 0 && thread_in_warp() < width) task.turn = 0;
    solo_.served += width;
    if (count_bits(ballot(task.turn == 0)) != width) solo_ = {};
  }

  const Node& node_;
  const Lease& lease_;
  u32 shard_;
  Stage& stage_;
  Teams<Program> teams_;
  Worker worker_;
  QueueReader reader_;
  Solo solo_;
  Unfinished unfinished_;
  EarlyLoad early_;
  u32 turn_ = 0;
  u32 batch_start_ = 0;
  bool stop_ = false;
};

}  // namespace ringlet::detail
