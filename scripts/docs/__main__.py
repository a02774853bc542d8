"""Builds the manual and the API reference as one site, and checks it.

usage: python3 scripts/docs [FOLDER]       builds the site in FOLDER, by default build/docs
       python3 scripts/docs --filter FILE  prints FILE as Doxygen should read it

Doxygen calls the second form for each of its input files. The build fails on a Doxygen warning, a
public name without a doc comment, and a dead link.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from checks import dead_links, undocumented
from headers import filter_header, origin
from links import copy_linked_sources
from manual import contents, filter_page
from repository import ROOT, read, relative


def filtered(path: Path) -> str:
    if path.suffix == ".md":
        return filter_page(path)
    return read(path) + contents() if path.suffix == ".dox" else filter_header(path)


def build(site: Path) -> None:
    if (site / "doxygen.css").exists():
        shutil.rmtree(site)
    site.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as xml:
        settings = (
            read("docs/Doxyfile")
            + f"""
            OUTPUT_DIRECTORY = "{site}"
            HTML_OUTPUT = .
            GENERATE_XML = YES
            XML_OUTPUT = "{xml}"
            XML_PROGRAMLISTING = NO
            WARN_IF_UNDOCUMENTED = NO
            INPUT_FILTER = "'{sys.executable}' scripts/docs --filter"
            """
        )
        run = subprocess.run(
            ["doxygen", "-"], input=settings, cwd=ROOT, text=True, stderr=subprocess.PIPE
        )
        copy_linked_sources(site)
        problems = {*undocumented(Path(xml)), *dead_links(site)}
    for page in site.glob("*actors_1_1*.html"):  # actors/ is installed as ringlet/actors/.
        page.write_bytes(re.sub(rb'(&lt;|">)actors/', rb"\1ringlet/actors/", page.read_bytes()))
    place = re.compile(r"^(\S+):(\d+):", re.M)
    sys.stderr.write(place.sub(lambda m: f"{origin(m[1], int(m[2]))}:", run.stderr))
    for problem in sorted(problems):
        print(f"{problem.place}: error: {problem.text}", file=sys.stderr)
    if run.returncode or run.stderr or problems:
        sys.exit("The site has the problems above.")
    print(f"The site is {site / 'index.html'}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--filter"]:
        sys.stdout.buffer.write(filtered(relative(sys.argv[2])).encode())
    else:
        build(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build/docs")
