// The slot format, the same in lanes, queues, egress rings and reply cells.
//
// A message is a head word and any number of continuation words. Bits of `Word::control`:
//
//                 0    1     2-4   5         6       7       8-15     16-31  32-63
//   head          lap  more  form  deferred  signal  packed  message  group  index
//
//                 0    1     2-4   5-17              18-30           32-63
//   continuation  lap  more  form  distance to head  words in total  data
//
// The body is 8 bytes in the head and 12 in each continuation. In every form but `tell`
// it starts with an 8-byte token.
#pragma once

#include <ringlet/detail/wire/platform.hpp>

namespace ringlet::detail {

/// What kind of word a slot holds and, for a head word, what its token means.
enum class Form : u32 {
  continuation,
  tell,  ///< Also the form of an answer in a reply cell, whose `message` is a status.
  ask,   ///< The token says where the answer goes.
  /// One shard's part of a broadcast. The token's lower half is the index past the last receiver,
  /// and its upper half is a BroadcastNumber, or names a node; see `for_peer_bit`.
  broadcast,
  published,  ///< The token is the address of the topic that it came through.
  birth,      ///< A signal to create an actor. The token is the actor's SpawnOrder.
  // The last two share a bit that `has_token` tests, so the compiler knows that either has a token.
  timed = 6,  ///< A timer is due or a request has ended. The token is a TimerToken with a status.
  answer,     ///< An answer to the host's promise in the token. `message` is a status.
};

/// Tells a slot's current word from the one that its previous use left there.
inline constexpr u64 lap_bit = 1;
/// Set in every word of a message but the last.
inline constexpr u64 more_bit = 2;
inline constexpr u32 form_bits = 7 << 2;
/// Set in an address whose handler answers through a Promise or with a packed message. The answer
/// to the host's ask then comes through an egress ring, not straight into the reply cell.
inline constexpr u64 deferred_bit = 32;
/// In a broadcast, the same bit marks the question of a reduction; see reduction.hpp.
inline constexpr u64 question_bit = deferred_bit;
/// The message is the engine's own: `message` is a Signal, and its loss is no dead letter.
inline constexpr u64 signal_bit = 64;
/// The message is a PackedHead, then any key, then any bytes that travel inline.
inline constexpr u64 packed_bit = 128;

inline constexpr u32 null_group = 0;
/// The group of the system actors. Each node has a range of this many, dealt out to its shards.
inline constexpr u32 system_actor_group = 1;
inline constexpr u32 system_actors_per_node = 1 << 20;
/// A phase of no groups, which is quiet once every queue has passed on what it held.
inline constexpr u32 flush_group = 3;
inline constexpr u32 first_spawned_group = 4;
/// From here on, ids come in blocks, one for each pool or keyed group; see group_table.hpp.
inline constexpr u32 first_pooled_group = 0x8000;
/// The group of the host's ports: its inboxes, its services, and the two ports below.
inline constexpr u32 host_group = 0xFFFF;
inline constexpr u32 answers_port = 0;
inline constexpr u32 log_port = 1;

inline constexpr u32 max_state_bytes = 1U << 30;
inline constexpr u32 max_message_types = 256;
inline constexpr u32 max_message_bytes = 64 * 1024;
inline constexpr u32 max_message_alignment = 16;
/// Every shard can unpack a message of this size, whatever its actors' own messages are.
inline constexpr u32 max_inline_bytes = 8 * 1024;

inline constexpr u32 token_bytes = 8;
inline constexpr u32 head_bytes = 8;
inline constexpr u32 continuation_bytes = 12;

/// Tickets, positions and lease numbers start just below their wrap-around, so that all but the
/// shortest runs exercise it.
inline constexpr u32 first_ticket = 0U - 8192U;

constexpr u32 words_for(u32 body_bytes) {
  return 1 + (body_bytes + continuation_bytes - 1 - head_bytes) / continuation_bytes;
}

/// A head word's control bits. Without a form and a message, it is an actor's address.
struct Header {
  u64 bits = 0;

  static constexpr Header address(u32 group, u32 index) {
    return {u64{group} << 16 | u64{index} << 32};
  }

