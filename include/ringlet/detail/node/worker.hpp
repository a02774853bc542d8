// Sending from inside a node. A worker is one GPU thread or one CPU thread.
//
// Each word in a queue costs one credit (arena.hpp). So that most sends need no atomic on the
// arena's counter, a Worker holds some credit of its own. It earns the credit of the words that it
// consumes, and spends that on what it sends. When it runs short it takes what it lacks from the
// arena, plus `Queues::grant`. It returns the surplus once it holds more than two grants, and
// returns everything at the end of a lease.
//
// Only its own thread uses a Worker, so its credit has no races. Credit that one worker holds is
// not available to another, so a send may fail while some is unspent. The host sizes the grant so
// that all workers together keep at most a sixteenth of the credit.
#pragma once

#include <ringlet/detail/node/node.hpp>
#include <type_traits>

#ifdef __CUDACC_RTC__
#include <ringlet/detail/node/page_cache.hpp>
#endif

namespace ringlet::detail {

/// The number of bytes that an M takes in a message, which is zero for an empty type.
template <class M>
constexpr u32 wire_size() {
  if constexpr (std::is_void_v<M> || std::is_empty_v<M>) {
    return 0;
  } else {
    return sizeof(M);
  }
}

/// Returns the messages' bytes, or null for an empty type, whose one byte is never initialised.
template <class M>
RINGLET_DETAIL_INLINE const std::byte* wire_start(const M* messages) {
  return wire_size<M>() == 0 ? nullptr : reinterpret_cast<const std::byte*>(messages);
}

template <class M>
RINGLET_DETAIL_INLINE Envelope<alignof(M)> envelope(Header header, u64 token, const M& message) {
  return {header, token, bytes_of(message), wire_size<M>()};
}

/// The value of an answer that has none.
struct NoValue {};

/// Calls `write(i)` for each word. Short messages are unrolled, so that they stay in registers.
template <class M, class Write>
RINGLET_DETAIL_INLINE void for_each_word(u32 words, Write write) {
  constexpr u32 most = words_for(token_bytes + wire_size<M>());
  if constexpr (most <= 8) {
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < most; ++i) {
      if (i < words) write(i);
    }
  } else {
    for (u32 i = 0; i < words; ++i) write(i);
  }
}

/// Returns what a closure should capture of a value: a copy of a small one, which may then stay in
/// registers, or a pointer to a large one. `*` gives the value in both cases.
template <class T>
RINGLET_DETAIL_INLINE auto held(const T& value) {
  struct Copy {
    T value;
    RINGLET_DETAIL_INLINE const T& operator*() const { return value; }
  };
  if constexpr (sizeof(T) <= 64) {
    return Copy{value};
  } else {
    return &value;
  }
}

/// A thread's means of sending: its node, and the credit that it holds.
class Worker {
 public:
  RINGLET_DETAIL_INLINE explicit Worker(const Node& node, u32 credit = 0)
      : node_(node), credit_(credit) {}

  RINGLET_DETAIL_INLINE const Node& node() const { return node_; }

  /// Adds the credit of consumed words, so that a handler which sends no more than it received
  /// never has to pay the arena.
  RINGLET_DETAIL_INLINE void add_credit(u32 words) { credit_ += words; }
  /// Takes back an `add_credit`, before any of it is spent.
  RINGLET_DETAIL_INLINE void remove_credit(u32 words) { credit_ -= words; }

  /// Uses up the credit for `words`, taking more from the arena if needed. False if there is too
  /// little.
  RINGLET_DETAIL_INLINE bool spend(u32 words) {
    if (credit_ < words) [[unlikely]] {
      credit_ += top_up(node_.queues.arena, words - credit_, node_.queues.grant);
      if (credit_ < words) return false;
    }
    credit_ -= words;
    return true;
  }

  RINGLET_DETAIL_INLINE void return_surplus() {
    if (credit_ <= 2 * node_.queues.grant) return;
    node_.queues.arena.refund(credit_ - node_.queues.grant);
    credit_ = node_.queues.grant;
  }

  /// Gives up all credit, which the caller refunds.
  RINGLET_DETAIL_INLINE u32 take_all_credit() {
    const u32 held = credit_;
    credit_ = 0;
    return held;
  }

