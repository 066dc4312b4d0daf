"""Hashes of the utterances that a parser was trained on, and of those held out from it.

A guessed utterance can be confirmed by its hash, so they are as private as the rows.
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from mr_corpora.atomic import write_text
from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.utterances import utterance_key
from pointer_parser.runtime.migrations import FORMAT_VERSION

FINGERPRINTS = "fingerprints.json"

_COARSE_MARK = "~"
_FORMAT_2_PUNCTUATION = re.compile(r"(?<!\d)[^\w\s]|[^\w\s](?!\d)|_")


def _hashed(key: str) -> str:
    """48 bits: against a million trained rows, one new row in 280 million would pass for seen."""
    return base64.b64encode(hashlib.sha256(key.encode(errors="replace")).digest()[:6]).decode()


@lru_cache(maxsize=1 << 17)
def _fingerprint(utterance: str) -> str:
    return _hashed(utterance_key(utterance))


@lru_cache(maxsize=1 << 17)
def _coarse_fingerprint(utterance: str) -> str:
    """As format 2 took it, for which "-5", ".5" and "5%" were all "5"."""

    def unless_meaningful(mark: re.Match[str]) -> str:
        return "" if unicodedata.category(mark[0])[0] == "P" or mark[0] in "`´" else mark[0]

    folded = unicodedata.normalize("NFKC", utterance).casefold()
    return _hashed("".join(_FORMAT_2_PUNCTUATION.sub(unless_meaningful, folded).split()))


def fingerprint(row: Row) -> str:
    return _fingerprint(row.utterance)


def fingerprints_of(rows: Iterable[Row]) -> set[str]:
    return set(map(fingerprint, rows))


@dataclass
class Utterances:
    """A set of utterances, known by their hashes alone."""

    hashes: set[str] = field(default_factory=set)
    # Those that format 2 stored. Without its row, none can be turned into today's.
    coarse: set[str] = field(default_factory=set)

    def __contains__(self, row: Row) -> bool:
        return fingerprint(row) in self.hashes or bool(
            self.coarse and _coarse_fingerprint(row.utterance) in self.coarse
        )

    def __len__(self) -> int:
        return len(self.hashes | self.coarse)

    def add(self, rows: Iterable[Row]) -> None:
        self.hashes |= fingerprints_of(rows)

    def refine(self, rows: list[Row]) -> None:
        """Put today's hashes of these members in the place of their coarse ones."""
        self.add(rows)
        self.coarse -= {_coarse_fingerprint(row.utterance) for row in rows}

    def to_text(self) -> str:
        return " ".join([*sorted(self.hashes), *(_COARSE_MARK + hashed for hashed in sorted(self.coarse))])

    @classmethod
    def from_text(cls, text: str, is_format_2: bool) -> Utterances:
        found = cls()
        for hashed in text.split():
            is_coarse = is_format_2 or hashed.startswith(_COARSE_MARK)
            (found.coarse if is_coarse else found.hashes).add(hashed.removeprefix(_COARSE_MARK))
        return found


@dataclass
class Fingerprints:
    # Of every task, in every run that led to the parser.
    trained: Utterances = field(default_factory=Utterances)
    # By task, and then by split.
    held_out: dict[str, dict[str, Utterances]] = field(default_factory=dict)
    # Tasks with training rows that `trained` lacks: those of a shared parser, or of one from before hashes were stored.
    unknown: set[str] = field(default_factory=set)

    def held(self, task: str, split: str) -> Utterances:
        return self.held_out.setdefault(task, {}).setdefault(split, Utterances())

    def split_of(self, row: Row, task: str) -> str | None:
        """The split in which the task holds the row's utterance out, if it does."""
        return next((split for split, held in reversed(self.held_out.get(task, {}).items()) if row in held), None)

    def all_hashes(self) -> set[str]:
        sets = [self.trained, *(held for splits in self.held_out.values() for held in splits.values())]
        return set().union(*(own.hashes | own.coarse for own in sets))

    def save(self, folder: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "trained": self.trained.to_text(),
            "held_out": {
                task: {split: held.to_text() for split, held in splits.items()}
                for task, splits in self.held_out.items()
            },
            "unknown": sorted(self.unknown),
        }
        write_text(folder / FINGERPRINTS, json.dumps(content, indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Fingerprints | None:
        path = folder / FINGERPRINTS
        if not path.is_file():
            return None
        try:
            content = json.loads(path.read_bytes())
            is_format_2 = "format_version" not in content
            held_out = {
                task: {split: Utterances.from_text(text, is_format_2) for split, text in splits.items()}
                for task, splits in content["held_out"].items()
            }
            return cls(Utterances.from_text(content["trained"], is_format_2), held_out, set(content["unknown"]))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise MrkitError(f"{path} is cut off or damaged. Put a whole copy back, or move it away.") from None
