#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace ringlet::detail {

/// What the host knows of the bulk sends from device memory that are on their way. Any thread may
/// use it.
class PendingColumns {
 public:
  /// How many words of the started ones were in no queue yet, at the last report. It falls while a
  /// lane's head stands still.
  std::atomic<std::uint64_t> words_left = 0;
  /// The most memory that unfinished ones have held at once, in bytes.
  std::atomic<std::size_t> peak_bytes = 0;

  /// Notes a send that is in a lane. A checkpoint cannot read it until its stream has sorted it.
  void add(std::function<bool()> is_sorted) {
    const std::lock_guard lock{mutex_};
    drop_sorted();
    tests_.push_back(std::move(is_sorted));
  }

  bool are_sorted() {
    const std::lock_guard lock{mutex_};
    drop_sorted();
    return tests_.empty();
  }

 private:
  void drop_sorted() {
    std::erase_if(tests_, [](const std::function<bool()>& is_sorted) { return is_sorted(); });
  }

  std::mutex mutex_;
  std::vector<std::function<bool()>> tests_;
};

}  // namespace ringlet::detail
