// How an answer reaches the host thread that asked.
//
// Each message of an ask has a reply cell: zeroed words of pinned memory, from a pool. The message
// carries a token that says where its answer goes. A word of the cell has arrived when its lap bit
// is set, and the asker polls for that. There are two routes:
// - A handler that returns its answer gets the cell's address as its token, and stores the answer
//   there exactly once. No host thread is on the way.
// - A promise may be answered twice or never, so the node never learns its cell, and its token is
//   an id. Its answer comes through an egress ring or from a host thread. `Replies::settle` then
//   looks the id up and fills the cell. Packed answers, and those from other processes, also come
//   this way.
//
// The races:
// - The asker stops waiting before a handler has answered. The node will still store to the cell,
//   so the progress thread keeps the Ask, and frees it once the answer has come.
// - The asker stops waiting just as a promise is answered. Removing the id and filling the cell
//   take the same lock, so a late answer finds no cell. Nor does a second answer, since the cell no
//   longer holds the mark of an open promise.
// - The words of a long answer arrive in any order, so the asker checks the lap bit of each.
#pragma once

#include <array>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <ringlet/detail/host/untyped_calls.hpp>
#include <set>
#include <utility>
#include <vector>

#include "mailbox/common/status.hpp"
#include "mailbox/common/topology.hpp"
#include "mailbox/losses/dead_letter_log.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// The smallest block is a cache line, so that no two asks share one.
inline constexpr std::size_t smallest_block_words = 4;

/// A block of 2^`size_class` zeroed words in pinned memory.
struct ReplyBlock {
  Word* words = nullptr;
  u32 size_class = 0;
};

/// Gives the size of the value in a reply cell. A packed answer always comes through the host, and
/// is kept in the Ask instead.
constexpr u32 cell_size(u32 reply_size) { return reply_size == variable_size ? 0 : reply_size; }

/// Who stores an answer in its reply cell.
enum class AnswerPath {
  cell,     ///< The node does.
  promise,  ///< The host does, or counts a dead letter if nobody waits for it.
  relayed,  ///< The host does in the node's place, and like a node counts no dead letter.
};

/// The token that makes a handler store its answer in `cell`.
inline u64 cell_token(const Word* cell, u32 value_size) {
  return reinterpret_cast<u64>(cell) | (value_size == 0 ? no_value_bit : 0);
}

class Replies;

/// The state behind a Future: one ask or one bulk ask, with a reply cell for each message. One
/// thread uses it at a time. It keeps the mailbox alive.
class Ask {
 public:
  Ask(Status& status, Replies& replies, ReplyBlock block, std::size_t count, u32 reply_size);
  ~Ask();
  Ask(const Ask&) = delete;
  Ask& operator=(const Ask&) = delete;

  // The memory of a few Asks is kept for later ones, so that steady asking allocates nothing.
  static void* operator new(std::size_t size);
  static void operator delete(void* memory) noexcept;

  Mailbox& mailbox() const { return *mailbox_; }
  Status& status() const { return status_; }
  std::size_t count() const { return count_; }
  Deadline deadline() const { return deadline_; }
  bool is_small() const { return reserved_ * words_ <= smallest_block_words && !has_promises(); }
  bool has_promises() const { return first_promise_ != 0; }
  bool has_only_promises() const { return has_promises() && !has_cell_tokens_; }

  /// Marks it as an ask to the engine, so that `read` acts on the answer to that signal.
  void set_signal(Signal signal) { signal_ = signal; }

  /// Gives the token to send with message `i`, and opens a promise for it if the path needs one.
  u64 token(std::size_t i, AnswerPath path);
  /// Does what `token` does for every message.
  Tokens tokens(AnswerPath path);
  /// Records that the first `count` messages went out, and starts the timeout.
  void sent(std::size_t count, Duration timeout);

  bool answered();
  /// Whether it has been answered or has timed out, or the system has finished.
  bool ended(Deadline now);
  /// Copies out the answers of an ask that has ended, or throws its error. With no `values`, it
  /// only checks them.
  void read(std::span<std::byte> values);
  /// Does the same for a single answer, which may be packed.
  std::vector<std::byte> take();

  /// Closes its promises, since nobody waits any more. Returns whether the node is done with the
  /// cells.
  bool abandon();

  // A CUDA stream that waits for the ask is a second holder, on another thread. It calls only the
  // following functions and `deadline`.

  AskHandle share();
  /// Drops one holder, and returns whether that was the last.
  bool let_go() { return holders_.load() == 1 || holders_.fetch_sub(1) == 1; }
  /// Gives the cell for a stream to wait on, or null if there are several or another stream has
  /// claimed it.
  Word* claim_cell() { return count_ == 1 && !std::exchange(claimed_, true) ? cell(0) : nullptr; }
  /// Whether every handler has begun to answer.
  bool has_answers() const;
  /// Copies out the answers that have come, with zeros for any that are missing or have failed.
  void copy_answers(std::span<std::byte> values) const;
  /// Records that the stream has gone on without the answer, so that `read` throws even if one
  /// comes.
  void give_up() { given_up_ = true; }

 private:
  friend class Replies;

