"""Converts the manual's pages for Doxygen, which does not know GitHub's links and anchors."""

import re
import subprocess
from pathlib import Path

from repository import ROOT, read, relative

FENCE = re.compile(r"(^ *```.*?^ *```)", re.M | re.S)
LINK = re.compile(r"(?<=\]\()[^()\s]+(?=\))")
IMAGE_SUFFIXES = (".svg", ".png")


def pages() -> list[Path]:
    others = sorted(path.relative_to(ROOT) for path in ROOT.glob("docs/*.md"))
    return [Path("README.md"), *others, Path("CHANGELOG.md"), Path("CONTRIBUTING.md")]


def page_id(path: Path) -> str:
    return "index" if path == Path("README.md") else "page-" + path.stem.lower()


def site_link(target: str, folder: Path) -> str:
    """Gives the site's address for a link that is relative to `folder` in the repository."""
    if re.match(r"[a-z]+:", target):
        return target
    name, _, anchor = target.partition("#")
    path = relative(folder / name)
    if path in pages():
        return f"{page_id(path)}.html" + (f"#{page_id(path)}-{anchor}" if anchor else "")
    return f"source/{path}" + ("" if path.suffix in IMAGE_SUFFIXES else ".html")


def filter_page(path: Path) -> str:
    """Gives a page with GitHub's anchor on each heading, and its links pointing into the site."""
    front = path == Path("README.md")
    seen: list[str] = []
    # Doxygen 1.9.4 names a page's file only after a label on its title, and 1.9.7 only
    # after @page.
    version = subprocess.check_output(["doxygen", "--version"], text=True)
    new = [int(part) for part in re.findall(r"\d+", version)[:3]] >= [1, 9, 7]

    def heading(match: re.Match[str]) -> str:
        marks, title = match.groups()
        title = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", title).replace("`", "")
        if marks == "#" and front:
            return f"@mainpage {title}"
        if marks == "#":
            return f"@page {page_id(path)} {title}" if new else f"# {title} {{#{page_id(path)}}}"
        slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        anchor = f"{slug}-{seen.count(slug)}" if slug in seen else slug
        seen.append(slug)
        if front:  # As sections, these would crowd the top of the navigation tree.
            return f"\n@anchor index-{anchor}\n<h{len(marks) - 1}>{title}</h{len(marks) - 1}>\n"
        return f"{marks[1:] if new else marks} {title} {{#{page_id(path)}-{anchor}}}"

    def link(match: re.Match[str]) -> str:
        target = match[0]
        return site_link(path.name + target if target[0] == "#" else target, path.parent)

    def span(code: str) -> str:
        if code == "`@threads`":  # Doxygen expands an alias even between backticks.
            return "<code>\\@threads</code>"
        # Between single backticks, Doxygen takes an apostrophe for the end of a quotation.
        return f"`{code}`" if "'" in code else code

    def prose(text: str) -> str:
        text = re.sub(r"^(#+) +(.*)", heading, text, flags=re.M)
        text = re.sub(
            r"(`[^`\n]*`)|" + LINK.pattern, lambda m: span(m[1]) if m[1] else link(m), text
        )
        return re.sub(r"!\[([^]]*)\]\(([^)]*)\)", r'<img src="\2" alt="\1">', text)

    parts = FENCE.split(read(path))
    return "".join(part if i % 2 else prose(part) for i, part in enumerate(parts))


def contents() -> str:
    """Gives the navigation tree: the parts and pages of the README's table, in its order."""
    parts: dict[str, list[Path]] = {}
    listed = {Path("README.md")}
    for line in read("README.md").splitlines():
        if title := re.match(r"\| \*\*(.+?)\*\* \|", line):
            parts[title[1]] = []
        elif parts and (row := re.match(r"\| \[.*?\]\((docs/[\w-]+\.md)\)", line)):
            if Path(row[1]) not in listed:
                listed.add(Path(row[1]))
                parts[list(parts)[-1]].append(Path(row[1]))
    parts["The project"] = [page for page in pages() if page not in listed]
    text = ""
    for number, part in enumerate(filter(parts.get, parts)):
        text += f"\n/// @page part-{number} {part}\n"
        text += "".join(f"/// - @subpage {page_id(page)}\n" for page in parts[part])
    return text
