#!/usr/bin/env python3
"""Builds the manual and the API reference as one site, and checks it.

usage: docs.py [FOLDER]       builds the site in FOLDER, by default build/docs
       docs.py --filter FILE  prints FILE as Doxygen should read it; docs/Doxyfile calls this

It fails on a Doxygen warning, a public name without a doc comment, and a dead link.
"""
import functools
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent

# What the reference shows in place of a `detail` name in a public signature. Any other such name is
# shown as "unspecified".
SHOWN_AS = {
    "FutureOf": "Future<Reply>",
    "ReplyOf": "Reply",
    "RepliesOf": "Replies",
    "ServiceReply": "Reply",
    "DeducedReply": "Deduced",
    "ElementOf": "Element",
    "Owned": "MessageOrPacked",
    "Contiguous": "ContiguousRange",
    "Elements": "ContiguousRange",
    "Lasting": "ContiguousRange",
    "Stoppable": "class",
    **{f"u{bits}": f"std::uint{bits}_t" for bits in (8, 16, 32, 64)},
}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def relative(path):
    return Path(os.path.relpath(ROOT / path, ROOT))


# Pages and links. The manual is written for GitHub, whose links and anchors Doxygen does not know.

FENCE = re.compile(r"(^ *```.*?^ *```)", re.M | re.S)
LINK = re.compile(r"(?<=\]\()[^()\s]+(?=\))")


def pages():
    others = sorted(path.relative_to(ROOT) for path in ROOT.glob("docs/*.md"))
    return [Path("README.md"), *others, Path("CHANGELOG.md"), Path("CONTRIBUTING.md")]


def page_id(path):
    return "index" if path == Path("README.md") else "page-" + path.stem.lower()


def site_link(target, folder):
    """Gives the site's address for a link that is relative to `folder` in the repository."""
    if re.match(r"[a-z]+:", target):
        return target
    name, _, anchor = target.partition("#")
    path = relative(folder / name)
    if path in pages():
        return f"{page_id(path)}.html" + (f"#{page_id(path)}-{anchor}" if anchor else "")
    return f"source/{path}" + ("" if path.suffix in (".svg", ".png") else ".html")


def filter_page(path):
    """Gives a page with GitHub's anchor on each heading, and its links pointing into the site."""
    front, seen = path == Path("README.md"), []
    # Doxygen 1.9.4 names a page's file only after a label on its title, and 1.9.7 only after @page.
    version = subprocess.check_output(["doxygen", "--version"], text=True)
    new = [int(part) for part in re.findall(r"\d+", version)[:3]] >= [1, 9, 7]

    def heading(match):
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

    def link(match):
        target = match[0]
        return site_link(path.name + target if target[0] == "#" else target, path.parent)

    def span(code):
        if code == "`@threads`":  # Doxygen expands an alias even between backticks.
            return "<code>\\@threads</code>"
        # Between single backticks, Doxygen takes an apostrophe for the end of a quotation.
        return f"`{code}`" if "'" in code else code

    def prose(text):
        text = re.sub(r"^(#+) +(.*)", heading, text, flags=re.M)
        text = re.sub(r"(`[^`\n]*`)|" + LINK.pattern, lambda m: span(m[1]) if m[1] else link(m), text)
        return re.sub(r"!\[([^]]*)\]\(([^)]*)\)", r'<img src="\2" alt="\1">', text)

    parts = FENCE.split(read(path))
    return "".join(part if i % 2 else prose(part) for i, part in enumerate(parts))


def contents():
    """Gives the navigation tree: the parts and pages of the README's table, in its order."""
    parts, listed = {}, {Path("README.md")}
    for line in read("README.md").splitlines():
        if title := re.match(r"\| \*\*(.+?)\*\* \|", line):
            parts[title[1]] = []
        elif parts and (row := re.match(r"\| \[.*?\]\((docs/[\w-]+\.md)\)", line)):
            if Path(row[1]) not in listed:
                listed.add(Path(row[1]))
                parts[list(parts)[-1]].append(Path(row[1]))
    parts["The project"] = [page for page in pages() if page not in listed]
    text = ""
    for number, title in enumerate(filter(parts.get, parts)):
        text += f"\n/// @page part-{number} {title}\n"
        text += "".join(f"/// - @subpage {page_id(page)}\n" for page in parts[title])
    return text


# Headers. The filter keeps each line's number, but for the members that a class takes from a base.

NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""")
DETAIL_BASE = re.compile(r"\b(?:class|struct) \w+ (: (?:public )?detail::(\w+)(?:<[^{;>]*>)? )\{")


def code_of(text):
    """Gives the text with spaces in place of its comments and literals."""
    return NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)


def closing(code, start):
    """Gives the index of the bracket that closes the one at `start`."""
    pair, depth = {"{": "{}", "<": "<>"}[code[start]], 0
    for i in range(start, len(code)):
        depth += (code[i] == pair[0]) - (code[i] == pair[1])
        if depth == 0:
            return i
    raise ValueError(f"unbalanced {pair} after: {code[start:start + 60]}")


def blanked(text, start, end):
    """Gives the text with spaces from `start` to `end`, and its line breaks kept."""
    return text[:start] + re.sub(r".", " ", text[start:end]) + text[end:]


def numbered(path, text, first=1):
    return [(path, first + i, line) for i, line in enumerate(text.split("\n"))]


def members_of(name):
    """Gives (file, number, line) for the body of the class `detail::name`, after its base's."""
    for path in sorted(ROOT.glob("include/**/*.hpp")):
        text = read(path)
        pattern = rf"^(class|struct) {name}\b(?: : (?:public )?(\w+))?[^{{;]*\{{"
        if match := re.search(pattern, text, re.M):
            body = text[match.end():closing(code_of(text), match.end() - 1)]
            body = body.replace("protected:", "private:")
            access = "private:" if match[1] == "class" else "public:"
            own = numbered(relative(path), access + body, text.count("\n", 0, match.end()) + 1)
            return (members_of(match[2]) if match[2] else []) + own
    raise ValueError(f"cannot find the base class detail::{name}")


@functools.cache
def public_lines(path):
    """Gives (file, number, line) for a header without its detail namespaces and macros."""
    text = read(path)
    code = code_of(text)
    for match in re.finditer(r"(?:^ *///.*\n)*^ *namespace (?:\w+::)*detail\b[\w:]* \{", text, re.M):
        text = blanked(text, match.start(), closing(code, match.end() - 1) + 1)
    # A macro is in no namespace, so it comes back if it stood in one of those.
    for match in re.finditer(r"(?:^ *///.*\n)*^ *#(?:.*\\\n)*.*", read(path), re.M):
        text = text[:match.start()] + match[0] + text[match.end():]
    hidden = r"(?:^///.*\n)*^(?:# *define RINGLET_DETAIL_(?:.*\\\n)*|struct RingletDetail).*"
    hidden += r"|^ *friend (?:(?:class|struct) detail::|[^;{(]*detail::\w+\()[^;{]*;"
    if "detail" in path.parts:
        hidden += r"|^/// @file(?:.*\n///)*.*"
    for match in re.finditer(hidden, text, re.M):
        text = blanked(text, match.start(), match.end())
    inherited = {}
    for match in DETAIL_BASE.finditer(code_of(text)):
        text = blanked(text, *match.span(1))
        inherited[text.count("\n", 0, closing(code, match.end() - 1))] = members_of(match[2])
    lines = numbered(path, text)
    for at in sorted(inherited, reverse=True):
        lines[at:at] = inherited[at]
    return lines


def filter_header(path):
    """Gives a header's public part, with no `detail` name left in a signature."""
    text = "\n".join(line for _, _, line in public_lines(path))
    text = re.sub(r"\bRINGLET_DETAIL_(INLINE|COLD|OUT_OF_LINE)\b", "", text)
    for match in re.finditer(r"\brequires\s+[\w:]+<", code_of(text)):
        end = closing(code_of(text), match.end() - 1) + 1
        if "detail::" in text[match.start():end]:
            text = blanked(text, match.start(), end)
    code, done, shown = code_of(text), 0, ""
    for match in re.finditer(r"(?:typename )?(?:::)?(?:ringlet::)?\bdetail::(\w+)", code):
        if match.start() < done:
            continue
        end = closing(code, match.end()) + 1 if code[match.end()] == "<" else match.end()
        shown += text[done:match.start()] + SHOWN_AS.get(match[1], "unspecified")
        shown += "\n" * text.count("\n", match.start(), end)
        done = end + (len("::Type") if code.startswith("::Type", end) else 0)
    text = shown + text[done:]
    return re.sub(r"///.*", lambda m: LINK.sub(lambda t: site_link(t[0], Path()), m[0]), text)


def filtered(path):
    if path.suffix == ".md":
        return filter_page(path)
    return read(path) + contents() if path.suffix == ".dox" else filter_header(path)


# The checks. Each gives its problems as (file, line, text).


def origin(file, line):
    """Maps a place in what Doxygen read to the place in the repository."""
    path = relative(file) if (ROOT / file).exists() else Path("include", file)
    if path.suffix not in (".hpp", ".cuh") or not (ROOT / path).exists():
        return file, int(line)
    lines = public_lines(path)
    path, number, _ = lines[min(int(line), len(lines)) - 1]
    return str(path), number


