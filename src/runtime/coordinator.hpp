// What stands behind one System object, and the two ways in which its calls reach the Runtime.
//
// Usually the Runtime is in this process, and both are plain calls. With `cluster::run_on_all`,
// each rank has a System and only rank 0 has the Runtime. Then:
// - A call that changes what the system is made of is collective: it goes through `together`.
// - Any other is made by one rank alone, through `leader`.
#pragma once

#include "runtime/runtime.hpp"
#include "runtime/startup.hpp"

namespace ringlet::detail {

class Coordinator {
 public:
  explicit Coordinator(const Options& options);
  /// Starts a simulation.
  Coordinator(const Options& options, u64 seed);
  /// Call `end` first. It waits for a stuck handler only on a thread of its own.
  ~Coordinator();
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  /// Shuts the system down, and joins the threads that run users' code.
  void end();

  Host& host() const { return host_; }
  bool is_spmd() const { return spmd_ != nullptr; }
  u32 rank() const { return spmd_ ? spmd_->rank() : 0; }
  /// Null on any rank but 0.
  Runtime* runtime() const { return runtime_.get(); }
  Callee<Runtime> leader() const { return runtime_ ? Callee{*runtime_} : spmd_->leader(); }

  /// Returns `work(runtime)`, once every rank has made the call that `describe()` names.
  template <class Describe, class Work, class Result = std::invoke_result_t<Work, Runtime&>>
  Result together(Describe describe, Work work) const {
    if (!spmd_) return work(*runtime_);
    const CollectiveCall call = describe();
    check_caller(call);
    Frame result = spmd_->meet(call, [&] {
      if constexpr (std::is_void_v<Result>) {
        work(*runtime_);
        return Frame{};
      } else {
        return Frame::of(work(*runtime_));
      }
    });
    if constexpr (!std::is_void_v<Result>) return result.get<Result>();
  }

 private:
  Host& start(const Options& options);
  void check_caller(const CollectiveCall& call) const;
  void end_together();

  std::unique_ptr<SpmdRank> spmd_;
  std::unique_ptr<Runtime> runtime_;
  Host& host_;
  int exceptions_ = std::uncaught_exceptions();
  bool is_stuck_ = false;
};

// Both wait for the calling thread's earlier sends, and throw any loss.
void read_states(const Coordinator& coordinator, GroupId group, std::span<std::byte> states);
FlatStatesRead read_flat_states(const Coordinator& coordinator, GroupId group);

}  // namespace ringlet::detail
