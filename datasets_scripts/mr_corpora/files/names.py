"""What a column's name says about its cells."""

from __future__ import annotations

import re

from mr_forms import formalism_names

UTTERANCES = frozenset({"question", "utterance", "text", "sentence", "input", "nl", "snt", "prompt", "source"})
FORMALISMS = frozenset(formalism_names()) - UTTERANCES
FORMS = FORMALISMS | {"target", "query", "sql query", "form", "logical form", "lf", "mr", "parse", "semantic parse"}
FORMS |= {"program", "formula", "output"}
# These hold forms in some files, and other things in others.
VAGUE = frozenset({"label", "labels", "answer", "answers", "response", "completion"})
# These describe a row, and never hold its form.
NOTES = frozenset({"difficulty", "hardness", "evidence", "domain", "split", "task", "question-split", "query-split"})
DATABASES = ("db id", "dbid", "db-id", "database id", "db name", "database name", "db", "database")

_ID = re.compile(r"|#|(?:.+ )?(?:u?id|idx|index)|unnamed: \d+")
_FILLERS = "|".join(sorted(name.replace(" ", "") for name in FORMS | {"text", "call", "calls", "code", "tree", "str"}))


def fold(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


class Role:
    """The words by which a name marks predictions, or references."""

    def __init__(self, words: str) -> None:
        self._whole = re.compile(rf"(?:{_FILLERS})?(?:{words})(?:{_FILLERS}){{0,2}}")
        self._part = re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")

    def names(self, name: str) -> bool:
        """Whether the name says this and no more, as `predicted_sql` does."""
        return self._whole.fullmatch(re.sub(r"[\s_.-]", "", name).casefold()) is not None

    def marks(self, name: str) -> bool:
        """Whether the name has such a word, as `t5_prediction` and `prediction_time` do."""
        return self.names(name) or self._part.search(fold(name)) is not None


PREDICTED = Role(r"preds?|predict(?:ed|ions?|s)?|hyps?|hypothes[ie]s|generated|generations?|(?:model|system) ?output")
GOLD = Role(r"gold(?:en)?|references?|refs?|ground ?truth|truth|true(?=.)|gt|expected")


def is_form_name(name: str) -> bool:
    return fold(name) in FORMS or PREDICTED.names(name) or GOLD.names(name)


def is_identifier_name(name: str) -> bool:
    """Whether such a column tells which row this is, or which database it is about."""
    return fold(name) in DATABASES or _ID.fullmatch(fold(name)) is not None
