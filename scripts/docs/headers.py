"""Filters a header down to what the API reference shows.

The filter keeps each line's number, except that it inserts the members that a class inherits from
a `detail` base. `origin` maps a line of the result back to its place in the repository.
"""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from manual import LINK, site_link
from repository import ROOT, read, relative

# What the reference shows in place of a `detail` name in a public signature. Any other such name
# is shown as "unspecified".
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

NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""")
DETAIL_BASE = re.compile(r"\b(?:class|struct) \w+ (: (?:public )?detail::(\w+)(?:<[^{;>]*>)? )\{")


class Line(NamedTuple):
    """A line of a filtered header, with the file and the line number that it came from."""

    path: Path
    number: int
    text: str


class Place(NamedTuple):
    """A file and a line number, which print as they do in a compiler's message."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def code_of(text: str) -> str:
    """Gives the text with spaces in place of its comments and literals."""
    return NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)


def closing(code: str, start: int) -> int:
    """Gives the index of the bracket that closes the one at `start`."""
    pair, depth = {"{": "{}", "<": "<>"}[code[start]], 0
    for i in range(start, len(code)):
        depth += (code[i] == pair[0]) - (code[i] == pair[1])
        if depth == 0:
            return i
    raise ValueError(f"unbalanced {pair} after: {code[start : start + 60]}")


def blanked(text: str, start: int, end: int) -> str:
    """Gives the text with spaces from `start` to `end`, and its line breaks kept."""
    return text[:start] + re.sub(r".", " ", text[start:end]) + text[end:]


def numbered(path: Path, text: str, first: int = 1) -> list[Line]:
    return [Line(path, first + i, line) for i, line in enumerate(text.split("\n"))]


def members_of(name: str) -> list[Line]:
    """Gives the lines of the body of the class `detail::name`, after those of its base."""
    for path in sorted(ROOT.glob("include/**/*.hpp")):
        text = read(path)
        pattern = rf"^(class|struct) {name}\b(?: : (?:public )?(\w+))?[^{{;]*\{{"
        if match := re.search(pattern, text, re.M):
            body = text[match.end() : closing(code_of(text), match.end() - 1)]
            body = body.replace("protected:", "private:")
            access = "private:" if match[1] == "class" else "public:"
            own = numbered(relative(path), access + body, text.count("\n", 0, match.end()) + 1)
            return (members_of(match[2]) if match[2] else []) + own
    raise ValueError(f"cannot find the base class detail::{name}")


@functools.cache
def public_lines(path: Path) -> list[Line]:
    """Gives the lines of a header without its detail namespaces and macros."""
    text = read(path)
    code = code_of(text)
    detail_namespace = r"(?:^ *///.*\n)*^ *namespace (?:\w+::)*detail\b[\w:]* \{"
    for match in re.finditer(detail_namespace, text, re.M):
        text = blanked(text, match.start(), closing(code, match.end() - 1) + 1)
    # A macro is in no namespace, so it comes back if it stood in one of those.
    for match in re.finditer(r"(?:^ *///.*\n)*^ *#(?:.*\\\n)*.*", read(path), re.M):
        text = text[: match.start()] + match[0] + text[match.end() :]
    hidden = r"(?:^///.*\n)*^(?:# *define RINGLET_DETAIL_(?:.*\\\n)*|struct RingletDetail).*"
    hidden += r"|^ *friend (?:(?:class|struct) detail::|[^;{(]*detail::\w+\()[^;{]*;"
    if "detail" in path.parts:
        hidden += r"|^/// @file(?:.*\n///)*.*"
    for match in re.finditer(hidden, text, re.M):
        text = blanked(text, match.start(), match.end())
    inherited: dict[int, list[Line]] = {}
    for match in DETAIL_BASE.finditer(code_of(text)):
        text = blanked(text, *match.span(1))
        inherited[text.count("\n", 0, closing(code, match.end() - 1))] = members_of(match[2])
    lines = numbered(path, text)
    for at in sorted(inherited, reverse=True):
        lines[at:at] = inherited[at]
    return lines


def filter_header(path: Path) -> str:
    """Gives a header's public part, with no `detail` name left in a signature."""
    text = "\n".join(line.text for line in public_lines(path))
    text = re.sub(r"\bRINGLET_DETAIL_(INLINE|COLD|OUT_OF_LINE)\b", "", text)
    for match in re.finditer(r"\brequires\s+[\w:]+<", code_of(text)):
        end = closing(code_of(text), match.end() - 1) + 1
        if "detail::" in text[match.start() : end]:
            text = blanked(text, match.start(), end)
    code, done, shown = code_of(text), 0, ""
    for match in re.finditer(r"(?:typename )?(?:::)?(?:ringlet::)?\bdetail::(\w+)", code):
        if match.start() < done:
            continue
        end = closing(code, match.end()) + 1 if code[match.end()] == "<" else match.end()
        shown += text[done : match.start()] + SHOWN_AS.get(match[1], "unspecified")
        shown += "\n" * text.count("\n", match.start(), end)
        done = end + (len("::Type") if code.startswith("::Type", end) else 0)
    text = shown + text[done:]
    return re.sub(r"///.*", lambda m: LINK.sub(lambda t: site_link(t[0], Path()), m[0]), text)


def origin(file: str, number: int) -> Place:
    """Maps a place in what Doxygen read to the place in the repository."""
    path = relative(file) if (ROOT / file).exists() else Path("include", file)
    if path.suffix not in (".hpp", ".cuh") or not (ROOT / path).exists():
        return Place(file, number)
    lines = public_lines(path)
    line = lines[min(number, len(lines)) - 1]
    return Place(str(line.path), line.number)
