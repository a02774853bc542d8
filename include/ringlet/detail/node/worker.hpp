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

/// What a handler's sends may do with the message that it is handling, from the most to the least.
enum class Mode : u32 {
  in_place,  ///< Sends may overwrite the message, and a tell entry may go on to the next one.
  /// Sends overwrite nothing, and all that the actor has appended in this round is combinable.
  combining,
  appending,  ///< Sends overwrite nothing.
  /// The message also has no credit for its handler to spend, since it is one receiver's share of a
  /// broadcast, or has come straight from a lane.
  unpaid,
};

/// A message of a batch, and how it is to be handled.
struct Cursor {
  u32 slot;
  Mode mode;
};

/// The cursor for a message that must still be whole after its handler.
constexpr Cursor preserved(Cursor at) {
  return {at.slot, at.mode == Mode::unpaid ? at.mode : Mode::appending};
}

class Worker;

template <u32 Alignment>
RINGLET_DETAIL_OUT_OF_LINE bool post_envelope(Worker& worker, Envelope<Alignment> message);

/// The means of sending of one thread, while it handles one actor's messages.
///
/// A tell of one word is held back until the next send. If there is none, the type's code returns
/// it to the scheduler. So a handler that ends in such a tell has no code for sending.
class Worker {
 public:
  /// `spent` is how many words of the message's credit have been used.
  RINGLET_DETAIL_INLINE Worker(Batch& batch, Cursor at, u32 spent = 0)
      : batch_(batch), at_(at), spent_(spent), floor_(at.mode == Mode::appending ? no_slot : 0) {}

  RINGLET_DETAIL_INLINE Batch& batch() const { return batch_; }
  RINGLET_DETAIL_INLINE const Node& node() const { return batch_.node; }
  RINGLET_DETAIL_INLINE Cursor at() const { return at_; }
  RINGLET_DETAIL_INLINE u32 spent() const { return spent_; }
  /// The tell that is held back. Its flags are zero if there is none.
  RINGLET_DETAIL_INLINE Word held_tell() const { return {held_control_, held_payload_}; }

  /// Lets sends overwrite that many words of the message, which nothing will read again.
  RINGLET_DETAIL_INLINE void reuse(u32 words) {
    reusable_ = at_.mode == Mode::in_place ? words : 0;
  }

  /// Keeps all further sends from overwriting a message.
  RINGLET_DETAIL_INLINE void start_appending() {
    at_ = preserved(at_);
    reusable_ = 0;
    floor_ = no_slot;
  }

  /// Goes on to the actor's next message, unless that would take more than overwriting this one.
  RINGLET_DETAIL_INLINE bool move_to(u32 slot) {
    if (at_.mode != Mode::in_place || spent_ + (holds_tell_ ? 1 : 0) > reusable_) return false;
    if (holds_tell_) batch_.put(at_.slot + spent_, take_tell());
    batch_.next[at_.slot] = handled_slot;
    at_.slot = slot;
    spent_ = reusable_ = 0;
    return true;
  }

  /// Takes over from code that has sent nothing, and has gone on to that message of the chain.
  RINGLET_DETAIL_INLINE void skip_to(u32 slot) { at_.slot = slot; }

  /// Sends a message of one word, and counts it as lost if there is no credit for it.
  RINGLET_DETAIL_INLINE void tell(Word word) {
    flush();
    held_control_ = word.control;
    held_payload_ = word.payload;
    holds_tell_ = true;
  }

  /// Puts any tell that is held back into the outbox.
  RINGLET_DETAIL_INLINE void flush() {
    if (!holds_tell_) return;
    const u32 slot = take_slots(1);
    slot != no_slot ? batch_.put(slot, take_tell()) : flush_out_of_line();
  }

