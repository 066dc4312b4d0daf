"""The database of Jobs, from its Prolog facts, with the tables that the corpus's SQL uses."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mr_corpora.databases.building import NUMBER, TEXT, Table, cached_database
from mr_corpora.fetch import Files

_FACT = re.compile(r"^raw_(\w+)\(((?:'[^']*'|[^'()])*)\)\.", re.MULTILINE)
_ARGUMENT = re.compile(r"'([^']*)'|([^\s,']+)")
_MISSING = "n/a"

# The arguments of each fact, after the job's id.
_COLUMNS = {
    "job": ["category", "title", "company", "recruiter", "req_exp", "des_exp", "req_deg", "des_deg", "post_day"],
    "salary": ["money", "bound", "time"],
    "city": ["city_name"],
    **{table: [table] for table in ("application", "area", "country", "language", "platform")},
}
_NUMBERS = ("req_exp", "des_exp", "money")


def database(files: Files) -> Path:
    return cached_database(files, {"facts": "jobdata"}, _tables)


def _tables(texts: dict[str, str]) -> Iterator[Table]:
    facts = defaultdict(list)
    for table, arguments in _FACT.findall(texts["facts"]):
        values = [quoted or bare for quoted, bare in _ARGUMENT.findall(arguments)]
        facts[table].append([None if value == _MISSING else value for value in values])
    for table, names in _COLUMNS.items():
        # Ids are those of Usenet messages, in which case counts.
        columns = {"job_id": "TEXT", **{name: NUMBER if name in _NUMBERS else TEXT for name in names}}
        yield Table(table, columns, facts[table], [["job_id"], names[:1]])
