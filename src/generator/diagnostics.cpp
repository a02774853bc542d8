#include "generator/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "generator/unavailable.hpp"
#include "support/type_name.hpp"
#include "toolkit/compiler/ascii_names.hpp"

namespace ringlet::detail {
namespace {

/// Returns "file(line): " for the first mention of a function, or an empty string.
std::string place_of(const std::string& signature, const ActorSources& sources) {
  const std::string qualified = signature.substr(0, signature.find_first_of("<("));
  const std::string call = qualified.substr(qualified.find_last_of(": ") + 1) + '(';
  for (const auto& [path, text] : sources.headers) {
    for (std::size_t at = 0; (at = text.find(call, at + 1)) != std::string::npos;) {
      if (std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0 || text[at - 1] == '_')
        continue;
      const std::string_view before{text.data(), at};
      return fmt::format("{}({}): ", path, 1 + std::count(before.begin(), before.end(), '\n'));
    }
  }
  return {};
}

}  // namespace

std::string explain(const std::string& log, const ActorSources& sources) {
  // The first is the assembler's wording, and the second the linker's.
  for (const std::string_view unresolved :
       {"Unresolved extern function '", "Undefined reference to '"}) {
    const std::size_t at = log.find(unresolved);
    if (at == std::string::npos) continue;
    const std::size_t start = at + unresolved.size();
    const std::string function =
        with_names_restored(demangle(log.substr(start, log.find('\'', start) - start).c_str()));
    return fmt::format("{}error: a handler calls {}, which must then be defined in a header\n{}",
                       place_of(function, sources), function, log);
  }
  return explain_unavailable(log, sources).value_or(log);
}

}  // namespace ringlet::detail
