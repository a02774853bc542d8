#include <thread>

#include "support/deadline.hpp"
#include "toolkit/launcher/kernel_state.hpp"

namespace ringlet {
namespace detail {
namespace {

PooledEvent& event_in(const PooledEventHandle& loan) {
  if (!loan) throw InvalidArgument{"this Completion was moved from"};
  return *loan;
}

}  // namespace

void ReleaseEvent::operator()(PooledEvent* event) const noexcept {
  const auto device = std::move(event->device);
  const auto stamping = std::move(event->stamping);
  device->take_back(std::unique_ptr<PooledEvent>{event}, stamping != nullptr);
}

gpu::Completion complete(PooledEventHandle event, gpu::StreamRef stream) {
  event->ended.record(stream.handle());
  return GpuAccess::make<gpu::Completion>(std::move(event));
}

}  // namespace detail

namespace gpu {

bool Completion::done() const { return detail::event_in(event_).ended.happened(); }

void Completion::wait() const { detail::event_in(event_).ended.synchronize(); }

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
  detail::event_in(event_).ended.precede(stream.handle());
}

Time Completion::started_at() const {
  const detail::PooledEvent& event = detail::event_in(event_);
  if (!event.stamping) {
    throw InvalidArgument{
        "this launch has no timestamp: it must be of a kernel compiled with "
        "CompileOptions::timestamps, outside any graph"};
  }
  wait();
  return event.stamping->on_host_clock(*event.stamp);
}

}  // namespace gpu
}  // namespace ringlet
