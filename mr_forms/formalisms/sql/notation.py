"""SQL's notation. Dialects differ in how a string holds a quote mark or a backslash."""

from __future__ import annotations

from sqlglot import Dialect

from mr_forms.notation import ANY, NUMBER, Notation

# A bracket after one of these is no call.
_KEYWORDS = (
    "all|and|any|as|between|by|distinct|else|except|exists|from|having|in|intersect|is|join|like|not|on|or|over"
    "|select|set|some|then|union|using|values|when|where|with"
)
_QUOTES = "'\""


def sql_notation(dialect: str | None) -> Notation:
    tokenizer = Dialect.get_or_raise(dialect or "sqlite").tokenizer_class
    # Where a quote mark opens no string, it opens a name, in which it is doubled.
    of_strings = [quote for quote in _QUOTES if quote in tokenizer.QUOTES]
    backslashed = "".join(quote for quote in of_strings if "\\" in tokenizer.STRING_ESCAPES)
    doubled = "".join(quote for quote in _QUOTES if quote not in backslashed or quote in tokenizer.STRING_ESCAPES)
    return Notation(
        "sql",
        words=rf"`[^`]*`|(?<![\w)])-?{NUMBER}|[NnEeXxBb]'[^']*'|[:@$]?\w[\w$]*|<=>|->>?|[<>!=]=|<>|\|\||::|<<|>>",
        brackets="()[]",
        comment=r"--[^\n]*|/\*.*?(?:\*/|$)",
        tight=((r"[(\[.]|::", ANY), (ANY, r"[)\],;.]|::"), (rf"(?!(?i:{_KEYWORDS})$).*[^\W_]", r"\(")),
        strings="|".join(_string(quote, quote in backslashed) for quote in _QUOTES),
        backslashed=backslashed,
        doubled=doubled,
        names=r"""(?!['"]|[-.]*\d).*""",
        bare=r"-?(?:[0-9]+\.[0-9]+|\.[0-9]+|[0-9]+)(?:[eE][-+]?[0-9]+)?",
        value_quote="'",
        has_clauses=True,
        terminator=";",
    )


def _string(quote: str, has_backslashes: bool) -> str:
    character = rf"[^{quote}\\]|\\." if has_backslashes else f"[^{quote}]"
    return f"{quote}(?:{character}|{quote}{quote})*+{quote}"
