"""A statement's meaning: its outline, less what is known to change no answer.

sqlglot's tree is no base for this, since it merges types and functions and drops arguments. Here every word counts
until a rule says otherwise.
"""

from __future__ import annotations

from itertools import pairwise

from sqlglot import Dialect
from sqlglot.dialects import SQLite

from mr_forms.formalisms._sql_names import Names
from mr_forms.formalisms._sql_numbers import number, relax_numbers
from mr_forms.formalisms._sql_outline import outline
from mr_forms.formalisms._sql_quotes import quoted_strings
from mr_forms.formalisms._sql_syntax import parse_words
from mr_forms.formalisms._sql_words import JOIN, SET_OPERATOR, Part
from mr_forms.meanings import AND
from mr_forms.tree import Tree

OR = "(or)"

_SYNONYMS = {
    **{"integer": "int", "numeric": "decimal", "ifnull": "coalesce", "substring": "substr", "some": "any"},
    **{"ceiling": "ceil", "pow": "power", "rlike": "regexp", "not rlike": "not regexp", "minus": "except"},
}
_SQLITE_SYNONYMS = {
    **_SYNONYMS,
    **{"float": "real", "double": "real", "bigint": "int", "varchar": "text", "if": "iif"},
    **{"is not distinct from": "is", "is distinct from": "is not"},
}
# With one of these, the names of columns are part of the answer or decide it.
_READ_NAMES = frozenset({"natural", "pivot", "unpivot", "corresponding", "struct", "into", "xml", "by", "columns"})
_RANDOM = frozenset(Tree(name, (), "function") for name in ("random", "rand", "uuid", "newid", "gen_random_uuid"))


def meaning_of(text: str, dialect_name: str | None) -> Tree:
    dialect = Dialect.get_or_raise(dialect_name or "sqlite")
    statement, words = parse_words(text, dialect_name)
    doubtful = quoted_strings(statement, text) if isinstance(dialect, SQLite) else set()
    names = Names(statement, dialect, doubtful)
    words = _resolve(words, names, has_dialect=dialect_name is not None)
    try:
        return relax_numbers(_Builder(dialect).tree(outline(words)))
    except RecursionError:  # a meaning can be deeper than the tree that the limits are on
        return Tree("words", tuple(Tree(word.text, (), word.kind) for word in words))


def _resolve(words: list[Part], names: Names, has_dialect: bool) -> list[Part]:
    """The words without aliases, and with what each name refers to in its place."""
    known = names.labels.keys() | names.outputs.keys() | names.aliases.keys() | names.quoted_strings
    unknown = [word for word in words if word.kind in ("name", "quoted") and word.start not in known]
    needed = names.needed | {names.fold(word.text, word.kind == "quoted") for word in unknown}
    if any(_reads_names(before, word) for before, word in pairwise(words)):
        needed |= set(names.aliases.values())
    synonyms = _SQLITE_SYNONYMS if isinstance(names.dialect, SQLite) else _SYNONYMS
    resolved: list[Part] = []
    for before, word in pairwise([words[-1], *words]):
        kind, text, start, _ = word
        label = names.labels.get(start)
        if kind in ("keyword", "function"):
            if text == "?":  # parameters are bound in written order
                word = Part("literal", f"?{sum(other.text[:1] == '?' for other in resolved)}", start)
            if text != "." or names.labels.get(before.start) != "":
                resolved.append(word._replace(text=synonyms.get(word.text, word.text)))
        elif start in names.aliases and names.aliases[start] in needed:
            resolved.append(Part("alias" if kind == "alias" else "name", names.aliases[start], start))
        elif start in names.aliases and kind == "alias":
            resolved.pop()  # its AS
        elif start in names.outputs:
            resolved.append(Part("output", str(names.outputs[start]), start))
        elif label is not None:
            resolved += [Part("reference", label, start)] if label else []
        elif start in names.quoted_strings:
            # Named as the dialect, SQLite may take it for either, so its case counts.
            resolved.append(Part("column or string" if has_dialect else "string", text, start))
        elif kind in ("name", "quoted", "alias"):
            resolved.append(Part("name", names.fold(text, kind == "quoted"), start))
        else:
            resolved.append(word)
    return resolved


def _reads_names(before: Part, word: Part) -> bool:
    is_word = word.kind in ("keyword", "function")
    is_special = is_word and word.text.partition(" ")[0] in _READ_NAMES and before.keyword != "insert"
    return is_special or (before.keyword, word.keyword) == ("for", "json")


