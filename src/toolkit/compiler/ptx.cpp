#include "toolkit/compiler/ptx.hpp"

#include <fmt/format.h>

#include <ringlet/detail/host/kernel_arguments.hpp>
#include <vector>

namespace ringlet::detail {
namespace {

constexpr std::string_view stamp_parameter = "\n\t.param .u64 ringlet_detail_stamp\n";

constexpr std::string_view stamp_code = R"(
	{
	.reg .u64 %ringlet_now, %ringlet_to;
	.reg .u32 %ringlet_any, %ringlet_one;
	.reg .pred %ringlet_first;
	mov.u64 %ringlet_now, %globaltimer;
	ld.param.u64 %ringlet_to, [ringlet_detail_stamp];
	mov.u32 %ringlet_any, %tid.x;
	mov.u32 %ringlet_one, %tid.y;
	or.b32 %ringlet_any, %ringlet_any, %ringlet_one;
	mov.u32 %ringlet_one, %tid.z;
	or.b32 %ringlet_any, %ringlet_any, %ringlet_one;
	mov.u32 %ringlet_one, %ctaid.x;
	or.b32 %ringlet_any, %ringlet_any, %ringlet_one;
	mov.u32 %ringlet_one, %ctaid.y;
	or.b32 %ringlet_any, %ringlet_any, %ringlet_one;
	mov.u32 %ringlet_one, %ctaid.z;
	or.b32 %ringlet_any, %ringlet_any, %ringlet_one;
	setp.eq.u32 %ringlet_first, %ringlet_any, 0;
	setp.ne.and.u64 %ringlet_first, %ringlet_to, 0, %ringlet_first;
	@%ringlet_first st.relaxed.sys.global.u64 [%ringlet_to], %ringlet_now;
	})";

constexpr std::string_view clock_code = R"(
.visible .entry {}(.param .u64 to, .param .u64 nanoseconds)
{{
	.reg .u64 %to, %now, %end;
	.reg .pred %more;
	ld.param.u64 %to, [to];
	ld.param.u64 %end, [nanoseconds];
	mov.u64 %now, %globaltimer;
	add.u64 %end, %end, %now;
$again:
	st.relaxed.sys.global.u64 [%to], %now;
	nanosleep.u32 200;
	mov.u64 %now, %globaltimer;
	setp.lt.u64 %more, %now, %end;
	@%more bra $again;
	ret;
}}
)";

/// A kernel's declaration or definition.
struct EntryText {
  std::string_view symbol;
  std::string_view parameters;
  std::size_t parameters_end;
  std::size_t body;  ///< The offset just after its opening brace, or npos for a declaration.
};

std::vector<EntryText> entries_in(std::string_view ptx) {
  constexpr std::string_view directive = ".entry ";
  std::vector<EntryText> entries;
  for (std::size_t at = 0; (at = ptx.find(directive, at)) != std::string_view::npos;) {
    const std::size_t line = ptx.rfind('\n', at) + 1;
    const std::string_view linkage = ptx.substr(line, at - line);
    at += directive.size();
    // After any other text, ".entry" is part of a comment or of a file's name.
    if (!linkage.empty() && linkage != ".visible " && linkage != ".weak ") continue;
    const std::size_t open = ptx.find('(', at);
    const std::size_t close = ptx.find(')', open);
    const std::size_t next = ptx.find_first_of("{;", close);
    if (next == std::string_view::npos) break;
    entries.push_back({ptx.substr(at, ptx.find_first_of("( \n", at) - at),
                       ptx.substr(open + 1, close - open - 1), close,
                       ptx[next] == '{' ? next + 1 : std::string_view::npos});
  }
  return entries;
}

}  // namespace

std::map<std::string, std::string> parameter_kinds(std::string_view ptx) {
  constexpr std::string_view directive = ".param .";
  std::map<std::string, std::string> kernels;
  for (const EntryText& entry : entries_in(ptx)) {
    std::string kinds;
    for (std::size_t at = 0;
         (at = entry.parameters.find(directive, at)) != std::string_view::npos;) {
      at += directive.size();
      const char type = entry.parameters[at];
      kinds += static_cast<char>(type == 'f'                  ? ParameterKind::floating
                                 : type == 'u' || type == 's' ? ParameterKind::integral
                                                              : ParameterKind::unknown);
    }
    kernels[std::string{entry.symbol}] = kinds;
  }
  return kernels;
}

std::string with_timestamps(std::string_view ptx) {
  std::string result;
  std::size_t copied = 0;
  const auto insert = [&](std::size_t at, std::string_view text) {
    result.append(ptx.substr(copied, at - copied)).append(text);
    copied = at;
  };
  for (const EntryText& entry : entries_in(ptx)) {
    if (entry.parameters.find(".param") != std::string_view::npos)
      insert(entry.parameters_end, ",");
    insert(entry.parameters_end, stamp_parameter);
    if (entry.body != std::string_view::npos) insert(entry.body, stamp_code);
  }
  insert(ptx.size(), fmt::format(clock_code, timestamp_clock_kernel));
  return result;
}

}  // namespace ringlet::detail
