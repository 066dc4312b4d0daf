"""The parts that meanings are built from. Each normalises what can be written in many ways."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from mr_forms.notation import Notation
from mr_forms.tree import Tree, is_number, value

# The label of a conjunction. No name that a form writes can be it, since names hold no brackets.
AND = "(and)"

_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_LONGEST_PLAIN_NUMBER = 40


def plain_number(text: str) -> str:
    """A number's normal form, without rounding. Digits after a leading zero are a code, and stay as they are.

    >>> [plain_number(text) for text in ["6.0", "+.60e1", "-0", "0.10000000000000000001", "02134"]]
    ['6', '6', '0', '0.10000000000000000001', '02134']
    """
    if not is_number(text) or re.fullmatch(r"0\d+", text):
        return text
    try:
        number = Decimal(text)
    except InvalidOperation:  # an exponent of twenty digits
        return text
    if not number:
        return "0"
    style = "f" if abs(number.adjusted()) < _LONGEST_PLAIN_NUMBER else "e"
    digits, mark, exponent = format(number, style).partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent


def normalise_number(node: Tree) -> Tree:
    return node._replace(label=plain_number(node.label)) if node.is_value and node.type == "number" else node


def string(token: str, notation: Notation) -> Tree:
    r"""The value of a string. Unlike `Notation.unquote`, it tells a line break, `\n`, from a backslash and an n."""
    quote = token[0]
    if quote not in notation.backslashed:
        return value(notation.unquote(token), quoted=True)

    def decode(escape: re.Match[str]) -> str:
        mark = escape[0][1:]
        return chr(int(mark[1:], 16)) if len(mark) > 1 else _CONTROLS.get(mark, mark)

    text = re.sub(rf"\\(?:[\\'\"/ntrbf]|u[0-9a-fA-F]{{4}})|{quote}{quote}", decode, token[1:-1])
    # JSON escapes a character such as an emoji in two halves.
    return value(text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass"), quoted=True)


def call(name: str, arguments: Iterable[Tree]) -> Tree:
    """A name applied to arguments, which even without any is not the bare name."""
    return Tree(f"{name}()", tuple(arguments))


def conjunction(name: str, operands: Iterable[Tree]) -> Tree:
    """One `AND` node over all the operands, however they were nested under this name."""
    tag = Tree(f"({name}")
    flat = [tag]
    for operand in operands:
        flat += operand.children[1:] if operand.children[:1] == (tag,) else [operand]
    return Tree(AND, tuple(flat))