  /// Sends a message of fixed size. Returns false if there is no credit for it.
  template <class M>
  RINGLET_DETAIL_INLINE bool post(Header header, u64 token, const M& message) {
    if constexpr (words_for(wire_size<M>()) <= short_words) {
      flush();
      const auto sent = envelope(header, token, message);
      if (const u32 slot = take_slots(sent.words()); slot != no_slot) [[likely]] {
        SlotWriter room = batch_.writer_at(slot);
        for_each_word<M>(sent.words(), [&](u32 i) { room.write(i, sent.word(i)); });
        return true;
      }
      constexpr u32 most = words_for(token_bytes + wire_size<M>());
      if constexpr (most <= 4) {
        Words<most> words{};
        for_each_word<M>(sent.words(), [&](u32 i) { words.of[i] = sent.word(i); });
        const auto outcome =
            send_words<most, false>(BlockPointer{batch_}, at_, spent_, words, sent.words());
        spent_ = outcome.spent;
        return outcome.value;
      }
      // Copying it part by part lets the message stay in registers on the path above.
      u32 copy[wire_size<M>() / 4 + 1];
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i <= wire_size<M>() / 4; ++i) copy[i] = static_cast<u32>(sent.part(4 * i));
      return post_out_of_line<4>({header, token, bytes_of(copy), wire_size<M>()});
    } else {
      constexpr u32 alignment = alignof(M) < 4 ? 1 : 4;
      return post_out_of_line<alignment>({header, token, bytes_of(message), wire_size<M>()});
    }
  }

  /// Prepares for a combinable tell, and returns the first slot that it may merge into. That comes
  /// after the actor's other sends, and its later ones will be appended.
  RINGLET_DETAIL_INLINE u32 start_combining() {
    flush();
    if (at_.mode == Mode::in_place) at_.mode = Mode::combining;
    reusable_ = 0;
    if (floor_ == no_slot) floor_ = load_in_block(batch_.reserved);
    return floor_;
  }

  /// Finds room for a message with that head word: at the end of the outbox, or else in the spill
  /// queue. Call it only inside `out_of_line`.
  RINGLET_DETAIL_OUT_OF_LINE SlotWriter take_room(Word head, u32 words) {
    // The shard sends its outbox in pieces of whole messages, and no piece is longer than a batch.
    if (words <= Batch::capacity) {
      if (const u32 slot = batch_.append(words); slot != no_slot) return batch_.writer_at(slot);
    }
    batch_.close_outbox();
    const Node& node = batch_.node;
    // An answer to the host soon leaves the queues, so it may borrow from the host's reserve.
    const bool for_host = header_of(head).form() == Form::answer;
    if (!pay(words) &&
        !(for_host && node.queues.arena.pay(words, no_floor, node.queues.host_reserve)))
      return {};
    if (batch_.spill_queue == no_queue)
      return node.queues.claim(node.queue_at(node.destination_of(head)), words);
    return batch_.spill_writer(batch_.draw_spill(words), words);
  }

  /// Pays for words that bypass the outbox. The credit of the message being handled goes first, so
  /// that passing a message on never fails.
  RINGLET_DETAIL_INLINE bool pay(u32 words) {
    if (at_.mode == Mode::unpaid ||
        spent_ + words > batch_.words(at_.slot, {batch_.flags[at_.slot]}))
      return batch_.pay(words);
    spent_ += words;
    fetch_add_in_block(batch_.credit, 0U - words);
    return true;
  }

  /// Runs `work(Worker&)` in a function that is not inlined, and returns its result. This keeps the
  /// rare paths out of a handler's code. `work` gets a copy of the worker, so that the original can
  /// stay in registers, and for the same reason it should capture by value.
  template <class Work>
  RINGLET_DETAIL_INLINE auto out_of_line(Work work) {
    if (holds_tell_) flush_out_of_line();
    start_appending();
    if constexpr (std::is_void_v<decltype(work(*this))>) {
      spent_ = run_out_of_line(batch_, at_, spent_, work);
    } else {
      const auto outcome = run_out_of_line(batch_, at_, spent_, work);
      spent_ = outcome.spent;
      return outcome.value;
    }
  }

  /// Runs `work` as `out_of_line` does, and sends any held tell inside the same call. A second call
  /// for the tell would make the caller save more registers, even when it makes neither call.
  template <class Work>
  RINGLET_DETAIL_INLINE void finish_out_of_line(Work work) {
    out_of_line([last = take_tell(), work](Worker& callee) {
      if (static_cast<u32>(last.control) != 0) {
        callee.tell(last);
        callee.flush();
      }
      work(callee);
    });
  }

 private:
  RINGLET_DETAIL_INLINE Word take_tell() {
    const Word word = held_tell();
    held_control_ = held_payload_ = 0;
    holds_tell_ = false;
    return word;
  }

  template <u32 Alignment>
  RINGLET_DETAIL_INLINE bool post_out_of_line(Envelope<Alignment> message) {
    return out_of_line([message](Worker& own) { return post_envelope(own, message); });
  }

  RINGLET_DETAIL_INLINE void flush_out_of_line() {
    start_appending();
    spent_ = send_words<1, true>(BlockPointer{batch_}, at_, spent_, {take_tell()}, 1).spent;
  }

  /// Returns the outbox slot for a send, or `no_slot`.
  RINGLET_DETAIL_INLINE u32 take_slots(u32 words) {
    const bool reuses = spent_ + words <= reusable_;
    const u32 appended = batch_.append(words, !reuses);
    if (reuses) return at_.slot + (spent_ += words) - words;
    start_appending();
    return appended;
  }

  template <class T>
  struct WithSpent {
    T value;
    u32 spent;
  };

  template <u32 Most>
  struct Words {
    Word of[Most];

    RINGLET_DETAIL_INLINE void write(SlotWriter room, u32 count) const {
      RINGLET_DETAIL_UNROLL
      for (u32 i = 0; i < Most; ++i) {
        if (i < count) room.write(i, of[i]);
      }
    }
  };

  /// Sends a short message, whose `count` words come in registers. Its usual paths make no call
  /// before they return, and so need save no registers.
  template <u32 Most, bool CountsLoss>
  RINGLET_DETAIL_OUT_OF_LINE static WithSpent<bool> send_words(BlockPointer<Batch> pointer,
                                                               Cursor at, u32 spent,
                                                               Words<Most> words, u32 count) {
    Batch& batch = *pointer;
    if (const u32 slot = batch.append(count); slot != no_slot) {
      words.write(batch.writer_at(slot), count);
      return {true, spent};
    }
    batch.close_outbox();
    if (batch.spill_queue == no_queue || !batch.pay_from_own_credit(count)) [[unlikely]]
      return send_words_slowly<Most, CountsLoss>(batch, at, spent, words, count, {});
    const Claim claim = batch.draw_spill(count);
    const QueueWriter queue = batch.node.queues.writer(batch.spill_queue);
    if (!queue.is_plain(claim, count)) [[unlikely]]
      return send_words_slowly<Most, CountsLoss>(batch, at, spent, words, count, claim);
    RINGLET_DETAIL_UNROLL
    for (u32 i = 0; i < Most; ++i) {
      if (i < count) queue.write_in(claim.page, claim.ticket + i, words.of[i]);
    }
    return {true, spent};
  }

  /// `claim` has no page unless `draw_spill` has made it.
  template <u32 Most, bool CountsLoss>
  RINGLET_DETAIL_COLD static WithSpent<bool> send_words_slowly(Batch& batch, Cursor at, u32 spent,
                                                               Words<Most> words, u32 count,
                                                               Claim claim) {
    Worker worker{batch, at, spent};
    const SlotWriter room = claim.page.bits != 0 ? batch.spill_writer(claim, count)
                                                 : worker.take_room(words.of[0], count);
    if (room) words.write(room, count);
    if (!room && CountsLoss) batch.node.count_lost(Cause::queues, header_of(words.of[0]));
    return {static_cast<bool>(room), worker.spent_};
  }

  template <class Work>
  RINGLET_DETAIL_OUT_OF_LINE static auto run_out_of_line(Batch& batch, Cursor at, u32 spent,
                                                         Work work) {
    Worker worker{batch, at, spent};
    worker.start_appending();
    if constexpr (std::is_void_v<decltype(work(worker))>) {
      work(worker);
      return worker.spent_;
    } else {
      return WithSpent<decltype(work(worker))>{work(worker), worker.spent_};
    }
  }

  Batch& batch_;
  Cursor at_;
  u32 spent_;         ///< Overwriting a word spends its credit too.
  u32 reusable_ = 0;  ///< How many of the message's first words may be overwritten.
  u32 floor_;         ///< As `start_combining` gives it, or `no_slot` if a send has outdated that.
  u64 held_control_ = 0;
  u64 held_payload_ = 0;
  bool holds_tell_ = false;
};