  /// Writes a message to the queue with that number. Returns false if there is no credit for it.
  template <class M>
  RINGLET_DETAIL_INLINE bool post(u32 number, Header header, u64 token, const M& message) {
    const auto sent = envelope(header, token, message);
    const u32 words = sent.words();
    if (!spend(words)) return false;
    const QueueWriter queue = node_.queues.writer(number);
    Claim claim = claim_in(number, words);
    for_each_word<M>(words, [&](u32 i) {
      i == 0 ? queue.write_in(claim.page, claim.ticket, sent.word(0))
             : queue.write(claim.page, claim.ticket + i, sent.word(i));
    });
    return true;
  }

  /// Runs `work(Worker&)` in a function that is not inlined, and returns its result. The
  /// scheduler's worker must never have its address taken, or its credit would leave the registers.
  /// So `work` gets a temporary worker with the same credit, and must capture by value.
  template <class Work>
  RINGLET_DETAIL_INLINE auto out_of_line(Work work) {
    if constexpr (std::is_void_v<decltype(work(*this))>) {
      credit_ = run_out_of_line(node_, credit_, work);
    } else {
      const auto outcome = run_out_of_line(node_, credit_, work);
      credit_ = outcome.credit;
      return outcome.value;
    }
  }

  /// Runs `work(Worker&)` inline on a copy of this worker, and returns its result. A handler that
  /// is too large to inline takes the address of its worker. Without the copy, that would move the
  /// whole scheduler's state into memory.
  template <class Work>
  RINGLET_DETAIL_INLINE u32 on_copy(Work work) {
    Worker copy{node_, credit_};
    const u32 outcome = work(copy);
    credit_ = copy.credit_;
    return outcome;
  }

 private:
  RINGLET_DETAIL_INLINE Claim claim_in(u32 number, u32 words) const {
    const QueueWriter queue = node_.queues.writer(number);
#ifdef __CUDACC_RTC__
    if (number < node_.queues.for_actors) [[likely]]
      return PageCache{number}.claim(queue, words);
    return QueueWriter::claim_together(queue.arena, queue.queue, words);
#else
    return queue.claim(words);
#endif
  }

  template <class T>
  struct WithCredit {
    T value;
    u32 credit;
  };

  template <class Work>
  RINGLET_DETAIL_OUT_OF_LINE static auto run_out_of_line(const Node& node, u32 credit, Work work) {
    Worker worker{node, credit};
    if constexpr (std::is_void_v<decltype(work(worker))>) {
      work(worker);
      return worker.credit_;
    } else {
      return WithCredit<decltype(work(worker))>{work(worker), worker.credit_};
    }
  }

  RINGLET_DETAIL_COLD static u32 top_up(const Arena& arena, u32 missing, u32 grant) {
    if (arena.pay(missing + grant)) return missing + grant;
    return arena.pay(missing) ? missing : 0;
  }

  const Node& node_;
  u32 credit_;
};

// The engine's own sends all go through `post_to`, so that the kernel has one copy of their code.
// Call these functions only inside `Worker::out_of_line`.

RINGLET_DETAIL_OUT_OF_LINE bool post_to(Worker& worker, u32 number, Header header, u64 token,
                                        const std::byte* bytes, u32 size) {
  const Envelope<> sent{header, token, bytes, size};
  const u32 words = sent.words();
  if (!worker.spend(words)) return false;
  const QueueWriter queue = worker.node().queues.writer(number);
  Claim claim = queue.claim(words);
  RINGLET_DETAIL_ROLLED
  for (u32 i = 0; i < words; ++i) queue.write(claim.page, claim.ticket + i, sent.word(i));
  return true;
}

RINGLET_DETAIL_OUT_OF_LINE bool post_bytes(Worker& worker, Header header, u64 token,
                                           const std::byte* bytes, u32 size) {
  return post_to(worker, worker.node().queue_of(header), header, token, bytes, size);
}

template <class M>
RINGLET_DETAIL_INLINE bool post_value(Worker& worker, Header header, u64 token, const M& message) {
  return post_bytes(worker, header, token, wire_start(&message), wire_size<M>());
}

/// Sends a message as a tell, and counts it as lost if there is no credit for it.
template <class M>
RINGLET_DETAIL_INLINE void notify(Worker& worker, Header to, const M& message) {
  if (!post_value(worker, to.with_form(Form::tell), 0, message)) {
    worker.node().count_lost(Cause::queues, to);
  }
}

}  // namespace ringlet::detail
