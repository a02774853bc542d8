#pragma once

#include <ringlet/detail/node/meters.hpp>
#include <ringlet/detail/wire/group_table.hpp>

namespace ringlet::detail {

/// An unpacked message for a position that exists.
struct Delivery {
  Header header;  ///< With the index of this one receiver.
  const u32* body;
  std::byte* states;  ///< The group's; on a GPU, a dedicated actor's own, on chip.
  u32 position;       ///< In this node's memory for the group: see Home.
  Tally tally{};

  RINGLET_DETAIL_INLINE const u32* message() const { return message_of(header, body); }
  /// Zero unless it was asked.
  RINGLET_DETAIL_INLINE u64 asker() const {
    return header.form() == Form::ask ? token_of(body) : 0;
  }
};

}  // namespace ringlet::detail
