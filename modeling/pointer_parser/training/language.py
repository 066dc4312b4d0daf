"""Which language a task's utterances are in, and whether an English encoder will do for them."""

from __future__ import annotations

import logging
import random
from collections.abc import Mapping, Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mr_corpora.splits import TRAIN
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language
from pointer_parser.training.recipe import AUTO, Recipe
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Those of the recipes `laptop` and `best`. Any other is somebody's choice.
_ENGLISH_DEFAULTS = (Recipe.encoder, "sentence-transformers/all-mpnet-base-v2")

_SAMPLE = 200
# Close relatives, such as Indonesian and Malay, share their probability. So the likeliest few count together.
_RELATIVES, _SURE = 3, 0.9
# Up to 5% of the short requests in an English corpus look foreign.
_FOREIGN_SHARE = 0.15
# Nigerian Pidgin, which terse English passes for, and "no language".
_AS_ENGLISH = {ENGLISH, "pcm", "zxx"}


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str) -> str:
    """Its ISO 639 code. English, unless it is plainly another."""
    likeliest = dict(_identifier().rank(text)[:_RELATIVES])
    first = next(iter(likeliest))
    is_foreign = first not in _AS_ENGLISH and sum(p for code, p in likeliest.items() if code != ENGLISH) >= _SURE
    return str(first) if is_foreign else ENGLISH


def _sample(task: TaskRows) -> list[str]:
    rows = task.splits[TRAIN]
    return [row.utterance for row in random.Random(0).sample(rows, min(len(rows), _SAMPLE))]


def set_languages(tasks: Sequence[TaskRows], known: Mapping[str, Task], setting: str) -> None:
    """A `known` task keeps its own, unless one is named for its new rows."""
    for task in tasks:
        if task.source and setting != AUTO:
            task.language = setting
        elif task.name in known:
            task.language = known[task.name].language
        else:
            task.language = language_of(" ".join(_sample(task)))


def foreign_rows(tasks: Sequence[TaskRows], setting: str) -> str | None:
    """In words, which new rows are not in English. None if all are."""
    given = [task for task in tasks if task.source]
    if foreign := [task for task in given if base_language(task.language) != ENGLISH]:
        return ", ".join(f"{task.name} is in '{task.language}'" for task in foreign)
    for task in given if setting == AUTO else ():
        languages = list(map(language_of, _sample(task)))
        if languages.count(ENGLISH) < (1 - _FOREIGN_SHARE) * len(languages):
            return f"{task.name} is partly in other languages than English"
    return None


def with_encoder_for(tasks: Sequence[TaskRows], recipe: Recipe) -> Recipe:
    if recipe.encoder not in _ENGLISH_DEFAULTS or not (foreign := foreign_rows(tasks, recipe.language)):
        return recipe
    logger.info("%s, so the encoder is %s. --language or --encoder overrules that.", foreign, MULTILINGUAL_ENCODER)
    return recipe.with_whole_encoder(MULTILINGUAL_ENCODER)


def warn_of_english_encoder(tasks: Sequence[TaskRows], recipe: Recipe) -> None:
    """Fine-tuning keeps a parser's encoder."""
    if recipe.encoder in _ENGLISH_DEFAULTS and (foreign := foreign_rows(tasks, recipe.language)):
        logger.warning("%s, but this parser's encoder knows only English. Without --from, it gets another.", foreign)
