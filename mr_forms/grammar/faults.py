"""One message for a grammar that does not compile, with the file and line that lark seldom names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import lark
from lark.load_grammar import TERMINALS, load_grammar

from mr_forms.errors import FormError, MrkitError, shorten
from mr_forms.grammar.files import Files

# A grammar's own tokens. A name in a string, a pattern or a comment is no use of that name.
_TOKEN = re.compile("|".join([*(f"(?:{TERMINALS[kind]})" for kind in ("COMMENT", "STRING", "REGEXP")), r"\w+|\.\."]))
_SYNTAX = 'Write `rule: "keyword" TERMINAL`, with each name in one case, straight double quotes, and brackets closed.'
_EMPTY_MATCH = "a terminal can match no characters"
_FIXES = {
    "not defined": "Define it, import it, or correct its name.",
    "defined more than once": "Join the definitions with |, or rename one.",
    "Rules defined twice": "Two of its alternatives can be the same, so leave one out.",
    _EMPTY_MATCH: "Let it match at least one, and write ? where a rule uses it.",
}


def fault_in(name: str, files: Files, error: Exception) -> MrkitError:
    if syntax := next((own for own in (error, error.__context__) if isinstance(own, lark.UnexpectedInput)), None):
        # The file that lark read last is the one that it could not parse.
        name, text = list(files.texts.items())[-1]
        position = min(syntax.pos_in_stream or 0, len(text.rstrip()))
        found = re.match(r"\w+|\S", text[position:])
        return _placed(files, name, position, f"unexpected {found[0] if found else 'end of line'}", _SYNTAX)
    reason, wanted = _reason_and_names(error)
    hint = next((fix for words, fix in _FIXES.items() if words in reason), None)
    if place := next(_places(files, wanted, reason == _EMPTY_MATCH), None):
        return _placed(files, *place, reason, hint)
    return MrkitError(f"{files.path(name)}: not a valid Lark grammar: {shorten(reason, 200)}")


def _reason_and_names(error: Exception) -> tuple[str, list[str]]:
    """What is wrong, and the tokens of the grammar that it may be about."""
    if isinstance(error, OSError):
        reason = f"lark has no {error.filename}. Put a full stop before the name of a file of your own"
        return reason, [Path(error.filename).stem]
    if isinstance(error, re.error):
        return f"a regular expression is malformed: {error.msg}", []
    if isinstance(error, lark.exceptions.VisitError) and error.rule == "range":
        return "a range must go from one character to another", [".."]
    if any(isinstance(part, SyntaxError) for part in error.args):
        return "a backslash begins no whole escape", []
    if "zero-width" in (message := str(error.args[0] if error.args else error)):
        return _EMPTY_MATCH, [terminal.name for terminal in error.args[1:]]
    reason = " ".join(message.split("\n\n")[0].split())
    return reason, [*re.findall(r"['`<(]+(\w+)", reason), *reason.split()[1:2]]


def _placed(files: Files, name: str, position: int, reason: str, hint: str | None) -> FormError:
    text = files.texts[name]
    error = FormError(f"not a valid Lark grammar: {reason}", text, position)
    error.path, error.line, error.hint = str(files.path(name)), text.count("\n", 0, position) + 1, hint
    return error


def _places(files: Files, wanted: list[str], matches_nothing: bool) -> Iterator[tuple[str, int]]:
    """Each a file's name and a position in it, the likeliest first."""
    tokens = [(name, token) for name, text in files.texts.items() for token in _TOKEN.finditer(text)]
    literals = [(name, token) for name, token in tokens if re.match('"|/(?!/)', token[0])]
    found = [(name, token) for name, token in literals if _least_width(token[0]) is None]
    for own in wanted:
        uses = [(name, token) for name, token in tokens if token[0] == own.rpartition("__")[2]]
        found += [(name, token) for name, token in uses if re.match(r"(\.\d+)?\s*:", token.string[token.end() :])][-1:]
        found += uses
    found += [(name, token) for name, token in literals if matches_nothing and not _least_width(token[0])]
    return ((name, token.start()) for name, token in found)


def _least_width(literal: str) -> int | None:
    """The length of the shortest text that a string or a pattern matches. None if it does not compile, even alone."""
    try:
        [terminal], *_ = load_grammar(f"start: {literal}", "", [], False)[0].compile(["start"], set())
        re.compile(terminal.pattern.to_regexp())
        return int(terminal.pattern.min_width)
    except Exception:  # lark lets errors of `re`, and its own assertions, through
        return None
