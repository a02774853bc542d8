// The schedulers that were compiled when Ringlet was built. prebuild_main.cpp writes the source
// that defines them.
#pragma once

#include <ringlet/detail/reflection/module.hpp>
#include <span>
#include <string_view>

namespace ringlet::detail {

struct PrebuiltScheduler {
  std::string_view release;  ///< That of the NVRTC that compiled it.
  std::string_view architecture;
  KernelKind kind;
  std::string_view cubin;  ///< Not yet linked.
};

std::span<const PrebuiltScheduler> prebuilt_schedulers();

}  // namespace ringlet::detail
