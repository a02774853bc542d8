"""Reads the repository's files, whatever the working directory is."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def read(path: Path | str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def relative(path: Path | str) -> Path:
    """Gives the path from the repository's root, with any `..` resolved."""
    return Path(os.path.relpath(ROOT / path, ROOT))
