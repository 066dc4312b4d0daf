"""From a grammar's files to lark's parsers, which give whole derivations."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import lark
from lark.grammar import NonTerminal, Rule, RuleOptions
from lark.load_grammar import Grammar, load_grammar

from mr_forms.errors import FormError, MrkitError
from mr_forms.grammar.faults import fault_in
from mr_forms.grammar.files import Files
from mr_forms.grammar.operands import with_conjunctions
from mr_forms.grammar.symbols import Rules
from mr_forms.rewrites.undoing.derivation import Derivation


class _Uninlined(Grammar):
    """A compiled grammar in which lark drops no token, inlines no rule, and names each node by its rule's index."""

    def __init__(self, terminals: Sequence[Any], rules: Sequence[Rule], ignored: Sequence[str]) -> None:
        def renamed(symbol: Any) -> Any:
            return symbol if symbol.is_term or not symbol.name.startswith("_") else NonTerminal(f"+{symbol.name}")

        self.compiled: tuple[Sequence[Any], list[Rule], Sequence[str]] = terminals, [], ignored
        for index, rule in enumerate(rules):
            options = RuleOptions(keep_all_tokens=True, priority=rule.options.priority)
            expansion = [*map(renamed, rule.expansion)]
            self.compiled[1].append(Rule(renamed(rule.origin), expansion, rule.order, str(index), options))

    def compile(self, start: Any, terminals_to_keep: Any) -> Any:
        return self.compiled


class Parser:
    def __init__(self, name: str, files: Files) -> None:
        try:
            grammar, _ = load_grammar(files.read(name), name, [files.load_import], False)
            compiled = grammar.compile(["start"], set())
            if not any(rule.origin.name == "start" for rule in compiled[1]):
                raise MrkitError(f"{files.path(name)} has no rule named 'start', where reading begins.")
            self._earley = lark.Lark(_Uninlined(*compiled), parser="earley", maybe_placeholders=False)
        except MrkitError:
            raise
        except Exception as error:  # lark lets errors of `re`, and its own assertions, through
            raise fault_in(name, files, error) from None
        self.rules = Rules(*compiled)
        self.productions, self.bare_alone = with_conjunctions(self.rules)
        # lark would call a "(" LPAR, which the grammar's author never wrote.
        self._written = {
            own.name: f'"{own.pattern.value}"' if own.pattern.type == "str" else own.user_repr() for own in compiled[0]
        }
        try:
            self._lalr: lark.Lark | None = lark.Lark(_Uninlined(*compiled), parser="lalr", maybe_placeholders=False)
        except lark.LarkError:
            self._lalr = None

    def to_data(self) -> dict[str, Any]:
        """All that the way back from a rewrite needs in order to read forms without lark."""
        rules = self.rules
        ignores_spaces = any(re.fullmatch(pattern, " ") for pattern in rules.ignored)
        data = {"productions": self.productions, "terminals": rules.terminals, "ignored": rules.ignored}
        data |= {"literals": sorted({*rules.literals.values()}), "bare_alone": self.bare_alone}
        return dict(json.loads(json.dumps(data | {"space": " " * ignores_spaces})))

    def derive(self, text: str) -> Derivation:
        """Without recursion, since lark nests the items of a repetition."""
        nodes = [self._parse(text)]
        for node in nodes:
            nodes += [child for child in node.children if isinstance(child, lark.Tree)]
        derived: dict[int, Derivation] = {}

        def part(symbol: str | int, child: Any) -> Derivation:
            if isinstance(symbol, str):
                return derived[id(child)]
            return Derivation(self.rules.terminals[symbol], text, child.start_pos, child.start_pos + len(child))

        for node in reversed(nodes):
            production = self.productions[int(node.data)]
            derived[id(node)] = Derivation.of(production, list(map(part, production.symbols, node.children)))
        return derived[id(nodes[0])]

    def _parse(self, text: str) -> lark.ParseTree:
        # LALR is many times faster, but rejects forms that need more than one token of lookahead.
        if self._lalr:
            try:
                return self._lalr.parse(text)
            except lark.UnexpectedInput:
                pass
        try:
            return self._earley.parse(text)
        except lark.UnexpectedEOF:
            raise FormError("the form ends too early", text, len(text)) from None
        except lark.UnexpectedInput as error:
            allowed = sorted(self._written.get(name, name) for name in getattr(error, "allowed", None) or ())
            reason = f"expected {', '.join(allowed) or 'the end of the form'}"
            raise FormError(reason, text, error.pos_in_stream or 0) from None
