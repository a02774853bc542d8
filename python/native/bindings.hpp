// What the files of the extension module share. The module is private to the Python package: it
// takes addresses as integers and values as bytes, and trusts the package to have checked them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <ringlet/system.hpp>

#include "dynamic/untyped_access.hpp"
#include "interpreter.hpp"

namespace ringlet::detail::python {

namespace nb = nanobind;

/// Owns a System, and destroys it without the GIL, which its services may need.
class OwnedSystem {
 public:
  explicit OwnedSystem(const Options& options);
  ~OwnedSystem();
  OwnedSystem(const OwnedSystem&) = delete;
  OwnedSystem& operator=(const OwnedSystem&) = delete;

  System& operator*() const { return *system_; }
  System* operator->() const { return system_.get(); }
  LaneSet& lanes() const { return UntypedAccess::lanes(*system_); }

 private:
  std::unique_ptr<System> system_;
};

using SystemClass = nb::class_<OwnedSystem>;

/// An ask that is under way. One thread at a time may use it.
struct PendingAsk {
  AskHandle ask;
};

/// A GroupId's first address, count and seed.
using GroupTuple = std::tuple<u64, u32, u32>;

inline GroupId group_of(const GroupTuple& group) {
  const auto [first, count, seed] = group;
  return {{first}, count, seed};
}

using InputArray = nb::ndarray<const u8, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using OutputArray = nb::ndarray<u8, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

inline Bytes view_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}
inline Bytes view_of(const InputArray& array) {
  return std::as_bytes(std::span{array.data(), array.size()});
}
inline std::span<std::byte> view_of(const OutputArray& array) {
  return std::as_writable_bytes(std::span{array.data(), array.size()});
}
inline nb::bytes copy_of(Bytes bytes) { return nb::bytes{bytes.data(), bytes.size()}; }

/// Python gives an address in a GPU's memory as an integer.
inline std::byte* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Python gives all times in seconds. Infinity is `forever`.
using Seconds = double;

inline Duration duration_of(Seconds time) { return std::min(Duration{time * 1e9}, forever); }
inline std::optional<Duration> duration_of(std::optional<Seconds> time) {
  return time ? std::optional{duration_of(*time)} : std::nullopt;
}
inline Seconds seconds_of(Duration time) { return time.count() / 1e9; }

void bind_types(nb::module_& module);
SystemClass bind_system(nb::module_& module);
void bind_groups(SystemClass& system);
void bind_buffers(SystemClass& system);
void bind_sending(nb::module_& module, SystemClass& system);
void bind_bulk(nb::module_& module, SystemClass& system);
void bind_ports(nb::module_& module, SystemClass& system);
void bind_timelines(nb::module_& module, SystemClass& system);
void bind_metrics(nb::module_& module, SystemClass& system);
void bind_device(nb::module_& module, SystemClass& system);

}  // namespace ringlet::detail::python
