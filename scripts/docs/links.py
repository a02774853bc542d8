"""Finds the links in the built site, and copies the repository's files that they lead to."""

import html
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from manual import IMAGE_SUFFIXES, site_link
from repository import ROOT


class Link(NamedTuple):
    """A link from a page of the site to a place in the site."""

    page: str
    target: str  # As the page spells it.
    file: str  # Empty for a link within the page.
    anchor: str


def read_pages(site: Path) -> dict[str, str]:
    """Gives the text of each page that Doxygen wrote, by the page's file name."""
    return {page.name: page.read_text(encoding="utf-8") for page in site.glob("*.html")}


def local_links(pages: dict[str, str]) -> Iterator[Link]:
    for name, text in pages.items():
        for target in set(re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^":]+)"', text)):
            file, _, anchor = unquote(target).partition("#")
            yield Link(name, target, file, anchor)


def copy_source(site: Path, path: Path) -> None:
    """Puts a file or folder of the repository that a page links to into the site."""
    if not (ROOT / path).exists():
        return
    image = path.suffix in IMAGE_SUFFIXES
    copy = site / "source" / (path if image else f"{path}.html")
    copy.parent.mkdir(parents=True, exist_ok=True)
    if image:
        shutil.copy(ROOT / path, copy)
        return
    if (ROOT / path).is_dir():
        body = ""
        for child in sorted((ROOT / path).iterdir()):
            copy_source(site, path / child.name)
            file = Path(site_link(child.name, path)).name
            body += f'<a href="{path.name}/{file}">{child.name}</a>\n'
    else:
        body = html.escape((ROOT / path).read_text(encoding="utf-8", errors="replace"))
    head = f'<!DOCTYPE html><meta charset="utf-8"><title>{path}</title>'
    copy.write_text(f"{head}<h3>{path}</h3><pre>{body}</pre>", encoding="utf-8")


def copy_linked_sources(site: Path) -> None:
    for link in local_links(read_pages(site)):
        if link.file.startswith("source/") and not (site / link.file).exists():
            copy_source(site, Path(link.file.removeprefix("source/").removesuffix(".html")))
