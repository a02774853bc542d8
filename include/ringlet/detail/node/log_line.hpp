// Lines for the host's log. A node only gathers the values, and the host formats them.
#pragma once

#include <bit>
#include <ringlet/detail/node/worker.hpp>
#include <ringlet/notices.hpp>

namespace ringlet {

/// The severity of a line that a handler writes with `Context::log`.
///
/// The host shows `info` and above by default, and the environment variable `RINGLET_LOG` changes
/// that. See Logging in [Actors](docs/actors.md).
enum class LogLevel : std::uint8_t {
  debug,  ///< Detail for debugging, which is hidden by default.
  info,   ///< Normal progress. A line that is given no level has this one.
  warn,   ///< Something unexpected that the actor can carry on from.
  error   ///< Something that has gone wrong. Logging it does not fail the handler.
};

namespace detail {

/// The actor that a handler or a hook runs for.
struct ActorLocation {
  Header self;
  u32 index;  ///< The index of its state in this node's memory for the group.
};

/// Returns the value of `Context::index` for the actor. That is its position in its group or pool.
/// Keyed actors whose keys hash alike share a position, so a keyed actor gets its state's index.
RINGLET_DETAIL_INLINE u32 index_in_group(const Node& node, ActorLocation site) {
  if (!node.linked()) return site.index;
  if (site.self.pooled() && node.groups.details_of(site.self).key_bytes != 0) return site.index;
  return node.groups.entry_of(site.self).position_of(site.self);
}

enum class LineKind : u8 {
  log,
  // These have a Failure's code and text as their values.
  failed,
  escalated,
  uncaught,  ///< It is not logged, but gives its text to a loss of `Cause::exception`.
  malformed,
};

enum class ArgumentKind : u8 { natural, integer, real, single, boolean, character, text };

/// The message that carries one line to the host's log port.
struct LogLine {
  static constexpr u32 max_arguments = 6;

  ActorLocation site;
  LineKind kind = LineKind::log;
  LogLevel level = LogLevel::info;
  u8 format_size = 0;
  u8 count = 0;
  ArgumentKind kinds[max_arguments] = {};
  bool has_key = false;
  u64 values[max_arguments] = {};  ///< Each argument's bits or, for text, its size.
  Text<175> text{};                ///< The format, and then each argument that is text.
  u64 key[8] = {};

  /// Copies the actor's key, if it has one. Call it only for a living actor of a pool or a keyed
  /// group, on that actor's shard.
  RINGLET_DETAIL_OUT_OF_LINE void add_key(const Node& node) {
    const GroupDetails& group = node.groups.details_of(site.self);
    has_key = group.key_bytes != 0;
    const std::byte* stored = group.keys + std::size_t{site.index} * group.key_bytes;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < group.key_bytes; ++i) writable_bytes_of(key)[i] = stored[i];
  }

  /// Appends as much of `more` as fits, and returns the number of bytes that did.
  RINGLET_DETAIL_OUT_OF_LINE u64 append(std::string_view more) {
    const std::size_t before = text.size();
    text.append(more);
    return text.size() - before;
  }

  template <class T>
  RINGLET_DETAIL_INLINE void add(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      add(ArgumentKind::text, append(value));
    } else if constexpr (std::is_enum_v<T>) {
      add(+static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      add(sizeof(T) == 4 ? ArgumentKind::single : ArgumentKind::real,
          std::bit_cast<u64>(static_cast<double>(value)));
    } else {
      static_assert(std::is_integral_v<T>, "ctx.log takes numbers, enumerations and text");
      add(std::is_same_v<T, bool>   ? ArgumentKind::boolean
          : std::is_same_v<T, char> ? ArgumentKind::character
          : std::is_signed_v<T>     ? ArgumentKind::integer
                                    : ArgumentKind::natural,
          static_cast<u64>(value));
    }
  }

  RINGLET_DETAIL_INLINE void add(ArgumentKind argument, u64 value) {
    kinds[count] = argument;
    values[count++] = value;
  }
};

RINGLET_DETAIL_INLINE void record(Worker& worker, const LogLine& line) {
  notify(worker, Header::address(host_group, log_port), line);
}

RINGLET_DETAIL_OUT_OF_LINE void record_failure(Worker& worker, ActorLocation site, LineKind kind,
                                               const Failure& failure) {
  LogLine line{{site.self, index_in_group(worker.node(), site)}, kind};
  if (kind == LineKind::failed && site.self.pooled()) line.add_key(worker.node());
  line.add(failure.code);
  line.add(failure.text);
  record(worker, line);
}

}  // namespace detail
}  // namespace ringlet
