"""Whether the corpora's logical forms give the right answers. All of ATIS takes about five minutes.

GeoQuery's are compared with published answers, and those of ATIS and Jobs with what the same question's SQL gives.
"""

from __future__ import annotations

import argparse
import difflib
import json
import random
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from mr_corpora.databases import corpus_database, corpus_predicates
from mr_corpora.fetch import Files
from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mr_forms.scoring.database import Database, QueryError, Row
from mr_forms.scoring.execution import MAX_ROWS
from mr_forms.scoring.logical_forms import LogicalForms
from mr_forms.scoring.results import are_among
from mr_forms.utterances import utterance_key

NOTATIONS = ("lambda", "prolog", "funql")
SECONDS = 5.0

# None if the form fails to run.
Answer = list[Row] | None
Figures = dict[str, Counter[str]]


class Question(NamedTuple):
    split: str
    key: str
    # By notation. Not every question has a form in each.
    forms: dict[str, str]


def questions(corpus: str, notations: tuple[str, ...]) -> list[Question]:
    """The rows of the notations are not aligned. An utterance that is repeated meets its repeats in order."""
    found: dict[tuple[str, str, int], dict[str, str]] = {}
    for notation in notations:
        source = parse_source(f"{corpus}/{notation}")
        for split in source.splits:
            seen: Counter[str] = Counter()
            for row in source.rows(split):
                key = utterance_key(row.utterance)
                seen[key] += 1
                found.setdefault((split, key, seen[key]), {})[notation] = row.target
    return [Question(split, key, forms) for (split, key, _), forms in found.items()]


class Runner:
    def __init__(self, corpus: str) -> None:
        self.database = Database(corpus_database(corpus), SECONDS)
        self.logic = {name: LogicalForms(get_formalism(name), corpus_predicates(corpus)) for name in NOTATIONS}
        self.answers: dict[str, Answer] = {}

    def answer(self, notation: str, form: str) -> Answer:
        if form not in self.answers:
            try:
                if notation == "sql":
                    self.answers[form] = self.database.rows(form, MAX_ROWS)
                else:
                    self.answers[form] = self.logic[notation].rows(self.database, form, MAX_ROWS)
            except QueryError:
                self.answers[form] = None
        return self.answers[form]


def agree(one: Answer, other: Answer) -> bool:
    return one is not None and other is not None and len(one) == len(other) and are_among(one, other)


def against_published_answers() -> Figures:
    """Those name a city without its state."""
    lines = Files("geoquery").pinned("answers/all.jsonl").read_text(encoding="utf-8").splitlines()
    answers = [(utterance_key(published["query"]), published) for published in map(json.loads, lines)]
    runner, asked = Runner("geoquery"), questions("geoquery", NOTATIONS)
    figures: Figures = {notation: Counter() for notation in NOTATIONS}
    for notation, counts in figures.items():
        having = {question.key: question for question in asked if notation in question.forms}
        for question in (question for question in asked if notation in question.forms):
            answer = runner.answer(notation, question.forms[notation])
            counts.update(["forms", *["run"] * (answer is not None), *["empty"] * (answer == [])])
        # A few utterances have their grammar corrected in one file only.
        unmatched = sorted(having.keys() - {key for key, _ in answers})
        for key, published in answers:
            if Counter(published["funql_answer_parsed"]) != Counter(published["prolog_answer_parsed"]):
                continue
            counts["compared"] += 1
            question = having.get(key) or having[difflib.get_close_matches(key, unmatched, 1, 0.85)[0]]
            answer = runner.answer(notation, question.forms[notation])
            names = answer and list({(cell.split(",")[0] if isinstance(cell, str) else cell,) for cell, *_ in answer})
            is_right = agree(names, list({(value,) for value in published["funql_answer_parsed"]}))
            counts["agree" if is_right else "differs"] += 1
            if question.split == "test":
                counts.update(["test compared", *["test agree"] * is_right])
    return figures


# ATIS's SQL writes a date for a day of the week, and mostly one that falls on another day.
_STAND_INS = {221: "MON", 322: "TUES", 423: "WEDNES", 524: "THURS", 625: "FRI", 726: "SATUR", 827: "SUN"}
_AS_MEANT = (
    "WITH date_day AS (SELECT year, month_number, day_number, CASE month_number * 100 + day_number "
    + " ".join(f"WHEN {date} THEN '{day}DAY'" for date, day in _STAND_INS.items())
    + " ELSE day_name END AS day_name FROM main.date_day) "
)


def cause(runner: Runner, question: Question, notation: str) -> str:
    """The first that explains why a form and its SQL give different answers."""
    sql = question.forms["sql"]
    expected, answer = runner.answer("sql", sql), runner.answer(notation, question.forms[notation])
    if answer is None:
        return "the form fails"
    if expected is None:
        return "the SQL fails"
    others = [runner.answer(name, form) for name, form in question.forms.items() if name != "sql"]
    causes: dict[str, Callable[[], object]] = {
        "the SQL is a placeholder": lambda: "'ASD'" in sql,
        "the SQL has the wrong weekday": lambda: (
            "date_day" in sql and agree(answer, runner.answer("sql", _AS_MEANT + sql))
        ),
        "the SQL also gives NULL": lambda: agree(answer, [row for row in expected if None not in row]),
        "the SQL has more or fewer columns": lambda: answer and expected and len(answer[0]) != len(expected[0]),
        "the SQL denies with !=": lambda: "!=" in sql,
        "the SQL wants two values in one row": lambda: re.search(r'(\w+\.\w+) = "[^"]*".* AND \1 = "', sql),
        "another notation's form agrees": lambda: any(agree(other, expected) for other in others),
    }
    return next((name for name, applies in causes.items() if applies()), "other")


def against_sql(corpus: str, sample: int | None = None) -> Figures:
    runner, asked = Runner(corpus), questions(corpus, (*NOTATIONS, "sql"))
    figures: Figures = {notation: Counter() for notation in (*NOTATIONS, "sql")}
    for question in random.Random(0).sample(asked, min(sample or len(asked), len(asked))):
        for notation, form in question.forms.items():
            counts, answer = figures[notation], runner.answer(notation, form)
            counts.update(["forms", *["run"] * (answer is not None), *["empty"] * (answer == [])])
            if question.split == "test":
                counts.update(["test forms", *["test empty"] * (answer == [])])
            if notation == "sql" or "sql" not in question.forms:
                continue
            is_right = agree(answer, runner.answer("sql", question.forms["sql"]))
            counts.update(["compared", "agree" if is_right else f"differs: {cause(runner, question, notation)}"])
            counts["agree, and are empty"] += is_right and not answer
            if question.split == "test":
                counts.update(["test compared", *["test agree"] * is_right])
    return figures


_SHARES_OF = {"run": "forms", "agree": "compared", "test agree": "test compared"}


def show(corpus: str, figures: Figures) -> None:
    print(f"\n{corpus:46}" + "".join(f"{notation:>16}" for notation in figures))
    for name in sorted(set().union(*figures.values())):
        cells = []
        for counts in figures.values():
            whole = counts[_SHARES_OF.get(name, "")]
            cells.append(f"{counts[name]} ({counts[name] / whole:.1%})" if whole else str(counts[name]))
        print(f"{name:46}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="How many of ATIS's questions to take. By default all.")
    sample = parser.parse_args().sample
    show("geoquery", against_published_answers())
    show("jobs", against_sql("jobs"))
    show("atis", against_sql("atis", sample))
