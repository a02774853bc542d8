#include "mailbox/reply/replies.hpp"

#include <fmt/format.h>

#include <bit>
#include <ringlet/error.hpp>
#include <thread>

#include "mailbox/losses/refused_spawns.hpp"
#include "support/unique_id.hpp"

namespace ringlet::detail {
namespace {

constexpr std::size_t smallest_segment_words = 32768;

/// What a promise's cell holds until it is answered.
constexpr Header unanswered{deferred_bit};

/// Marks a promise's token as `AnswerPath::relayed`.
constexpr u64 relayed_bit = u64{1} << 62;

/// A promise's id has its host's rank above this many bits.
constexpr u32 promise_count_bits = 52;

Header head_of(const Word* cell) { return {observe(cell->control)}; }

/// Whether a promise's cell is still open. It tests single bits, since a waiting stream sets
/// others.
bool is_awaited(Header head) { return !head.lap() && head.deferred(); }

const char* describe(DeadLetterReason reason) {
  switch (reason) {
    case DeadLetterReason::no_receiver:
      return "its address names no living receiver in this system";
    case DeadLetterReason::out_of_memory:
      return "Options::queue_bytes, body_bytes or heap_bytes, or the capacity of its receiver, was "
             "used up; "
             "the log says which";
    case DeadLetterReason::malformed:
      return "its MessagePack was malformed";
    case DeadLetterReason::inbox_full:
      return "the inbox was full";
    case DeadLetterReason::cancelled:
      break;
  }
  return "the system was shut down before it was handled";
}

RINGLET_DETAIL_INLINE void copy_value(const Word* cell, std::span<std::byte> value) {
  constexpr std::size_t skipped = sizeof(Word) - continuation_bytes;
  std::size_t done = std::min<std::size_t>(value.size(), head_bytes);
  std::copy_n(bytes_of(cell->payload), done, value.data());
  while (done < value.size()) {
    const std::size_t more = std::min<std::size_t>(value.size() - done, continuation_bytes);
    std::copy_n(bytes_of(*++cell) + skipped, more, value.data() + done);
    done += more;
  }
}

/// Copies the values of the first `count` cells, up to one whose status is not ok. Returns how many
/// it has passed. A `Size` other than zero is the size of the values. If `to` is null, it copies
/// nothing.
template <std::size_t Size>
std::size_t copy_values(const Word* cell, std::size_t count, std::byte* to, std::size_t size) {
  if constexpr (Size != 0) size = Size;
  const u32 words = words_for(static_cast<u32>(size));
  for (std::size_t i = 0; i < count; ++i, cell += words) {
    if (head_of(cell).message() != status_ok) return i;
    if (size != 0 && to != nullptr) copy_value(cell, {to + i * size, size});
  }
  return count;
}

constinit std::array<std::atomic<void*>, 64> spare_asks{};

/// Gives the address in the answer to a spawn.
Header address_in(Bytes value) {
  Header born;
  std::copy_n(value.data(), sizeof born, writable_bytes_of(born));
  return born;
}

/// Makes the exception for an answer that carries a Failure, and gives null for any other.
std::exception_ptr error_for(u32 status, Bytes value) {
  if (status == status_ok || value.size() < sizeof(Failure)) return nullptr;
  Failure failure;
  std::copy_n(value.data(), sizeof failure, writable_bytes_of(failure));
  if (status == status_failed) {
    return std::make_exception_ptr(ActorFailed{"the ask failed", failure.code, failure.text});
  }
  return std::make_exception_ptr(MalformedMessage{static_cast<u32>(failure.code), failure.text});
}

Failure failure_for(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const ActorFailed& failed) {
    return {failed.code(), failed.text()};
  } catch (const std::exception& other) {
    return {-1, other.what()};
  } catch (...) {
    return {-1, "the service threw"};
  }
}

}  // namespace

Ask::Ask(Status& status, Replies& replies, ReplyBlock block, std::size_t count, u32 reply_size)
    : mailbox_(status.owner.share()),
      status_(status),
      replies_(replies),
      reserved_(count),
      count_(count),
      value_size_(cell_size(reply_size)),
      words_(words_for(value_size_)),
      block_(block),
      wants_packed_(reply_size == variable_size) {}

Ask::~Ask() {
  // Once the system has finished, a stuck handler may yet write, and no ask will want the block.
  if (!abandon() || status_.finished()) return;
  replies_.forget_errors(cell(0), cell(reserved_));
  std::fill_n(block_.words, reserved_ * words_, Word{});
  replies_.give(block_);
}

