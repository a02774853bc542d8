"""Checks what Doxygen built for public names without a doc comment, and for dead links."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from headers import Place, origin
from links import local_links, read_pages


class Problem(NamedTuple):
    """A fault that fails the build of the site."""

    place: Place
    text: str


def lacks_comment(node: Element) -> bool:
    parts = node.findall("briefdescription") + node.findall("detaileddescription")
    return not any("".join(part.itertext()).strip() for part in parts)


def problem_at(node: Element, name: str, text: str = "has no doc comment") -> Problem:
    location = node.findall("location")[0].attrib
    return Problem(origin(location["file"], int(location.get("line", 1))), f"{name} {text}")


def undocumented_member(member: Element) -> Iterator[Problem]:
    name = member.findtext("name", "") + member.findtext("argsstring", "")
    friend = member.get("kind") == "friend"
    if member.get("prot") == "private" and not friend:
        return
    if re.search(r"= *delete$", name) or (friend and "(" not in name):
        return
    if lacks_comment(member):
        yield problem_at(member, name)
    for value in filter(lacks_comment, member.iter("enumvalue")):
        yield problem_at(member, f"{name}::{value.findtext('name')}")


def undocumented(xml: Path) -> Iterator[Problem]:
    """Finds the public names that lack a doc comment, in Doxygen's XML output.

    Doxygen's own check would miss enumerators, and names in a file or namespace with no comment.
    """
    for file in xml.glob("*.xml"):
        for scope in ElementTree.parse(file).iter("compounddef"):
            kind, name = scope.get("kind"), scope.findtext("compoundname", "")
            if kind in ("page", "dir") or scope.get("prot") == "private":
                continue
            if kind != "file" and lacks_comment(scope) and name != "std":
                yield problem_at(scope, name)
            if any("unspecified" in (base.text or "") for base in scope.iter("basecompoundref")):
                yield problem_at(scope, name, "has a detail base that DETAIL_BASE does not match")
            for member in scope.iter("memberdef"):
                yield from undocumented_member(member)


def dead_links(site: Path) -> Iterator[Problem]:
    """Finds the links to a file that the site lacks, or to a heading that the manual lacks."""
    pages = read_pages(site)
    for link in local_links(pages):
        to_heading = link.anchor.startswith(("page-", "index-"))
        if not (site / link.file).exists() or (
            to_heading and f'id="{link.anchor}"' not in pages[link.file or link.page]
        ):
            yield Problem(Place(link.page, 0), f"the link to {link.target} is dead")
