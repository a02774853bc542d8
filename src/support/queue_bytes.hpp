// The sizes and texts that follow from `Options::queue_bytes` and `Options::heap_bytes`.
#pragma once

#include <fmt/format.h>

#include <ringlet/options.hpp>
#include <string>

namespace ringlet::detail {

inline constexpr std::size_t max_queue_bytes = std::size_t{16} << 30;
inline constexpr std::size_t max_heap_bytes = std::size_t{512} << 30;

/// The size from which the queues' credit, and the host's own limits, are worked out.
inline std::size_t nominal_queue_bytes(const Options& options) {
  return options.queue_bytes.value_or(std::size_t{512} << 20);
}

/// Names what the queues are limited by, for an error.
inline std::string queue_limit_text(const Options& options) {
  return options.queue_bytes ? fmt::format("Options::queue_bytes, {}", *options.queue_bytes)
                             : "the memory that they can grow into";
}

/// Names what the heap is limited by, for an error.
inline std::string heap_limit_text(const Options& options) {
  return options.heap_bytes ? fmt::format("Options::heap_bytes, {}", *options.heap_bytes)
                            : "the memory that it can grow into";
}

}  // namespace ringlet::detail
