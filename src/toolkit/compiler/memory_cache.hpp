#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "toolkit/compiler/binary.hpp"

namespace ringlet::detail {

/// The most recently used binaries, by their inputs. It is not thread-safe: its owner locks it.
class MemoryCache {
 public:
  explicit MemoryCache(std::size_t cap) : cap_(cap) {}

  /// Returns the binary for those inputs, or null.
  BinaryRef find(std::string_view inputs) {
    const auto found = index_.find(inputs);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    ++statistics_.hits;
    return found->second->binary;
  }

  void store(std::string inputs, BinaryRef binary) {
    Entry entry{std::move(inputs), std::move(binary)};
    if (entry.bytes() > cap_ || index_.contains(entry.inputs)) return;
    statistics_.bytes += entry.bytes();
    entries_.push_front(std::move(entry));
    index_.emplace(entries_.front().inputs, entries_.begin());
    for (; statistics_.bytes > cap_; ++statistics_.evictions) {
      statistics_.bytes -= entries_.back().bytes();
      index_.erase(entries_.back().inputs);
      entries_.pop_back();
    }
    statistics_.entries = entries_.size();
  }

  void clear() {
    index_.clear();
    entries_.clear();
    statistics_.entries = statistics_.bytes = 0;
  }

  const gpu::CacheStatistics& statistics() const { return statistics_; }

 private:
  struct Entry {
    std::string inputs;
    BinaryRef binary;

    std::size_t bytes() const { return inputs.size() + binary->cubin.size() + binary->log.size(); }
  };

  std::size_t cap_;
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
  gpu::CacheStatistics statistics_;
};

}  // namespace ringlet::detail