  Word* cell(std::size_t i) const { return block_.words + i * words_; }
  bool arrived(std::size_t i) const;
  /// Throws the error that the cell holds.
  [[noreturn]] void throw_error_in(const Word* failed) const;
  void read_values(std::span<std::byte> values);
  bool is_spawn() const { return signal_ == Signal::spawn || signal_ == Signal::spawn_default; }
  /// Handles a spawn whose future was dropped: nobody will test the Ref, so a null one is a loss.
  /// The caller holds `promises_mutex_`.
  void drop_spawn();

  std::shared_ptr<Mailbox> mailbox_;
  Status& status_;
  Replies& replies_;
  std::size_t reserved_;
  std::size_t count_;
  u32 value_size_;
  u32 words_;
  ReplyBlock block_;
  std::size_t arrived_ = 0;
  u64 first_promise_ = 0;
  bool abandoned_ = false;
  bool claimed_ = false;
  bool spawn_was_read_ = false;
  bool has_cell_tokens_ = false;
  bool reports_fills_ = false;  ///< Guarded by `promises_mutex_`.
  std::optional<Signal> signal_;
  std::atomic<bool> given_up_ = false;
  std::atomic<u32> holders_ = 1;
  Duration timeout_{};
  Deadline deadline_ = never;
  bool wants_packed_;
  std::vector<std::byte> packed_;  ///< A packed answer, which is written before the cell.
};

/// The pool of reply cells, and the open promises. Any thread may call it.
class Replies {
 public:
  /// The most pinned memory that unanswered asks may hold.
  static constexpr std::size_t most_bytes = std::size_t{4} << 30;
  /// In a reply's status, this means that `errors_` has an exception for the cell.
  static constexpr u32 status_threw = 255;

  /// Queues the answer to an actor's request, and never waits.
  using AnswerActor = std::function<void(u64 request, u32 status, Bytes value, bool packed)>;

  /// It takes its first memory now, so that the first asks do not wait for an allocation.
  Replies(Status& status, DeadLetterLog& dead_letters, AnswerActor answer_actor, Allocator allocate,
          HostPlace host);

  /// Takes cells for an Ask, whose destructor gives them back.
  ReplyBlock take(std::size_t words);
  /// Takes a block of the smallest size, or gives a null block if that would need an allocation.
  ReplyBlock take_spare();

  // Freeing an Ask takes time, so one is kept, and freed during the next ask's round trip.

  /// Takes an ask that has its answer and no other holder. Returns false if it cannot keep it.
  bool keep_for_later(Ask* ask);
  void free_kept();
  /// Frees the kept ask and keeps no more, since a kept ask would keep the mailbox alive.
  void stop_keeping();

  // Each of these ends the ask with that token, which may be a host's promise, an actor's request,
  // or the reply cell of a handler that has failed. They never wait for room. `settle` and `fail`
  // return false if it is known that nobody waits.

  /// Gives the ask its status and value. For a failed or malformed message, the value is a Failure.
  /// An answer that nobody waits for is a dead letter.
  bool settle(u64 token, u32 status, Bytes value, bool packed = false);
  /// Ends the ask with the exception that a service threw.
  bool fail(u64 token, const std::exception_ptr& error);
  /// Counts a message for `port` as a dead letter, and ends its ask if it has one.
  void refuse(u64 token, Cause cause, Header port);

  // For the progress thread, which need not poll an ask that only the host can answer.

  /// From now on, `take_filled` gives the ask whenever one of its cells has been filled.
  void report_fills(Ask& ask);
  /// Gives the asks that were filled since the last call. Some may have been destroyed since.
  std::vector<Ask*> take_filled();

  /// Records that the calling thread has been given this answer to a spawn, if it is a refusal.
  void note_if_refusal(Header born);

 private:
  friend class Ask;

  /// Takes a block of `words`, a power of two, or gives a null block if that would need an
  /// allocation. The caller holds `pool_mutex_`.
  ReplyBlock take_pooled(std::size_t words);
  void give(ReplyBlock block);
  /// Returns the first of `count` new promise ids.
  u64 take_promise_ids(std::size_t count) const;
  /// Gives the rank whose host made the ask with that token, if that is another.
  std::optional<u32> other_rank_of(u64 token) const;
  bool fill(u64 token, u32 status, Bytes value, const std::exception_ptr& error);
  /// Counts a loss if the answer to a dropped spawn is a full pool's null Ref, and returns whether
  /// it was.
  bool count_if_refusal(Bytes answer);
  std::exception_ptr error_in(const Word* cell);
  void forget_errors(const Word* first, const Word* end);

  Status& status_;
  DeadLetterLog& dead_letters_;
  AnswerActor answer_actor_;
  Allocator allocate_;
  const HostPlace host_;

  static constexpr std::uintptr_t keeps_none = 1;
  std::atomic<std::uintptr_t> kept_ = 0;  ///< An Ask, zero or `keeps_none`.

  std::mutex pool_mutex_;
  std::array<std::vector<Word*>, 32> free_;
  std::vector<Memory> segments_;
  std::span<Word> unused_;  ///< The part of a segment that has never been handed out.
  std::size_t bytes_ = 0;

  std::mutex promises_mutex_;     ///< Guards the members below.
  std::map<u64, Ask*> promises_;  ///< The open asks, by the id of their first message.
  std::map<const Word*, std::exception_ptr> errors_;  ///< The exceptions of failed asks, by cell.
  std::atomic<bool> has_errors_ = false;
  std::vector<Ask*> filled_;
  std::set<u64> dropped_spawns_;  ///< The promise ids of dropped spawns, until they are answered.
};

}  // namespace ringlet::detail
