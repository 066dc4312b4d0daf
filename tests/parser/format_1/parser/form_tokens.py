"""Splitting a form into tokens and joining them, for each family of notations.

Scoring and the parser share this module, and every saved parser carries a copy of it: use the standard library only.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

OPENER = {")": "(", "]": "[", "}": "{"}
CLOSER = {opener: closer for closer, opener in OPENER.items()}

_DOUBLE = r'"(?:[^"\\]|\\.)*"'
_SINGLE = r"'(?:[^'\\]|\\.|'')*'"
# SQL dialects disagree on backslashes. The standard reading wins if it ends at a token's edge and the rest pairs up.
_SQL_QUOTED = r"""'(?:[^'\\]|'')*+'|'(?:[^']|'')*+'(?!\w)(?=(?:[^'"]|'[^']*+'|"[^"]*+")*+$)"""
_SQL_QUOTED += r"|'(?:[^'\\]|\\.|'')*'(?!\w)|'(?:[^']|'')*'"
_SQL_STRING = _SQL_QUOTED + "|" + _SQL_QUOTED.translate(str.maketrans("'\"", "\"'"))
# NLMaps escapes nothing: a string ends at the quote that ends its argument.
_NLMAPS_STRING = r"'.*?'(?=\s*(?:,\s*(?:'|\w+\s*[(),])|\)\s*(?:[,)]|$)))"
_NUMBER = r"(?:\d+\.\d+|\.\d+|\d+)(?:[eE][-+]?\d+)?(?!\w)"
_SQL_WORDS = frozenset(
    "all and any as between by distinct else except exists from having in intersect is join like not on or over "  # noqa: SIM905
    "select set some then union using values when where with".split()
)


@dataclass(frozen=True)
class Notation:
    """How a family of formalisms is spelled: its tokens, brackets, strings and spacing."""

    pattern: re.Pattern[str]
    string: re.Pattern[str]
    brackets: frozenset[str]
    quotes: str
    escaping: str
    # Whether a space stands between two tokens. Without it, spaces are tokens themselves.
    spaced: Callable[[str, str], bool] | None

    def split(self, form: str) -> list[str]:
        """The form's tokens, without comments. Any text splits: an unclosed string runs to the end."""
        tokens = [token for token in self.pattern.findall(form.strip()) if token]
        return tokens if self.spaced else [" " if token.isspace() else token for token in tokens]

    def join(self, tokens: list[str]) -> str:
        if self.spaced is None:
            return "".join(tokens)
        spaced = self.spaced
        return "".join(tokens[:1] + [" " + b if spaced(a, b) else b for a, b in zip(tokens, tokens[1:], strict=False)])  # noqa: RUF007

    def tidy(self, form: str) -> str:
        """The form with standard spacing outside its strings.

        >>> NOTATIONS["sql"].tidy("SELECT MAX ( t.a )FROM t WHERE b='x  y' ;")
        "SELECT MAX(t.a) FROM t WHERE b = 'x  y';"
        """
        return self.join(self.split(form))

    def same(self, one: str, other: str) -> bool:
        """Exact match: whether two forms differ in nothing but spacing outside strings."""
        if not self.brackets:
            return one.split() == other.split()
        return [token for token in self.split(one) if token != " "] == [t for t in self.split(other) if t != " "]

    def is_string(self, token: str) -> bool:
        return token[0] in self.quotes and self.string.fullmatch(token) is not None

    def is_balanced(self, form: str) -> bool:
        """Whether every bracket and string is closed. Characters inside a string do not count."""
        stack: list[str] = []
        for token in self.split(form):
            if token[0] in self.quotes and not self.is_string(token):
                return False
            if token in self.brackets:
                if token in CLOSER:
                    stack.append(token)
                elif not stack or stack.pop() != OPENER[token]:
                    return False
        return not stack

    def escape(self, text: str, quote: str) -> str:
        """Text as it is written between two `quote` marks."""
        if self.escaping == "doubled":
            return text.replace(quote, quote * 2)
        if self.escaping == "backslash":
            return text.replace("\\", "\\\\").replace(quote, "\\" + quote)
        return text

    def unquote(self, token: str) -> str:
        if self.escaping == "none":
            return token[1:-1]
        return re.sub(rf"\\([\\'\"])|{token[0]}({token[0]})", lambda match: match[1] or match[2], token[1:-1])


def _notation(
    words: str,
    spaced: Callable[[str, str], bool] | None,
    brackets: str = "()",
    quotes: str = "'\"",
    string: str = f"{_SINGLE}|{_DOUBLE}",
    escaping: str = "backslash",
    comment: str = "(?!)",
    whole_string: str | None = None,
) -> Notation:
    strings = f"{string}|[{quotes}].*|" if quotes else ""
    pattern = re.compile(rf"{comment}|({strings}{words}|\S)", re.DOTALL)
    return Notation(
        pattern, re.compile(whole_string or string, re.DOTALL), frozenset(brackets), quotes, escaping, spaced
    )


def _term_spaced(a: str, b: str) -> bool:
    if a in ("(", "[", ",", ";") or b in ("(", ")", "[", "]", ",", ";"):
        return False
    return (a[-1] in "=<>\\+") == (b[0] in "=<>\\+") and (a, b) != (")", ".")


def _list_spaced(a: str, b: str) -> bool:
    return a != "(" and b != ")"


def _sql_spaced(a: str, b: str) -> bool:
    if a in ("(", "[", "::") or b in (")", "]", ",", ";", "::") or "." in (a, b):
        return False
    return not (b == "(" and a[-1].isalnum() and a.lower() not in _SQL_WORDS)


def _sparql_spaced(a: str, b: str) -> bool:
    return a not in ("(", "/", "|", "^", "^^") and b not in (")", ",", "/", "|", "^^") and b[0] != "@"


def _calling(name: str) -> str:
    return rf"[^\s{name}'\"][^\s{name}\"]*"


NOTATIONS = {
    "funql": _notation(_calling("(),"), _term_spaced),
    "term": _notation(_calling(r"(),\[\]="), _term_spaced, brackets="()[]"),
    "prolog": _notation(r"\\\+|->|:-|[=<>\\]+|" + _calling(r"(),;\[\]=<>\\"), _term_spaced, brackets="()[]"),
    "nlmaps": _notation(
        r"[^\s(),']+", _term_spaced, quotes="'", string=_NLMAPS_STRING, escaping="none", whole_string="'.*'"
    ),
    "lambda": _notation(_calling("()"), _list_spaced),
    "sexpr": _notation(r'[^\s()"]+', _list_spaced, quotes='"', string=_DOUBLE),
    "amr": _notation(
        r'~[\w.,]+|:?[^\s()"/:~]+',
        lambda a, b: _list_spaced(a, b) and b[0] != "~",
        quotes='"',
        string=_DOUBLE,
        comment=r"#[^\n]*",
    ),
    "top": _notation(r"[^\s\[\]]+", lambda a, b: a != "[", brackets="[]", quotes=""),
    "sql": _notation(
        rf"`[^`]*`|(?<![\w)])-?{_NUMBER}|[NnEeXxBb]'[^']*'|[:@$]?\w[\w$]*|<=>|->>?|[<>!=]=|<>|\|\||::|<<|>>",
        _sql_spaced,
        brackets="()[]",
        string=_SQL_STRING,
        escaping="doubled",
        comment=r"--[^\n]*|/\*.*?(?:\*/|$)",
    ),
    "sparql": _notation(
        rf"[?$]\w+|<(?![?$=])[^\s<>]*>|[-+]?{_NUMBER}|@[\w-]+|[\w:](?:(?:[-\w:.%]|\\\S)*(?:[-\w:%]|\\\S))?[*+]?"
        r"|[<>!]=|&&|\|\||\^\^",
        _sparql_spaced,
        brackets="(){}[]",
        comment=r"#[^\n]*",
    ),
    "json": _notation(
        r'[^\s{}\[\],:"]+', lambda a, b: a in (",", ":") or not {a, b} & set("{}[],:"), "{}[]", '"', _DOUBLE
    ),
    # For a user's own formalism, whose spaces may matter. An apostrophe inside a word opens no string.
    "generic": _notation(r"\s+|\w+(?:'\w+)*", None, brackets="()[]{}"),
    "text": _notation(r"\s+|\S+", None, brackets="", quotes=""),
}
