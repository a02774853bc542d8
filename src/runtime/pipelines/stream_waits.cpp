#include "runtime/pipelines/stream_waits.hpp"

#include <fmt/format.h>

#include <numeric>

#include "support/log.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail {
namespace {

/// The leases count as stalled once one has been launched and none has run for this long.
constexpr Duration stall_time = std::chrono::milliseconds{20};

/// Sets `bits` in a reply cell, or returns false if it has its answer. An answer may be stored at
/// any moment, and must not be changed.
bool set_unless_answered(Word& word, u64 bits) {
  for (u64 seen = observe(word.control); (seen & lap_bit) == 0; seen = observe(word.control)) {
    if (replace(word.control, seen, seen | bits)) return true;
  }
  return false;
}

template <class T>
CUdeviceptr address_on_gpu(const T& pinned) {
  return cuda::device_address(bytes_of(pinned));
}

}  // namespace

StreamWaits::StreamWaits(Host& host, Leases* leases, gpu::Device device)
    : host_(host),
      leases_(leases),
      device_(std::move(device)),
      signals_(cuda::allocate_pinned(context_of(device_), most_waits * sizeof(Signals),
                                     "streams' waits")),
      verdicts_(host.nodes().node(0).allocate(most_waits * sizeof(u64), "streams' waits")),
      free_places_(most_waits) {
  std::iota(free_places_.rbegin(), free_places_.rend(), 0);
  watcher_ = std::thread{[this] { watch(); }};
}

StreamWaits::~StreamWaits() {
  closing_ = true;
  host_.status().event_count.notify();
  watcher_.join();
  try {
    // Querying this stream throws once the GPU has faulted, after which no stream will move.
    const gpu::Stream probe{device_};
    for (poll(); !waits_.empty(); poll()) {
      probe.done();
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
  } catch (const Error& error) {
    log().error("streams were left waiting: {}", error.what());
  }
}

void StreamWaits::GiveBack::operator()(Signals* signals) const noexcept {
  const std::lock_guard lock{waits->mutex_};
  waits->free_places_.push_back(static_cast<std::size_t>(signals - as<Signals>(waits->signals_)));
}

StreamWaits::Place StreamWaits::reserve() {
  const Deadline deadline = deadline_after(host_.status().options.tell_timeout);
  Place place{};
  while (true) {
    if (const std::lock_guard lock{mutex_}; !free_places_.empty()) {
      place.signals = {as<Signals>(signals_) + free_places_.back(), {this}};
      free_places_.pop_back();
      break;
    }
    if (Clock::now() > deadline) {
      throw Timeout{
          fmt::format("streams have {} waits ahead of them, which is the limit", most_waits)};
    }
    std::this_thread::sleep_for(std::chrono::microseconds{100});
    poll();
  }
  if (host_.nodes().node(0).kind() == Backend::cuda && !host_.routing().has_routes())
    place.node = leases_->prepare_fallback(place.lease);
  return place;
}

void StreamWaits::add(gpu::StreamRef stream, Ask& ask, std::optional<Place> reserved) {
  Status& status = host_.status();
  if (&ask.status() != &status) throw InvalidArgument{"the future is of another System"};
  if (ask.has_answers() || status.finished()) return;

  auto [owned, lease, node] = reserved ? std::move(*reserved) : reserve();
  Signals& signals = *owned.release() = {};
  const auto place = static_cast<std::size_t>(&signals - as<Signals>(signals_));
  Word* awaited = node ? ask.claim_cell() : nullptr;
  if (awaited == nullptr) awaited = &signals.released;
  lease.fallback = {awaited, as<u64>(verdicts_) + place, ++serial_};
  host_.lanes().freeze(lease);
  {
    // The watcher must know of the wait first, since the calls below may block.
    const std::lock_guard lock{mutex_};
    waits_.push_back({ask.share(), place, awaited, node});
  }
  status.event_count.notify();
  enqueue(stream, *awaited, place, node, lease);
}

void StreamWaits::enqueue(gpu::StreamRef stream, const Word& awaited, std::size_t place,
                          const std::optional<Node>& node, const Lease& lease) {
  const cuda::Driver& api = cuda::driver();
  u32& passed = as<Signals>(signals_)[place].passed;
  const auto wait_for = [&](u64 bits) {
    cuda::check(api.cuStreamWaitValue32(stream.handle(), address_on_gpu(awaited),
                                        static_cast<u32>(bits), CU_STREAM_WAIT_VALUE_AND),
                "making a stream wait");
  };
  const auto mark_passed = [&] {
    const CUresult result = api.cuStreamWriteValue32(stream.handle(), address_on_gpu(passed), 1, 0);
    if (result != CUDA_SUCCESS) publish<Scope::system>(passed, 1U);
    return result;
  };
  try {
    wait_for(wait_released | wait_fallback_requested);
    if (node) host_.nodes().node(0).launch_fallback(*node, lease, stream.handle());
  } catch (...) {
    mark_passed();
    throw;
  }
  cuda::check(mark_passed(), "making a stream wait");
}

void StreamWaits::watch() {
  for (Deadline deadline = never; !closing_;) {
    const Deadline known = deadline;
    // A later deadline is no reason to start over, which would spin again.
    host_.status().event_count.wait(known, [&] { return (deadline = poll()) < known || closing_; });
  }
}

Deadline StreamWaits::poll() {
  const std::lock_guard lock{mutex_};
  const Deadline now = Clock::now();
  const bool stalled = leases_stalled(now);
  Deadline next = never;
  waits_.remove_if([&](Wait& wait) {
    // Read first: a stream that is past its wait has been released.
    const bool passed = observe<Scope::system>(as<Signals>(signals_)[wait.place].passed) != 0;
    release_if_ended(wait, now);
    if (passed) {
      if (!wait.released) host_.lanes().thaw();
      if (wait.fallback_requested) leases_->dismiss_fallback();
      free_places_.push_back(wait.place);
    } else if (wait.fallback_requested) {
      // Safe points wait for the fallback launch, and only polling shows when it has passed.
      next = std::min(next, now + std::chrono::milliseconds{1});
    } else if (!wait.released) {
      next = std::min(next, wait.ask->deadline());
      if (stalled && wait.fallback && leases_->admit_fallback(*wait.fallback)) {
        log().info("the leases have stalled while a stream waits, so that stream runs the actors");
        wait.fallback_requested = true;
        set_unless_answered(*wait.awaited, wait_fallback_requested);
      }
    }
    return passed;
  });
  return next;
}

void StreamWaits::release_if_ended(Wait& wait, Deadline now) {
  if (wait.released) return;
  if (!wait.ask->has_answers()) {
    if (now < wait.ask->deadline() && !host_.status().gate.any(Gate::closed)) return;
    wait.ask->give_up();
    log().warn("a stream goes on although the ask that it waited for was not answered");
  }
  set_unless_answered(*wait.awaited, wait_released_by_host);
  wait.released = true;
  host_.lanes().thaw();
}

bool StreamWaits::leases_stalled(Deadline now) {
  const bool running = observe<Scope::system>(host_.nodes().control(0).running) != 0;
  const auto lease =
      waits_.empty() || running ? std::nullopt : host_.nodes().launch_thread(0).awaited_lease();
  if (std::exchange(awaited_lease_, lease) != lease) awaited_since_ = now;
  return lease && now - awaited_since_ > stall_time;
}

}  // namespace ringlet::detail