void* Ask::operator new(std::size_t size) {
  for (std::atomic<void*>& spare : spare_asks) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (void* memory = spare.exchange(nullptr)) return memory;
  }
  return ::operator new(size);
}

void Ask::operator delete(void* memory) noexcept {
  for (std::atomic<void*>& spare : spare_asks) {
    void* none = nullptr;
    if (spare.load(std::memory_order_relaxed) == none &&
        spare.compare_exchange_strong(none, memory))
      return;
  }
  ::operator delete(memory);
}

Tokens Ask::tokens(AnswerPath path) {
  if (path == AnswerPath::cell) return {token(0, path), words_ * sizeof(Word)};
  for (std::size_t i = 1; i < reserved_; ++i) token(i, path);
  return {token(0, path), 1};
}

u64 Ask::token(std::size_t i, AnswerPath path) {
  if (path == AnswerPath::cell) {
    has_cell_tokens_ = true;
    return cell_token(cell(i), value_size_);
  }
  if (first_promise_ == 0) {
    first_promise_ = replies_.take_promise_ids(reserved_);
    const std::lock_guard lock{replies_.promises_mutex_};
    replies_.promises_.emplace(first_promise_, this);
  }
  publish(cell(i)->control, unanswered.bits);
  return (first_promise_ + i) | (path == AnswerPath::relayed ? relayed_bit : 0);
}

void Ask::sent(std::size_t count, Duration timeout) {
  count_ = count;
  timeout_ = timeout;
  deadline_ = status_.event_count.after(timeout);
}

RINGLET_DETAIL_INLINE bool Ask::arrived(std::size_t i) const {
  const Word* words = cell(i);
  const Header head = head_of(words);
  if (!head.lap()) return abandoned_ && is_awaited(head);
  return !head.more() || std::all_of(words + 1, words + words_,
                                     [](const Word& word) { return head_of(&word).lap(); });
}

bool Ask::answered() {
  std::size_t next = arrived_;
  while (next < count_ && arrived(next)) ++next;
  arrived_ = next;
  return next == count_;
}

bool Ask::ended(Deadline now) { return answered() || now >= deadline_ || status_.finished(); }

void Ask::read(std::span<std::byte> values) {
  DeadLetterLog& dead_letters = replies_.dead_letters_;
  if (signal_ == Signal::await_quiet) {
    u32 losses = 0;
    read_values({writable_bytes_of(losses), sizeof losses});
    if (ahead(losses, dead_letters.reported_losses()) > 0) dead_letters.await_reports();
    return dead_letters.throw_losses();
  }
  read_values(values);
  if (signal_ == Signal::fold) {
    if (head_of(cell(0)).index() != 0) dead_letters.await_reports();
    return dead_letters.throw_losses();
  }
  if (!is_spawn() || std::exchange(spawn_was_read_, true)) return;
  replies_.note_if_refusal(address_in(values));
}

void Ask::throw_error_in(const Word* failed) const {
  const u32 status = head_of(failed).message();
  if (status == Replies::status_threw) std::rethrow_exception(replies_.error_in(failed));
  if (status == status_failed)
    throw ActorFailed{"the ask failed", 0, "its text was lost for lack of memory"};
  const DeadLetterReason reason = reason_of(status);
  if (signal_ == Signal::fold && reason == DeadLetterReason::no_receiver) {
    throw Undeliverable{
        "the reduction has no result: it found no living actor, or one that it asked had ended",
        reason};
  }
  throw Undeliverable{fmt::format("the ask became a dead letter: {}", describe(reason)), reason};
}

void Ask::read_values(std::span<std::byte> values) {
  const bool complete = answered();
  // A copy of a known size takes a tenth of the time.
  const auto copy = value_size_ == 4    ? copy_values<4>
                    : value_size_ == 8  ? copy_values<8>
                    : value_size_ == 12 ? copy_values<12>
                    : value_size_ == 16 ? copy_values<16>
                                        : copy_values<0>;
  const std::size_t copied = copy(cell(0), arrived_, values.data(), value_size_);
  if (copied != arrived_) throw_error_in(cell(copied));
  if (complete && !given_up_) return;
  if ((given_up_ || status_.finished()) && status_.event_count.now() < deadline_)
    status_.throw_closed();
  status_.throw_if_faulted();
  if (signal_ == Signal::await_quiet) {
    throw Timeout{fmt::format("when_quiet timed out: the phase's groups were not quiet within {} s",
                              seconds(timeout_))};
  }
  throw Timeout{fmt::format("the ask got no answer within {} s", seconds(timeout_))};
}