class _Builder:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.is_sqlite = isinstance(dialect, SQLite)

    def tree(self, part: Part) -> Tree:
        """For a whole operand or item, around which brackets only group."""
        while (inside := _only_item(part)) is not None:
            part = inside
        return self.as_written(part)

    def as_written(self, part: Part) -> Tree:
        kind = part.kind
        if kind == "number":
            return number(part.text, has_decimals=not self.is_sqlite)
        if kind in ("and", "or"):
            operands = [self.tree(operand) for operand in part.children[::2]]
            return _without_padding(_flattened(AND, operands)) if kind == "and" else _flattened(OR, operands)
        if kind == "brackets":
            return self.brackets(part)
        if kind == "compound":
            return self.compound(part)
        if kind == "test":
            return self.test(part)
        if kind in ("sum", "product", "operations"):
            return _left_to_right(kind, [self.tree(child) for child in part.children])
        if kind == "sorted":
            return self.sort_key(part)
        if kind in ("not", "signed", "as"):
            return Tree(kind + part.text, (self.tree(part.children[0]), *map(self.as_written, part.children[1:])))
        if kind in ("phrase", "options"):
            return self.phrase(part)
        return Tree(part.text, (), kind)

    def phrase(self, part: Part) -> Tree:
        words = part.children
        if len(words) == 3 and words[1].keyword == "::":
            typed = Tree("as", (self.tree(words[0]), self.as_written(words[2])))
            return Tree("phrase", (Tree("cast", (), "function"), Tree("(", (Tree("clause ", (typed,)),))))
        return Tree(part.kind, tuple([self.as_written(word) for word in words]))

    def test(self, part: Part) -> Tree:
        parts = [self.tree(part.children[0])]
        for operator, operand in zip(part.children[1::2], part.children[2::2], strict=True):
            is_list = operator.text in ("in", "not in")
            parts += [self.as_written(operator), self.as_written(operand) if is_list else self.tree(operand)]
        # `a NOT IN b` is `NOT a IN b`, and `a IS NOT b` is `NOT a IS b`.
        words = parts[1].label.split()
        if "not" in words and all(operator.label in ("up to", "escape") for operator in parts[3::2]):
            parts[1] = parts[1]._replace(label=" ".join(word for word in words if word != "not"))
            return Tree("not", (Tree("test", tuple(parts)),))
        return Tree("test", tuple(parts))

    def sort_key(self, part: Part) -> Tree:
        key, words = self.tree(part.children[0]), [word.text for word in part.children[1:]]
        ordering = self.dialect.NULL_ORDERING
        are_first = ordering != "nulls_are_last" and (ordering == "nulls_are_small") != ("desc" in words)
        implied = ("asc", "nulls first" if are_first else "nulls last")
        spelled = [Tree(word, (), "keyword") for word in words if word not in implied]
        return Tree("sorted", (key, *spelled)) if spelled else key

    def brackets(self, part: Part) -> Tree:
        clauses = self.clauses(part.children)
        selected = next((clause for clause in clauses if clause.label == "clause select"), None)
        if selected is None:
            return Tree(part.text, tuple(clauses))
        items = [item for item in selected.children if item.label != "options" or item.type]
        return Tree("query", tuple([_with_outputs(clause, items) for clause in clauses]))

    def compound(self, part: Part) -> Tree:
        queries = [
            self.tree(child) if child.kind != "keyword" else Tree(child.text.removesuffix(" distinct"), (), "keyword")
            for child in part.children
            if child.kind != "clause"
        ]
        first = queries[0]
        if first.label == "compound" and not first.type and self.runs_left_to_right([*first.children, *queries]):
            queries[:1] = first.children
        ending = self.clauses(tuple(child for child in part.children if child.kind == "clause"))
        return Tree("compound", (*queries, *(_with_outputs(clause, []) for clause in ending)))

    def runs_left_to_right(self, parts: list[Tree]) -> bool:
        if any(part.label.startswith("clause") for part in parts):
            return False
        intersects = {part.label.startswith("intersect") for part in parts if SET_OPERATOR.fullmatch(part.label)}
        return len(intersects) == 1 or not self.dialect.INTERSECT_BINDS_TIGHTER_THAN_UNION_AND_EXCEPT

    def clauses(self, clauses: tuple[Part, ...]) -> list[Tree]:
        trees: list[Tree] = []
        for index, clause in enumerate(clauses):
            head = clause.text
            read = self.as_written if head in ("values", "using") else self.tree
            items = [read(item) for item in clause.children if not _is_default(item, head)]
            if JOIN.fullmatch(head):
                head = head.replace("inner ", "").replace(" outer", "")
            has_condition = any(following.text in ("on", "using") for following in clauses[index + 1 : index + 2])
            if head == "join" and not has_condition and self.is_sqlite and trees[-1:] and _is_from(trees[-1]):
                trees[-1] = Tree(trees[-1].label, (*trees[-1].children, *items))
            else:
                trees += _limits(head, items)
        if [tree.label for tree in trees[-2:]] == ["clause offset", "clause limit"]:
            trees[-2:] = trees[:-3:-1]
        return trees


