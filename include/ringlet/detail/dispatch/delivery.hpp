// What `deliver` passes on once it has found the group of a message's receiver.
#pragma once

#include <ringlet/detail/node/meters.hpp>
#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {

/// An unpacked message for one receiver, whose position exists in its group.
struct Delivery {
  Header header;      ///< Its index is that of this one receiver, even in a broadcast.
  const u32* body;    ///< Any token, and then the message.
  std::byte* states;  ///< The group's states or, on a GPU, a dedicated actor's in shared memory.
  u32 position;       ///< The receiver's slot in this node's memory for the group; see Home.
  Tally tally{};

  RINGLET_DETAIL_INLINE const u32* message() const { return message_of(header, body); }
  /// Returns the token that says where the answer goes, or zero if the message is not an ask.
  RINGLET_DETAIL_INLINE u64 asker() const {
    return header.form() == Form::ask ? token_of(body) : 0;
  }
};

}  // namespace ringlet::detail
