// A bulk send whose keys and messages lie in device memory, and how it reaches the queues.
//
// 1. Kernels in the user's stream turn the columns into words, and sort those into one partition
//    for each shard (column_passes.cuh). The sort is stable, so each actor's messages keep their
//    order. The words lie in a ColumnJob's memory, and the user's arrays are then free again.
// 2. The calling thread puts a ColumnSignal into its lane, without waiting for the stream. The
//    signal stays at the lane's head until the job is done, so the thread's later sends follow it.
// 3. Once the stream has set `ColumnJob::ready`, all the ingress blocks copy the partitions into
//    the shards' host queues (column_reader.cuh).
// 4. For a bulk ask, they then wait for each reply cell, and answer the host. The stream waits for
//    that answer, and a last kernel copies the values from the cells to the user's array.
//
// If the process has several nodes, each has a share of the partitions, with the messages that the
// host would send to it. Each node that may have any gets the signal, and the first of them waits
// for the cells.
#pragma once

#include <ringlet/detail/node/group_details.hpp>
#include <ringlet/detail/node/ring_flow.hpp>
#include <ringlet/detail/wire/homes.hpp>
#include <ringlet/notices.hpp>
#include <ringlet/pool.hpp>

namespace ringlet::detail {

/// A column of indices or keys and a column of messages, and the words that they make.
struct Columns {
  GroupId to;  ///< Its header has the form and the message's number too.
  const std::byte* keys;
  const std::byte* messages;
  u64 count;
  u32 key_bytes;  ///< 1, 2, 4 or 8.
  u32 keys_are_signed;
  u32 message_bytes;
  u32 message_offset;  ///< How many bytes the key and its padding take before the message.
  u32 wire_bytes;      ///< The size of the key and the message together.
  u32 token_step = 0;  ///< The token of ask `i` is `first_token + i * token_step`.
  u64 first_token = 0;

  constexpr u32 token_size() const { return to.first.has_token() ? token_bytes : 0; }
  constexpr u32 words_each() const { return words_for(token_size() + wire_bytes); }

  RINGLET_DETAIL_INLINE u64 key(u64 i) const {
    const u64 bits = key_bytes == 4   ? key_as<u32>(i)
                     : key_bytes == 8 ? key_as<u64>(i)
                     : key_bytes == 2 ? key_as<u16>(i)
                                      : key_as<u8>(i);
    const u64 sign = keys_are_signed != 0 ? u64{1} << (8 * key_bytes - 1) : 0;
    return (bits ^ sign) - sign;
  }

  /// An index outside the group gives a null address that says so.
  RINGLET_DETAIL_INLINE Header header_for(u64 key) const {
    if (to.first.pooled()) return bucket_in(to, key);
    if (key < to.count) return to.at(key);
    return {null_because(Cause::bad_index, to.first).bits | (to.first.bits & 0xFFFF)};
  }

  /// Returns word `number` of message `i`, which has that key.
  RINGLET_DETAIL_INLINE Word word(u64 i, u64 key, u32 number) const {
    const u64 more = number + 1 < words_each() ? more_bit : 0;
    const auto pair = [&](u32 at) { return part(i, key, at) | part(i, key, at + 4) << 32; };
    if (number == 0) {
      return {header_for(key).bits | more,
              token_size() != 0 ? first_token + i * token_step : pair(0)};
    }
    const u32 at = head_bytes + (number - 1) * continuation_bytes - token_size();
    return {more | continuation_control(number, words_each()) | part(i, key, at) << 32,
            pair(at + 4)};
  }

 private:
  template <class Key>
  RINGLET_DETAIL_INLINE u64 key_as(u64 i) const {
    Key bits = 0;
    copy_bytes(writable_bytes_of(bits),
               static_cast<const std::byte*>(
                   __builtin_assume_aligned(keys + i * sizeof bits, sizeof bits)),
               sizeof bits);
    return bits;
  }

