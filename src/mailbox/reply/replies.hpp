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
#include "mailbox/losses/dead_letter_log.hpp"
#include "support/memory.hpp"

namespace ringlet::detail {

/// A cache line, so that no two asks share one.
inline constexpr std::size_t smallest_block_words = 4;

/// Zeroed slots in pinned memory: 2^`size_class` of them.
struct ReplyBlock {
  Word* words = nullptr;
  u32 size_class = 0;
};

/// A packed answer always comes through the host, and is kept beside its cell.
constexpr u32 cell_size(u32 reply_size) { return reply_size == variable_size ? 0 : reply_size; }

enum class AnswerPath {
  cell,     ///< The node stores it there.
  promise,  ///< The host does, or counts a dead letter if nobody waits for it.
  relayed,  ///< The host does for a node that cannot, and as a node does, counts nothing.
};

/// The token that makes a handler store its answer in `cell`.
inline u64 cell_token(const Word* cell, u32 value_size) {
  return reinterpret_cast<u64>(cell) | (value_size == 0 ? no_value_bit : 0);
}

class Replies;

/// One ask, or one bulk ask, with a reply cell for each message. One thread has it at a time.
///
/// A handler that returns its answer stores it straight into the cell, exactly once, so the cell
/// stays reserved until then even if nobody waits. A promise may be answered twice or never, so its
/// answer goes through `Replies::settle`, and the node never learns its cell.
class Ask {
 public:
  Ask(Status& status, Replies& replies, ReplyBlock block, std::size_t count, u32 reply_size);
  ~Ask();
  Ask(const Ask&) = delete;
  Ask& operator=(const Ask&) = delete;

  Mailbox& mailbox() const { return *mailbox_; }
  Status& status() const { return status_; }
  std::size_t count() const { return count_; }
  Deadline deadline() const { return deadline_; }
  bool is_small() const { return reserved_ * words_ <= smallest_block_words && !has_promises(); }
  bool has_promises() const { return first_promise_ != 0; }
  bool has_only_promises() const { return has_promises() && !has_cell_tokens_; }

  /// Makes `read` act on what the engine answers to that signal.
  void set_signal(Signal signal) { signal_ = signal; }

  /// The token to send with message `i`.
  u64 token(std::size_t i, AnswerPath path);
  /// Only the first `count` messages went out.
  void sent(std::size_t count, Duration timeout);

  bool answered();
  bool ended(Deadline now);
  void read(std::span<std::byte> values);
  std::vector<std::byte> take_packed();

  /// Nobody waits any more. Returns whether the node is done with the cells.
  bool abandon();

  // A stream that waits for it is a second holder, on another thread, and calls only these and
  // `deadline`.

  AskHandle share();
  /// Whether the caller was the last holder.
  bool let_go() { return holders_.load() == 1 || holders_.fetch_sub(1) == 1; }
  /// Null unless it has one cell, for which no other stream has waited.
  Word* claim_cell() { return count_ == 1 && !std::exchange(claimed_, true) ? cell(0) : nullptr; }
  /// Whether every handler has begun to answer.
  bool has_answers() const;
  /// The stream goes on, so from now on no answer may pass for one in time.
  void give_up() { given_up_ = true; }

 private:
  friend class Replies;

  Word* cell(std::size_t i) const { return block_.words + i * words_; }
  bool arrived(std::size_t i) const;
  void read_values(std::span<std::byte> values);
  bool is_spawn() const { return signal_ == Signal::spawn || signal_ == Signal::spawn_default; }
  /// Nobody will test the Ref, so a null one is a loss. Under the lock of the promises.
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
  bool reports_fills_ = false;  ///< Under the lock of the promises.
  std::optional<Signal> signal_;
  std::atomic<bool> given_up_ = false;
  std::atomic<u32> holders_ = 1;
  Duration timeout_{};
  Deadline deadline_ = never;
  bool wants_packed_;
  std::vector<std::byte> packed_;  ///< Written before the cell.
};

/// The pool of reply cells, and the open promises.
class Replies {
 public:
  /// The pinned memory that unanswered asks may hold.
  static constexpr std::size_t most_bytes = std::size_t{4} << 30;
  /// Stands for an exception in a reply's status.
  static constexpr u32 status_threw = 255;

  /// Queues the answer to an actor's request, and never waits.
  using AnswerActor = std::function<void(u64 request, u32 status, Bytes value, bool packed)>;

  /// It takes its first memory now, so that the first asks do not wait for an allocation.
  Replies(Status& status, DeadLetterLog& dead_letters, AnswerActor answer_actor,
          Allocator allocate);

  /// Cells for an Ask, which gives them back.
  ReplyBlock take(std::size_t words);
  /// One of the smallest, or a null one if that would take new memory.
  ReplyBlock take_spare();

  // Freeing an ask takes a while, so that is put off until the next one is on its way.

  /// Whether it has taken this ask, which has its answer and no other holder.
  bool keep_for_later(Ask* ask);
  void free_kept();
  /// For good, since a kept ask keeps the mailbox.
  void stop_keeping();

  // Each of these ends the ask with that token: a host's promise, an actor's request, or a reply
  // cell whose handler has failed. They return false if it is known that nobody waits.

  /// The value of a failed or malformed message's ask is a Failure. An answer that nobody waits for
  /// is a dead letter.
  bool settle(u64 token, u32 status, Bytes value, bool packed = false);
  /// With what a service threw.
  bool fail(u64 token, const std::exception_ptr& error);
  /// Counts the message as a dead letter, too.
  void refuse(u64 token, Cause cause, Header port);

  // For the progress thread, which need not poll an ask that only the host can answer.

  /// From now on, `take_filled` gives the ask whenever one of its cells has been filled.
  void report_fills(Ask& ask);
  /// Some may have been destroyed since.
  std::vector<Ask*> take_filled();

 private:
  friend class Ask;

  /// Under the pool's lock, for a power of two. Null if that would take new memory.
  ReplyBlock take_pooled(std::size_t words);
  void give(ReplyBlock block);
  bool fill(u64 token, u32 status, Bytes value, const std::exception_ptr& error);
  /// For the answer to a spawn whose future was dropped.
  bool count_if_refusal(Bytes answer);
  std::exception_ptr error_in(const Word* cell);
  void forget_errors(const Word* first, const Word* end);

  Status& status_;
  DeadLetterLog& dead_letters_;
  AnswerActor answer_actor_;
  Allocator allocate_;

  static constexpr std::uintptr_t keeps_none = 1;
  std::atomic<std::uintptr_t> kept_ = 0;  ///< An Ask, zero or `keeps_none`.

  std::mutex pool_mutex_;
  std::array<std::vector<Word*>, 32> free_;
  std::vector<Memory> segments_;
  std::span<Word> unused_;  ///< The end of a segment.
  std::size_t bytes_ = 0;

  std::mutex promises_mutex_;
  std::map<u64, Ask*> promises_;                      ///< By the id of their first message.
  std::map<const Word*, std::exception_ptr> errors_;  ///< By cell, under the same lock.
  std::atomic<bool> has_errors_ = false;
  std::vector<Ask*> filled_;      ///< Under the same lock.
  std::set<u64> dropped_spawns_;  ///< Their promises' ids until the answer, under the same lock.
};

}  // namespace ringlet::detail
