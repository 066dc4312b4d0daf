"""What the worker does: a comparison or advice, each as data and as a part of the page, and named as its command."""

from __future__ import annotations

import base64
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

import metric_iss
from metric_iss import Advice, Candidate, IssResult, report
from mr_corpora.rows import blaming
from mr_corpora.writing import in_own_columns, write_records
from mr_demo.limits import MAX_PAIRS
from mr_demo.notations import Notation, Notations
from mr_demo.rendering import render
from mr_demo.wording import without_flags
from mr_forms import get_formalism
from mr_forms.rewrites import fit_rewrites
from mr_forms.rewrites.rewrite import trainable_names


class Outcome(NamedTuple):
    data: dict[str, Any]
    html: str


def _candidate(notation: Notation) -> Candidate:
    return Candidate([row.target for row in notation.rows], notation.mr, [row.utterance for row in notation.rows])


def _reworded(result: IssResult) -> IssResult:
    return replace(result, warnings=tuple(map(without_flags, result.warnings)))


def compare(notations: Notations, options: Mapping[str, Any]) -> Outcome:
    """One notation alone is scored and explained."""
    settings = {**options, "max_pairs": MAX_PAIRS}
    aligned = settings.pop("aligned")
    if len(notations) > 1:
        with blaming({name: notation.rows for name, notation in notations.items()}):
            candidates = {name: _candidate(notation) for name, notation in notations.items()}
            comparison = metric_iss.compare(candidates, aligned=aligned, **settings)
        explanations = comparison._explanations()
    else:
        ((name, notation),) = notations.items()
        with blaming(notation.rows):
            comparison, explanations = None, {name: metric_iss.explain(*_candidate(notation)[:3], **settings)}
    explanations = {name: replace(found, result=_reworded(found.result)) for name, found in explanations.items()}
    results = {name: found.result for name, found in explanations.items()}
    ranked = replace(comparison, results=results) if comparison else metric_iss.Comparison(results, [], None, [], {})
    page = base64.b64encode(report.page(explanations, comparison).encode(errors="replace")).decode()
    return Outcome(ranked.to_dict(), render("comparison", Markup(report.part(explanations, comparison)), page))


def advise(name: str, notation: Notation, options: Mapping[str, Any]) -> Outcome:
    with blaming(notation.rows):
        advice = metric_iss.advise(*_candidate(notation)[:3], max_pairs=MAX_PAIRS, **options)
    advice = replace(advice, warnings=list(map(without_flags, advice.warnings)))
    records = _rewritten(notation, advice.advice) if advice.advice and notation.may_share else None
    file_name = f"rewritten{notation.suffix}"
    content = base64.b64encode(_as_file(records, file_name)).decode() if records else None
    html = render("advice", _content(advice, name), file_name, content, _commands(notation, advice.advice, options))
    return Outcome(advice.to_dict() | {"rewritten": records}, html)


def _rewritten(notation: Notation, rewrites: Sequence[str]) -> list[dict[str, Any]]:
    """Fitted as `mrkit rewrite` does, so that its --undo restores a model's predictions."""
    rows = [row for row in notation.rows if get_formalism(notation.mr).reads(row.target)]
    chain = fit_rewrites(rewrites, notation.mr, [row.target for row in rows], [row.utterance for row in rows])
    return in_own_columns(rows, [chain.apply(row.target, row.utterance) for row in rows])


def _as_file(records: Sequence[dict[str, Any]], name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_records(records, Path(folder, name))
        return Path(folder, name).read_bytes()


def _content(advice: Advice, name: str) -> Markup:
    """Its page, without the heading and the frame. Users' text in it is escaped, so these tags are its own."""
    return Markup(advice.to_html(name).partition("</header>")[2].rpartition("</body>")[0])


def _commands(notation: Notation, rewrites: Sequence[str], options: Mapping[str, Any]) -> dict[str, str]:
    """What to run next, by what it does."""

    def command(start: str, names: Sequence[str], end: str) -> str:
        skipping = " --skip-invalid" * bool(options.get("skip_invalid"))
        return f"mrkit {start} {shlex.quote(notation.source)}{skipping} --rewrite {','.join(names)} {end}"

    commands = {}
    if trainable := [name for name in rewrites if name in trainable_names(notation.mr)]:
        commands["Train mrkit's parser through the rewrites"] = command("train --task", trainable, "--output parser")
    if rewrites and not notation.may_share:
        purpose = "Write the rewritten rows, which their licence keeps the demo from handing out"
        commands[purpose] = command("rewrite", rewrites, "--output rewritten.jsonl")
    if rewrites:
        purpose = "Restore the predictions of another model that learned the rewritten rows"
        commands[purpose] = command("rewrite", rewrites, "--undo predicted.txt --output restored.txt")
    return commands
