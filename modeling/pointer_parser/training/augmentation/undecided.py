"""Finding keywords that a form has or lacks whatever its utterance says, such as a stray `DISTINCT`.

Recombining such rows would turn one writer's whim into dozens of rows that contradict the others.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.training.augmentation.rows import VALUE, TranscribedRow

# A keyword is undecided if this share of the rows have it for no reason, and at least this many. Fewer may be slips.
_UNEXPLAINED_SHARE, _LEAST_UNEXPLAINED = 0.005, 2

Template = tuple[str, ...]


def undecided_keywords(rows: Sequence[TranscribedRow], vocabulary: Vocabulary) -> list[str]:
    """A row has a keyword for no reason if all its words are also said in rows with the same form but for that."""
    templates, said = [_template(row, vocabulary) for row in rows], list(map(_uncopied_words, rows))
    said_by_template: defaultdict[Template, set[str]] = defaultdict(set)
    for template, words in zip(templates, said, strict=True):
        said_by_template[template] |= words
    unexplained: Counter[str] = Counter()
    for template, words in zip(templates, said, strict=True):
        for index, token in enumerate(template):
            without = template[:index] + template[index + 1 :]
            if token.isalpha() and without in said_by_template and words <= said_by_template[without]:
                unexplained[token] += 1
    least = max(_UNEXPLAINED_SHARE * len(rows), _LEAST_UNEXPLAINED)
    return [keyword for keyword, count in unexplained.items() if count >= least]


def _template(row: TranscribedRow, vocabulary: Vocabulary) -> Template:
    tokens = vocabulary.tokens(row.form)
    return tuple(VALUE if index in row.copies else token for index, token in enumerate(tokens))


def _uncopied_words(row: TranscribedRow) -> set[str]:
    copied = {index for copies in row.copies.values() for copy in copies for index in copy.words}
    return {word.lower() for index, word in enumerate(row.words.words) if index not in copied}
