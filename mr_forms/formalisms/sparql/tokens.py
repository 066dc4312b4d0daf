"""SPARQL's notation, and the terminals of the standard that each of its tokens stands for."""

from __future__ import annotations

import re
from functools import lru_cache
from importlib import resources

from mr_forms.errors import shorten
from mr_forms.notation import ANY, DOUBLE_QUOTED, NUMBER, Notation

GRAMMAR = resources.files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
KEYWORDS = frozenset(re.findall(r'"([A-Z]+)"', GRAMMAR))

# The characters of names. `\w` lacks many, such as the vowel signs of Indic scripts, so these list what is none.
_NEVER = r"\s\x00-,/;-@\[-^`{-\xb6\xb8-\xbf\xd7\xf7\u037e\u2000-\u200b\u200e-\u203e\u2041-\u206f\u2190-\u2bff"
_CHARACTER = rf"[^-.:{_NEVER}]"
_LETTER = rf"(?![0-9_\xb7\u0300-\u036f\u203f\u2040]){_CHARACTER}"
_CODE_POINT = r"\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}"

_TAIL = rf"(?:\.*+[^.:{_NEVER}])*"
_LOCAL_ESCAPE = r"%[0-9A-Fa-f]{2}|\\[-_~.!$&'()*+,;=/?#@%]"
_LOCAL = rf"(?![-.])(?:\.*+(?:[^.{_NEVER}]|{_LOCAL_ESCAPE}))+"
_NAMESPACE = rf"(?:{_LETTER}{_TAIL})?:"
_BARE = rf"(?![0-9]){_CHARACTER}{_TAIL}"
_IRI = r"<[^\x00- <>\"{}|^`\\]*>"
_FRACTION = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+]?[0-9]+|[0-9]*\.[0-9]+"

# A token of the notation may hold more than one terminal: `knows+` is a name and a mark.
_WORDS = (
    rf"[?$](?:{_CHARACTER}|{_CODE_POINT})+",
    rf"<(?:[^\x00- <>\"{{}}|^`\\]|{_CODE_POINT})*>",
    rf"[-+]?(?:\d+\.[eE][-+]?\d+|{NUMBER})",
    r"@[\w-]+",
    r"(?i:select|distinct|reduced|describe)(?=\*)|(?:true|false)(?=\.)",
    rf"(?:[^-.{_NEVER}]|{_CODE_POINT})(?:\.*+(?:[^.{_NEVER}]|%|\\\S))*(?:\*|\+(?!\.?\d))?",
    r"[<>!]=|&&|\|\||\^\^",
)
_LONG_STRINGS = [rf"{mark * 3}(?:{mark}{{0,2}}(?:[^{mark}\\]|\\.))*{mark * 3}" for mark in "'\""]
_NO_KEYWORD = rf"(?!(?:a|(?i:{'|'.join(sorted(KEYWORDS))}))$|(?:true|false)\.)"

NOTATION = Notation(
    "sparql",
    words="|".join(_WORDS),
    brackets="(){}[]",
    comment=r"#[^\n\r]*",
    tight=((r"[(/|^]|\^\^", ANY), (ANY, r"[),/|]|\^\^|@.*")),
    strings="|".join([*_LONG_STRINGS, r"'(?:[^'\\]|\\.)*'", DOUBLE_QUOTED]),
    bare=rf"[-+]?(?:{_FRACTION}|[0-9]+)|{_IRI}|{_NO_KEYWORD}(?:{_NAMESPACE}{_LOCAL}|{_BARE})",
    value_quote='"',
    has_clauses=True,
)

_TERMINALS = {
    "VARIABLE": rf"[?$]{_CHARACTER}+",
    "IRI": _IRI,
    "BLANK": rf"_:{_CHARACTER}{_TAIL}",
    "PREFIXED": _NAMESPACE + _LOCAL,
    "NAMESPACE": _NAMESPACE,
    "BARE": _BARE,
    "SIGNED": rf"[-+](?:{_FRACTION}|[0-9]+)",
    "FRACTION": _FRACTION,
    "INTEGER": r"[0-9]+",
    "LANGUAGE": r"@[A-Za-z]+(?:-[A-Za-z0-9]+)*",
    "MARK": r"[<>!]=|&&|\|\||\^\^|.",
}
_TERMINAL = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TERMINALS.items()), re.DOTALL)
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))


class TokenError(Exception):
    """Says what is wrong with one token."""


@lru_cache(maxsize=1 << 14)
def terminals(token: str) -> tuple[tuple[str, str], ...]:
    """The kind and the text of each terminal in a token. A keyword or a mark is its own kind.

    >>> terminals("foaf:knows+"), terminals("where")
    ((('PREFIXED', 'foaf:knows'), ('+', '+')), (('WHERE', 'where'),))
    """
    if token[0] in NOTATION.quotes:
        return (("STRING", _string(token)),)
    decoded = re.sub(_CODE_POINT, _unescape, token)
    return tuple(_terminal(match.lastgroup or "", match[0]) for match in _TERMINAL.finditer(decoded))


def _terminal(kind: str, text: str) -> tuple[str, str]:
    if kind == "VARIABLE":
        return kind, "?" + text[1:]
    if kind == "MARK" or text == "a":
        return text, text
    if kind == "BARE" and text.lower() in ("true", "false"):
        return "BOOLEAN", text
    if kind == "BARE" and text.isascii() and text.upper() in KEYWORDS:
        return text.upper(), text
    return kind, text


def _string(token: str) -> str:
    marks = 3 if token.startswith(token[0] * 3) else 1
    if marks == 1 and ("\n" in token or "\r" in token):
        raise TokenError("this string holds a line break: write it as \\n, or put the string in triple quotes")
    return re.sub(rf"{_CODE_POINT}|\\.", _unescape, token[marks:-marks], flags=re.DOTALL)


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if len(escape) == 2:
        if escape[1] not in _ESCAPED:
            raise TokenError(f"'{shorten(escape)}' is no escape: write a backslash as \\\\")
        return _ESCAPED[escape[1]]
    code = int(escape[2:], 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise TokenError(f"'{escape}' is no character")
    return chr(code)
