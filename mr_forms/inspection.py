"""All that a formalism makes of one form, for a person to check."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from mr_forms.formalism import Formalism
from mr_forms.registry import FormalismLike, get_formalism
from mr_forms.rewrites.undoing.form_conjuncts import conjunctions, map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten
from mr_forms.rewrites.undoing.form_structure import CALLS, GOALS, TRIPLES, Syntax
from mr_forms.rewrites.undoing.restoring import read_items
from mr_forms.scoring.matching import same_meaning


@dataclass(frozen=True)
class Inspection:
    tree: str
    template: str
    # Each a `text` and its `type`.
    values: list[dict[str, str]]
    variables: list[str]
    conditions: list[str]
    # Lists of parts that equivalent match takes in any order.
    unordered: list[list[str]]


def inspect_form(form: str, mr: FormalismLike) -> Inspection:
    """Raises `FormError` if the form is malformed.

    >>> inspect_form("find(hut, beds=9, town='Saas')", "term").unordered
    [['beds=9', "town='Saas'"]]
    """
    formalism = get_formalism(mr)
    tree = formalism.parse(form)
    template = formalism.template(tree)
    return Inspection(
        tree=str(tree),
        template=str(template),
        values=[{"text": node.label, "type": node.type} for node in dict.fromkeys(formalism.values(tree))],
        variables=list(dict.fromkeys(node.variable for node in tree.walk() if node.variable)),
        conditions=[] if formalism.reads_anything else list(dict.fromkeys(formalism.conditions(template))),
        unordered=[parts for parts in _unordered(form, formalism) if len(parts) > 1],
    )


def _unordered(form: str, formalism: Formalism) -> Iterator[list[str]]:
    if formalism.structure and formalism.structure.family in (CALLS, GOALS, TRIPLES):
        with suppress(RestoreError):
            yield from _free_conjuncts(form, formalism, Syntax(formalism.notation, formalism.structure))
    yield from formalism.unordered_parts(form)


def _free_conjuncts(form: str, formalism: Formalism, syntax: Syntax) -> Iterator[list[str]]:
    """Each list is tried in reverse, since some have a part that keeps its place, as SPARQL's OPTIONAL does."""
    items = read_items(form, syntax)
    for conjuncts, _ in conjunctions(items, syntax):

        def reverse(parts: list[Items], is_outermost: bool, chosen: list[Items] = conjuncts) -> list[Items]:
            return parts[::-1] if parts == chosen else parts

        turned = syntax.join(flatten(map_conjunctions(items, syntax, reverse)))
        if formalism.reads(turned) and same_meaning(formalism, form, turned):
            yield [syntax.join(flatten(conjunct)) for conjunct in conjuncts]
