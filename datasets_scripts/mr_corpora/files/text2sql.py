"""The layout of text2sql-data (Finegan-Dollak et al. 2018): each query once, with its sentences and their variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mr_corpora.files.json_values import as_text
from mr_corpora.files.table import Table
from mr_forms import MrkitError

_STRING_OR_WORD = re.compile(r"""(["'])(?:(?!\1).)*\1|\w+""", re.DOTALL)


def is_text2sql(item: object) -> bool:
    return isinstance(item, dict) and "sql" in item and isinstance(item.get("sentences"), list)


def sentence_table(entries: Sequence[Any], lines: Sequence[int], unit: str, path: str) -> Table:
    """A row for each sentence, with its entry's first query."""
    rows = []
    for entry, line in zip(entries, lines, strict=True):
        try:
            rows += [(row, line) for row in _rows(entry)]
        except (LookupError, TypeError, AttributeError):
            raise MrkitError(
                f"{path}, {unit} {line}: in the layout of text2sql-data, an entry has a list of queries under 'sql', "
                "'sentences' that each have a 'text', and 'variables' that each have a 'name'."
            ) from None
    return replace(Table.of_records(path, [row for row, _ in rows], [line for _, line in rows]), unit=unit)


def _rows(entry: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    query = entry["sql"] if isinstance(entry["sql"], str) else entry["sql"][0]
    examples = {variable["name"]: as_text(variable.get("example")) for variable in entry.get("variables", [])}
    for sentence in entry["sentences"]:
        # A variable that the sentence does not mention has its example's value.
        own = {name: as_text(value) for name, value in sentence.get("variables", {}).items()}
        values = {name: value for name, value in [*examples.items(), *own.items()] if value}
        row = {"question": _filled(sentence["text"], values), "sql": _filled_query(query, values)}
        about = {**entry, **sentence}
        yield row | {key: about[key] for key in ("question-split", "query-split", "db_id", "database") if key in about}


def _filled(text: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: values.get(word[0], word[0]), text)


def _filled_query(query: str, values: Mapping[str, str]) -> str:
    """A value that is put in a string stays inside it."""

    def fill(match: re.Match[str]) -> str:
        quote = match[1] or ""
        return _filled(match[0], {name: value.replace(quote, quote * 2) for name, value in values.items()})

    return _STRING_OR_WORD.sub(fill, query)