  /// Returns four bytes of the key and the message together.
  RINGLET_DETAIL_INLINE u64 part(u64 i, u64 key, u32 at) const {
    if (at < message_offset) return at < sizeof key ? static_cast<u32>(key >> 8 * at) : 0;
    const std::byte* message = messages + i * message_bytes;
    return (reinterpret_cast<u64>(messages) | message_bytes) % 4 == 0
               ? Envelope<4>{{}, 0, message, message_bytes}.part(at - message_offset)
               : Envelope<1>{{}, 0, message, message_bytes}.part(at - message_offset);
  }
};

/// A lone node has one partition for each shard and each dedicated block.
inline constexpr u32 max_partitions = 160;

/// One partition's progress. Only one warp of one ingress block uses it.
struct ColumnPartition {
  Span words;  ///< Those of `ColumnJob::words` that are not yet in a queue.
  Span cells;  ///< The asks whose reply cells it has yet to see answered.
  RingFlow flow;
  u32 renewal;  ///< `NodeCounters::lane_renewals` when the flow was last renewed.
};

/// The first thing that has gone wrong in a bulk ask.
struct ColumnFailure {
  u32 status;
  u32 has_detail;
  Failure detail;
};

/// How far one node has got with a job.
struct ColumnShare {
  u32 started;      ///< Whether the node's ingress blocks have been given the job.
  u32 blocks_left;  ///< How many of those have not finished it.
};

/// The start of a job's device memory.
struct alignas(128) ColumnJob {
  u32 ready;       ///< The stream stores the ColumnSignal's serial here, after the sort.
  u32 partitions;  ///< In each share.
  u32 answering;   ///< The place of the node that answers `asker`.
  u32 words_each;
  u32 cell_words;
  const Word* words;
  const Word* cells;
  u64 asker;  ///< The reply cell of the host's ask, or zero if the job has no cells.
  ColumnFailure failure;
  ColumnShare shares[max_local_nodes];
  u32 sizes[max_partitions];  ///< In messages.
  ColumnPartition parts[max_partitions];
};

/// The message of `Signal::columns`, whose token is the address of the ColumnJob.
struct ColumnSignal {
  u32 serial;
  u32 lane;
};

/// Until it is answered, a job's reply cell holds the address of the job's ColumnFailure. The host
/// cannot reach such a cell, so a handler's Failure goes there.
RINGLET_DETAIL_COLD void note_column_failure(u64 token, u32 status, const std::byte* detail) {
  // NOLINTBEGIN(performance-no-int-to-ptr): the addresses have crossed a queue
  const Word& cell = *reinterpret_cast<const Word*>(token & ~cell_flags);
  auto& failure = *reinterpret_cast<ColumnFailure*>(observe(cell.payload));
  // NOLINTEND(performance-no-int-to-ptr)
  if (!fill_cell(failure.status, status)) return;
  copy_bytes(writable_bytes_of(failure.detail), detail, sizeof(Failure));
  failure.has_detail = 1;
  // Releases those before the caller answers in the cell. It pairs with `take_column_signal`.
  fence<Scope::node>();
}

/// The launches of the kernel that works on a job in the user's stream, in their order.
enum class ColumnPass : u32 { count, scan, scatter, gather };

/// That kernel's arguments. Each warp takes one strip: `strip_size` consecutive messages.
struct ColumnPlan {
  static constexpr u32 block_threads = 256;
  static constexpr u32 max_strips = 2048;

  Columns columns;
  Spread spread;
  Shards shards;
  u32 strips;
  u32 strip_size;
  ColumnJob* job;
  u32* counts;  ///< For each partition and each strip, how many of the messages they share.
  Word* words;
  Word* cells;
  std::byte* answers;
  u32 answer_bytes;
  u64 asker;
  LocalNodes nodes;
  Homes homes;    ///< The receivers', for the GPU to read. It is used only with several `nodes`.
  u32 answering;  ///< The place of the first node that gets the signal.

  /// The number of partitions in each node's share.
  constexpr u32 share() const {
    const u32 queues = shards.count + spread.dedicated_blocks;
    return queues < max_partitions / nodes.count ? queues : max_partitions / nodes.count;
  }
  constexpr u32 partitions() const { return share() * nodes.count; }

  RINGLET_DETAIL_INLINE u32 partition_of(Header to) const {
    if (to.group() == null_group) return answering * share();
    const u32 owner = shards.owner(spread, to.index());
    return nodes.count == 1 ? owner
                            : nodes.proxy_of(homes.of(to.index()).node) * share() + owner % share();
  }
};

}  // namespace ringlet::detail
