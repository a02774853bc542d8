// What a scheduler passes to the code of an actor type, and what it gets back.
#pragma once

#include <ringlet/detail/node/thread_group.hpp>
#include <ringlet/detail/node/worker.hpp>

namespace ringlet::detail {

/// What a type's code leaves to the scheduler.
struct Handled {
  /// The quarters of the tell that the Worker held back. At any other offset, a CPU's load of it
  /// would span two of the stores that wrote this struct, and miss store forwarding.
  u32 tell[4];
  /// `status_ok`, `status_unanswered`, `status_unreported`, a reason to reject the message, or the
  /// team that it needs.
  u32 status;
  u32 count;  ///< How many of the user's handlers have run.
  Cursor at;  ///< The last message that was taken, and the mode that its actor goes on in.
  u32 spent;  ///< As in Worker.

  /// For a message that no handler has run on.
  static constexpr Handled with(u32 status, Cursor at) { return {{0, 0, 0, 0}, status, 0, at, 0}; }

  RINGLET_DETAIL_INLINE Word held_tell() const { return joined_word(tell[0], tell + 1, 0); }
  RINGLET_DETAIL_INLINE bool holds_tell() const { return tell[0] != 0; }

  /// Puts that tell into the outbox.
  RINGLET_DETAIL_INLINE void flush(Batch& batch) {
    const bool overwrites = (at.mode == Mode::in_place) & (spent == 0);
    if (holds_tell() & overwrites) batch.put(at.slot, held_tell());
    if (holds_tell() & !overwrites) {
      Worker worker{batch, preserved(at), spent};
      worker.tell(held_tell());
      worker.flush();
      at = worker.at();
      spent = worker.spent();
    }
    tell[0] = 0;
  }
};

constexpr bool needs_team(u32 status) { return status >= status_for_warp; }

/// Where a message's receiver is.
struct Placement {
  std::byte* states;  ///< The group's states or, on a GPU, a dedicated actor's in shared memory.
  u32 position;       ///< The receiver's slot in this node's memory for the group; see Home.
};

/// A scheduler's entry to the handlers of one actor type. It counts each handler in `tally`.
using TypeEntry = Handled (*)(BlockPointer<Batch> batch, Cursor at, Header header, Placement to,
                              GroupExtent group, BlockPointer<u32> tally);

/// A type's general entry handles one message of any form. On a GPU, a type also has this many tell
/// entries, which a batch calls for plain tells and published messages. Each of the type's first
/// messages has one of its own, and the others share the last.
///
/// A tell entry goes on through a run: the actor's further messages in the batch that have the same
/// header. So a hot actor costs no dispatch, unless its type has a lifecycle. Its code is
/// also short and lies in one piece, which matters since the busy handlers of many types do not fit
/// in an SM's instruction cache.
inline constexpr u32 tell_entries = 5;

constexpr u32 tell_entry_for(u32 message) {
  return message < tell_entries ? message : tell_entries - 1;
}
/// The number of the general entry, which follows those of the tell entries.
inline constexpr u32 general_entry = tell_entries;

/// Returns the number of the entry for a single thread to call.
constexpr u32 entry_for(Header header, Mode mode) {
  constexpr auto flags = static_cast<u32>(form_bits | signal_bit | packed_bit);
  const u32 form = static_cast<u32>(header.bits) & flags;
  constexpr u64 told = Header{}.with_form(Form::tell).bits;
  constexpr u64 published = Header{}.with_form(Form::published).bits;
  const bool is_plain_tell = (form == told) | (form == published);
  const bool takes_tell_entry = is_plain_tell & (mode == Mode::in_place);
  return takes_tell_entry ? tell_entry_for(header.message()) : general_entry;
}

/// The shared memory of the calling thread's team. On the CPU, and for a single thread, it is null.
template <u32 Size>
RINGLET_DETAIL_INLINE std::byte* team_memory_in([[maybe_unused]] Batch& batch) {
#ifdef __CUDACC_RTC__
  if constexpr (Size > 1) {
    const u32 warp = Size == warp_size ? threadIdx.x / warp_size : 0;
    return writable_bytes_of(batch) + batch.team_offset + warp * batch.node.code.warp_team_bytes;
  }
#endif
  return nullptr;
}

/// An unpacked message for one receiver, whose position exists in its group.
struct Delivery : Placement {
  GroupExtent group;
  Header header;    ///< Its index is that of this one receiver, even in a broadcast.
  const u32* body;  ///< Any token, and then the message.

  RINGLET_DETAIL_INLINE const u32* message() const { return message_of(header, body); }
  /// Returns the token that says where the answer goes, or zero if the message is not an ask.
  RINGLET_DETAIL_INLINE u64 asker() const {
    return header.form() == Form::ask ? token_of(body) : 0;
  }
};

}  // namespace ringlet::detail
