#include "cluster/leader.hpp"

#include <cstdio>
#include <iostream>

#include "cluster/mpi_transport.hpp"
#include "cluster/remote_rank.hpp"
#include "runtime/runtime.hpp"

namespace ringlet::detail {

Ranks Leader::connect(SystemId system, const Options& options,
                      const std::function<std::shared_ptr<LocalRank>()>& start_own) {
  std::vector<std::unique_ptr<RemoteRank>> others;
  for (u32 rank = 1; rank < exchange_->size(); ++rank)
    others.push_back(std::make_unique<RemoteRank>(Endpoint{caller_, rank, system}, options));
  Ranks ranks{start_own()};
  ranks.local->set_transport(std::make_unique<MpiTransport>(exchange_, system));
  for (auto& other : others) {
    other->finish_starting();
    ranks.remote.push_back(std::move(other));
  }
  return ranks;
}

void Leader::serve(SystemId system, Runtime* runtime) {
  std::unique_lock lock{mutex_};
  const auto awaited_without_the_lock = served_.extract(system);
  if (runtime != nullptr) served_.emplace(system, Served{runtime});
  lock.unlock();
}

void Leader::take_call(u32 rank, Frame& frame) {
  const auto head = frame.get<CallHead>();
  const std::lock_guard lock{mutex_};
  const auto found = served_.find(head.system);
  Runtime* const runtime = found != served_.end() ? found->second.runtime : nullptr;
  auto job = job_for(*exchange_, rank, head, std::move(frame), [runtime](Frame& in, Frame& out) {
    if (runtime == nullptr) throw Closed{"rank 0 has destroyed its System"};
    serve_call(runtime, in, out);
  });
  if (runtime == nullptr) return job();
  auto& calls = found->second.calls;
  calls.remove_if([](const std::future<void>& call) {
    return call.wait_for(Duration{}) == std::future_status::ready;
  });
  calls.push_back(std::async(std::launch::async, std::move(job)));
}

void Leader::abandon_all(const std::string& reason) {
  const std::lock_guard lock{mutex_};
  for (auto& [system, served] : served_)
    served.calls.push_back(
        std::async(std::launch::async, &Runtime::abandon, served.runtime, reason));
}

void Leader::finish() {
  {
    const std::lock_guard lock{mutex_};
    for (const auto& [system, served] : served_)
      served.runtime->abandon("it returned without destroying its System");
  }
  // A rank that cannot end its nodes aborts the job, which would lose any buffered output.
  std::cout.flush();
  std::fflush(stdout);
  for (u32 rank = 1; rank < exchange_->size(); ++rank) exchange_->send(rank, FrameKind::finish, {});
}

}  // namespace ringlet::detail
