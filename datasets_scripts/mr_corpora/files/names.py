"""What a column's name says about its cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from mr_forms import formalism_names

UTTERANCES = frozenset({"question", "utterance", "text", "sentence", "input", "nl", "snt", "prompt", "instruction"})
# It holds the utterances in some files, and in others says where a row is from. So it only marks a header.
SOURCE = "source"
UTTERANCES |= {SOURCE}
FORMALISMS = frozenset(formalism_names()) - UTTERANCES
FORMS = FORMALISMS | {"target", "query", "sql query", "form", "logical form", "lf", "mr", "parse", "semantic parse"}
FORMS |= {"program", "formula", "output"}
# These hold forms in some files, and other things in others.
VAGUE = frozenset({"label", "answer", "response", "completion"})
DATABASES = ("db id", "dbid", "db-id", "database id", "db name", "database name", "db", "database")
# BIRD writes it between a prediction and the name of its database.
BIRD_MARK = "----- bird -----"

_NOTES = ("difficulty", "hardness", "evidence", "domain", "task")
_ID = re.compile(r"#|(?:.+ )?(?:u?id|idx|index)|unnamed: \d+")
_SPLIT = re.compile(r"(?:.*split|.*partition|(?:.*[ .-]|data|sub)?set|fold)s?(?: ?(?:name|type))?")
_FILLERS = "|".join(sorted(name.replace(" ", "") for name in FORMS | {"text", "call", "calls", "code", "tree", "str"}))


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def singular(name: str) -> str:
    """The name as the lists here have it.

    >>> singular("Questions:"), singular("SQL_queries"), singular("NLmaps")
    ('question', 'sql query', 'nlmaps')
    """
    folded = fold(name).rstrip(" :*")
    return folded if folded in FORMS else re.sub("ies$", "y", folded).removesuffix("s")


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
        words = fold(re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name))
        return self.names(name) or self._part.search(words) is not None


PREDICTED = Role(r"preds?|predict(?:ed|ions?|s)?|hyps?|hypothes[ie]s|generated|generations?|(?:model|system) ?output")
GOLD = Role(r"gold(?:en)?|references?|refs?|ground ?truth|truth|true(?=.)|gt|expected")


# How the records of `mrkit eval --predictions` start.
OWN_PREDICTIONS = ["task", "utterance", "target", "prediction"]


def own_target(header: Sequence[str]) -> int | None:
    """Where the forms are, if the header starts as those of mrkit's own files do."""
    return 1 if list(header[:2]) == ["utterance", "target"] else 0 if list(header[:1]) == ["target"] else None


def is_form_name(name: str) -> bool:
    return singular(name) in FORMS or PREDICTED.names(name) or GOLD.names(name)


def is_split_name(name: str) -> bool:
    return _SPLIT.fullmatch(fold(name)) is not None


def describes_rows(name: str) -> bool:
    """Whether such a column tells which row this is, or something about it, and never holds its form."""
    return fold(name) in (*DATABASES, *_NOTES) or _ID.fullmatch(fold(name)) is not None or is_split_name(name)
