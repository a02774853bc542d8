#pragma once

#include <blockingconcurrentqueue.h>

#include <functional>
#include <utility>

namespace ringlet::detail {

/// One thread at a time pushes jobs, and one other thread runs them in that order.
class JobQueue {
 public:
  void push(std::function<void()> job) {
    if (!queue_.enqueue(producer_, std::move(job))) throw std::bad_alloc{};
  }
  /// Makes `run` return. Jobs that are pushed after this never run.
  void close() { push({}); }

  void run() {
    std::function<void()> job;
    for (queue_.wait_dequeue(job); job; queue_.wait_dequeue(job)) std::exchange(job, {})();
  }

 private:
  moodycamel::BlockingConcurrentQueue<std::function<void()>> queue_;
  moodycamel::ProducerToken producer_{queue_};
};

}  // namespace ringlet::detail
