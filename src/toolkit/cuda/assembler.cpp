#include "toolkit/cuda/assembler.hpp"

#include <fmt/format.h>
#include <nvJitLink.h>

#include <memory>
#include <ringlet/error.hpp>

#include "toolkit/cuda/toolkit.hpp"

#define RINGLET_JITLINK_FUNCTIONS(X) \
  X(nvJitLinkVersion)                \
  X(nvJitLinkCreate)                 \
  X(nvJitLinkDestroy)                \
  X(nvJitLinkAddData)                \
  X(nvJitLinkComplete)               \
  X(nvJitLinkGetErrorLogSize)        \
  X(nvJitLinkGetErrorLog)            \
  X(nvJitLinkGetInfoLogSize)         \
  X(nvJitLinkGetInfoLog)             \
  X(nvJitLinkGetLinkedCubinSize)     \
  X(nvJitLinkGetLinkedCubin)

namespace ringlet::detail::cuda {
namespace {

struct JitLink {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define RINGLET_DECLARE(name) decltype(&::name) name = nullptr;
  RINGLET_JITLINK_FUNCTIONS(RINGLET_DECLARE)
#undef RINGLET_DECLARE
};

const JitLink& jit_link() {
  static const JitLink loaded = [] {
    const SharedLibrary library = toolkit_library("nvJitLink", "libnvJitLink");
    JitLink api;
#define RINGLET_BIND(name) library.bind(api.name, RINGLET_SYMBOL(name));
    RINGLET_JITLINK_FUNCTIONS(RINGLET_BIND)
#undef RINGLET_BIND
    return api;
  }();
  return loaded;
}

struct DestroyLink {
  void operator()(nvJitLinkHandle link) const { jit_link().nvJitLinkDestroy(&link); }
};

Linked run_linker(nvJitLinkInputType type, const std::vector<std::string_view>& inputs,
                  const std::vector<const char*>& options) {
  const JitLink& api = jit_link();
  nvJitLinkHandle link = nullptr;
  const auto must = [&](nvJitLinkResult result) {
    if (result == NVJITLINK_SUCCESS) return;
    std::size_t size = 0;
    if (link != nullptr) api.nvJitLinkGetErrorLogSize(link, &size);
    std::string log(size + 1, 0);
    if (size != 0) api.nvJitLinkGetErrorLog(link, log.data());
    throw CompileError{fmt::format("error: nvJitLink failed with code {}\n{}",
                                   static_cast<int>(result), log.c_str())};
  };

  const nvJitLinkResult created = api.nvJitLinkCreate(&link, static_cast<unsigned>(options.size()),
                                                      const_cast<const char**>(options.data()));
  const std::unique_ptr<nvJitLink, DestroyLink> owner{link};
  must(created);
  for (const std::string_view input : inputs)
    must(api.nvJitLinkAddData(link, type, input.data(), input.size(), "the kernel"));
  must(api.nvJitLinkComplete(link));
  std::size_t size = 0;
  must(api.nvJitLinkGetLinkedCubinSize(link, &size));
  std::string cubin(size, 0);
  must(api.nvJitLinkGetLinkedCubin(link, cubin.data()));
  must(api.nvJitLinkGetInfoLogSize(link, &size));
  std::string report(size + 1, 0);
  if (size != 0) must(api.nvJitLinkGetInfoLog(link, report.data()));
  report.resize(report.find('\0'));
  return {std::move(cubin), std::move(report)};
}

}  // namespace

std::string assemble(const std::string& ptx, const std::vector<const char*>& options) {
  return run_linker(NVJITLINK_INPUT_PTX, {{ptx.c_str(), ptx.size() + 1}}, options).cubin;
}

Linked link(const std::vector<std::string_view>& cubins, const std::string& architecture) {
  const std::string target = "-arch=" + architecture;
  std::vector<const char*> options{target.c_str()};
  unsigned major = 0;
  unsigned minor = 0;
  jit_link().nvJitLinkVersion(&major, &minor);
  // Earlier versions print the report on stderr.
  if (major >= 13) options.push_back("-verbose");
  return run_linker(NVJITLINK_INPUT_CUBIN, cubins, options);
}

}  // namespace ringlet::detail::cuda
