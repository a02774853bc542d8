// Arrays in a GPU's memory: converting them, sending them as columns, and exporting them.
#include <mutex>
#include <ringlet/gpu/columns.hpp>
#include <ringlet/gpu/kernel.hpp>
#include <thread>

#include "backend/generated_actor.hpp"
#include "bindings.hpp"
#include "convert_kernel.hpp"
#include "generator/gpu_build.hpp"
#include "generator/kernel_build.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/handles.hpp"
#include "toolkit/launcher/device_state.hpp"

namespace ringlet::detail::python {
namespace {

using i64 = std::int64_t;
using Axes = std::array<std::int64_t, most_dimensions>;
/// A StridedArray's fields.
using ArrayTuple = std::tuple<u64, Axes, i32, i32>;

StridedArray array_of(const ArrayTuple& tuple) {
  const auto& [data, strides, code, bits] = tuple;
  StridedArray array{data, {}, code, bits};
  std::ranges::copy(strides, array.strides);
  return array;
}

const gpu::Kernel& convert_kernel(const gpu::Device& device) {
  static auto& mutex = *new std::mutex;
  static auto& kernels = *new std::map<int, gpu::Kernel>;
  const std::lock_guard lock{mutex};
  if (!kernels.contains(device.ordinal())) {
    const gpu::Binary binary = gpu::Compiler{}.compile(
        {.source = convert_kernel_source, .options = {.architecture = device.architecture()}});
    kernels.try_emplace(device.ordinal(), binary, "convert", device);
  }
  return kernels.at(device.ordinal());
}

/// A stream for one call at a time.
class CallStream {
 public:
  explicit CallStream(int ordinal)
      : device_(ordinal),
        stream_(context_of(device_)),
        bad_row_(cuda::allocate_pinned(context_of(device_), sizeof(i64), "checking a column")) {
    *bad_row() = 0;
  }

  CUstream handle() const { return stream_.handle(); }

  bool is_idle() const { return stream_.done(); }

  void convert(const ArrayTuple& from, const ArrayTuple& to, const Axes& shape, i64 limit) {
    constexpr i64 threads = 256;
    ArrayConversion job{array_of(from), array_of(to), {}, 1, limit, bad_row()};
    std::ranges::copy(shape, job.shape);
    for (const i64 extent : shape) job.count *= extent;
    if (job.count == 0) return;
    const auto blocks = static_cast<unsigned>((job.count + threads - 1) / threads);
    convert_kernel(device_).enqueue(handle(), {{blocks}, {threads}}, job);
  }

  void upload(std::byte* to, Bytes from) const {
    if (!from.empty()) stream_.copy({to, from.size()}, from.data());
  }

  /// Waits for the stream. Returns the row of a number that has not fitted since the last call.
  std::optional<i64> finish() {
    const auto is_done = [&](Deadline end) {
      // A producer's stream may have work of any length ahead of this one.
      for (const Deadline start = Clock::now(); !stream_.done();) {
        if (Clock::now() >= end) return false;
        if (Clock::now() - start > spinning_time) std::this_thread::sleep_for(nap);
      }
      return true;
    };
    InterruptionScope::wait(never, is_done);
    const i64 row = std::exchange(*bad_row(), 0);
    return row != 0 ? std::optional{row - 1} : std::nullopt;
  }

 private:
  static constexpr Clock::duration spinning_time = std::chrono::milliseconds{1};
  static constexpr Clock::duration nap = std::chrono::microseconds{50};

  i64* bad_row() const { return reinterpret_cast<i64*>(bad_row_.get()); }

