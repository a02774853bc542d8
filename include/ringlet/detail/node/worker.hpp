// How a handler's sends get into its batch's outbox. batch.hpp has the rules for order and credit.
#pragma once

#include <ringlet/detail/node/batch.hpp>
#include <type_traits>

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
  if constexpr (most <= 16) {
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

class Worker;

template <class M>
RINGLET_DETAIL_INLINE bool post_value(Worker& worker, Header header, u64 token, const M& message);

/// The means of sending of one thread, while it handles one actor's messages.
class Worker {
 public:
  /// `credit` is that of the message being handled. With `appends`, no send overwrites a message.
  RINGLET_DETAIL_INLINE Worker(Batch& batch, u32 credit, bool appends)
      : batch_(batch), credit_(credit), appends_(appends) {}

  RINGLET_DETAIL_INLINE Batch& batch() const { return batch_; }
  RINGLET_DETAIL_INLINE const Node& node() const { return batch_.node; }
  RINGLET_DETAIL_INLINE bool appends() const { return appends_; }

  /// Goes on to the actor's next message.
  RINGLET_DETAIL_INLINE void set_credit(u32 words) { credit_ = words; }

  /// Lets sends overwrite the message in that slot, which nothing will read again.
  RINGLET_DETAIL_INLINE void reuse(u32 slot) { reusable_ = appends_ ? no_slot : slot; }

  /// Sends a message of fixed size. Returns false if there is no credit for it.
  template <class M>
  RINGLET_DETAIL_INLINE bool post(Header header, u64 token, const M& message) {
    if constexpr (words_for(wire_size<M>()) <= short_words) {
      const auto sent = envelope(header, token, message);
      if (const u32 slot = take_slots(sent.words()); slot != no_slot) [[likely]] {
        SlotWriter room = batch_.writer_at(slot);
        for_each_word<M>(sent.words(), [&](u32 i) { room.write(i, sent.word(i)); });
        return true;
      }
      // The copy lets the message stay in registers on the path above.
      return out_of_line(
          [header, token, message](Worker& own) { return post_value(own, header, token, message); });
    } else {
      return out_of_line(
          [header, token, &message](Worker& own) { return post_value(own, header, token, message); });
    }
  }

  /// Finds room for a message with that head word: at the end of the outbox, or else in the spill
  /// queue. Call it only inside `out_of_line`.
  RINGLET_DETAIL_OUT_OF_LINE SlotWriter take_room(Word head, u32 words) {
    // The shard sends its outbox in pieces of whole messages, and no piece is longer than a batch.
    if (words <= Batch::capacity) {
      if (const u32 slot = batch_.append(words); slot != no_slot) return batch_.writer_at(slot);
    }
    batch_.close_outbox();
    if (!pay(words)) return {};
    const Node& node = batch_.node;
    if (batch_.spill_queue == no_queue)
      return node.queues.claim(node.queue_at(node.destination_of(head)), words);
    fetch_add_in_block(batch_.spilled, words);
    return node.queues.claim(batch_.spill_queue, words);
  }

  /// Pays for words that bypass the outbox. The credit of the message being handled goes first, so
  /// that passing a message on never fails.
  RINGLET_DETAIL_INLINE bool pay(u32 words) {
    if (words > credit_) return batch_.pay(words);
    credit_ -= words;
    fetch_add_in_block(batch_.credit, 0U - words);
    return true;
  }

  /// Runs `work(Worker&)` in a function that is not inlined, and returns its result. This keeps the
  /// rare paths out of a handler's code. `work` gets a copy of the worker, so that the original can
  /// stay in registers, and for the same reason it should capture by value.
  template <class Work>
  RINGLET_DETAIL_INLINE auto out_of_line(Work work) {
    start_appending();
    if constexpr (std::is_void_v<decltype(work(*this))>) {
      credit_ = run_out_of_line(batch_, credit_, work);
    } else {
      const auto outcome = run_out_of_line(batch_, credit_, work);
      credit_ = outcome.credit;
      return outcome.value;
    }
  }

 private:
  RINGLET_DETAIL_INLINE void start_appending() {
    appends_ = true;
    reusable_ = no_slot;
  }

  /// Returns the outbox slot for a send, or `no_slot`.
  RINGLET_DETAIL_INLINE u32 take_slots(u32 words) {
    if (reusable_ != no_slot && words <= credit_) {
      credit_ -= words;
      return (reusable_ += words) - words;
    }
    start_appending();
    return batch_.append(words);
  }

  template <class T>
  struct WithCredit {
    T value;
    u32 credit;
  };

  template <class Work>
  RINGLET_DETAIL_OUT_OF_LINE static auto run_out_of_line(Batch& batch, u32 credit, Work work) {
    Worker worker{batch, credit, true};
    if constexpr (std::is_void_v<decltype(work(worker))>) {
      work(worker);
      return worker.credit_;
    } else {
      return WithCredit<decltype(work(worker))>{work(worker), worker.credit_};
    }
  }

  Batch& batch_;
  u32 credit_;              ///< What is left of the credit of the message being handled.
  u32 reusable_ = no_slot;  ///< The first slot of that message that a send may overwrite.
  bool appends_;
};

// The engine's own sends all go through `post_envelope`, so that the kernel has few copies of their
// code. Call these functions only inside `Worker::out_of_line`. Each returns false if there is no
// credit.

template <u32 Alignment>
RINGLET_DETAIL_OUT_OF_LINE bool post_envelope(Worker& worker, Envelope<Alignment> message) {
  SlotWriter room = worker.take_room({message.header.bits, message.token}, message.words());
  if (room) room.write(message);
  return static_cast<bool>(room);
}

RINGLET_DETAIL_INLINE bool post_bytes(Worker& worker, Header header, u64 token,
                                      const std::byte* bytes, u32 size) {
  return post_envelope<1>(worker, {header, token, bytes, size});
}

template <class M>
RINGLET_DETAIL_INLINE bool post_value(Worker& worker, Header header, u64 token, const M& message) {
  return post_envelope<alignof(M) < 4 ? 1 : 4>(
      worker, {header, token, wire_start(&message), wire_size<M>()});
}

/// Sends a message as a tell, and counts it as lost if there is no credit for it.
template <class M>
RINGLET_DETAIL_INLINE void notify(Worker& worker, Header to, const M& message) {
  if (!post_value(worker, to.with_form(Form::tell), 0, message)) {
    worker.node().count_lost(Cause::queues, to);
  }
}

}  // namespace ringlet::detail
