// Checkpoint format 1, as release 0.1 wrote it. The fields of each struct follow each other in the
// order of `fields`. Numbers are little-endian and of their type's width. A list, a map, a text or
// a blob starts with its length in 8 bytes. Nothing here may change.
#pragma once

#include <array>
#include <map>

#include "runtime/checkpoint/blob.hpp"

namespace ringlet::detail::version_1 {

struct Type {
  std::string name;
  u64 size;
  u64 alignment;
  u64 probe_hash;

  void fields(auto& each) { each(name, size, alignment, probe_hash); }
};

struct MessageType {
  Type type;
  u8 packed;
  u8 deferred;

  void fields(auto& each) { each(type, packed, deferred); }
};

struct ActorType {
  Type state;
  std::vector<MessageType> messages;
  u8 lifecycle;
  u8 key;

  void fields(auto& each) { each(state, messages, lifecycle, key); }
};

struct Life {
  u64 address;  ///< Set only in a pool or a keyed group.
  u8 stage;
  u32 next;   ///< The next actor in its bucket.
  u32 epoch;  ///< Counts its restarts. A timer from an earlier epoch is void.
  u64 parent;
  std::int64_t last_message;
  u64 expiry;
  std::vector<u64> watchers;

  void fields(auto& each) {
    each(address, stage, next, epoch, parent, last_message, expiry, watchers);
  }
};

struct Bucket {
  u32 first;
  u32 generations;  ///< How many it has given out.
};

/// A pool or a keyed group has only the `used` places that ever had an actor.
struct Group {
  u64 first;
  u32 type;
  u8 kind;
  u32 capacity;
  u32 used;
  Blob states;
  u8 on_failure;
  u32 max_restarts;
  double restart_window;
  u8 escalate_at_limit;
  u64 supervisor;
  u8 log_failures;
  Blob initial;
  Blob restart_states;
  std::vector<Life> lives;
  u64 highest_number;
  std::vector<u64> returned;  ///< A pool's next addresses as numbers, or a keyed group's links.
  u64 expire_after;
  Blob buckets;
  Blob keys;

  void fields(auto& each) {
    each(first, type, kind, capacity, used, states, on_failure, max_restarts, restart_window,
         escalate_at_limit, supervisor, log_failures, initial, restart_states, lives,
         highest_number, returned, expire_after, buckets, keys);
  }
};

struct Topic {
  u64 root;
  u32 capacity;
  u32 message_bytes;
  std::vector<u64> subscribers;

  void fields(auto& each) { each(root, capacity, message_bytes, subscribers); }
};

struct Phase {
  u64 address;
  std::vector<u64> groups;
  u64 listener;

  void fields(auto& each) { each(address, groups, listener); }
};

/// A timer's index in `Image::timers` is its number.
struct Timer {
  static constexpr u8 given_up = 3;
  /// The epoch of a request or an expiry.
  static constexpr u64 any_epoch = ~u64{0};

  u64 owner;  ///< Zero if it is free, and a signal for an expiry.
  u64 serial;
  u8 alarm;
  std::int64_t due;
  u64 period;
  u64 epoch;
  std::array<u32, 8> payload;

  void fields(auto& each) { each(owner, serial, alarm, due, period, epoch, payload); }
};

struct Buffer {
  static constexpr u32 replicated = 1U << 31;

  u32 id;
  Blob bytes;

  void fields(auto& each) { each(id, bytes); }
};

/// A message as it lay in the queues.
struct Message {
  u64 header;
  u64 token;
  u32 run_shift;
  u32 shards;
  Blob bytes;
  Blob body;

  void fields(auto& each) { each(header, token, run_shift, shards, bytes, body); }
};

struct Port {
  u8 is_inbox;
  u32 message_size;
  u64 offset;
  std::vector<u64> sizes;
  u64 unread;
  Blob bytes;

  void fields(auto& each) { each(is_inbox, message_size, offset, sizes, unread, bytes); }
};

struct Value {
  Type type;
  Blob bytes;

  void fields(auto& each) { each(type, bytes); }
};

struct Placement {
  u32 shift;
  std::vector<u16> nodes;

  void fields(auto& each) { each(shift, nodes); }
};

/// This follows the Image, but only if the system had several nodes.
struct Nodes {
  u32 count = 1;
  u32 in_process = 1;
  std::vector<Placement> placements;  ///< For each group.

  void fields(auto& each) { each(count, in_process, placements); }
};

struct Image {
  u64 number;
  std::vector<ActorType> types;
  std::vector<Group> groups;
  std::vector<Topic> topics;
  std::vector<Phase> phases;
  std::vector<Timer> timers;
  std::vector<Buffer> buffers;
  Blob messages;  ///< A sequence of Messages.
  u64 dead_letter_receiver;
  std::map<u32, u64> address_floors;
  u64 buffers_dealt;
  std::map<std::string, u64> offsets;
  std::map<std::string, Port> ports;
  std::map<std::string, Value> values;

  void fields(auto& each) {
    each(number, types, groups, topics, phases, timers, buffers, messages, dead_letter_receiver,
         address_floors, buffers_dealt, offsets, ports, values);
  }
};

/// Reads the structs above. Their blobs point into `source`. Throws CheckpointError if the bytes
/// end too soon.
class Decoder {
 public:
  explicit Decoder(Blob source) : source_(std::move(source)), rest_(source_.bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool ended() const { return rest_.empty(); }

 private:
  Bytes take(u64 size) {
    if (size > rest_.size()) throw CheckpointError{"it ends in the middle of a value"};
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  u64 get_length() {
    u64 length = 0;
    get(length);
    return length;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (std::is_same_v<T, Blob>) {
      value = {take(get_length()), source_.owner};
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (u64 left = get_length(); left != 0; --left) {
        typename T::key_type key{};
        get(key);
        get(value[key]);
      }
    } else if constexpr (requires { value.get_allocator(); }) {
      // The list grows as it is read, so a wrong length cannot take all memory.
      for (u64 left = get_length(); left != 0; --left) {
        value.push_back({});
        get(value.back());
      }
    } else if constexpr (requires { value.begin(); }) {
      for (auto& element : value) get(element);
    } else {
      value.fields(*this);
    }
  }

  Blob source_;
  Bytes rest_;
};

}  // namespace ringlet::detail::version_1
