// What a scheduler passes to the code of an actor type, and what it gets back.
#pragma once

#include <ringlet/detail/node/thread_group.hpp>
#include <ringlet/detail/node/worker.hpp>

namespace ringlet::detail {

/// What a type's code may do with the batch, from the most to the least.
enum class Mode : u32 {
  /// Sends may overwrite the message. The code goes on along the actor's chain for as long as the
  /// messages have the same flags.
  in_place,
  appending,  ///< Sends overwrite nothing.
  single,     ///< Only this message is handled.
  /// The message has no credit for its handler to spend, since it is one receiver's share of a
  /// broadcast, or has come straight from a lane.
  unpaid,
};

/// A message of a batch, and how it is to be handled.
struct Cursor {
  u32 slot;
  Mode mode;
};

struct Handled {
  u32 status;     ///< `status_ok`, a reason to reject the message, or the team that it needs.
  u32 count;      ///< How many of the user's handlers have run.
  u32 last_slot;  ///< The slot of the last message that was taken.
  u32 appends;    ///< Whether the actor's further sends in this batch must be appended.

  constexpr bool needs_team() const { return status >= status_for_warp; }
};

/// A scheduler's entry to the handlers of one actor type. The other arguments are those of Delivery.
using TypeEntry = Handled (*)(BlockPointer<Batch> batch, Cursor at, Header header,
                              std::byte* states, u32 position);

RINGLET_DETAIL_INLINE Worker worker_at(Batch& batch, Cursor at, Header header) {
  return {batch, at.mode == Mode::unpaid ? 0 : batch.words(at.slot, header),
          at.mode != Mode::in_place};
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
struct Delivery {
  Header header;      ///< Its index is that of this one receiver, even in a broadcast.
  const u32* body;    ///< Any token, and then the message.
  std::byte* states;  ///< The group's states or, on a GPU, a dedicated actor's in shared memory.
  u32 position;       ///< The receiver's slot in this node's memory for the group; see Home.

  RINGLET_DETAIL_INLINE const u32* message() const { return message_of(header, body); }
  /// Returns the token that says where the answer goes, or zero if the message is not an ask.
  RINGLET_DETAIL_INLINE u64 asker() const {
    return header.form() == Form::ask ? token_of(body) : 0;
  }
};

}  // namespace ringlet::detail