std::vector<std::byte> Ask::take() {
  std::vector<std::byte> fixed(wants_packed_ ? 0 : value_size_);
  read(fixed);
  return std::move(wants_packed_ ? packed_ : fixed);
}

bool Ask::abandon() {
  if (!std::exchange(abandoned_, true) && has_promises()) {
    const std::lock_guard lock{replies_.promises_mutex_};
    replies_.promises_.erase(first_promise_);
    if (is_spawn() && !spawn_was_read_) drop_spawn();
  }
  return answered();
}

void Ask::drop_spawn() {
  if (const Header head = head_of(cell(0)); !head.lap()) {
    replies_.dropped_spawns_.insert(first_promise_);
  } else if (head.message() == status_ok) {
    replies_.count_if_refusal(wire_bytes(cell(0)->payload));
  }
}

AskHandle Ask::share() {
  ++holders_;
  return AskHandle{this};
}

void Ask::copy_answers(std::span<std::byte> values) const {
  std::ranges::fill(values, std::byte{});
  for (std::size_t i = 0; i < count_ && value_size_ != 0; ++i) {
    // `has_answers` has seen only the first word of each, and the others may still be on the bus.
    if (const Header head = head_of(cell(i)); !head.lap() || head.message() != status_ok) continue;
    while (!arrived(i) && !status_.faulted()) std::this_thread::yield();
    copy_value(cell(i), values.subspan(i * value_size_, value_size_));
  }
}

bool Ask::has_answers() const {
  for (std::size_t i = count_; i-- != 0;) {
    if (!head_of(cell(i)).lap()) return false;
  }
  return true;
}

u64 Replies::take_promise_ids(std::size_t count) const {
  static std::atomic<u64> next = random_id_base() % (u64{1} << (promise_count_bits - 1));
  return promise_token_bit | u64{host_.rank} << promise_count_bits | next.fetch_add(count);
}

std::optional<u32> Replies::other_rank_of(u64 token) const {
  const auto rank = static_cast<u32>((token >> promise_count_bits) % max_nodes);
  const bool is_others =
      (token & promise_token_bit) != 0 && rank != host_.rank && rank < host_.hosts;
  return is_others ? std::optional{rank} : std::nullopt;
}

bool Replies::settle(u64 token, u32 status, Bytes value, bool packed) {
  if (const auto rank = other_rank_of(token)) {
    const Header header = any_asker.with_form(Form::answer).with_message(status);
    host_.others->forward(*rank, {{header.bits | (packed ? packed_bit : 0)}, token}, value);
    return true;
  }
  if (!is_request(token)) return fill(token, status, value, error_for(status, value));
  answer_actor_(token, status, value, packed);
  return true;
}

bool Replies::fail(u64 token, const std::exception_ptr& error) {
  if (!is_request(token) && !other_rank_of(token)) return fill(token, status_threw, {}, error);
  return settle(token, status_failed, wire_bytes(failure_for(error)));
}

void Replies::refuse(u64 token, Cause cause, Header port) {
  dead_letters_.count(cause, port);
  settle(token, status_of(reason_for(cause)), {});
}

void Replies::report_fills(Ask& ask) {
  const std::lock_guard lock{promises_mutex_};
  ask.reports_fills_ = true;
}

std::vector<Ask*> Replies::take_filled() {
  const std::lock_guard lock{promises_mutex_};
  return std::exchange(filled_, {});
}

bool Replies::fill(u64 token, u32 status, Bytes value, const std::exception_ptr& error) {
  if (token == 0) return false;
  {
    const std::lock_guard lock{promises_mutex_};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address has been to the node and back
    Word* cell = reinterpret_cast<Word*>(token & ~no_value_bit);
    u32 size = 0;
    if (!is_cell(token)) {
      const u64 id = token & ~relayed_bit;
      const auto after = promises_.upper_bound(id);
      Ask* ask = after == promises_.begin() ? nullptr : std::prev(after)->second;
      const u64 i = ask != nullptr ? id - ask->first_promise_ : 0;
      if (ask == nullptr || i >= ask->reserved_ || !is_awaited(head_of(ask->cell(i)))) {
        if (dropped_spawns_.erase(id) != 0 && status == status_ok && count_if_refusal(value))
          return false;
        // Only a real answer is a dead letter. A refusal's message has been counted already.
        if (status == status_ok && id == token) dead_letters_.count(Cause::no_receiver, any_asker);
        return false;
      }
      cell = ask->cell(i);
      if (ask->reports_fills_) filled_.push_back(ask);
      if (status == status_ok) {
        size = static_cast<u32>(std::min<std::size_t>(value.size(), ask->value_size_));
        if (ask->wants_packed_) ask->packed_.assign(value.begin(), value.end());
      }
    }
    if (error) {
      errors_[cell] = error;
      has_errors_ = true;
    }
    const Envelope<> reply{
        Header{}.with_form(Form::tell).with_message(error ? status_threw : status), 0, value.data(),
        size};
    for (u32 w = 0; w < reply.words(); ++w) {
      publish_word<Scope::system>(cell[w], with_lap(reply.word(w), true));
    }
  }
  status_.event_count.notify();
  return true;
}

