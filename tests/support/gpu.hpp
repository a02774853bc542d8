// For tests of the tools in ringlet::gpu.
#pragma once

#include <ringlet/gpu/kernel.hpp>

#include "support/backends.hpp"

namespace test {

namespace gpu = ringlet::gpu;

/// Why there is no GPU; empty if there is one.
inline const std::string& why_no_device() {
  static const std::string reason = []() -> std::string {
    try {
      // Kept, so that the tests of one process do not each make a new context.
      static const gpu::Device holder;
      return {};
    } catch (const ringlet::BackendUnavailable& error) {
      return error.what();
    }
  }();
  return reason;
}

/// Needs a GPU, and no actors.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override { skip_for(why_no_device()); }
};

/// It leaves the user's cache alone.
inline gpu::Compiler& compiler() {
  static gpu::Compiler shared{{.disk_bytes = 0}};
  return shared;
}

inline gpu::Module module_of(const char* source, const gpu::CompileOptions& options = {}) {
  return gpu::Module{compiler().compile({source, {}, options})};
}

template <class Error = ringlet::InvalidArgument>
auto refused(const std::string& text) {
  return ThrowsMessage<Error>(HasSubstr(text));
}

}  // namespace test