  gpu::Device device_;
  cuda::Stream stream_;
  Memory bad_row_;
};

/// The address of the keys, which have 8 bytes each, that of the messages, their number, and the
/// Columns' `message_bytes`, `message_offset` and `wire_bytes`.
using ColumnsTuple = std::tuple<std::uintptr_t, std::uintptr_t, u64, u32, u32, u32>;

Columns columns_from(const GroupTuple& to, Form form, const ColumnsTuple& tuple) {
  const auto [keys, messages, count, message_bytes, message_offset, wire_bytes] = tuple;
  GroupId group = group_of(to);
  group.first = group.first.with_form(form);
  return {group, pointer_to(keys), pointer_to(messages), count,     sizeof(u64),
          0,     message_bytes,    message_offset,       wire_bytes};
}

/// Takes a DLPack capsule. Returns an object that keeps the array alive, and the array's address,
/// shape, strides in elements, code and bits.
nb::tuple describe_array(const nb::ndarray<nb::ro>& array) {
  const auto axes = [&](const std::int64_t* each) {
    return std::vector(each, each + array.ndim());
  };
  const nb::capsule owner{new nb::ndarray<nb::ro>{array}, [](void* owned) noexcept {
                            delete static_cast<nb::ndarray<nb::ro>*>(owned);
                          }};
  return nb::make_tuple(owner, reinterpret_cast<std::uintptr_t>(array.data()),
                        axes(array.shape_ptr()), axes(array.stride_ptr()), array.dtype().code,
                        array.dtype().bits);
}

using DeviceBytes = gpu::DeviceArray<std::byte>;

/// Returns a new array, for a producer whose own library cannot be asked for one.
nb::ndarray<nb::array_api> allocate_array(int ordinal, const std::vector<std::size_t>& shape,
                                          u8 code, u8 bits) {
  std::size_t bytes = bits / 8;
  for (const std::size_t extent : shape) bytes *= extent;
  auto* memory = waiting([&] { return new DeviceBytes{bytes, gpu::Device{ordinal}}; });
  const nb::capsule owner{memory, [](void* owned) noexcept {
                            // Freeing waits for the GPU's streams, and one of those may wait for a
                            // Python service.
                            const GilRelease release;
                            delete static_cast<DeviceBytes*>(owned);
                          }};
  return {memory->data(),          shape.size(), shape.data(), owner, nullptr, {code, bits, 1},
          nb::device::cuda::value, ordinal};
}

/// Builds a kernel with a generated type, which needs NVRTC and no GPU. Returns the linker's
/// report.
std::string compile_for_gpu(const ActorType& type, const std::string& source) {
  return waiting([&] {
    const KernelActor actor{source_name_of(type), "generated.hpp", source};
    return build_kernel({}, {actor}, {architecture_name(architecture_named("native"))}).log;
  });
}

}  // namespace

void bind_device(nb::module_& module, SystemClass& system) {
  module.def("compile_for_gpu", &compile_for_gpu);
  module.def("describe_array", &describe_array);
  module.def("allocate_array", &allocate_array);
  nb::class_<CallStream>(module, "Stream")
      .def("__init__",
           [](CallStream* self, int ordinal) { waiting([&] { new (self) CallStream{ordinal}; }); })
      .def("handle",
           [](CallStream& self) { return reinterpret_cast<std::uintptr_t>(self.handle()); })
      .def("convert",
           [](CallStream& self, const ArrayTuple& from, const ArrayTuple& to, const Axes& shape,
              std::int64_t limit) { waiting([&] { self.convert(from, to, shape, limit); }); })
      .def("upload",
           [](CallStream& self, std::uintptr_t to, const InputArray& from) {
             waiting([&] { self.upload(pointer_to(to), view_of(from)); });
           })
      .def("is_idle", [](CallStream& self) { return waiting([&] { return self.is_idle(); }); })
      .def("finish", [](CallStream& self) { return waiting([&] { return self.finish(); }); });
  system
      .def("tell_columns",
           [](OwnedSystem& self, CallStream& stream, const GroupTuple& to,
              const ColumnsTuple& columns) {
             waiting([&] {
               tell_columns(*self, stream.handle(), columns_from(to, Form::tell, columns));
             });
           })
      .def("ask_columns", [](OwnedSystem& self, CallStream& stream, const GroupTuple& to,
                             const ColumnsTuple& tuple, std::uintptr_t answers, u32 size,
                             std::optional<Seconds> timeout) {
        const Columns columns = columns_from(to, Form::ask, tuple);
        return PendingAsk{waiting([&] {
          return ask_columns(*self, stream.handle(), columns, pointer_to(answers), columns.count,
                             size, duration_of(timeout));
        })};
      });
}

}  // namespace ringlet::detail::python
