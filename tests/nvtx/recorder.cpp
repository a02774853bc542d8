// What NVTX loads in place of a profiler. It prints each range as it ends.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <memory>
#include <string>

namespace {

nvtxDomainHandle_t create_domain(const char* name) {
  return reinterpret_cast<nvtxDomainHandle_t>(const_cast<char*>(name));
}

nvtxRangeId_t start_range(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* attributes) {
  return reinterpret_cast<nvtxRangeId_t>(new std::string{attributes->message.ascii});
}

void end_range(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is from start_range
  const std::unique_ptr<std::string> name{reinterpret_cast<std::string*>(id)};
  std::printf("range %s: %s\n", reinterpret_cast<const char*>(domain), name->c_str());
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX's name
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t exports) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(exports(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
  *table[NVTX_CBID_CORE2_DomainRangeStartEx] = reinterpret_cast<NvtxFunctionPointer>(start_range);
  *table[NVTX_CBID_CORE2_DomainRangeEnd] = reinterpret_cast<NvtxFunctionPointer>(end_range);
  return 1;
}
