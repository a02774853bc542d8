#!/usr/bin/env bash
# Checks the formatting of every source, and runs clang-tidy on each one that build/lint compiles.
# With --format, it reformats instead. The version is fixed because the tools' verdicts change with it.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

if [ "${1:-}" = --format ]; then
  sources '*.cpp' '*.hpp' '*.cu' '*.cuh' 'device/std/*' | xargs -0 clang-format-14 -i
  exit
fi
sources '*.cpp' '*.hpp' '*.cu' '*.cuh' 'device/std/*' | xargs -0 clang-format-14 --dry-run --Werror

tidy() {
  local flags=(-p build/lint)
  if [[ $1 != /* ]]; then
    flags=(-- -std=c++20 -Iinclude -Idevice -Isrc -Ibuild/lint/include
           -Itests/package/project/doubler/include '-DWORD=""' -Wno-asm-operand-widths)
  fi
  local log
  log=$(clang-tidy-14 --quiet --config-file=.clang-tidy "$1" "${flags[@]}" 2>&1) || { echo "$log" && return 1; }
}
export -f tidy

mapfile -t batches < <(sed -n 's|^ *"file": "\(.*/Unity/.*\.cxx\)".*|\1|p' build/lint/compile_commands.json)
alone=()
while IFS= read -rd '' file; do
  case $file in
    tests/lint/* | tests/package/* | src/backend/cuda/absent.cpp) alone+=("$file") ;;
    *) grep -qF "/$file\"" "${batches[@]}" || echo "not in this build: $file" ;;
  esac
done < <(sources '*.cpp')
printf '%s\0' "${batches[@]}" "${alone[@]}" | xargs -0 -P "${JOBS:-2}" -n 1 bash -c 'tidy "$1"' tidy
echo "clang-format and clang-tidy found nothing"
