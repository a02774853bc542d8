#include "toolkit/compiler/nvrtc_program.hpp"

#include <fmt/format.h>

#include <deque>

#include "toolkit/compiler/ascii_names.hpp"
#include "toolkit/compiler/builtin_headers.hpp"
#include "toolkit/compiler/ptx.hpp"
#include "toolkit/compiler/request.hpp"
#include "toolkit/cuda/assembler.hpp"
#include "toolkit/cuda/nvrtc.hpp"
#include "toolkit/cuda/nvtx.hpp"

namespace ringlet::detail {
namespace {

using cuda::nvrtc;

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

/// Returns the name expression that makes NVRTC instantiate or resolve an entry point. A plain name
/// needs none, and one would fail if the name were overloaded.
std::optional<std::string> name_expression(const std::string& entry) {
  const std::size_t parameters = start_of_last_brackets(entry, '(', ')');
  if (parameters != std::string::npos) {
    return fmt::format("static_cast<void (*){}>(&{})", entry.substr(parameters),
                       entry.substr(0, parameters));
  }
  if (entry.find('<') != std::string::npos) return entry;
  return std::nullopt;
}

/// An NVRTC program that has compiled.
class Compiled {
 public:
  Compiled(const gpu::CompileRequest& request, bool to_cubin, std::function<bool()> unwanted,
           const std::filesystem::path& pch_folder)
      : unwanted_(std::move(unwanted)), program_(create(request)) {
    for (const std::string& entry : request.entry_points) {
      if (const auto expression = name_expression(entry)) {
        check(nvrtc().nvrtcAddNameExpression(program_.get(), expression->c_str()));
      }
    }
    if (unwanted_) {
      const auto ask = [](void* self, void* /*reserved*/) {
        return static_cast<Compiled*>(self)->unwanted_() ? 1 : 0;
      };
      check(nvrtc().nvrtcSetFlowCallback(program_.get(), ask, this));
    }

    std::vector<std::string> options = nvrtc_options_for(request);
    const std::string& architecture = request.options.architecture;
    options.push_back("--gpu-architecture=" +
                      (to_cubin ? architecture : "compute" + architecture.substr(2)));
    options.push_back(fmt::format("--diag-suppress={}", escaped_name_warning));
    if (!pch_folder.empty()) {
      options.insert(options.end(), {"--pch", "--pch-dir=" + pch_folder.string(),
                                     "--pch-messages=false", "--pch-verbose=false"});
    }
    const cuda::NvtxRange range{("compile " + request.name).c_str()};
    const nvrtcResult result = nvrtc().nvrtcCompileProgram(
        program_.get(), static_cast<int>(options.size()), pointers_to(options).data());
    if (result == NVRTC_SUCCESS) return;
    if (unwanted_ && unwanted_()) throw Cancelled{"the compilation was cancelled"};
    const std::string text = log();
    throw CompileError{text.empty() ? nvrtc().nvrtcGetErrorString(result) : text};
  }

  std::string log() const {
    return with_names_restored(
        trimmed(fetch(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog)));
  }
  std::string ptx() const { return trimmed(fetch(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX)); }
  std::string cubin() const { return fetch(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN); }

  std::string symbol_of(const std::string& expression) const {
    const char* symbol = nullptr;
    check(nvrtc().nvrtcGetLoweredName(program_.get(), expression.c_str(), &symbol));
    return symbol;
  }

 private:
  struct Destroy {
    void operator()(nvrtcProgram program) const { nvrtc().nvrtcDestroyProgram(&program); }
  };
  using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy>;

  static void check(nvrtcResult result) {
    if (result != NVRTC_SUCCESS) throw CompileError{nvrtc().nvrtcGetErrorString(result)};
  }

  static Program create(const gpu::CompileRequest& request) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const BuiltinHeader& header : builtin_headers()) {
      if (request.options.headers.contains(header.name)) continue;
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    std::deque<std::string> escaped;
    for (const auto& [name, text] : request.options.headers) {
      names.push_back(name.c_str());
      texts.push_back(escaped.emplace_back(with_names_escaped(text)).c_str());
    }
    const std::string source = with_names_escaped(request.source);
    nvrtcProgram program = nullptr;
    check(nvrtc().nvrtcCreateProgram(&program, source.c_str(), request.name.c_str(),
                                     static_cast<int>(names.size()), texts.data(), names.data()));
    return Program{program};
  }

  std::string fetch(nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) const {
    std::size_t size = 0;
    check(get_size(program_.get(), &size));
    std::string bytes(size, 0);
    if (size != 0) check(get(program_.get(), bytes.data()));
    return bytes;
  }

  static std::string trimmed(std::string text) {
    text.erase(text.find_last_not_of(std::string_view{"\n\0", 2}) + 1);
    return text;
  }

  std::function<bool()> unwanted_;
  Program program_;
};

/// Translates the request's options into those that NVRTC would have given its own assembler.
std::vector<std::string> assembler_options(const gpu::CompileRequest& request) {
  constexpr std::pair<std::string_view, std::string_view> passed_on[] = {
      {"maxrregcount", "-maxrregcount"},
      {"ptxas-options", "-Xptxas"},
      {"Xptxas", "-Xptxas"},
      {"fmad", "-Xptxas=-fmad"},
      {"generate-line-info", "-lineinfo"},
      {"lineinfo", "-lineinfo"},
      {"device-debug", "-g"},
      {"G", "-g"}};
  std::vector<std::string> options{"-arch=" + request.options.architecture};
  const std::vector<std::string> given = code_options(request.options);
  for (auto option = given.begin(); option != given.end(); ++option) {
    const std::size_t start = std::min(option->find_first_not_of('-'), option->size());
    const std::size_t end = std::min(option->find_first_of("= "), option->size());
    for (const auto& [theirs, ours] : passed_on) {
      if (start == 0 || start > end || option->substr(start, end - start) != theirs) continue;
      std::string& passed = options.emplace_back(ours);
      if (ours == "-lineinfo" || ours == "-g") break;
      // The value may be the next option.
      passed += '=' + (end == option->size() && option + 1 != given.end()
                           ? *++option
                           : option->substr(std::min(end + 1, option->size())));
      break;
    }
  }
  return options;
}

}  // namespace

BinaryState compile_now(const gpu::CompileRequest& request, std::function<bool()> unwanted,
                        const std::filesystem::path& pch_folder) {
  const bool timestamps = request.options.timestamps;
  const Compiled program{request, !timestamps, std::move(unwanted), pch_folder};
  const std::string ptx = program.ptx();
  BinaryState binary{.cubin = timestamps ? cuda::assemble(with_timestamps(ptx),
                                                          pointers_to(assembler_options(request)))
                                         : program.cubin(),
                     .architecture = request.options.architecture,
                     .log = program.log(),
                     .kernels = parameter_kinds(ptx),
                     .timestamps = timestamps,
                     .recursive = has_recursion(ptx)};
  if (binary.cubin.empty()) throw CompileError{"error: with these options, NVRTC makes no cubin"};

  for (const std::string& entry : request.entry_points) {
    if (const auto expression = name_expression(entry)) {
      binary.entry_points[entry] = program.symbol_of(*expression);
    } else if (binary.symbols_for(entry).empty()) {
      throw CompileError{fmt::format("error: {} has no kernel '{}': {}", request.name, entry,
                                     binary.describe_kernels())};
    }
  }
  return binary;
}

std::string compile_to_ptx(const gpu::CompileRequest& request,
                           const std::filesystem::path& pch_folder) {
  return Compiled{request, false, {}, pch_folder}.ptx();
}

}  // namespace ringlet::detail
