"""How a formalism's forms are written: their tokens, brackets, strings and spacing.

A notation is plain data, which a parser stores with its task. Every saved parser carries a copy of this module, so use
the standard library only.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

OPENER = {")": "(", "]": "[", "}": "{"}
CLOSER = {opener: closer for closer, opener in OPENER.items()}

# Patterns that many notations share.
ANY, NOTHING = ".*", "(?!)"
DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
SINGLE_QUOTED = r"'(?:[^'\\]|\\.|'')*'"
NUMBER = r"(?:\d+\.\d+|\.\d+|\d+)(?:[eE][-+]?\d+)?(?!\w)"
# A backslash that is escaped starts no escape. Half of a surrogate pair is no character.
_JSON_ESCAPE = re.compile(r"\\[\\/]|\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?!d[89a-f])[0-9a-f]{4})")


@dataclass(frozen=True)
class Notation:
    """A pattern is a regular expression in which `.` also matches a line break. It must have no capturing group."""

    name: str
    # A token that is no string. Any other character but a space is a token too.
    words: str
    brackets: str = "()"
    comment: str = NOTHING
    # Patterns for two tokens that have no space between them. None makes the form's own spaces tokens.
    tight: tuple[tuple[str, str], ...] | None = ()

    # The marks that open a string, and the pattern of a whole one.
    quotes: str = "'\""
    strings: str = f"{SINGLE_QUOTED}|{DOUBLE_QUOTED}"
    # The quote marks between which a backslash escapes, and those that are escaped by writing them twice.
    backslashed: str = "'\""
    doubled: str = ""
    # For strings without escapes: the pattern of what follows a quote mark that ends one.
    after_string: str = ""

    # Whether a predicate's name stands "before" its bracket or "after" it.
    head: str = ""
    # Tokens that are never values, and the token that makes a name of the one before it.
    names: str = "[,;.:]"
    key_mark: str = ""
    # The pattern of one value outside a string. A copy that does not match it goes between two `value_quote` marks.
    bare: str = ANY
    value_quote: str = ""

    # Its variables join the nodes of a graph, as in PENMAN.
    is_graph: bool = False
    # A form is a JSON value.
    is_json: bool = False
    # A form goes on, clause by clause, after its brackets have closed. The `terminator` token ends it.
    has_clauses: bool = False
    terminator: str = ""

    def to_data(self) -> dict[str, Any]:
        """What differs from the defaults, which are therefore part of a parser's stored format."""
        return {key: item for key, item in asdict(self).items() if item != getattr(Notation, key, ...)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Notation:
        tight = data.get("tight", ())
        return cls(**{**data, "tight": tight and tuple(map(tuple, tight))})

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Its one group is a token, or empty for a comment. An unclosed string runs to the end."""
        closed = f"(?:{self.strings})(?={self.after_string})" if self.after_string else self.strings
        strings = f"{closed}|[{self.quotes}].*|" if self.quotes else ""
        return re.compile(rf"{self.comment}|({strings}{self.words}|\S)", re.DOTALL)

    @cached_property
    def bracket_tokens(self) -> frozenset[str]:
        return frozenset(self.brackets)

    @property
    def space(self) -> str:
        """What is sure to part two tokens."""
        return "" if self.tight is None else " "

    def split(self, form: str) -> list[str]:
        """The tokens of any text, without comments."""
        tokens = [token for token in self.pattern.findall(form.strip()) if token]
        return tokens if self.space else [" " if token.isspace() else token for token in tokens]

    @cached_property
    def _is_tight(self) -> Callable[[str, str], bool]:
        rules = [(re.compile(left, re.DOTALL), re.compile(right, re.DOTALL)) for left, right in self.tight or ()]

        @lru_cache(maxsize=1 << 14)
        def is_tight(before: str, after: str) -> bool:
            return any(left.fullmatch(before) and right.fullmatch(after) for left, right in rules)

        return is_tight

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle leaves the caches behind."""
        return self.from_data, (self.to_data(),)

    def join(self, tokens: Sequence[str]) -> str:
        if not self.space:
            return "".join(tokens)
        rest = (token if self._is_tight(before, token) else " " + token for before, token in pairwise(tokens))
        return "".join([*tokens[:1], *rest])

    def tidy(self, form: str) -> str:
        """The form with standard spacing outside its strings.

        >>> Notation("lists", words=r"\\w+", tight=((r"\\(", ANY), (ANY, r"\\)"))).tidy("( say  'a  b'(now) )")
        "(say 'a  b' (now))"
        """
        return self.join(self.split(form))

    def plain(self, form: str) -> str:
        """Without the escapes that JSON does not need, which Python writes for every letter outside ASCII."""
        if not self.is_json:
            return form
        return _JSON_ESCAPE.sub(lambda found: json.dumps(json.loads(f'"{found[0]}"'), ensure_ascii=False)[1:-1], form)

    def same(self, one: str, other: str) -> bool:
        """Exact match: whether two forms differ in nothing but spacing outside strings, and needless escapes."""
        left, right = ([token for token in self.split(self.plain(form)) if token != " "] for form in (one, other))
        return left == right

    def is_balanced(self, form: str) -> bool:
        """Whether every bracket and string is closed. Characters inside a string do not count."""
        stack: list[str] = []
        for token in self.split(form):
            if token[0] in self.quotes and not self.is_string(token):
                return False
            if token in self.bracket_tokens:
                if token in CLOSER:
                    stack.append(token)
                elif not stack or stack.pop() != OPENER[token]:
                    return False
        return not stack

    def is_string(self, token: str) -> bool:
        return token[0] in self.quotes and re.fullmatch(self.strings, token, re.DOTALL) is not None

    def is_name(self, token: str) -> bool:
        return re.fullmatch(self.names, token, re.DOTALL) is not None

    def is_bare_value(self, text: str) -> bool:
        return re.fullmatch(self.bare, text, re.DOTALL) is not None

    def escape(self, text: str, quote: str, following: str = "") -> str:
        """Text as it is written between two `quote` marks. `following` is what is written next."""
        if quote in self.backslashed:
            text = text.replace("\\", "\\\\")
        if quote in self.doubled:
            return text.replace(quote, quote * 2)
        if quote in self.backslashed:
            return text.replace(quote, "\\" + quote)
        # Without escapes, a mark that might end the string becomes a typographer's apostrophe.
        return re.sub(rf"{quote}(?=\s*[,)])", "’", text + following)[: len(text)]

    def unquote(self, token: str) -> str:
        """The text of a string."""
        quote, written = token[0], token[1:-1]
        if quote in self.backslashed:
            return re.sub(rf"\\([\\'\"])|{quote}({quote})", lambda match: match[1] or match[2], written)
        return written.replace(quote * 2, quote) if quote in self.doubled else written
