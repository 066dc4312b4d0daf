"""Holding rows out, and keeping what is held out from being trained on."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

from mr_corpora.rows import Row
from mr_forms import MrkitError
from mr_forms.utterances import utterance_key

TRAIN, DEV, TEST = SPLITS = ("train", "validation", "test")
_SHARE = 0.1
_MOST = 1000

Splits = dict[str, list[Row]]

_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation", "eval"], DEV),
    **dict.fromkeys(["test", "testing", "holdout", "heldout"], TEST),
}


@lru_cache(maxsize=1024)
def split_named(cell: str) -> str | None:
    """The split that a cell or a folder names, however it is spelled."""
    return _SPLIT_NAMES.get(utterance_key(cell).removesuffix("set"))


def split_name(name: str) -> str:
    return DEV if name == "dev" else name


def _lot(key: str) -> bytes:
    return hashlib.sha256(b"mrkit split 1:" + key.encode(errors="replace")).digest()


def draw_held_out(rows: Sequence[Row], splits: Sequence[str], least: int = 0) -> Splits:
    """For dev, test or both: a tenth of the utterances, at least `least` and at most 1,000.

    The draw depends on the utterances alone, so that one corpus is split alike in every formalism and in any order.
    """
    keys = [utterance_key(row.utterance) for row in rows]
    order = sorted(set(keys), key=_lot)
    count = min(max(round(len(order) * _SHARE), least), _MOST)
    drawn = {DEV: set(order[:count]), TEST: set(order[::-1][:count])}
    return {split: [row for row, key in zip(rows, keys, strict=True) if key in drawn[split]] for split in splits}


def hold_out(splits: Mapping[str, list[Row]], name: str) -> Splits:
    """All three splits. A missing one is drawn from the training rows."""
    missing = [split for split in (DEV, TEST) if split not in splits]
    drawn = draw_held_out(splits[TRAIN], missing, least=1) if missing else {}
    held = {id(row) for rows in drawn.values() for row in rows}
    kept = [row for row in splits[TRAIN] if id(row) not in held]
    if not kept:
        count = len({utterance_key(row.utterance) for row in splits[TRAIN]})
        raise MrkitError(f"{name} has too few distinct utterances ({count}) to hold some out. Give dev= and test=.")
    return {TRAIN: kept} | {split: drawn[split] if split in drawn else list(splits[split]) for split in (DEV, TEST)}


def drop_leaks(tasks: Mapping[str, Splits]) -> dict[str, int]:
    """Remove each task's training rows whose utterance another task holds out, and count them."""
    held = {
        name: {utterance_key(row.utterance) for split in (DEV, TEST) for row in splits[split]}
        for name, splits in tasks.items()
    }
    dropped = {}
    for name, splits in tasks.items():
        elsewhere = set().union(*(keys for other, keys in held.items() if other != name))
        kept = [row for row in splits[TRAIN] if not elsewhere or utterance_key(row.utterance) not in elsewhere]
        dropped[name], splits[TRAIN] = len(splits[TRAIN]) - len(kept), kept
    return dropped
