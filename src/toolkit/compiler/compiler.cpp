#include <ringlet/gpu/compiler.hpp>

#include "toolkit/compiler/builtin_headers.hpp"
#include "toolkit/compiler/compile_queue.hpp"
#include "toolkit/cuda/nvrtc.hpp"

namespace ringlet::gpu {

Compiler::Compiler(const CompilerOptions& options)
    : queue_(std::make_unique<detail::CompileQueue>(options)) {}

Compiler::~Compiler() = default;

Binary Compiler::compile(const CompileRequest& request, const std::stop_token& stop) {
  return compile_async(request, stop).get();
}

std::future<Binary> Compiler::compile_async(const CompileRequest& request,
                                            const std::stop_token& stop) {
  return queue_->submit(request, stop);
}

std::vector<std::future<Binary>> Compiler::compile_batch(std::span<const CompileRequest> requests,
                                                         const std::stop_token& stop) {
  std::vector<std::future<Binary>> outcomes;
  outcomes.reserve(requests.size());
  for (const CompileRequest& request : requests) outcomes.push_back(compile_async(request, stop));
  return outcomes;
}

std::optional<Binary> Compiler::find(const CompileRequest& request) {
  if (detail::BinaryRef found = queue_->find(request)) return detail::binary_of(std::move(found));
  return std::nullopt;
}

CompilerStatistics Compiler::statistics() const { return queue_->statistics(); }

const std::filesystem::path& Compiler::cache_folder() const { return queue_->disk().folder(); }

void Compiler::clear_memory_cache() { queue_->clear_memory(); }

void Compiler::clear_disk_cache() { queue_->disk().clear(); }

NvrtcInfo nvrtc_info() {
  NvrtcInfo info;
  try {
    detail::cuda::nvrtc().nvrtcVersion(&info.major, &info.minor);
    info.available = true;
  } catch (const BackendUnavailable& reason) {
    info.problem = reason.what();
  }
  return info;
}

std::vector<std::string_view> device_header_names() {
  std::vector<std::string_view> names;
  for (const auto& header : detail::builtin_headers()) names.emplace_back(header.name);
  return names;
}

std::optional<std::string_view> device_header(std::string_view name) {
  for (const auto& header : detail::builtin_headers()) {
    if (header.name == name) return header.text;
  }
  return std::nullopt;
}

}  // namespace ringlet::gpu
