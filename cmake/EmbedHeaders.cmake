# Writes OUTPUT, which defines builtin_headers() with the texts of HEADERS, files under ROOT.
set(entries "")
foreach(path IN LISTS HEADERS)
  file(RELATIVE_PATH name "${ROOT}" "${path}")
  string(REGEX REPLACE "^(device/std|include)/(.*)$" "\\2" name "${name}")
  string(REGEX REPLACE "^device/(.*)$" "ringlet/device/\\1" name "${name}")
  file(READ "${path}" text)
  string(APPEND entries "{\"${name}\", R\"ringlet(${text})ringlet\"},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"toolkit/compiler/builtin_headers.hpp\"

namespace ringlet::detail {

std::span<const BuiltinHeader> builtin_headers() {
  static constexpr BuiltinHeader headers[] = {
${entries}  };
  return headers;
}

}  // namespace ringlet::detail
")
