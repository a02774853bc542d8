#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "toolkit/compiler/disk_cache.hpp"
#include "toolkit/compiler/memory_cache.hpp"

namespace ringlet::detail {

/// What is behind a Compiler. Equal requests wait for one job, which is given up only when all of
/// them have been cancelled.
class CompileQueue {
 public:
  explicit CompileQueue(const gpu::CompilerOptions& options);
  ~CompileQueue();

  std::future<gpu::Binary> submit(const gpu::CompileRequest& request, const std::stop_token& stop);
  /// Null if neither cache has it.
  BinaryRef find(const gpu::CompileRequest& request);

  gpu::CompilerStatistics statistics() const;
  void clear_memory();
  const DiskCache& disk() const { return disk_; }

 private:
  /// The first outcome counts. A stop takes no lock, so a Waiter may be destroyed under one.
  struct Waiter {
    void end(const BinaryRef& binary, const std::exception_ptr& error);

    std::promise<gpu::Binary> promise;
    std::atomic<bool> ended = false;
    std::optional<std::stop_callback<std::function<void()>>> on_stop;
  };

  struct Job {
    gpu::CompileRequest request;
    std::optional<std::string> inputs;
    std::list<Waiter> waiters{};
    bool given_up = false;  ///< Then no request joins it.
  };

  void enqueue(const gpu::CompileRequest& request, std::list<Waiter>& waiter);
  void work();
  BinaryRef run(Job& job);
  BinaryRef find_on_disk(const std::string& inputs);
  bool is_unwanted(Job& job);

  const DiskCache disk_;
  const unsigned most_threads_;

  mutable std::mutex mutex_;
  std::condition_variable queued_;
  MemoryCache memory_;
  gpu::CompilerStatistics counts_;
  std::list<Job> jobs_;  ///< Queued and running.
  std::deque<std::list<Job>::iterator> unstarted_;
  std::vector<std::thread> threads_;
  bool closing_ = false;
};

}  // namespace ringlet::detail