void Replies::note_if_refusal(Header born) {
  if (cause_of_null(born) == Cause::pool)
    note_refused_spawn(status_.owner.share(dead_letters_), born);
}

bool Replies::count_if_refusal(Bytes answer) {
  const Header born = address_in(answer);
  if (cause_of_null(born) != Cause::pool) return false;
  dead_letters_.count_refused_spawns(born, 1);
  return true;
}

std::exception_ptr Replies::error_in(const Word* cell) {
  const std::lock_guard lock{promises_mutex_};
  return errors_.at(cell);
}

void Replies::forget_errors(const Word* first, const Word* end) {
  if (!has_errors_) return;
  const std::lock_guard lock{promises_mutex_};
  errors_.erase(errors_.lower_bound(first), errors_.lower_bound(end));
  has_errors_ = !errors_.empty();
}

Replies::Replies(Status& status, DeadLetterLog& dead_letters, AnswerActor answer_actor,
                 Allocator allocate, HostPlace host)
    : status_(status),
      dead_letters_(dead_letters),
      answer_actor_(std::move(answer_actor)),
      allocate_(std::move(allocate)),
      host_(std::move(host)) {
  give(take(smallest_block_words));
}

ReplyBlock Replies::take(std::size_t words) {
  const std::size_t rounded = std::bit_ceil(std::max(words, smallest_block_words));
  const std::size_t segment_words = std::max(rounded, smallest_segment_words);

  std::unique_lock lock{pool_mutex_};
  if (const ReplyBlock block = take_pooled(rounded); block.words != nullptr) return block;
  if (segment_words > (most_bytes - std::min(bytes_, most_bytes)) / sizeof(Word)) {
    throw OutOfMemory{fmt::format(
        "the reply cells are full: asks in flight may hold {} bytes, and this one needs {} more",
        most_bytes, segment_words * sizeof(Word))};
  }
  // Allocating may block in CUDA, and must not hold up threads that give cells back.
  lock.unlock();
  Memory segment = allocate_(segment_words * sizeof(Word), "reply cells");
  lock.lock();
  const std::span fresh{as<Word>(segment), segment_words};
  segments_.push_back(std::move(segment));
  bytes_ += fresh.size_bytes();
  if (fresh.size() - rounded > unused_.size()) unused_ = fresh.subspan(rounded);
  return {fresh.data(), static_cast<u32>(std::countr_zero(rounded))};
}

ReplyBlock Replies::take_spare() {
  const std::lock_guard lock{pool_mutex_};
  return take_pooled(smallest_block_words);
}

ReplyBlock Replies::take_pooled(std::size_t words) {
  ReplyBlock block{nullptr, static_cast<u32>(std::countr_zero(words))};
  if (block.size_class < free_.size() && !free_[block.size_class].empty()) {
    block.words = free_[block.size_class].back();
    free_[block.size_class].pop_back();
  } else if (words <= unused_.size()) {
    block.words = unused_.data();
    unused_ = unused_.subspan(words);
  }
  return block;
}

bool Replies::keep_for_later(Ask* ask) {
  std::uintptr_t none = 0;
  return kept_.compare_exchange_strong(none, reinterpret_cast<std::uintptr_t>(ask));
}

void Replies::free_kept() {
  std::uintptr_t kept = kept_.load();
  if (kept > keeps_none && kept_.compare_exchange_strong(kept, 0)) delete std::bit_cast<Ask*>(kept);
}

void Replies::stop_keeping() {
  if (const std::uintptr_t kept = kept_.exchange(keeps_none); kept > keeps_none)
    delete std::bit_cast<Ask*>(kept);
}

void Replies::give(ReplyBlock block) {
  const std::lock_guard lock{pool_mutex_};
  free_[block.size_class].push_back(block.words);
}

}  // namespace ringlet::detail