  constexpr bool has(u64 flag) const {
    return (static_cast<u32>(bits) & static_cast<u32>(flag)) != 0;
  }
  constexpr bool lap() const { return has(lap_bit); }
  constexpr bool more() const { return has(more_bit); }
  constexpr bool deferred() const { return has(deferred_bit); }
  constexpr bool signal() const { return has(signal_bit); }
  constexpr bool packed() const { return has(packed_bit); }
  constexpr bool is_question() const {
    constexpr u32 broadcast = static_cast<u32>(Form::broadcast) << 2;
    return (static_cast<u32>(bits) & (form_bits | question_bit)) == (broadcast | question_bit);
  }
  constexpr bool pooled() const { return group() >= first_pooled_group; }
  /// Returns the address alone, without the flags, the form and the message.
  constexpr Header receiver() const { return {bits & ~u64{0xFFFF}}; }
  /// Returns the bits that choose the handler. No signal has the selector of a user's message.
  constexpr u32 selector() const { return static_cast<u32>(bits & (0xFF00 | signal_bit)); }
  constexpr Form form() const { return static_cast<Form>(static_cast<u32>(bits) >> 2 & 7); }
  constexpr bool is_head() const { return form() != Form::continuation; }
  constexpr bool has_token() const { return (static_cast<u32>(bits) & 6 << 2) != 0; }
  constexpr u32 message() const { return static_cast<u32>(bits) >> 8 & 0xFF; }
  constexpr u32 group() const { return static_cast<u32>(bits) >> 16; }
  constexpr u32 index() const { return static_cast<u32>(bits >> 32); }
  constexpr u32 distance_to_head() const {
    return is_head() ? 0 : static_cast<u32>(bits) >> 5 & 0x1FFF;
  }
  /// Valid in a continuation only.
  constexpr u32 total_words() const { return static_cast<u32>(bits) >> 18 & 0x1FFF; }

  constexpr Header with_form(Form form) const {
    return {(bits & ~u64{form_bits}) | static_cast<u64>(form) << 2};
  }
  constexpr Header with_message(u32 message) const {
    return {(bits & ~u64{0xFF00}) | u64{message} << 8};
  }
  constexpr Header with_index(u32 index) const { return {(bits & 0xFFFFFFFF) | u64{index} << 32}; }

  friend constexpr bool operator==(Header a, Header b) { return a.bits == b.bits; }
};

inline constexpr u32 max_message_words = words_for(token_bytes + max_message_bytes);
static_assert(max_message_words <= 0x1FFF);

constexpr Header header_of(Word word) { return {word.control}; }

constexpr Word with_lap(Word word, bool lap) {
  return {(word.control & ~lap_bit) | (lap ? lap_bit : 0), word.payload};
}

constexpr u64 continuation_control(u32 i, u32 total) { return i << 5 | total << 18; }

/// A message on its way into slots, which `word` cuts into words. `Alignment` is that of `bytes`.
template <u32 Alignment = 1>
struct Envelope {
  Header header;
  u64 token = 0;
  const std::byte* bytes = nullptr;
  u32 size = 0;

  RINGLET_DETAIL_INLINE u32 words() const { return words_for(token_size() + size); }

  RINGLET_DETAIL_INLINE Word word(u32 i) const {
    const u32 total = words();
    const u64 more = i + 1 < total ? more_bit : 0;
    if (i == 0) {
      return {header.bits | more, header.has_token() ? token : part(0) | part(4) << 32};
    }
    const u32 at = head_bytes + (i - 1) * continuation_bytes - token_size();
    return {more | continuation_control(i, total) | part(at) << 32, part(at + 4) | part(at + 8)
                                                                                       << 32};
  }

  RINGLET_DETAIL_INLINE u32 token_size() const { return header.has_token() ? token_bytes : 0; }

