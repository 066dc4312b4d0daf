"""A formalism from a user's Lark grammar, in which names mark the values, variables and conditions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path

import lark
import webencodings

from mr_forms.errors import FormError, MrkitError, shorten
from mr_forms.formalism import Formalism, spell
from mr_forms.meanings import call, conjunction, respell_number
from mr_forms.tree import Tree, is_number, value, variable


def _marks(name: str, mark: str) -> bool:
    return name.lower().rpartition("_")[2] == mark


def _name_and_text(node: lark.ParseTree | lark.Token, text: str) -> tuple[str, str]:
    if isinstance(node, lark.Token):
        return node.type, str(node)
    return str(node.data), "" if node.meta.empty else text[node.meta.start_pos : node.meta.end_pos]


def _is_quoted(written: str) -> bool:
    return len(written) > 1 and written[0] == written[-1] and written[0] in "'\""


def _value(written: str) -> Tree:
    return value(written[1:-1], quoted=True) if _is_quoted(written) else value(written)


class _Files:
    """A grammar and those that it imports, by their paths from its folder. Without a folder, no file is opened."""

    def __init__(self, folder: Path | None, texts: Mapping[str, str]) -> None:
        self.folder, self.texts = folder, dict(texts)

    def read(self, name: str) -> str:
        if name not in self.texts and self.folder:
            try:
                content = (self.folder / name).read_bytes()
            except OSError as error:
                raise MrkitError(f"Cannot read the grammar {self.folder / name}: {error.strerror}.") from None
            text = webencodings.decode(content, "utf-8", errors="strict")[0]
            self.texts[name] = text.replace("\r\n", "\n").replace("\r", "\n")
        return self.texts[name]

    def load_import(self, importing_folder: object, name: str) -> tuple[str, str]:
        if not isinstance(importing_folder, str):
            # That is lark's cue to look among its own grammars.
            raise FileNotFoundError(name)
        path = Path(importing_folder, name).as_posix()
        return path, self.read(path)


class _Parser:
    def __init__(self, name: str, files: _Files, keep_all_tokens: bool = False) -> None:
        self.name, self.files = name, files
        options = {"propagate_positions": True, "maybe_placeholders": False, "keep_all_tokens": keep_all_tokens}
        build = partial(lark.Lark, files.read(name), source_path=name, import_paths=[files.load_import], **options)
        self.earley = build(parser="earley")
        try:
            self._lalr: lark.Lark | None = build(parser="lalr")
        except lark.LarkError:
            self._lalr = None

    def derive(self, text: str) -> lark.ParseTree:
        # LALR is many times faster, but rejects forms that need more than one token of lookahead.
        if self._lalr:
            try:
                return self._lalr.parse(text)
            except lark.UnexpectedInput:
                pass
        try:
            return self.earley.parse(text)
        except lark.UnexpectedEOF:
            raise FormError("the form ends too early", text, len(text)) from None
        except lark.UnexpectedInput as error:
            allowed = ", ".join(sorted(getattr(error, "allowed", None) or ["the end of the form"]))
            raise FormError(f"expected {allowed}", text, error.pos_in_stream or 0) from None


class _MeaningReader:
    """Keeps the tokens that lark drops, since a choice such as `("asc" | "desc")` matters."""

    def __init__(self, parser: _Parser, conjunctions: frozenset[str]) -> None:
        self.parser = _Parser(parser.name, parser.files, keep_all_tokens=True)
        self.conjunctions = conjunctions
        self.patterns = {terminal.name: terminal.pattern for terminal in self.parser.earley.terminals}
        self.inlined = {rule.origin.name for rule in self.parser.earley.rules if rule.options.expand1}

    def read(self, text: str) -> Tree:
        return self.convert(self.parser.derive(text), text)

    def convert(self, node: lark.ParseTree | lark.Token, text: str) -> Tree:
        name, written = _name_and_text(node, text)
        if _marks(name, "variable"):
            return variable(written)
        if _marks(name, "value") and (isinstance(node, lark.Token) or _is_quoted(written) or is_number(written)):
            return respell_number(_value(written))
        if isinstance(node, lark.Token):
            return self.token(node)
        # A token of spaces alone is spacing that the grammar spells out.
        children = [child for child in node.children if not isinstance(child, lark.Token) or child.strip()]
        parts = [self.convert(child, text) for child in children]
        if name in self.inlined and len(children) == 3 and (children[0], children[2]) == ("(", ")"):
            return parts[1]
        if name in self.conjunctions and (joined := self.conjoin(name, children, parts)):
            return joined
        return call(name, parts)

    def token(self, token: lark.Token) -> Tree:
        """A keyword that the grammar takes in any case is put in lower case."""
        pattern = self.patterns[token.type].to_regexp().lower() if token.type in self.patterns else ""
        return value(token.lower() if f"(?i:{re.escape(token.lower())})" in pattern else str(token), "token")

    def conjoin(self, name: str, children: list[lark.ParseTree | lark.Token], parts: list[Tree]) -> Tree | None:
        """None unless the same token parts all the operands: one such as "not" belongs to its neighbour."""
        operands: list[Tree] = []
        gaps: list[list[str]] = [[]]
        for child, part in zip(children, parts, strict=True):
            if isinstance(child, lark.Token) and isinstance(self.patterns.get(child.type), lark.lexer.PatternStr):
                gaps[-1].append(part.label)
            else:
                operands.append(part)
                gaps.append([])
        before, between, after = gaps[0], {tuple(gap) for gap in gaps[1:-1]}, gaps[-1]
        is_enclosed = bool(before) and before[-1] in "([{"
        if len(between) > 1 or any(len(gap) > 1 for gap in between) or ((before or after) and not is_enclosed):
            return None
        return conjunction(f"{name} {before} {between} {after}", operands)


class Grammar(Formalism):
    """Rules, aliases and terminals named `value`, `variable` and `condition`, or ending in `_value` and so on."""

    conjunctions = frozenset({"and", "conjunction"})

    def __init__(self, path: str, files: Mapping[str, str] | None = None) -> None:
        """With the `files` of an earlier grammar, `path` is only a name among them."""
        self.name = Path(path).name
        sources = _Files(None if files else Path(path).parent, files or {})
        self.files = sources.texts
        try:
            self._parser = _Parser(self.name, sources)
        except MrkitError:
            raise
        except Exception as error:  # lark lets errors of `re`, and its own assertions, through
            detail = "\n".join(shorten(line, 200) for line in str(error).strip().splitlines()[:5])
            raise MrkitError(f"{path} is not a valid Lark grammar: {detail}") from None
        names = [str(rule.alias or rule.origin.name) for rule in self._parser.earley.rules]
        if not names:
            raise MrkitError(f"{path} has no rule named 'start', where reading begins.")
        names += [terminal.name for terminal in self._parser.earley.terminals]
        if not any(_marks(name, "condition") for name in names):
            raise MrkitError(f"{path} marks no condition. Name a rule 'condition', or end its name in '_condition'.")

    @property
    def paths(self) -> list[Path]:
        """The files that were read: the grammar's, and those that it imports, but for lark's own."""
        folder = self._parser.files.folder
        return [folder / name for name in self.files] if folder else []

    def read(self, text: str) -> Tree:
        return self._convert(self._parser.derive(text), text)

    def _convert(self, node: lark.ParseTree | lark.Token, text: str) -> Tree:
        name, written = _name_and_text(node, text)
        if _marks(name, "value"):
            return _value(written)
        if _marks(name, "variable"):
            return variable(written)
        if isinstance(node, lark.Token):
            return Tree(name.lower(), (Tree(written),)) if _marks(name, "condition") else Tree(written)
        return Tree(name, tuple([self._convert(child, text) for child in node.children]))

    @cached_property
    def _meanings(self) -> _MeaningReader:
        return _MeaningReader(self._parser, self.conjunctions)

    def meaning(self, text: str) -> Tree:
        return self._meanings.read(text)

    def conditions(self, template: Tree) -> Iterable[str]:
        def is_condition(node: Tree) -> bool:
            return _marks(node.label, "condition") and not node.type

        return (spell(node, is_condition) for node in template.walk() if is_condition(node))
