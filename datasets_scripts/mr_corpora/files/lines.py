"""Lines to records, where a form may go on over several lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from mr_forms import Formalism
from mr_forms.notation import CLOSER, Notation

_CLAUSES = "from|where|join|on|using|and|or|having|limit|offset|union|intersect|except|set|values|when|then|else|end"
_GOES_ON = re.compile(
    rf"\s*(?:(?:{_CLAUSES}|inner|left|right|full|cross|natural|(?:group|order)\s+by)\b|[,;(){{])", re.IGNORECASE
)
_UNFINISHED = re.compile(
    r"(?:\b(?:select|distinct|from|where|and|or|by|on|join|union|all|intersect|except|as|having|limit|in|case|ask)"
    r"|[,=<>+])\s*$",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"\s*(?:prefix|base)\b[^{]*$", re.IGNORECASE)
_STATEMENT = re.compile(r"\s*(?:select|with|insert|update|delete|ask|prefix)\b", re.IGNORECASE)
# How many lines an open bracket alone may gather. It bounds the search that a missing bracket causes.
_REACH = 300
_END = "\0"


def has_cells(line: str) -> bool:
    return "\t" in line.strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def whole_comments(lines: Sequence[str], notation: Notation) -> list[str]:
    """The lines, of which those that one comment spans are made one. A comment that is never closed spans none."""
    comment = re.compile(notation.comment, re.DOTALL)
    text = "\n".join([*lines, _END])
    joined, start = [], 0
    while (end := text.find("\n", start)) >= 0:
        position = start
        while comment.search(text, position, end):
            *_, last = notation.pattern.finditer(text, position, end)
            whole = None if last[1] else comment.match(text, last.start())
            if whole is None or not end < whole.end() < len(text):
                break
            position, end = whole.end(), text.find("\n", whole.end())
        joined.append(text[start:end])
        start = end + 1
    return joined


def without_comments(line: str, notation: Notation) -> str:
    if not re.search(notation.comment, line, re.DOTALL):
        return line
    return notation.pattern.sub(lambda match: match[1] or " ", line).rstrip()


class Joiner:
    """Finds where each form ends. A malformed form never swallows the forms after it."""

    def __init__(self, lines: Sequence[str], formalism: Formalism | None, tabbed: bool) -> None:
        self.lines = lines
        self.formalism = formalism
        self.tabbed = tabbed
        self.notation = (formalism or Formalism).notation
        self.is_query = self.notation.has_clauses
        # What each line has of a form.
        self.code = [without_comments(self._last_cell(line), self.notation) for line in lines]

    def _last_cell(self, line: str) -> str:
        return line.rstrip().rpartition("\t")[2] if self._starts_row(line) else line

    def _starts_row(self, line: str) -> bool:
        return self.tabbed and has_cells(line)

    def records(self) -> Iterator[tuple[int, str, str]]:
        """The index of each record's first line, that line, and the further lines of its form."""
        start = 0
        while start < len(self.lines):
            has_form = bool(self.code[start].strip())
            end = self._end(start) if has_form else start + 1
            if has_form or self._starts_row(self.lines[start]):
                yield start, self.lines[start], "".join("\n" + line for line in self.lines[start + 1 : end])
            start = end

    def _end(self, start: int) -> int:
        first, end = self.code[start], start + 1
        form, depth, unglued = [first], self._depth(first), 0
        for index in self._following(start):
            line = self.code[index]
            glued = self.is_query and self._is_glued(form, line)
            unglued += not glued and not _indent(line)
            if not glued and (depth <= 0 or unglued > _REACH or self._restarts(first, line, self.lines[start])):
                break
            form.append(line)
            depth, end = depth + self._depth(line), index + 1
        written = "\n".join([self._last_cell(self.lines[start]), *self.lines[start + 1 : end]])
        if len(form) == 1 or (self.formalism.reads(written) if self.formalism else depth == 0):
            return end
        # The form is malformed. Keep with it only the lines that cannot start another.
        kept = start + 1
        for index in range(start + 1, end):
            if not self.lines[index].strip():
                break
            if self.code[index].strip():
                if not self._cannot_start(self.code[index], self.lines[start]):
                    break
                kept = index + 1
        return kept

    def _following(self, start: int) -> Iterator[int]:
        """The lines that could go on with a form, without comments. Only a query may have an empty line in it."""
        for index in range(start + 1, len(self.lines)):
            line = self.lines[index]
            if self._starts_row(line) or not (line.strip() or self.is_query):
                return
            if self.code[index].strip():
                yield index

    def _depth(self, line: str) -> int:
        brackets = self.notation.bracket_tokens
        if sum(line.count(bracket) * (1 if bracket in CLOSER else -1) for bracket in brackets) == 0:
            return 0
        return sum(1 if token in CLOSER else -1 for token in self.notation.split(line) if token in brackets)

    def _is_glued(self, form: list[str], line: str) -> bool:
        """Whether a query goes on in this line, though no bracket says so."""
        last = form[-1].rstrip()
        if self.notation.terminator and last.endswith(self.notation.terminator):
            return False
        if _GOES_ON.match(line):
            return True
        if _UNFINISHED.search(last[-40:]) or _PREAMBLE.match(last):
            return True
        if not _STATEMENT.match(line):
            return _indent(line) > _indent(form[0])
        return last.endswith(")") and self.formalism is not None and self._awaits_query("\n".join(form), self.formalism)

    @staticmethod
    def _awaits_query(form: str, formalism: Formalism) -> bool:
        return form.lstrip()[:6].lower().startswith(("with", "insert")) and not formalism.reads(form)

    def _restarts(self, first: str, line: str, opening_line: str) -> bool:
        """Whether the line begins as the form did, and so is the next one."""
        if self.is_query or _indent(line) > _indent(opening_line):
            return False
        return self.notation.split(line[:80])[:2] == self.notation.split(first[:80])[:2]

    def _cannot_start(self, line: str, opening_line: str) -> bool:
        goes_on = self.is_query and _GOES_ON.match(line) is not None
        return goes_on or _indent(line) > _indent(opening_line) or line.lstrip()[0] in ")]}"
