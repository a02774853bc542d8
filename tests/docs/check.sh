#!/usr/bin/env bash
# Shows that `make docs` can fail. It builds a small copy of the site, which must pass. Then it
# plants undocumented names and dead links in the copy, and the build must report each of them.
set -euo pipefail
for program in doxygen python3; do
  command -v $program > /dev/null || { echo "$program is not installed" && exit 77; }
done
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# The copy has only System and its bases, and pages with only a title, so that it builds quickly.
system=include/ringlet/system.hpp
base=include/ringlet/detail/host/signal_calls.hpp
base_of_base=include/ringlet/detail/host/message_calls.hpp
cd "$(dirname "$0")/../.."
cp --parents scripts/docs/*.py docs/Doxyfile docs/site/* $system $base $base_of_base "$folder"
cd "$folder"
mkdir actors
for page in README CHANGELOG CONTRIBUTING docs/page; do echo "# Title" > $page.md; done
sed -i -E 's,\]\(docs/[^)]*\),](docs/page.md),g' $system $base $base_of_base

python3 scripts/docs

cat >> $system << 'END'
namespace ringlet {
void planted_function();
/// A documented struct.
struct PlantedStruct {
  int planted_field;
};
/// A documented enumeration.
enum class PlantedEnum { planted_enumerator };
}
END
sed -i '/^class Signalling\b/,/^ public:/s/^ public:/&\n  void planted_in_base();/' $base
sed -i '/^class Sending\b/,/^ public:/s/^ public:/&\n  void planted_in_its_base();/' $base_of_base
printf '\n[A page](planted-page.md) and [a heading](#planted-heading).\n' >> docs/page.md

if python3 scripts/docs 2> report; then echo "the build passed with the planted faults" && exit 1; fi

expect() { grep -F "$1" report || { cat report && echo "the build did not report: $1" && exit 1; }; }

# Expects an error for the name $2, at the line of the header $1 that declares it.
expect_undocumented() {
  expect "$1:$(grep -nF "${2##*::}" "$1" | cut -d: -f1): error: $2 has no doc comment"
}

expect_undocumented $system 'planted_function()'
expect_undocumented $system planted_field
expect_undocumented $system PlantedEnum::planted_enumerator
expect_undocumented $base 'planted_in_base()'
expect_undocumented $base_of_base 'planted_in_its_base()'
expect 'planted-page.md.html is dead'
expect 'planted-heading is dead'