  /// Returns the message's four bytes at offset `at`. Bytes past its end read as zero.
  RINGLET_DETAIL_INLINE u64 part(u32 at) const {
    u32 value = 0;
    if (at + 4 <= size) {
      constexpr u32 known = Alignment < 4 ? Alignment : 4;
      copy_bytes(writable_bytes_of(value),
                 static_cast<const std::byte*>(__builtin_assume_aligned(bytes + at, known)), 4);
    } else {
      RINGLET_DETAIL_UNROLL
      for (u32 k = 0; k < 3; ++k) {
        std::byte last{};
        if (at + k < size) copy_bytes(&last, bytes + at + k, 1);
        value |= static_cast<u32>(last) << 8 * k;
      }
    }
    return value;
  }
};

/// Puts the `i`th word of a run of slots into `parts`, so that the body of a message whose head is
/// word `h` lies in one piece at `body_at(parts, h)`.
RINGLET_DETAIL_INLINE void unpack(u32* parts, u32 i, Word word) {
  u32* to = parts + std::size_t{3} * i;
  to[0] = static_cast<u32>(word.control >> 32);
  to[1] = static_cast<u32>(word.payload);
  to[2] = static_cast<u32>(word.payload >> 32);
}

/// Undoes `unpack`, given the low half of the word's control bits.
RINGLET_DETAIL_INLINE Word joined_word(u32 flags, const u32* parts, u32 i) {
  const u32* from = parts + std::size_t{3} * i;
  return {flags | u64{from[0]} << 32, from[1] | u64{from[2]} << 32};
}

/// The length of the whole messages among `count` words, of which `last` is the last.
constexpr u32 whole_words(u32 count, Header last) {
  return last.more() ? count - 1 - last.distance_to_head() : count;
}

RINGLET_DETAIL_INLINE const u32* body_at(const u32* parts, u32 head) {
  return parts + std::size_t{3} * head + 1;
}

RINGLET_DETAIL_INLINE u64 token_of(const u32* body) { return body[0] | u64{body[1]} << 32; }

RINGLET_DETAIL_INLINE const u32* message_of(Header header, const u32* body) {
  return header.has_token() ? body + 2 : body;
}

/// Room for unpacking one long or staged message. The message starts 16 bytes in, with or without a
/// token before it, so that it is fully aligned.
struct Scratch {
  u32* base;

  static constexpr u32 bytes_for(u32 message_bytes) {
    return (message_bytes + 128 + 127) / 128 * 128;
  }

  static constexpr bool has_room(u32 bytes, u32 word) {
    return (word + 2) * continuation_bytes <= bytes;
  }

  /// The number of words that the message arrived in, which a checkpoint needs.
  RINGLET_DETAIL_INLINE u32& words() const { return base[0]; }
  RINGLET_DETAIL_INLINE u32* parts(Header header) const {
    return base + (header.has_token() ? 1 : 3);
  }
  RINGLET_DETAIL_INLINE const u32* body(Header header) const { return body_at(parts(header), 0); }
};

// The token of an ask is the id of a host's promise, a TimerToken for an actor's request, or else
// the address of the asker's reply cell.
inline constexpr u64 promise_token_bit = u64{1} << 63;
inline constexpr u64 request_token_bit = u64{1} << 62;
/// Set in a reply cell's address if the asker wants no value, only to know that the message was
/// handled.
inline constexpr u64 no_value_bit = 1;
/// Set in the address of a reply cell that lies in a GPU's memory; see columns.hpp.
inline constexpr u64 node_cell_bit = 2;
inline constexpr u64 cell_flags = no_value_bit | node_cell_bit;

constexpr bool is_cell(u64 token) { return token < request_token_bit; }
constexpr bool is_request(u64 token) { return token >> 62 == 1; }

/// Set in the token of a broadcast's part for another node, whose number is in the bits from 32 on.
inline constexpr u64 for_peer_bit = u64{1} << 62;

// A status says how an ask or a timer ended. A value not named here is a DeadLetterReason plus one.
inline constexpr u32 status_ok = 0;
inline constexpr u32 status_failed = 14;  ///< The handler failed or refused, and a Failure follows.
inline constexpr u32 status_due = 15;     ///< A timer is due, or a request has timed out.
// The rest are never sent. A type's code returns them to the scheduler.
/// An ask has been handled, and the scheduler must send the answer, which has no value.
inline constexpr u32 status_unanswered = 16;
/// A handler has failed, and the scheduler must report what the thread's FailureRecord holds.
inline constexpr u32 status_unreported = 17;
/// These two say that a message has not been handled, since its handler takes a team.
inline constexpr u32 status_for_warp = 18;
inline constexpr u32 status_for_block = 19;

}  // namespace ringlet::detail
