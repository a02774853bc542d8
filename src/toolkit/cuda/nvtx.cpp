#include "toolkit/cuda/nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

namespace ringlet::detail::cuda {
namespace {

nvtxDomainHandle_t nvtx_domain() {
  static auto* const domain = nvtxDomainCreateA("Ringlet");
  return domain;
}

}  // namespace

NvtxRange::NvtxRange(const char* name, std::uint32_t number) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  attributes.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT32;
  attributes.payload.uiValue = number;
  id_ = nvtxDomainRangeStartEx(nvtx_domain(), &attributes);
}

NvtxRange::~NvtxRange() { nvtxDomainRangeEnd(nvtx_domain(), id_); }

}  // namespace ringlet::detail::cuda
