"""Calls as written, in one kind of tree from two readers: Python's own, and a looser one for what Python refuses.

A call's label ends in `()`, and a keyword's in `=`. A dictionary holds `:` nodes, each over a key and its value.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable
from decimal import Decimal

from mr_forms.formalisms._notations import TIGHT_CALLS
from mr_forms.meanings import call, plain_number, string
from mr_forms.notation import ANY, DOUBLE_QUOTED, SINGLE_QUOTED, Notation
from mr_forms.scanner import END, Scanner
from mr_forms.tree import Tree, is_number, value

LIST, TUPLE, SET, DICTIONARY, MEMBER = "[]", "(,)", "{,}", "{}", ":"

_STRINGS = r"'''(?:[^\\]|\\.)*?'''|" + r'"""(?:[^\\]|\\.)*?"""|' + f"{SINGLE_QUOTED}|{DOUBLE_QUOTED}"
_STRING_PREFIX = r"(?:[rR][bB]?|[bB][rR]?|[uU])"
_CONSTANT = r"(?:-?[\d.]+|True|False|None)"
# In a word, `{city}` is a placeholder, and a colon joins its parts, as in `10:30`.
_PLACEHOLDER = r"\{(?!True|False|None)[^\W\d]\w*\}"
_WORD_START = rf"""[^\s(),\[\]={{}}:'"]|{_PLACEHOLDER}|(?<![)'"]):(?!{_CONSTANT})(?=[^\W\d])"""
_WORD_REST = rf"""[^\s(),\[\]={{}}:"]|{_PLACEHOLDER}|:(?!['"(\[{{]|\s+[^\s,)\]])"""

NOTATION = Notation(
    "term",
    words="|".join(
        [
            # A string's prefix, but not the start of a word such as `b'day`.
            _STRING_PREFIX + r"""(?="|'{3}|'(?:[^'\\]|\\.)*'(?:\s*[,)\]}:]|\s+[rRbBuU]*['"]|\s+#))""",
            # The key in `{1:2}`, known by the brace that follows.
            rf"""{_CONSTANT}(?=:(?:[^(){{}}='"]|'[^']*'|"[^"]*"){{0,100}}\}})""",
            f"(?:{_WORD_START})(?:{_WORD_REST})*",
        ]
    ),
    brackets="()[]{}",
    # `#fff` as an argument is a word. A backslash may continue a line.
    comment=r"(?<![=(\[])#(?: [^\n]*|[^\n,)\]#]*(?=\n|$))|\\\r?\n",
    tight=(*TIGHT_CALLS, (r"\{", ANY), (ANY, r"[}:]"), (_STRING_PREFIX, "['\"].*")),
    strings=_STRINGS,
    head="before",
    key_mark=":",
    bare=r"-?\w+(?:\.\w+)*",
    value_quote='"',
)


def read_calls(text: str) -> Tree:
    try:
        return _PythonReader(text.strip()).form()
    except _NotPythonError:
        scanner = Scanner(text, NOTATION)
    if scanner.peek(1) != "(" and scanner.peek() != "[":
        raise scanner.error("a form starts with a name and '('")
    tree = _argument(scanner)
    scanner.finish()
    return tree


def _word(word: str) -> Tree:
    if word.lower() in ("true", "false"):
        return value(word, "boolean")
    leaf = value(word)
    return Tree(word) if leaf.type == "string" else leaf


class _NotPythonError(Exception):
    """The text is not Python, or it holds an expression that is no literal, name or call."""


class _PythonReader:
    def __init__(self, text: str) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):  # of escapes such as "\d"
                self.root = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            raise _NotPythonError from None
        self.lines = text.encode().splitlines()

    def form(self) -> Tree:
        if not isinstance(self.root, ast.Call | ast.List):
            raise _NotPythonError
        return self.convert(self.root)

    def convert(self, node: ast.expr | None) -> Tree:
        match node:
            case ast.Call():
                return self.call(node)
            case ast.Name() | ast.Attribute():
                return _word(_dotted_name(node))
            case ast.List(items) | ast.Tuple(items):
                return Tree(LIST if isinstance(node, ast.List) else TUPLE, self.each(items))
            case ast.Set([ast.Name(name)]) if self.written(node) == f"{{{name}}}":
                return Tree(f"{{{name}}}")
            case ast.Set(items):
                return Tree(SET, self.each(items))
            case ast.Dict(keys, items):
                pairs = zip(keys, items, strict=True)
                return Tree(DICTIONARY, tuple([Tree(MEMBER, tuple(map(self.convert, pair))) for pair in pairs]))
            case ast.Constant(str(text)):
                return value(text, quoted=True)
            case ast.Constant(bytes(data)):
                return value(repr(data), "bytes")
            case ast.Constant() if not _is_numeric(node):
                return _word(self.written(node))
        return value(self.number(node), "number")

    def each(self, nodes: list[ast.expr]) -> tuple[Tree, ...]:
        items: list[Tree] = []
        for node in nodes:
            if isinstance(node, ast.Starred) and isinstance(node.value, ast.List | ast.Tuple):
                items += self.each(node.value.elts)
            else:
                items.append(self.convert(node))
        return tuple(items)

    def call(self, node: ast.Call) -> Tree:
        arguments = list(self.each(node.args))
        for keyword in node.keywords:
            item = self.convert(keyword.value)
            if keyword.arg:
                arguments.append(Tree(f"{keyword.arg}=", (item,)))
            elif item.label == DICTIONARY and all(member.children[0].type == "string" for member in item.children):
                arguments += [Tree(f"{member.children[0].label}=", member.children[1:]) for member in item.children]
            else:
                raise _NotPythonError
        match node.func:
            case ast.Attribute(ast.Call() as receiver, method):
                return call(f".{method}", [self.call(receiver), *arguments])
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call():
                return call(ast.unparse(node.func), arguments)
        raise _NotPythonError

    def number(self, node: ast.expr | None) -> str:
        """Its decimal digits, which are taken from the text since a float would round them."""
        match node:
            case ast.Constant(int(whole)) if _is_numeric(node):
                return str(Decimal(whole))
            case ast.Constant(float()):
                return self.written(node).replace("_", "")
            case ast.Constant(complex()):
                return plain_number(self.written(node)[:-1].replace("_", "")) + "j"
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant() as operand):
                return ("-" if isinstance(sign, ast.USub) else "+") + self.number(operand)
            case ast.BinOp(real, ast.Sub() | ast.Add() as sign, ast.Constant(complex()) as imaginary):
                mark = "-" if isinstance(sign, ast.Sub) else "+"
                return plain_number(self.number(real)) + mark + self.number(imaginary)
        raise _NotPythonError

    def written(self, node: ast.expr) -> str:
        return self.lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode(errors="replace")


