"""The fenced examples of a Markdown page."""

import re
from typing import NamedTuple

from mrkit.registering import METRICS
from support.parsers import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(ROOT / "results" / name for name in ("README.md", "benchmarks.md")),
    *(metric.folder / "README.md" for metric in METRICS.values()),
    *sorted((ROOT / "docs").glob("*.md")),
]
_FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    file_name: str
    text: str


def blocks(page):
    return [Block(*found) for found in _FENCE.findall(page.read_text(encoding="utf-8"))]


def commands(console):
    """Each command of a console block, with the output shown for it."""
    return [part.partition("\n")[::2] for part in re.split(r"^\$ ", console, flags=re.MULTILINE)[1:]]