// The engine's own sends all go through `post_envelope`, so that the kernel has few copies of their
// code. Call these functions only inside `Worker::out_of_line`. Each returns false if there is no
// credit.

template <u32 Alignment>
RINGLET_DETAIL_OUT_OF_LINE bool post_envelope(Worker& worker, Envelope<Alignment> message) {
  const Word head{message.header.bits, message.token};
  SlotWriter room = worker.take_room(head, message.words());
  if (room) room.write(message);
  return static_cast<bool>(room);
}

RINGLET_DETAIL_INLINE bool post_bytes(Worker& worker, Header header, u64 token,
                                      const std::byte* bytes, u32 size) {
  return post_envelope<1>(worker, {header, token, bytes, size});
}

template <class M>
RINGLET_DETAIL_INLINE bool post_value(Worker& worker, Header header, u64 token, const M& message) {
  return post_envelope < alignof(M) < 4
             ? 1
             : 4 > (worker, {header, token, wire_start(&message), wire_size<M>()});
}

/// Sends a message as a tell, and counts it as lost if there is no credit for it.
template <class M>
RINGLET_DETAIL_INLINE void notify(Worker& worker, Header to, const M& message) {
  if (!post_value(worker, to.with_form(Form::tell), 0, message)) {
    worker.node().count_lost(Cause::queues, to);
  }
}

}  // namespace ringlet::detail