def undocumented(xml):
    """Finds the public names that lack a doc comment, in Doxygen's XML output.

    Doxygen's own check would miss enumerators, and names in a file or namespace with no comment.
    """

    def bare(node):
        parts = node.findall("briefdescription") + node.findall("detaileddescription")
        return not any("".join(part.itertext()).strip() for part in parts)

    def problem(node, name, text="has no doc comment"):
        place = node.find("location").attrib
        return *origin(place["file"], place.get("line", 1)), f"{name} {text}"

    for file in xml.glob("*.xml"):
        for scope in ElementTree.parse(file).iter("compounddef"):
            kind, name = scope.get("kind"), scope.findtext("compoundname")
            if kind in ("page", "dir") or scope.get("prot") == "private":
                continue
            if kind != "file" and bare(scope) and name != "std":
                yield problem(scope, name)
            if any("unspecified" in base.text for base in scope.iter("basecompoundref")):
                yield problem(scope, name, "has a detail base that DETAIL_BASE does not match")
            for member in scope.iter("memberdef"):
                own = member.findtext("name") + (member.findtext("argsstring") or "")
                if member.get("prot") == "private" and member.get("kind") != "friend":
                    continue
                if re.search(r"= *delete$", own) or (member.get("kind") == "friend" and "(" not in own):
                    continue
                if bare(member):
                    yield problem(member, own)
                for value in filter(bare, member.iter("enumvalue")):
                    yield problem(member, f"{own}::{value.findtext('name')}")


def copy_source(site, path):
    """Puts a file or folder of the repository that a page links to into the site."""
    if not (ROOT / path).exists():
        return
    image = path.suffix in (".svg", ".png")
    copy = site / "source" / (path if image else f"{path}.html")
    copy.parent.mkdir(parents=True, exist_ok=True)
    if image:
        shutil.copy(ROOT / path, copy)
        return
    if (ROOT / path).is_dir():
        body = ""
        for child in sorted((ROOT / path).iterdir()):
            copy_source(site, path / child.name)
            body += f'<a href="{path.name}/{Path(site_link(child.name, path)).name}">{child.name}</a>\n'
    else:
        body = html.escape((ROOT / path).read_text(encoding="utf-8", errors="replace"))
    page = f'<!DOCTYPE html><meta charset="utf-8"><title>{path}</title><h3>{path}</h3><pre>{body}</pre>'
    copy.write_text(page, encoding="utf-8")


def dead_links(site):
    """Finds the dead links, and copies the source files that the live ones lead to."""
    texts = {page.name: page.read_text(encoding="utf-8") for page in site.glob("*.html")}
    for name, text in texts.items():
        for target in set(re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^":]+)"', text)):
            file, _, anchor = unquote(target).partition("#")
            if file.startswith("source/") and not (site / file).exists():
                copy_source(site, Path(file.removeprefix("source/").removesuffix(".html")))
            ours = anchor.startswith(("page-", "index-"))
            if not (site / file).exists() or (ours and f'id="{anchor}"' not in texts[file or name]):
                yield name, 0, f"the link to {target} is dead"


def build(site):
    if (site / "doxygen.css").exists():
        shutil.rmtree(site)
    site.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as xml:
        settings = read("docs/Doxyfile") + f"""
            OUTPUT_DIRECTORY = "{site}"
            HTML_OUTPUT = .
            GENERATE_XML = YES
            XML_OUTPUT = "{xml}"
            XML_PROGRAMLISTING = NO
            WARN_IF_UNDOCUMENTED = NO
            INPUT_FILTER = "'{sys.executable}' scripts/docs.py --filter"
            """
        run = subprocess.run(["doxygen", "-"], input=settings, cwd=ROOT, text=True, stderr=subprocess.PIPE)
        problems = {*undocumented(Path(xml)), *dead_links(site)}
    for page in site.glob("*actors_1_1*.html"):  # actors/ is installed as ringlet/actors/.
        page.write_bytes(re.sub(rb'(&lt;|">)actors/', rb"\1ringlet/actors/", page.read_bytes()))
    place = re.compile(r"^(\S+):(\d+):", re.M)
    print(place.sub(lambda m: "%s:%d:" % origin(m[1], m[2]), run.stderr), end="", file=sys.stderr)
    for file, line, text in sorted(problems):
        print(f"{file}:{line}: error: {text}", file=sys.stderr)
    if run.returncode or run.stderr or problems:
        sys.exit("The site has the problems above.")
    print(f"The site is {site / 'index.html'}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--filter"]:
        sys.stdout.buffer.write(filtered(relative(sys.argv[2])).encode())
    else:
        build(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build/docs")
