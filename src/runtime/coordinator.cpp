#include "runtime/coordinator.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "runtime/exit_watch.hpp"
#include "support/log.hpp"

namespace ringlet::detail {
namespace {

/// A rank whose program has thrown waits this long for the others, which may have thrown too.
constexpr Duration unwinding_patience = std::chrono::seconds{1};

void claim_port_name(Runtime& runtime, u32 id, const std::string& name, u32 rank) {
  runtime.name_claims().claim_port(id, name, rank);
}

}  // namespace

Coordinator::Coordinator(const Options& options) : host_(start(options)) {
  if (runtime_ && runtime_->uses_a_gpu()) end_at_exit(*runtime_);
  if (!spmd_) return;
  host_.mailbox().registry.ports.set_claim_name([this](u32 id, const std::string& name) {
    leader().call<&claim_port_name>(id, name, rank());
  });
  if (!runtime_) host_.start([leader = leader()] { return leader.call<&Runtime::totals>(); });
}

Coordinator::Coordinator(const Options& options, u64 seed)
    : runtime_(std::make_unique<Runtime>(options, start_simulation(options, seed), true)),
      host_(runtime_->host()) {}

Host& Coordinator::start(const Options& options) {
  Started started = start_ranks(options);
  if (auto* ranks = std::get_if<Ranks>(&started)) {
    runtime_ = std::make_unique<Runtime>(options, std::move(*ranks));
    return runtime_->host();
  }
  spmd_ = std::move(std::get<std::unique_ptr<SpmdRank>>(started));
  spmd_->meet({"System's constructor"}, [&] {
    runtime_ = std::make_unique<Runtime>(options, spmd_->connect());
    spmd_->serve(runtime_.get());
    return Frame{};
  });
  return runtime_ ? runtime_->host() : spmd_->host();
}

void Coordinator::check_caller(const CollectiveCall& call) const {
  if (!host_.status().owns_this_thread()) return;
  throw InvalidArgument{fmt::format(
      "a callback or a service cannot make a call that all ranks make together, such as {}",
      call.text)};
}

void Coordinator::end() {
  if (runtime_ && runtime_->uses_a_gpu()) forget_at_exit(*runtime_);
  if (spmd_) return end_together();
  is_stuck_ = !runtime_->end();
}

void Coordinator::end_together() {
  // The other ranks may be waiting for a message that this one will never send.
  std::jthread impatient;
  const bool is_unwinding = std::uncaught_exceptions() > exceptions_;
  if (is_unwinding) {
    impatient = std::jthread{[this](const std::stop_token& have_met) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any{}.wait_until(lock, have_met, deadline_after(unwinding_patience),
                                               [] { return false; });
      if (!have_met.stop_requested())
        spmd_->abandon_all(fmt::format("rank {} threw an exception", rank()));
    }};
  }
  bool has_ended = false;
  const auto end_runtime = [&] {
    if (runtime_ && !std::exchange(has_ended, true)) is_stuck_ = !runtime_->end();
    return Frame{};
  };
  try {
    spmd_->meet({"System's destructor", 0, CollectiveCall::Stage::system_ends, is_unwinding},
                [] { return Frame{}; });
    impatient = {};
    spmd_->meet({"System's destructor", 1, CollectiveCall::Stage::system_ends}, end_runtime);
  } catch (const Error& error) {
    impatient = {};
    log().error("{}", error.what());
    leader().tell<&Runtime::abandon>(fmt::format("rank {} destroyed its System alone", rank()));
    end_runtime();
  }
  if (runtime_) return spmd_->serve(nullptr);
  host_.fail("the System has been destroyed");
  host_.join();
  host_.end_pipeline();
}

Coordinator::~Coordinator() {
  if (!runtime_) return;
  if (!is_stuck_) {
    runtime_->await_handlers();
    return;
  }
  log().error(
      "the system was destroyed with a handler stuck, and keeps its memory until that returns");
  std::thread{[runtime = std::move(runtime_)] { runtime->await_handlers(); }}.detach();
}

}  // namespace ringlet::detail
