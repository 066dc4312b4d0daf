"""The guide takes every training row, has no dead end, and allows nothing that jsonschema refuses."""

import json
import random
from dataclasses import replace

import hypothesis
import jsonschema
import numpy as np
import pytest
from hypothesis import strategies as st

from mr_forms import get_formalism
from pointer_parser.runtime.actions.rendering import render, written
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.schema.automaton import SchemaAutomaton
from pointer_parser.runtime.schema.calls import only_tools, tool_names
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from pointer_parser.training.symbols import learn_task
from support.tools import CALLS, TOOLS, arguments, openai_tools, rows, usual, write_json
from support.walks import is_allowed, random_forms

SAID = Words('0 1 5 7 10 50 95 500 2.5 12.5 007 1e999 twelve true ab abc Oslo " \\ é } 7 30')
RUNS = [list(range(start, min(start + length, len(SAID)))) for start in range(len(SAID)) for length in (1, 2, 3)]

LAYOUTS = {
    "usual": (usual, lambda form: [(form["name"], form["arguments"])]),
    "sorted": (lambda name, given: {"args": given, "tool": name}, lambda form: [(form["tool"], form["args"])]),
    "own keys": (lambda name, given: {"skill": name, "with": given}, lambda form: [(form["skill"], form["with"])]),
    "flat": (lambda name, given: {"intent": name, **given}, lambda form: [(form.pop("intent"), form)]),
    "keyed": (lambda name, given: {name: given}, lambda form: list(form.items())),
    "wrapped": (
        lambda name, given: {"tool": usual(name, given)},
        lambda form: [(form["tool"]["name"], form["tool"]["arguments"])],
    ),
    "list": (
        lambda name, given: [{"name": name, "parameters": given}],
        lambda form: [(call["name"], call["parameters"]) for call in form],
    ),
    "anthropic": (
        lambda name, given: {"type": "tool_use", "name": name, "input": given},
        lambda form: [(form["name"], form["input"])],
    ),
    "openai": (
        lambda name, given: {"tool_calls": [{"type": "function", "function": usual(name, given)}]},
        lambda form: [(call["function"]["name"], call["function"]["arguments"]) for call in form["tool_calls"]],
    ),
    "mcp": (
        lambda name, given: {"method": "tools/call", "params": usual(name, given)},
        lambda form: [(form["params"]["name"], form["params"]["arguments"])],
    ),
}


class Learned:
    def __init__(self, pairs, content=None, known=None):
        file = content and read_schema(write_json("tools.json", content))
        given = file and schema_for(file, [json.loads(form) for _, form in pairs])
        self.examples = [(Words(utterance), form) for utterance, form in pairs]
        self.task, *_ = learn_task("calls", get_formalism("json"), self.examples, known, given)
        self.vocabulary = Vocabulary(self.task)
        self.guide = SchemaAutomaton(self.task.schema, self.task.symbols)

    def allows(self, utterance, form):
        return is_allowed(self.task, Words(utterance), json.dumps(form))

    def after_run(self, state, text):
        options = self.guide.options(state)
        if not options.may_copy or (options.check and not options.check(text)):
            return None
        return options.check.after(text) if options.check else self.guide.after_copy(state)

    def check_rows(self):
        for words, form in self.examples:
            assert is_allowed(self.task, words, form), form

    def walks(self, count=150):
        """Forms from random choices among all that the guide allows, and then all that the search does."""
        chance = random.Random(0)
        forms = [form for _ in range(count) if (form := self._walk(chance))]
        assert len(forms) > count / 2
        forms += [form for form, ended in random_forms(self.task, [SAID] * count, 100) if ended]
        assert all(read_form(form, self.task.schema).is_valid for form in forms)
        return [json.loads(form) for form in forms]

    def _walk(self, chance):
        state, actions, slot = self.guide.start, [], ""
        while len(actions) < 200:
            options = self.guide.options(state)
            assert options.symbols.any() or options.may_end or options.may_copy
            indices = np.flatnonzero(options.symbols).tolist()
            if options.may_end and (not indices or chance.random() < 0.1) and not options.may_copy:
                return render(actions, SAID, self.task)
            if options.may_copy and (not indices or chance.random() < 0.7):
                runs = chance.sample(RUNS, len(RUNS))
                quote = actions[-1].leaves
                texts = ((run, written(SAID, run, self.task.style, slot, quote, self.task)) for run in runs)
                run, state = next(((r, after) for r, t in texts if (after := self.after_run(state, t))), ([], None))
                if not run:
                    return None
                actions += run
            else:
                index = chance.choice(indices)
                state, slot = self.guide.after_symbol(state, index), self.task.symbols[index].slot_after(slot)
                actions.append(self.task.symbols[index])
        return None


