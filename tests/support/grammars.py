"""One small language of events, with its conjunction written in many ways, and seeded rows in it."""

import random
from functools import reduce

ATOMS = """
condition: NAME "(" term ("," term)* ")"
?term: variable | NAME_VALUE
variable: "x" "_" /[0-9]+/
NAME: /(?!and\\b)[a-w][a-z]*/
NAME_VALUE: /(?!AND)[A-Z][a-z]+/
%ignore " "
"""
_INLINE = 'NAME "(" term ("," term)* ")"'


def flat(separator, before="", after=""):
    return lambda parts: before + separator.join(parts) + after


def left(pattern):
    return lambda parts: reduce(pattern.format, parts)


def right(pattern):
    return lambda parts: reduce(lambda rest, part: pattern.format(part, rest), parts[::-1])


def _inner_brackets(parts):
    return right("({} AND {})")(parts)[1:-1] if len(parts) > 1 else parts[0]


AND = flat(" AND ")
# By name: the rules that lead from `form` to `condition`, and how a list of conditions is written under them.
STYLES = {
    "flat": ('form: conjunction\nconjunction: condition ("AND" condition)*', AND),
    "inlined": ('?form: conjunction\n?conjunction: condition ("AND" condition)*', AND),
    "hidden": ('form: _conjunction\n_conjunction: _conjunction "AND" condition | condition', AND),
    "left": ('form: conjunction\nconjunction: conjunction "AND" condition | condition', AND),
    "right": ('form: and\nand: condition ("AND" and)?', AND),
    "two or more": ('form: and | condition\nand: condition "AND" and | condition "AND" condition', AND),
    "alias": ('form: form "AND" condition -> and | condition', AND),
    "inlined alias": ('?form: condition "AND" form -> conjunction | condition', AND),
    "ambiguous": ('?form: form "AND" form -> and | condition | "(" form ")"', AND),
    "other alias": ('form: conjunction\nconjunction: conjunction "AND" condition -> both | condition', AND),
    "through another": ('form: conjunction | condition\nconjunction: condition "AND" form', AND),
    "tail": ('form: and\nand: condition rest*\nrest: "AND" condition', AND),
    "recursive tail": ('form: and\nand: condition tail\ntail: ("AND" condition tail)?', AND),
    "named separator": ('form: and\nand: condition (JOINER condition)*\nJOINER: "AND" | "&"', AND),
    "separator rule": ('form: and\nand: (condition joiner)* condition\njoiner: "AND" | ";"', flat(" ; ")),
    "template": ('form: and\nand: _list{condition, "AND"}\n_list{x, s}: x (s x)*', AND),
    "own word": ('form: and\nand: condition ("%" condition)*', flat(" % ")),
    "own word, left": ('form: form "%" condition -> and | condition', flat(" % ")),
    "side by side": ("form: and\nand: condition+", flat(" ")),
    "side by side, right": ("form: and\nand: condition and?", flat(" ")),
    "terminated": ('form: and\nand: (condition ".")+', flat(". ", after=".")),
    "keyword first": ('form: and\nand: "WHERE" condition ("AND" condition)*', flat(" AND ", "WHERE ")),
    "square": ('form: and\nand: "[" condition ("," condition)* ","? "]"', flat(", ", "[", "]")),
    "brackets": ('form: and | condition\nand: "(" form "AND" form ")"', left("({} AND {})")),
    "own brackets": ('form: and\nand: condition | "(" and "&" and ")"', right("({}&{})")),
    "groups": ('form: and\nand: part ("AND" part)*\npart: condition | "(" and ")"', _inner_brackets),
    "call": ('?form: and | condition\nand: "and(" form "," form ")"', right("and({},{})")),
    "long call": ('form: and\nand: "and" "(" condition ("," condition)* ")"', flat(", ", "and(", ")")),
    "arguments": ('form: and\nand: "all(" items ")"\nitems: condition "," items | condition', flat(",", "all(", ")")),
    "list": ('form: and\nand: "(" "and" condition+ ")"', flat(" ", "(and ", ")")),
    "operands in place": (f'form: and | "!" condition\nand: {_INLINE} ("AND" {_INLINE})*', AND),
}


def grammar_in(style):
    return f'start: "ask" form\n{STYLES[style][0]}{ATOMS}'


def form_in(style, conditions):
    return "ask " + STYLES[style][1](list(conditions))


def events(seed=0, count=60):
    """Utterances with their conditions. Those are sorted, variables have any numbers, and `sail` implies `past`."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        event, thing = (f"x _ {number}" for number in rng.sample(range(1, 60), 2))
        who, noun, verb = (rng.choice(own.split()) for own in ("Ines Omar Wen", "boat raft canoe", "sail mend"))
        said = {f"agent({event}, {who})": who, f"{verb}({event})": verb}
        said |= {f"past({event})": ""} if verb == "sail" else {}
        said |= {f"theme({event}, {thing})": "a", f"{noun}({thing})": noun} if rng.random() < 0.6 else {}
        said |= {f"place({event}, Vigo)": "in Vigo"} if rng.random() < 0.5 else {}
        rows.append((" ".join(filter(None, said.values())), sorted(said)))
    return rows
