// Lines for the host's log. A node only gathers the values, and the host formats them.
#pragma once

#include <bit>
#include <ringlet/detail/node/worker.hpp>
#include <ringlet/notices.hpp>

namespace ringlet {

enum class LogLevel : std::uint8_t { debug, info, warn, error };

namespace detail {

/// The actor that a handler or a hook runs for.
struct Site {
  Header self;
  u32 index;  ///< Of its state.
};

/// What `Context::index` gives.
RINGLET_DETAIL_INLINE u32 index_in_group(const Node& node, Site site) {
  if (!node.linked() || site.self.pooled()) return site.index;
  return node.groups.entry_of(site.self).position_of(site.self);
}

enum class LineKind : u8 {
  log,
  // These have a Failure's code and text as their values.
  failed,
  escalated,
  malformed,
};

enum class ArgumentKind : u8 { natural, integer, real, single, boolean, character, text };

struct LogLine {
  static constexpr u32 max_arguments = 6;

  Site site;
  LineKind kind = LineKind::log;
  LogLevel level = LogLevel::info;
  u8 format_size = 0;
  u8 count = 0;
  ArgumentKind kinds[max_arguments] = {};
  bool has_key = false;
  u64 values[max_arguments] = {};  ///< For text, its size.
  Text<175> text{};                ///< The format, and then each argument that is text.
  u64 key[8] = {};

  /// Only on the shard of a living actor in a pool or a keyed group.
  RINGLET_DETAIL_OUT_OF_LINE void add_key(const Node& node) {
    const GroupDetails& group = node.groups.details_of(site.self);
    has_key = group.key_bytes != 0;
    const std::byte* stored = group.keys + std::size_t{site.index} * group.key_bytes;
    RINGLET_DETAIL_ROLLED
    for (u32 i = 0; i < group.key_bytes; ++i) writable_bytes_of(key)[i] = stored[i];
  }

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

RINGLET_DETAIL_OUT_OF_LINE void record_failure(Worker& worker, Site site, LineKind kind,
                                               const Failure& failure) {
  LogLine line{{site.self, index_in_group(worker.node(), site)}, kind};
  if (kind == LineKind::failed && site.self.pooled()) line.add_key(worker.node());
  line.add(failure.code);
  line.add(failure.text);
  record(worker, line);
}

}  // namespace detail
}  // namespace ringlet
