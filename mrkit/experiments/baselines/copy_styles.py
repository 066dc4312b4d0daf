"""How a span of an utterance is written as one token, such as `'New York'` or `new_york:s`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

LONGEST_SPAN = 4
_CASES = ("lower", "upper", "title")
# A style has to explain this many different tokens.
_LEAST_TOKENS = 4
_MOST_STYLES = 12


def words_of(utterance: str) -> list[str]:
    return re.findall(r"\w+(?:[./-]\w+)*[+#]*", utterance.lower()) or [""]


def spans_of(words: Sequence[str]) -> list[Sequence[str]]:
    """`LONGEST_SPAN` for each word, which start at it. One that would run past the end is empty."""
    return [
        words[start : start + length] if start + length <= len(words) else ()
        for start in range(len(words))
        for length in range(1, LONGEST_SPAN + 1)
    ]


class CopyStyle(NamedTuple):
    before: str
    case: str
    after: str

    def write(self, words: Sequence[str]) -> str:
        between = " " if self.before.endswith(("'", '"')) else "_"
        return f"{self.before}{getattr(between.join(words), self.case)()}{self.after}"


def _style(token: str, words: Sequence[str]) -> CopyStyle | None:
    """The one by which the longest span gives the token, if what is left of it is only marks or a type."""
    parts = re.fullmatch(r"""(['"_]?)(.+?)(['"]|:\w+)?""", token)
    if parts is None or not any(word in parts[2].lower() for word in words):
        return None
    candidates = (CopyStyle(parts[1], case, parts[3] or "") for case in _CASES)
    return next((found for found in candidates if token in map(found.write, spans_of(words))), None)


def learn_styles(rows: Iterable[tuple[Sequence[str], Iterable[str]]]) -> list[CopyStyle]:
    """From each row's words and tokens. The plainest style is always among them."""
    explained: defaultdict[CopyStyle, set[str]] = defaultdict(set)
    for words, tokens in rows:
        for token in set(tokens):
            if style := _style(token, words):
                explained[style].add(token)
    ranked = sorted(explained, key=lambda style: (-len(explained[style]), style))
    common = [style for style in ranked if len(explained[style]) >= _LEAST_TOKENS]
    return common[:_MOST_STYLES] or [CopyStyle("", "lower", "")]
