#pragma once

#include <functional>
#include <mutex>
#include <vector>

namespace ringlet::detail {

/// The columns in device memory that are in a lane, and that their streams may not have sorted yet.
/// A checkpoint cannot read those, and so waits for them. Any thread may call it.
class PendingColumns {
 public:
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
