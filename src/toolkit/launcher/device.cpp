#include <fmt/format.h>

#include <limits>
#include <map>

#include "toolkit/compiler/request.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet {
namespace detail {
namespace {

gpu::DeviceLimits limits_of(const cuda::Context& context) {
  const auto limit = [&](CUdevice_attribute attribute) {
    return static_cast<unsigned>(context.attribute(attribute));
  };
  return {limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          {limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
           limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          {limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
           limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

std::shared_ptr<DeviceState> shared_device(int ordinal) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<DeviceState>> in_use;
  if (ordinal < 0) throw InvalidArgument{fmt::format("a GPU's ordinal cannot be {}", ordinal)};
  const std::lock_guard lock{mutex};
  auto state = in_use[ordinal].lock();
  if (!state) in_use[ordinal] = state = std::make_shared<DeviceState>(ordinal);
  return state;
}

}  // namespace

DeviceState::DeviceState(int ordinal)
    : context(std::make_shared<cuda::Context>(ordinal)), limits(limits_of(*context)) {}

PooledEventHandle DeviceState::acquire_event(const std::shared_ptr<ModuleState>& stamping) {
  PooledEvent* event = stamping ? nullptr : spare_.exchange(nullptr);
  if (event == nullptr) event = find_event(stamping != nullptr).release();
  event->device = shared_from_this();
  event->stamping = stamping;
  return PooledEventHandle{event};
}

std::unique_ptr<PooledEvent> DeviceState::find_event(bool stamped) {
  std::unique_ptr<PooledEvent> event;
  const std::lock_guard lock{mutex_};
  if (!stamped && !plain_.empty()) {
    event = std::move(plain_.back());
    plain_.pop_back();
  } else if (stamped && !stamped_.empty() && stamped_.front()->ended.happened()) {
    event = std::move(stamped_.front());
    stamped_.pop_front();
    *event->stamp = 0;
  } else {
    event = std::make_unique<PooledEvent>(context);
    if (stamped) event->stamp = new_stamp();
  }
  return event;
}

u64* DeviceState::new_stamp() {
  constexpr std::size_t per_page = 8192;
  if (stamps_ == stamp_pages_.size() * per_page) {
    stamp_pages_.push_back(cuda::allocate_pinned(context, per_page * sizeof(u64), "timestamps"));
  }
  return as<u64>(stamp_pages_.back()) + stamps_++ % per_page;
}

void DeviceState::take_back(std::unique_ptr<PooledEvent> event, bool stamped) {
  if (!stamped) event.reset(spare_.exchange(event.release()));
  if (!event) return;
  const std::lock_guard lock{mutex_};
  stamped ? stamped_.push_back(std::move(event)) : plain_.push_back(std::move(event));
}

std::shared_ptr<std::byte> allocate_array(const gpu::Device& device, std::size_t count,
                                          std::size_t size) {
  if (count > std::numeric_limits<std::size_t>::max() / size) {
    throw OutOfMemory{fmt::format("{} elements of {} bytes cannot be addressed", count, size)};
  }
  Memory memory = cuda::allocate_device(context_of(device), count * size, "a DeviceArray");
  const cuda::Stream stream{context_of(device)};
  stream.zero({memory.get(), count * size});
  stream.synchronize();
  return memory;
}

void copy_now(const gpu::Device& device, std::span<std::byte> to, std::span<const std::byte> from) {
  if (to.size() != from.size()) {
    throw InvalidArgument{
        fmt::format("{} bytes were given for an array of {}", from.size(), to.size())};
  }
  const cuda::Stream stream{context_of(device)};
  stream.copy(to, from.data());
  stream.synchronize();
}

}  // namespace detail

namespace gpu {

Device::Device(int ordinal) : state_(detail::shared_device(ordinal)) {}

int Device::ordinal() const { return state_->context->ordinal(); }

std::string Device::name() const { return state_->context->name(); }

std::string Device::architecture() const {
  return detail::architecture_name(state_->context->architecture());
}

const DeviceLimits& Device::limits() const { return state_->limits; }

Stream::Stream(const Device& device)
    : stream_(std::make_shared<detail::cuda::Stream>(detail::context_of(device))) {}

CUstream_st* Stream::handle() const { return stream_->handle(); }

void Stream::synchronize() const { stream_->synchronize(); }

bool Stream::done() const { return stream_->done(); }

}  // namespace gpu
}  // namespace ringlet
