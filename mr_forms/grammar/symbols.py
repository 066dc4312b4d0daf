"""A grammar's rules and terminals as plain data, with what their names say of them."""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import lark

from mr_forms.rewrites.undoing.derivation import CONNECTIVES, Production, Terminal

Symbol = str | int
Symbols = tuple[Symbol, ...]

CONJUNCTIONS = frozenset({"and", "conjunction"})
_MARKS = ("value", "variable", "condition")
_PLAIN_WORDS = ("a", "A", "1", "abc", "ABC", "Abc")


def mark_in(name: str) -> str:
    last = name.lower().rpartition("_")[2]
    return last if last in _MARKS else ""


def names_conjunction(name: str) -> bool:
    """lark puts the name of its file before an imported rule's: `logic__and`."""
    return name.rpartition("__")[2].lstrip("_") in CONJUNCTIONS


class Rules:
    """The `productions` are in the order of lark's rules."""

    def __init__(self, terminals: Sequence[lark.lexer.TerminalDef], rules: Sequence[Any], ignored: Sequence[str]):
        patterns = {terminal.name: terminal.pattern for terminal in terminals}
        self.ignored = [patterns[name].to_regexp() for name in ignored]
        # A terminal has an entry for where lark drops it from a tree, and another for where it does not.
        uses = {(item.name, not item.filter_out): None for rule in rules for item in rule.expansion if item.is_term}
        indices = {use: index for index, use in enumerate(uses)}
        self.terminals = [_terminal(name, patterns.get(name), is_shown) for name, is_shown in uses]
        self.literals: dict[Symbol, str] = {
            index: patterns[name].value for (name, _), index in indices.items() if self.terminals[index].is_literal
        }
        # A pattern may stand where a literal does: `JOIN: "^" | "⊓"`.
        signs = {index for index, terminal in enumerate(self.terminals) if _is_sign(terminal)}
        self.keywords = self.literals.keys() | signs
        self.productions = []
        for rule in rules:
            name = str(rule.alias or rule.options.template_source or rule.origin.name)
            symbols = [
                indices[item.name, not item.filter_out] if item.is_term else item.name for item in rule.expansion
            ]
            is_inlined = bool(rule.options.expand1 and not rule.alias)
            own = Production(str(rule.origin.name), name, tuple(symbols), mark=mark_in(name), is_inlined=is_inlined)
            self.productions.append(own)
        self.alternatives: dict[Symbol, list[Production]] = defaultdict(list)
        for production in self.productions:
            self.alternatives[production.rule].append(production)
        self.spacing = self._made_of(lambda terminal: terminal.is_spacing)
        self.connectives = self._made_of(lambda terminal: terminal.is_spacing or _is_connective(terminal))
        self.connectives -= self.spacing

    def _made_of(self, is_such: Callable[[Terminal], bool]) -> set[Symbol]:
        """Such terminals, and the rules that lead to no others."""
        found: set[Symbol] = {index for index, terminal in enumerate(self.terminals) if is_such(terminal)}
        found |= set(self.alternatives)
        while others := {own.rule for own in self.productions if own.rule in found and not found >= {*own.symbols}}:
            found -= others
        return found

    def content(self, production: Production) -> Symbols:
        """Its symbols, but for spacing that the grammar spells out."""
        return tuple([symbol for symbol in production.symbols if symbol not in self.spacing])

    def opens(self, symbol: Symbol) -> bool:
        return self.literals.get(symbol, "").strip().endswith(("(", "[", "{"))

    def closes(self, symbol: Symbol) -> bool:
        return self.literals.get(symbol, "").strip().startswith((")", "]", "}"))


def _terminal(name: str, pattern: lark.lexer.Pattern | None, is_shown: bool) -> Terminal:
    if pattern is None:  # it is only declared
        return Terminal(name, "(?!)")
    matches = re.compile(pattern.to_regexp()).fullmatch
    is_literal = isinstance(pattern, lark.lexer.PatternStr)
    is_blank = pattern.value.isspace() if is_literal else any(map(matches, string.whitespace))
    # lark names a quoted keyword after its text, which marks nothing: "value" becomes VALUE.
    mark = mark_in(name) * is_shown
    is_spacing = is_blank and not mark and not any(map(matches, string.printable.strip()))
    return Terminal(str(name), pattern.to_regexp(), mark, is_literal, is_spacing, is_shown)


def _is_sign(terminal: Terminal) -> bool:
    """Whether lark drops it, or its pattern has no way to spell a name or a number."""
    spells = re.search(r"[^\W_]|\[\^|(?<!\\)\.", terminal.pattern.replace(r"\s", ""))
    return not terminal.mark and not (terminal.is_shown and spells)


def _is_connective(terminal: Terminal) -> bool:
    """Whether it can say "and", and is no name that might be spelled so."""
    matches = re.compile(terminal.pattern).fullmatch
    spellings = [way.format(word) for word in (*CONNECTIVES, "AND", "And") for way in ("{}", "{} ", " {} ")]
    return not terminal.mark and any(map(matches, spellings)) and not any(map(matches, _PLAIN_WORDS))
