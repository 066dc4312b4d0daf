"""What the Compare tab shows. A visitor's text is only ever content: never a path, and never a grammar's name."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mr_corpora.catalog import CORPORA
from mr_corpora.files import Reading, read_content
from mr_corpora.rows import Row
from mr_corpora.source import parse_sources
from mr_demo.limits import MAX_BYTES, MAX_ROWS, MAX_SECONDS
from mr_demo.rendering import render
from mr_forms import MrkitError, formalism_names, get_formalism
from mr_forms.errors import shorten

COMPARABLE = [name for name, corpus in CORPORA.items() if not corpus.default]
FORMALISMS = [name for name in formalism_names() if name != "text"]


class Given(NamedTuple):
    """What a visitor entered for one notation."""

    mr: str | None
    column: str | None
    text: str | None
    upload: str | None

    @property
    def has_rows(self) -> bool:
        return bool(self.upload or (self.text or "").strip())

    def rows(self, label: str, aligned: bool) -> list[Row]:
        if self.mr not in FORMALISMS:
            raise MrkitError(f"Choose the formalism of {label}.")
        if self.upload and (self.text or "").strip():
            raise MrkitError(f"There is both a file and pasted text for {label}. Remove one.")
        name = Path(self.upload).name if self.upload else f"The text of {label}"
        content = Path(self.upload).read_bytes() if self.upload else (self.text or "").encode(errors="replace")
        if len(content) > MAX_BYTES:
            raise MrkitError(f"{name} is past the limit of {MAX_BYTES / 1e6:g} MB. `mrkit compare` has no such limit.")
        if name.lower().endswith(".parquet"):
            raise MrkitError("The demo takes no Parquet, which can unpack to any size. Save the rows as CSV.")
        column = (self.column or "").strip() or None
        rows = read_content(content, name, Reading(column, formalism=get_formalism(self.mr), with_utterances=aligned))
        if len(rows) > MAX_ROWS:
            raise MrkitError(f"{name} has {len(rows):,} rows, past the limit of {MAX_ROWS:,}.")
        return rows


def compare_given(first: Given, second: Given, options: dict[str, Any]) -> str:
    """With no rows of its own, the second notation is another column of the first's. With nothing, there is none."""
    if not first.has_rows:
        raise MrkitError("Paste or upload the rows of the first notation.")
    given = {"the first notation": first}
    if second.has_rows or second.mr or second.column:
        given["the second notation"] = second if second.has_rows else first._replace(mr=second.mr, column=second.column)
    names = [shorten((one.column or "").strip() or one.mr or "") for one in given.values()]
    if len(set(names)) < len(names):
        names = [f"{name} ({side})" for name, side in zip(names, ("first", "second"), strict=True)]
    aligned = options["aligned"] and len(given) > 1
    return _report(
        [(name, one.mr, one.rows(label, aligned)) for name, (label, one) in zip(names, given.items(), strict=True)],
        options,
    )


@lru_cache(maxsize=16)
def compare_corpus(corpus: str, **options: Any) -> str:
    if corpus not in COMPARABLE:
        raise MrkitError(f"Choose one of: {', '.join(COMPARABLE)}.")
    return _report([(source.name, source.formalism.name, source.rows()) for source in parse_sources([corpus])], options)


def _report(candidates: Sequence[tuple[str, str | None, list[Row]]], options: dict[str, Any]) -> str:
    """The work is done in a process of its own, which can be stopped in time and never slows a parse."""
    sent = {name: (mr, [row._replace(columns={}) for row in rows]) for name, mr, rows in candidates}
    try:
        done = subprocess.run(
            [sys.executable, "-m", "mr_demo.worker"],
            input=json.dumps({"candidates": sent, "options": options}).encode(),
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=MAX_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise MrkitError(
            f"This takes longer than the demo's limit of {MAX_SECONDS} seconds. Use `mrkit compare`."
        ) from None
    except subprocess.CalledProcessError:
        raise MrkitError("The comparison failed on the server. Try fewer rows, or use `mrkit compare`.") from None
    return str(json.loads(done.stdout))


def show_corpus(corpus: str, aligned: bool, delta: int, k: int) -> str:
    try:
        return compare_corpus(corpus, aligned=bool(aligned), delta=delta, k=k)
    except MrkitError as error:
        return render("mistake", str(error))


def show_given(first: Given, second: Given, aligned: bool, delta: int, k: int, skip_invalid: bool) -> str:
    try:
        return compare_given(first, second, {"aligned": aligned, "delta": delta, "k": k, "skip_invalid": skip_invalid})
    except MrkitError as error:
        return render("mistake", str(error))
