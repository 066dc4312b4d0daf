"""Hashes of the utterances that a parser was trained on, and of those held out from it."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.utterances import utterance_key

FINGERPRINTS = "fingerprints.json"


def fingerprint(row: Row) -> str:
    """48 bits: against a million trained rows, one new row in 280 million would pass for seen."""
    digest = hashlib.sha256(utterance_key(row.utterance).encode(errors="replace")).digest()
    return base64.b64encode(digest[:6]).decode()


def fingerprints_of(rows: Iterable[Row]) -> set[str]:
    return set(map(fingerprint, rows))


@dataclass
class Fingerprints:
    # Of every task, in every run that led to the parser.
    trained: set[str] = field(default_factory=set)
    # By task, and then by split.
    held_out: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    # Tasks with training rows that `trained` lacks, as they were trained on before hashes were stored.
    unknown: set[str] = field(default_factory=set)

    def held_by(self, task: str) -> set[str]:
        return set().union(*self.held_out.get(task, {}).values())

    def save(self, folder: Path) -> None:
        held_out = {
            task: {split: _joined(hashes) for split, hashes in splits.items()} for task, splits in self.held_out.items()
        }
        content = {"trained": _joined(self.trained), "held_out": held_out, "unknown": sorted(self.unknown)}
        (folder / FINGERPRINTS).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Fingerprints | None:
        path = folder / FINGERPRINTS
        if not path.is_file():
            return None
        try:
            content = json.loads(path.read_bytes())
            held_out = {
                task: {split: set(hashes.split()) for split, hashes in splits.items()}
                for task, splits in content["held_out"].items()
            }
            return cls(set(content["trained"].split()), held_out, set(content["unknown"]))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise MrkitError(f"{path} is cut off or damaged. Put a whole copy back, or move it away.") from None


def _joined(hashes: set[str]) -> str:
    return " ".join(sorted(hashes))
