// How an image stores its messages: as MessagePack arrays, one after another. Those for one
// receiver are in the order of their handling. An array may end early, and its missing fields are
// zero.
#pragma once

#include <functional>

#include "runtime/checkpoint/blob.hpp"

namespace ringlet::detail {

/// Checkpoints hold these numbers, so a new kind goes last.
enum class MessageKind : u8 {
  tell,
  request,      ///< `other` is the asking actor's request.
  answer,       ///< Answers the request `other`. `number` says how that ended.
  publication,  ///< Goes to one subscriber, from the topic `other`.
  /// Goes to the subscribers from `number` up to `end` in the topic's list.
  partial_publication,
  start,
  stop,
  monitor,     ///< `other` is the watcher.
  demonitor,   ///< `other` is the watcher.
  escalation,  ///< Holds a Failure from the actor `other`, whose index is `number`.
  create,      ///< `other` is the parent. The bytes are the state, or empty for the initial one.
  spawn,       ///< Like `create`, but the pool has yet to choose an address.
  subscribe,   ///< `other` is the subscriber.
  unsubscribe,
  await_quiet,  ///< `other` is the listener, or zero.
  /// A broadcast that asks for the reduction with the index `other`. Its last 12 bytes mean
  /// nothing.
  question,
  event,  ///< The bytes are a WireEvent, with its key.
};

struct StoredMessage {
  MessageKind kind = MessageKind::tell;
  u64 to = 0;      ///< The receiver, as a Recipient for a user's message. Null for an answer.
  Binary bytes{};  ///< The value, perhaps with padding after it, or exactly its MessagePack.
  Binary key{};
  u64 other = 0;
  u32 number = 0;
  /// A message with a `stride` is a broadcast. It is for the indices from that of `to` up to `end`
  /// that lie in certain runs. A run is the `run` indices from a multiple of `run`. The first run
  /// is the one that holds `to`, and each next one starts `stride` indices later.
  u32 end = 0;
  u32 run = 0;
  u32 stride = 0;

  bool is_broadcast() const { return stride != 0; }
  bool is_users() const {
    return kind <= MessageKind::partial_publication || kind == MessageKind::question;
  }

  RINGLET_FIELDS(kind, to, bytes, key, other, number, end, run, stride);
};

void append_message(std::vector<std::byte>& messages, const StoredMessage& message);

/// Visits each stored message in turn. Throws CheckpointError if one is malformed.
void for_each_message(Bytes messages, const std::function<void(const StoredMessage&)>& visit);

}  // namespace ringlet::detail
