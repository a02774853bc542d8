#pragma once

#include <optional>

namespace ringlet::detail {

/// While it lives, the pages that the calling thread is given come from that NUMA node, as long as
/// that has any. It does nothing without a node, if the thread has a memory policy of its own, or
/// if the process may not set one.
class NumaPreference {
 public:
  explicit NumaPreference(std::optional<unsigned> node);
  ~NumaPreference();
  NumaPreference(const NumaPreference&) = delete;
  NumaPreference& operator=(const NumaPreference&) = delete;

 private:
  bool is_set_ = false;
};

}  // namespace ringlet::detail