def _is_numeric(node: ast.Constant) -> bool:
    return type(node.value) in (int, float, complex)


def _dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Name):
        return node.id
    raise _NotPythonError


def _argument(scanner: Scanner) -> Tree:
    """The looser reader: any word is a name, and a keyword may stand anywhere."""
    if scanner.at_string():
        return _string(scanner.take())
    if scanner.accept("["):
        return Tree(LIST, _items(scanner, "]", _argument))
    if scanner.accept("("):
        items = _items(scanner, ")", _argument)
        return items[0] if len(items) == 1 and scanner.peek(-2) != "," else Tree(TUPLE, items)
    if scanner.accept("{"):
        items = _items(scanner, "}", _member)
        members = sum(item.label == MEMBER and not item.is_value for item in items)
        if 0 < members < len(items):
            raise scanner.error("each key in these braces needs a ':' and a value", scanner.index - 1)
        return Tree(DICTIONARY if members == len(items) else SET, items)
    if scanner.peek() in (")", "]", "}", ",", "=", ":", END):
        raise scanner.unexpected("a name or a value")
    word = scanner.take()
    if scanner.accept("="):
        return Tree(f"{word}=", (_argument(scanner),))
    if scanner.accept("("):
        return call(word, _items(scanner, ")", _argument))
    if scanner.at_string() and re.fullmatch(_STRING_PREFIX, word):
        return _string(word + scanner.take())
    is_python_number = re.fullmatch(r"[-+.\d][-+.\w]*", word) and not is_number(word)
    return (is_python_number and _literal(word)) or _word(word)


def _literal(text: str) -> Tree | None:
    """A value as Python reads it."""
    try:
        reader = _PythonReader(text)
        return reader.convert(reader.root)
    except _NotPythonError:
        return None


def _string(token: str) -> Tree:
    return _literal(token) or string(token.lstrip("rRbBuU"), NOTATION)


def _member(scanner: Scanner) -> Tree:
    key = _argument(scanner)
    return Tree(MEMBER, (key, _argument(scanner))) if scanner.accept(":") else key


def _items(scanner: Scanner, closer: str, read_item: Callable[[Scanner], Tree]) -> tuple[Tree, ...]:
    items = []
    while not scanner.accept(closer):
        items.append(read_item(scanner))
        if scanner.peek() != closer:
            scanner.expect(",", f"',' or '{closer}'")
    return tuple(items)
