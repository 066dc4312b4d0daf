"""Prolog goals: `answer(A,(river(A),loc(A,B),const(B,stateid(ohio))))`."""

from __future__ import annotations

import re
from itertools import count
from string import ascii_uppercase

from mr_forms.formalism import Formalism
from mr_forms.formalisms._notations import TIGHT_CALLS, word_without
from mr_forms.logic.formulas import Question
from mr_forms.logic.from_prolog import from_prolog
from mr_forms.logic.predicates import Predicates
from mr_forms.meanings import normalise_number, string
from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_structure import GOALS, Structure
from mr_forms.scanner import END, Scanner
from mr_forms.tree import Tree, infix, is_number, value, variable

_NOTATION = Notation(
    "prolog",
    words=r"\\\+|->|:-|[=<>\\]+|" + word_without(r"(),;\[\]=<>\\"),
    brackets="()[]",
    tight=TIGHT_CALLS,
    head="before",
    # Corpora leave `c++` and `client/server` unquoted.
    bare=r"-?\w+(?:[-/.']\w+)*[+#]*",
    value_quote="'",
)
# Finer than the notation's own tokens, which keep `c++` whole for copying: here `X+1` is arithmetic.
_TOKEN = re.compile(
    rf"""({_NOTATION.strings}|['"].*|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)|\w+(?:'\w+)*"""
    r"|\\\+|->|:-|=:=|=\\=|\\==?|==|=<|>=|\S)",
    re.DOTALL,
)
_COMPARISONS = ["=", "\\=", "==", "\\==", "=:=", "=\\=", "<", ">", "=<", ">=", "is"]
_PRECEDENCE = {":-": 1200, ";": 1100, "->": 1050, ",": 1000, **dict.fromkeys(_COMPARISONS, 700)}
_PRECEDENCE |= {"+": 500, "-": 500, "*": 400, "/": 400, "mod": 400}
_ARGUMENT = 999


class _Scanner(Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text, _NOTATION, _TOKEN)
        # The indices of the tokens read as variables. Their text cannot tell them from a value such as `Dell`.
        self.variables: set[int] = set()


class _MeaningScanner(_Scanner):
    def string(self) -> Tree:
        return string(self.take(), _NOTATION)


def _term(scanner: _Scanner, limit: int) -> Tree:
    left = _operand(scanner)
    while (precedence := _PRECEDENCE.get(operator := scanner.peek(), limit + 1)) <= limit:
        operands = [left]
        while scanner.accept(operator):
            operands.append(_term(scanner, precedence - 1))
        left = infix(operator, operands) if operator in (",", ";") else Tree(operator, tuple(operands))
    return left


def _operand(scanner: _Scanner) -> Tree:
    if scanner.at_string():
        return scanner.string()
    if scanner.accept("("):
        inner = _term(scanner, 1200)
        scanner.expect(")")
        return inner
    if scanner.accept("["):
        return Tree("[]", () if scanner.accept("]") else _arguments(scanner, "[]", "]"))
    if scanner.accept("\\+"):
        return Tree("\\+", (_term(scanner, 900),))
    if scanner.accept("-"):
        return value("-" + scanner.take()) if is_number(scanner.peek()) else Tree("-", (_operand(scanner),))
    if not re.match(r"\w", scanner.peek()):
        raise scanner.unexpected("a term")
    name = scanner.take()
    if scanner.accept("("):
        return Tree(name, _arguments(scanner, name, ")"))
    if name == "_":
        return Tree(name)
    if name[0] != "_" and not name[0].isupper():
        return value(name)
    scanner.variables.add(scanner.index - 1)
    return variable(name)


def _arguments(scanner: _Scanner, functor: str, closer: str) -> tuple[Tree, ...]:
    children = [_term(scanner, _ARGUMENT)]
    while scanner.accept(","):
        children.append(_constant(scanner) if functor == "const" and len(children) == 1 else _term(scanner, _ARGUMENT))
    scanner.expect(closer, f"',' or '{closer}'")
    return tuple(children)


def _constant(scanner: _Scanner) -> Tree:
    """Under `const`, corpora write values bare even where Prolog would not: `Dell`, `c++`, `client/server`."""
    if scanner.at_string():
        return scanner.string()
    text = ""
    while scanner.peek() not in ("(", ")", "[", "]", ",", END) and not scanner.at_string():
        if text[-1:].isalnum() and scanner.peek()[0].isalnum():
            raise scanner.unexpected("',' or ')'")
        text += scanner.take()
    if not text:
        raise scanner.unexpected("a value")
    if not scanner.accept("("):
        return Tree(text) if text == "_" else value(text)
    children = [_constant(scanner)]
    while scanner.accept(","):
        children.append(_constant(scanner))
    scanner.expect(")", "',' or ')'")
    return Tree(text, tuple(children))


def _goal(scanner: _Scanner) -> Tree:
    tree = _term(scanner, 1200)
    scanner.accept(".")
    scanner.finish()
    if "(" not in scanner.tokens or not tree.children:
        raise scanner.error("a form needs a predicate with arguments", 0)
    return tree


def letter_variables(text: str) -> str:
    """The form with its variables named A, B, C and so on, by first appearance.

    >>> letter_variables("answer(_15,(job(_15),company(_15,C),const(C,Dell)))")
    'answer(A,(job(A),company(A,B),const(B,Dell)))'
    """
    scanner = _Scanner(text)
    _goal(scanner)
    indices, numbers = count(), dict[str, int]()

    def rename(token: re.Match[str]) -> str:
        if next(indices) not in scanner.variables:
            return token[0]
        laps, letter = divmod(numbers.setdefault(token[0], len(numbers)), len(ascii_uppercase))
        return f"{ascii_uppercase[letter]}{laps or ''}"

    return _TOKEN.sub(rename, text)


class Prolog(Formalism):
    name = "prolog"
    notation = _NOTATION
    conjunctions = frozenset({","})
    structure = Structure(GOALS, variable=r"[A-Z]\w*|_\w+", constant="const")

    def read(self, text: str) -> Tree:
        return _goal(_Scanner(text))

    def meaning(self, text: str) -> Tree:
        blanks = count()

        def normalise(node: Tree) -> Tree:
            """Each `_` is a variable of its own."""
            return variable(f"_ {next(blanks)}") if node == Tree("_") else normalise_number(node)

        return _goal(_MeaningScanner(text)).rebuild(normalise)

    def logic(self, tree: Tree, predicates: Predicates) -> Question:
        return from_prolog(tree, predicates)


FORMALISM = Prolog()