def without_required(schema):
    if isinstance(schema, dict):
        return {key: without_required(item) for key, item in schema.items() if key != "required"}
    return list(map(without_required, schema)) if isinstance(schema, list) else schema


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tools_in_each_layout(layout):
    write, read = LAYOUTS[layout]
    # Enough rows for symbols to fuse.
    learned = Learned(rows(write) * 5, openai_tools())
    learned.check_rows()
    calls = [call for form in learned.walks() for call in read(form)]
    for name, given in calls:
        jsonschema.Draft202012Validator(without_required(TOOLS[name]) | {"additionalProperties": False}).validate(given)
    assert {name for name, _ in calls} == set(TOOLS)
    assert "attic" in {given.get("room") for _, given in calls}


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "own keys"])
def test_without_a_schema_each_tool_keeps_to_the_arguments_and_types_of_its_rows(layout):
    write, read = LAYOUTS[layout]
    learned = Learned(rows(write) * 5)
    learned.check_rows()

    def facts(calls):
        kinds = {int: float}
        return {(name, key, kinds.get(type(item), type(item))) for name, given in calls for key, item in given.items()}

    calls = [call for form in learned.walks() for call in read(form)]
    assert facts(calls) == facts((name, given) for _, name, given in CALLS)
    assert {name for name, _ in calls} == {name for _, name, _ in CALLS}


@pytest.mark.parametrize("content", [openai_tools(), None], ids=["given", "inferred"])
@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "own keys"])
def test_a_narrowed_search_writes_only_its_tools(layout, content):
    write, read = LAYOUTS[layout]
    task = Learned(rows(write) * 5, content).task
    assert set(tool_names(task.schema)) == (set(TOOLS) if content else {name for _, name, _ in CALLS})
    narrowed = replace(task, schema=only_tools(task.schema, ["stop", "set_light"]))
    forms = [json.loads(form) for form, ended in random_forms(narrowed, [SAID] * 30, 100) if ended]
    assert {name for form in forms for name, _ in read(form)} == {"stop", "set_light"}


def test_names_that_share_an_enum_are_narrowed_too():
    content = arguments(["intent"], intent={"enum": ["on", "off", "dim"]})
    task = Learned([("on", '{"intent": "on"}')], content).task
    narrowed = replace(task, schema=only_tools(task.schema, ["dim", "off"]))
    forms = {form for form, ended in random_forms(narrowed, [SAID] * 30, 100) if ended}
    assert forms == {'{"intent": "dim"}', '{"intent": "off"}'}