def _only_item(part: Part) -> Part | None:
    if part.kind != "brackets" or part.text != "(" or len(part.children) != 1:
        return None
    clause = part.children[0]
    return clause.children[0] if not clause.text and len(clause.children) == 1 else None


def _is_default(item: Part, head: str) -> bool:
    return item.kind == "options" and head == "select" and [word.text for word in item.children] == ["all"]


def _is_from(clause: Tree) -> bool:
    return clause.label == "clause from"


def _flattened(label: str, operands: list[Tree]) -> Tree:
    nested = (operand.children if operand.label == label and not operand.type else (operand,) for operand in operands)
    return Tree(label, tuple(item for items in nested for item in items))


def _without_padding(conjunction: Tree) -> Tree:
    """Programs that write SQL pad it with `AND 1 = 1`. That matters only as it turns a lone number into a truth."""
    one = number("1", has_decimals=False)
    padding = Tree("test", (one, Tree("=", (), "keyword"), one))
    kept = [operand for operand in conjunction.children if operand != padding] or [padding]
    if len(kept) > 1:
        return Tree(AND, tuple(kept))
    return kept[0] if kept[0].label in ("test", "not", OR) and kept[0].children else Tree(AND, (kept[0], padding))


def _left_to_right(kind: str, parts: list[Tree]) -> Tree:
    """`(a - b) + c` is `a - b + c`. Of the operators that dialects rank differently, only equal ones are so merged."""
    first = parts[0]
    if first.label == kind and first.children:
        merged = [*first.children, *parts[1:]]
        if kind != "operations" or len(set(merged[1::2])) == 1:
            parts = merged
    return Tree(kind, tuple(parts))


def _limits(head: str, items: list[Tree]) -> list[Tree]:
    """The clause, with LIMIT and OFFSET for the other ways to write them."""
    if head == "limit" and len(items) == 2 and all(item.type for item in items):
        return [Tree("clause limit", (items[1],)), Tree("clause offset", (items[0],))]
    words = items[0].children if len(items) == 1 and items[0].label == "phrase" else ()
    keywords = [word.label.removesuffix("s") if word.type == "keyword" else "_" for word in words]
    if head == "fetch" and keywords in (["first", "_", "row", "only"], ["next", "_", "row", "only"]):
        return [Tree("clause limit", (words[1],))]
    return [Tree(f"clause {head}", tuple(items))]


def _with_outputs(clause: Tree, items: list[Tree]) -> Tree:
    """A later clause may repeat a selected item, name it, or give its number. All three become the last."""
    if clause.label not in ("clause group by", "clause having", "clause qualify", "clause order by"):
        return clause
    outputs: dict[Tree, Tree] = {}
    for index, item in enumerate(items):
        parts = set(item.walk())
        is_steady = any(part.type == "reference" or part.type == "star" for part in parts) and not parts & _RANDOM
        output = Tree(str(index), (), "output")
        outputs[output] = outputs.setdefault(item, output) if is_steady and item.type != "star" else output

    def replace(node: Tree) -> Tree:
        if node in outputs or not node.children or node.label in ("query", "compound"):
            return outputs.get(node, node)
        return Tree(node.label, tuple([replace(child) for child in node.children]))

    def key(node: Tree) -> Tree:
        if node.label == "sorted" and node.children:
            return Tree("sorted", (key(node.children[0]), *node.children[1:]))
        if node.type == "integer" and len(node.label) < 5 and not has_star:
            node = Tree(str(int(node.label) - 1), (), "output")
        return replace(node)

    has_star = any(part.type == "star" for item in items for part in (item, *item.children))
    has_keys = clause.label.endswith(" by")
    return Tree(clause.label, tuple(map(key if has_keys else replace, clause.children)))
