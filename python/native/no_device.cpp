// Takes the place of device.cpp in a build without CUDA.
#include "bindings.hpp"

namespace ringlet::detail::python {

void bind_device(nb::module_& module, SystemClass& /*system*/) {
  module.def("Stream", [](int /*ordinal*/) {
    throw BackendUnavailable{"this build of Ringlet has no CUDA, so it cannot read a GPU's arrays"};
  });
}

}  // namespace ringlet::detail::python