SHAPES = {
    "type": "object",
    "properties": {
        "code": {"type": "string", "pattern": "^[a-z]+$", "minLength": 2, "maxLength": 3},
        "share": {"type": "string", "pattern": r"^\d+%$"},
        "clock": {"type": "string", "pattern": r"^\d+:\d+$"},
        "step": {"allOf": [{"$ref": "#/$defs/small"}], "multipleOf": 2.5, "description": "In steps."},
        "cold": {"type": "integer", "exclusiveMaximum": 0},
        "either": {"anyOf": [{"type": "integer", "maximum": 1}, {"type": "integer", "minimum": 50}, {"const": "all"}]},
        "maybe": {"type": ["string", "null"]},
        "pair": {"type": "array", "items": {"type": ["boolean", "integer"]}, "minItems": 2, "maxItems": 3},
        "set": {"type": "array", "items": {"enum": ["a", "b", 1]}, "uniqueItems": True, "minItems": 2},
        "tags": {"type": "array", "items": {"type": ["string", "integer"], "maxLength": 2}, "uniqueItems": True},
        "shape": {
            "oneOf": [
                arguments(["kind"], kind={"const": "dot"}, size={"$ref": "#/$defs/small"}),
                arguments(["kind"], kind={"const": "box"}, size={"type": "integer", "minimum": 50}),
                {"type": "null"},
            ]
        },
        "tree": {"$ref": "#/$defs/tree"},
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
        "point": {"prefixItems": [{"type": "integer"}, {"enum": ["n", "s"]}], "minItems": 2, "maxItems": 2},
        "route": {"prefixItems": [{"type": "boolean"}, {"const": 1}], "items": {"type": "string"}},
        "short": {"prefixItems": [{"type": "boolean"}], "items": False},
        "sizes": {"type": "object", "propertyNames": {"enum": ["s", "m"]}, "additionalProperties": {"type": "integer"}},
        "coded": {"type": "object", "patternProperties": {"^x": {"type": "boolean"}}, "additionalProperties": False},
        "anything": {},
        "nothing": False,
        "endless": {"$ref": "#/$defs/endless"},
    },
    "additionalProperties": False,
    "$defs": {
        "small": {"type": "number", "minimum": 1, "maximum": 10},
        "tree": arguments(leaf={"type": "boolean"}, left={"$ref": "#/$defs/tree"}),
        "endless": {"type": "array", "items": {"$ref": "#/$defs/endless"}, "minItems": 1},
    },
}
SHAPE_ROWS = [
    ("code ab", {"code": "ab", "maybe": None}),
    ("a share of 50 percent", {"share": "50%"}),
    ("at 7 30", {"clock": "7:30", "maybe": "7, 30"}),
    ("2 point 5 steps at 7 below", {"step": 2.5, "cold": -7}),
    ("all of them, true", {"either": "all", "pair": [True, 4]}),
    ("a box of 95", {"shape": {"size": 95, "kind": "box"}}),
    ("tag ab and 7", {"tags": ["ab", 7, 1]}),
    ("5 eggs", {"counts": {"eggs": 5}, "anything": [{"a": "eggs"}]}),
    ("7 north of Oslo", {"point": [7, "n"], "route": [True, 1, "Oslo", "north"], "coded": {"x1": True}}),
    ('say "café" \\ twice', {"maybe": '"café" \\'}),
]


def test_every_keyword_that_is_enforced():
    learned = Learned([(said, json.dumps(form, ensure_ascii=False)) for said, form in SHAPE_ROWS], SHAPES)
    learned.check_rows()
    forms = learned.walks(300)
    validator = jsonschema.Draft202012Validator(without_required(SHAPES))
    for form in forms:
        validator.validate(form)
    assert {key for form in forms for key in form} == SHAPES["properties"].keys() - {"nothing", "endless"}
    assert {key for form in forms for key in form.get("counts", ())} == {"eggs"}


def test_nullable():
    learned = Learned([("no day", '{"day": null}')], arguments(day={"type": "string", "nullable": True}))
    assert learned.allows("may", {"day": "may"}) and learned.allows("none", {"day": None})


def test_closed_values_are_symbols_only_in_their_own_slot():
    learned = Learned(rows(), openai_tools())

    def copies(utterance, form):
        actions = learned.vocabulary.to_actions(json.dumps(form), Words(utterance))
        return [utterance.split()[action] for action in actions if isinstance(action, int)]

    assert copies("set_light attic true", usual("set_light", {"room": "attic", "on": True})) == []
    assert copies("stop", usual("stop", {})) == []
    assert copies("for the attic", usual("set_timer", {"label": "attic"})) == ["attic"]


def test_a_free_slot_takes_only_the_constants_that_it_showed():
    learned = Learned(rows(), openai_tools())
    assert learned.allows("half an hour", usual("set_timer", {"minutes": 30}))
    assert not learned.allows("dim it", usual("set_light", {"level": 30}))
    assert not learned.allows("book it", usual("book_hut", {"town": "hall"}))


