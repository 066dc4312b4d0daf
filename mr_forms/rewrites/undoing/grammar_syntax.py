"""A grammar's forms as rewrites see them: as lists, in which conjunctions, variables and values are plain to see.

    find "ash" and size(x1)   is   find ( &:… ( "\\"ash\\"" ) ( size \\( $variable:x1 \\) ) )

The token after a conjunction's bracket holds its name, and what stood before, between and after its operands.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from mr_forms.notation import DOUBLE_QUOTED, Notation
from mr_forms.rewrites.undoing.derivation import Derivation, Parts, Production, Terminal, conjunction_at, unwrapped
from mr_forms.rewrites.undoing.earley import EarleyParser
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, nest
from mr_forms.rewrites.undoing.form_structure import GRAMMAR, Structure, Syntax

CONJUNCTION_SIGN, VARIABLE_SIGN = "&", "$"
NUMBERED_NAME = re.compile(r"(.*?)(\d{1,9})(\D*)", re.DOTALL)
_LISTS = Notation("lists", words=r"\S+", head="after", quotes='"', strings=DOUBLE_QUOTED, names='[^"].*')
# A token of the form that starts with one of these gets a backslash.
_SIGNS = '()&$"=\\'

Gaps = list[list[str]]


class FormPiece(NamedTuple):
    text: str
    # Tokens of one kind are spaced alike. Each keyword and mark is a kind, and another one between operands.
    kind: str


class ConjunctionLayout(NamedTuple):
    """How the rows write a conjunction. If they nest it, each inner pair has an `opening` and a `closing`."""

    before: list[str]
    separator: list[str]
    after: list[str]
    opening: list[str]
    closing: list[str]
    nests_left: bool
    # Whether a single operand needs nothing around it.
    is_bare_alone: bool

    def gaps(self, operands: int) -> Gaps:
        before, separator, after, opening, closing, nests_left, is_bare_alone = self
        inner = operands - 2
        if inner < 0:
            return [[], []] if is_bare_alone else [before, after]
        if nests_left:
            return [before + opening * inner, separator, *[closing + separator] * inner, after]
        return [before, *[separator + opening] * inner, separator, closing * inner + after]


class _ListReader:
    def __init__(self, grammar: Mapping[str, Any]) -> None:
        self.parser = EarleyParser(grammar)
        self.tokens = lru_cache(maxsize=1 << 13)(self._tokens)

    def _tokens(self, form: str) -> tuple[str, ...]:
        return tuple(self._node(self.parser.derive(form.strip())))

    def _node(self, node: Derivation, is_operand: bool = False) -> list[str]:
        source, mark = node.source, node.mark
        if isinstance(source, Production) and source.instead_of and not is_operand:
            inside = unwrapped([node])[1][0].source
            if not (isinstance(inside, Production) and inside.conjunction):
                return self._conjunction(source.instead_of, [[node]], [[], []])
        if mark == "variable" and node.end:
            return [f"{VARIABLE_SIGN}{source.name}:{node.text}"]
        if mark == "value" and node.end:
            return ['"' + _LISTS.escape(node.text, '"') + '"']
        if isinstance(source, Terminal):
            return ["\\" * (node.text[0] in _SIGNS) + node.text]
        if not ((found := conjunction_at(node)) and found.operands):
            return self._parts(node.children, is_operand)
        if all(_is_fixed(leaf) for part in found.before + found.after for leaf in part.leaves()):
            return self._conjunction(found.name, found.operands, found.gaps)
        # Other rewrites must see what a rule holds beside its operands, such as a variable that it binds.
        first, *between, last = found.gaps
        gaps = [first[len(found.before) :], *between, last[: len(last) - len(found.after)]]
        conjunction = self._conjunction(found.name, found.operands, gaps)
        return self._parts(found.before) + conjunction + self._parts(found.after)

    def _parts(self, parts: Sequence[Derivation], is_operand: bool = False) -> list[str]:
        return [token for part in parts for token in self._node(part, is_operand and len(parts) == 1)]

    def _conjunction(self, name: str, operands: list[Parts], gaps: list[Parts]) -> list[str]:
        texts = [[leaf.text for part in gap for leaf in part.leaves()] for gap in gaps]
        lists = [token for operand in operands for token in ["(", *self._parts(operand, is_operand=True), ")"]]
        return ["(", f"{CONJUNCTION_SIGN}:{json.dumps([name, texts])}", *lists, ")"]


def _is_fixed(leaf: Derivation) -> bool:
    return isinstance(leaf.source, Terminal) and (leaf.source.is_literal or leaf.source.is_spacing)


@lru_cache(maxsize=8)
def _list_reader(grammar: str) -> _ListReader:
    return _ListReader(json.loads(grammar))


def name_and_gaps(token: str) -> tuple[str, Gaps] | None:
    """Those of a conjunction, if the token opens one."""
    if not token.startswith(CONJUNCTION_SIGN):
        return None
    name, gaps = json.loads(token[2:])
    return name, gaps


class GrammarSyntax(Syntax):
    @cached_property
    def _reader(self) -> _ListReader:
        return _list_reader(json.dumps(self.structure.grammar))

    @cached_property
    def _literals(self) -> frozenset[str]:
        return frozenset(self.structure.grammar["literals"])

    def split(self, form: str) -> list[str]:
        try:
            return list(self._reader.tokens(form))
        except RecursionError:
            raise RestoreError("the form is nested too deeply") from None

    def join(self, tokens: Sequence[str]) -> str:
        """The form, spaced as the rows are."""
        pieces, spacing = list(self.pieces(nest(tokens, self.notation))), self.structure.writing["spacing"]
        usual = self.structure.grammar["space"]
        rest = [spacing.get(f"{left.kind} {right.kind}", usual) + right.text for left, right in pairwise(pieces)]
        return "".join([piece.text for piece in pieces[:1]] + rest)

    def pieces(self, items: Items) -> Iterator[FormPiece]:
        """The form's own tokens."""
        for item in items:
            if isinstance(item, str):
                yield self._piece(item)
            elif isinstance(item[1], str) and (found := name_and_gaps(item[1])):
                yield from self._conjunction_pieces(*found, item[2:-1])
            else:
                yield from self.pieces(item[1:-1])

    def _piece(self, token: str) -> FormPiece:
        if token[0] == VARIABLE_SIGN:
            return FormPiece(token.partition(":")[2], "")
        if token[0] == '"':
            return FormPiece(self.notation.unquote(token), "")
        text = token.removeprefix("\\")
        return FormPiece(text, text if text in self._literals or not any(map(str.isalnum, text)) else "")

    def _conjunction_pieces(self, name: str, gaps: Gaps, operands: Items) -> Iterator[FormPiece]:
        if len(gaps) != len(operands) + 1:
            if name not in self.structure.writing["layouts"]:
                raise RestoreError(f"no row shows how '{name}' joins its operands")
            gaps = ConjunctionLayout(*self.structure.writing["layouts"][name]).gaps(len(operands))
        for index, gap in enumerate(gaps):
            yield from (FormPiece(text, f"{name}:{text}") for text in gap)
            yield from self.pieces(operands[index : index + 1])

    def is_head(self, tokens: Sequence[str], index: int) -> bool:
        return False

    def renumber(self, tokens: Sequence[str]) -> list[str]:
        """A name with a number keeps the rest of its spelling. Any other becomes the next that the rows use."""
        naming, renamed = self.structure.writing["variables"], list(tokens)
        names: dict[str, str] = {}
        counts: Counter[tuple[str, str] | None] = Counter()
        for index, token in self.variables(tokens):
            kind, _, old = token.partition(":")
            if old not in names and (numbered := NUMBERED_NAME.fullmatch(old)):
                stem = None if naming["count_together"] else (numbered[1], numbered[3])
                names[old] = f"{numbered[1]}{naming['first'] + counts[stem]:0{naming['digits']}}{numbered[3]}"
                counts[stem] += 1
            elif old not in names:
                if not (free := [name for name in naming["names"].get(kind, ()) if name not in names.values()]):
                    return list(tokens)
                names[old] = free[0]
            renamed[index] = f"{kind}:{names[old]}"
        return renamed


def syntax_of(notation: Notation, structure: Structure) -> Syntax:
    return GrammarSyntax(_LISTS, structure) if structure.family == GRAMMAR else Syntax(notation, structure)
