"""Lines to records, where a form may go on over several lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from mr_forms import Formalism
from mr_forms.notation import CLOSER

_CLAUSES = "from|where|join|on|using|and|or|having|limit|offset|union|intersect|except|set|values|when|then|else|end"
_GOES_ON = re.compile(
    rf"\s*(?:(?:{_CLAUSES}|inner|left|right|full|cross|natural|(?:group|order)\s+by)\b|[,;(){{]|--)", re.IGNORECASE
)
_UNFINISHED = re.compile(
    r"(?:\b(?:select|distinct|from|where|and|or|by|on|join|union|all|intersect|except|as|having|limit|in|case|ask)"
    r"|[,=<>+])\s*$",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"\s*(?:--|/\*.*\*/\s*$|(?:prefix|base)\b[^{]*$)", re.IGNORECASE)
_STATEMENT = re.compile(r"\s*(?:select|with|insert|update|delete|ask|prefix)\b", re.IGNORECASE)
# How many lines an open bracket alone may gather. It bounds the search that a missing bracket causes.
_REACH = 300


def has_cells(line: str) -> bool:
    return "\t" in line.strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class Joiner:
    """Finds where each form ends. A malformed form never swallows the forms after it."""

    def __init__(self, lines: Sequence[str], formalism: Formalism | None, tabbed: bool) -> None:
        self.lines = lines
        self.formalism = formalism
        self.tabbed = tabbed
        self.notation = (formalism or Formalism).notation
        self.is_query = self.notation.has_clauses

    def records(self) -> Iterator[tuple[int, str, str]]:
        """The index of each record's first line, that line, and the further lines of its form."""
        start = 0
        while start < len(self.lines):
            end = self._end(start) if self.lines[start].strip() else start + 1
            yield start, self.lines[start], "".join("\n" + line for line in self.lines[start + 1 : end])
            start = end

    def _end(self, start: int) -> int:
        first = self.lines[start].rstrip().rpartition("\t")[2] if self.tabbed else self.lines[start]
        form, depth, unglued = [first], self._depth(first), 0
        for line in self._following(start):
            glued = self.is_query and self._is_glued(form, line)
            unglued += not glued and not _indent(line)
            if not glued and (depth <= 0 or unglued > _REACH or self._restarts(first, line, self.lines[start])):
                break
            form.append(line)
            depth += self._depth(line)
        if len(form) == 1 or (self.formalism.reads("\n".join(form)) if self.formalism else depth == 0):
            return start + len(form)
        # The form is malformed. Keep with it only the lines that cannot start another.
        end = start + 1
        while end < start + len(form) and self._cannot_start(self.lines[end], self.lines[start]):
            end += 1
        return end

    def _following(self, start: int) -> Iterator[str]:
        for index in range(start + 1, len(self.lines)):
            line = self.lines[index]
            if not line.strip() or (self.tabbed and has_cells(line)):
                return
            yield line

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
        if _GOES_ON.match(line) and not _PREAMBLE.match(line):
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
