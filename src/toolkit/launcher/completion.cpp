#include <thread>

#include "support/deadline.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet {
namespace detail {
namespace {

Milestone& milestone_in(const MilestoneLoan& loan) {
  if (!loan) throw InvalidArgument{"this Completion was moved from"};
  return *loan;
}

}  // namespace

void ReturnMilestone::operator()(Milestone* milestone) const noexcept {
  const auto device = std::move(milestone->device);
  const auto stamping = std::move(milestone->stamping);
  device->take_back(std::unique_ptr<Milestone>{milestone}, stamping != nullptr);
}

gpu::Completion complete(MilestoneLoan milestone, gpu::StreamRef stream) {
  milestone->ended.record(stream.handle());
  return GpuAccess::make<gpu::Completion>(std::move(milestone));
}

}  // namespace detail

namespace gpu {

bool Completion::done() const { return detail::milestone_in(milestone_).ended.happened(); }

void Completion::wait() const { detail::milestone_in(milestone_).ended.synchronize(); }

bool Completion::wait_for(Duration timeout) const {
  using namespace std::chrono_literals;
  const detail::Deadline start = detail::Clock::now();
  const detail::Deadline deadline = detail::deadline_after(timeout);
  while (!done()) {
    const detail::Deadline now = detail::Clock::now();
    if (now >= deadline) return false;
    if (now - start > 200us) std::this_thread::sleep_for(50us);
  }
  return true;
}

void Completion::precede(StreamRef stream) const {
  detail::milestone_in(milestone_).ended.precede(stream.handle());
}

Time Completion::started_at() const {
  const detail::Milestone& milestone = detail::milestone_in(milestone_);
  if (!milestone.stamping) {
    throw InvalidArgument{
        "this launch has no timestamp: it must be of a kernel compiled with "
        "CompileOptions::timestamps, outside any graph"};
  }
  wait();
  return milestone.stamping->on_host_clock(*milestone.stamp);
}

}  // namespace gpu
}  // namespace ringlet
