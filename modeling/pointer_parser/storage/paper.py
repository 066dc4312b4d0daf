"""The figures of the multi-task parsing paper, and when ours compare with them."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PAPER: dict[str, Any] = tomllib.loads(Path(__file__).with_name("paper.toml").read_text(encoding="utf-8"))


def caveat(corpus: str | None) -> str:
    """Why a figure on `corpus/config` does not compare with the paper's. Empty if it does."""
    return str(PAPER["caveats"].get(corpus, "the paper has no such task"))


def figure(row: Sequence[list[float]], corpus: str | None) -> list[float] | None:
    """The mean and deviation for `corpus/config` in a row of five."""
    name = (corpus or "").partition("/")[0]
    if not row or corpus not in PAPER["caveats"] or name not in PAPER["corpora"]:
        return None
    return row[PAPER["corpora"].index(name)] or None