def test_number_words_fill_a_number_though_no_row_had_any():
    learned = Learned(rows(), openai_tools())
    assert learned.allows("timer for twelve minutes", usual("set_timer", {"minutes": 12}))
    assert not learned.allows("timer for ninety five minutes", usual("set_timer", {"minutes": 95}))


def test_no_symbol_ties_an_argument_to_its_tool():
    learned = Learned(rows(calls=CALLS[:5]) * 5, openai_tools())
    actions = learned.vocabulary.to_actions(rows()[0][1], Words(rows()[0][0]))
    tokens = '{ "name" : "set_timer" , "arguments" : { "minutes" :'
    assert [action.text.strip() for action in actions[:-1]] == tokens.split()


def test_an_inferred_slot_is_closed_only_if_it_is_never_copied():
    pairs = [(f"{said} in {town}", usual("heat", {"town": town, "mode": mode}))
             for said, mode, town in [("warmer", "up", "Saas"), ("colder", "down", "Zinal")]]  # fmt: skip
    learned = Learned([(said, json.dumps(form)) for said, form in pairs])
    assert learned.allows("colder in Oslo", usual("heat", {"mode": "down", "town": "Oslo"}))
    assert not learned.allows("off in Oslo", usual("heat", {"mode": "off"}))


def test_a_person_s_name_is_not_taken_for_a_tool_s():
    learned = Learned([(f"{name} is 30", json.dumps({"name": name, "age": 30})) for name in ("Ann", "Bo") * 9])
    assert learned.allows("Cy is 4", {"name": "Cy", "age": 4})


def test_fine_tuning_widens_an_inferred_schema():
    first = Learned(rows())
    stored = json.dumps(first.task.to_data())
    more = [("loud timer", "set_timer", {"loud": True}), ("play Bach", "play", {"what": "Bach"})]
    widened = Learned(rows(calls=more), known=first.task)
    for utterance, name, given in [*CALLS, *more]:
        assert widened.allows(utterance, usual(name, given))
    assert not widened.allows("play loud", usual("play", {"loud": True}))
    assert json.dumps(first.task.to_data()) == stored


def test_fine_tuning_keeps_a_given_schema_unless_it_is_given_another():
    first = Learned(rows(), openai_tools())
    more = rows(calls=[("an hour", "set_timer", {"minutes": 60})])
    for content in (None, openai_tools(TOOLS | {"pause": arguments()})):
        tuned = Learned(more, content, first.task)
        assert tuned.allows("an hour", usual("set_timer", {"minutes": 60}))
        assert tuned.allows("half an hour", usual("set_timer", {"minutes": 30}))
        assert tuned.allows("calm", usual("never_shown", {"mood": "calm"}))
        assert tuned.allows("pause", usual("pause", {})) == bool(content)


_KEYS = st.sampled_from(["name", "type", "tool", "arguments", "function", "calls", "a", "x y"])
_SCALARS = st.sampled_from([None, True, 7, -5, 2.5, 1e30, "", "Oslo", "ab, abc", "%ab%", "7:30", "find", '"', "é\n"])
_VALUES = st.recursive(
    _SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3), max_leaves=6
)
_FORMS = st.lists(st.dictionaries(_KEYS, _VALUES, max_size=3) | st.lists(_VALUES, max_size=2), min_size=1, max_size=4)


@hypothesis.settings(max_examples=40)
@hypothesis.given(_FORMS, _FORMS)
def test_an_inferred_schema_takes_any_rows_and_keeps_them_when_it_is_widened(first, second):
    earlier = Learned([(SAID.text, json.dumps(form)) for form in first])
    widened = Learned([(SAID.text, json.dumps(form)) for form in second], known=earlier.task)
    earlier.check_rows()
    widened.check_rows()
    assert all(read_form(json.dumps(form), widened.task.schema).is_valid for form in first)
    widened.walks(6)
