"""A schema that is given as Python objects."""

import functools
import sqlite3
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from mr_forms import MrkitError
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.schema.matching import Match, match
from pointer_parser.training.schemas.descriptions import descriptions
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from support.tools import arguments, openai_tools, usual, write_json


class Meal(Enum):
    DINNER = "dinner"
    BREAKFAST = "breakfast"


def book(town: str, day: date, beds: Annotated[int, Field(ge=1)] = 1, meal: Meal | None = None) -> "Unknown":  # noqa: F821
    """Book a hut.

    Args:
        town: Where the hut is.
    """


class Cancel(BaseModel):
    """Call a booking off."""

    reason: Literal["ill", "weather"] = Field(description="Why.")


@dataclass
class Stop:
    now: bool = False


def fault(tools, name, **given):
    found = match(schema_for(read_schema(tools), [usual(name, {})]), usual(name, given))
    return None if isinstance(found, Match) else str(found)


def test_a_path_a_dict_and_a_list_read_alike():
    file = read_schema(Path(write_json("tools.json", openai_tools())))
    for given in (openai_tools(), tuple(openai_tools()), {"tools": openai_tools()}):
        assert read_schema(given)[1:] == file[1:]


def test_functions_models_and_dicts_in_one_list():
    tools = [book, Cancel, Stop, openai_tools()[0]]
    assert list(read_schema(tools).tools) == ["book", "Cancel", "Stop", "set_timer"]
    for given in ({"tools": tools}, dict(enumerate(tools)).values()):
        assert read_schema(given).schema == read_schema(tools).schema
    assert fault(tools, "book", town="Saas", beds=2, meal="dinner") is None
    assert "breaks minimum" in fault(tools, "book", beds=0)
    assert 'must be "dinner" or "breakfast" or null' in fault(tools, "book", meal="tea")
    assert "unknown key" in fault(tools, "Cancel", town="Saas")
    assert "must be true or false" in fault(tools, "Stop", now=1)


def test_a_function_s_dates_are_resolved_and_its_defaults_are_not_required():
    schema = schema_for(read_schema(book), [usual("book", {})])
    reading = read_form('{"name": "book", "arguments": {"day": "tomorrow"}}', schema, date(2025, 3, 12))
    assert (reading.value["arguments"], reading.missing) == ({"day": "2025-03-13"}, ["town"])


def test_a_model_alone_describes_the_whole_form():
    given = read_schema(Cancel)
    assert not given.tools and isinstance(match(given.schema, {"reason": "ill"}), Match)


class Desk:
    async def find(self, schema: "Meal", /, _id=3, *more, limit: int = Field(5, le=9), **options): ...


def query(database: sqlite3.Connection, text: str): ...


@pytest.mark.parametrize("find", [Desk().find, Desk.find, functools.cache(Desk().find)])
def test_methods_and_every_kind_of_argument(find):
    assert fault([find], "find", schema="dinner", _id=[1], limit=9) is None
    assert "breaks maximum" in fault([find], "find", limit=10)
    assert fault([find], "find", self=1).endswith("takes: schema, _id, limit")


@pytest.mark.parametrize("bound", [functools.partial(query, None), functools.partial(query, database=None)])
def test_what_the_program_supplies_is_no_argument(bound):
    assert fault([bound], "query", database="a").endswith("takes: text")


def brew(drink: str, size: Annotated[int, "In cups."] = 1, meal: Meal = Meal.DINNER, stop: Stop | None = None):
    """Make a drink.

    :param drink: What to make (choices: ["tea", "coffee"])
    """


def test_descriptions_come_from_docstrings_fields_and_notes():
    found = descriptions(read_schema([book, Cancel, brew]))
    assert (found["book"].text, found["Cancel"].text) == ("Book a hut.", "Call a booking off.")
    assert found["book", "town"] == ("Where the hut is.", ())
    assert found["book", "meal"].values == ("dinner", "breakfast")
    assert found["Cancel", "reason"] == ("Why.", ("ill", "weather"))
    assert found["brew", "drink"] == ("What to make", ("tea", "coffee"))
    assert (found["brew", "size"], found["brew", "now"]) == (("In cups.", ()), ("", ()))


def test_descriptions_of_json_schema_with_calls_and_without():
    assert descriptions(read_schema(Cancel)) == {("", "reason"): ("Why.", ("ill", "weather"))}
    inside = arguments(extras={"items": {"$ref": "#/$defs/extra"}, "description": "To add."})
    call = arguments(["name", "arguments"], name={"const": "book"}, arguments=inside)
    given = read_schema(call | {"description": "Books.", "$defs": {"extra": {"enum": ["sauna", 2]}}})
    assert descriptions(given) == {"book": ("Books.", ()), ("book", "extras"): ("To add.", ("sauna", 2))}
    assert "Books." not in str(given.schema.to_data())


def test_the_tools_of_agent_libraries():
    class Listed(BaseModel):
        name: str
        input_schema: dict = Field(serialization_alias="inputSchema")

    tools = [
        SimpleNamespace(name="a", description="", params_json_schema=Cancel.model_json_schema()),
        SimpleNamespace(name="b", description="", tool_call_schema=Cancel),
        SimpleNamespace(name="c", description="", inputs={"reason": {"type": "string", "enum": ["ill"]}}),
        Listed(name="d", input_schema=Cancel.model_json_schema()),
    ]
    for name in "abcd":
        assert fault(tools, name, reason="ill") is None and "must be" in fault(tools, name, reason="lazy")


def misspelt(x: "Lost"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([book, query], r"at \[1\]: the argument 'database' of query has no JSON Schema.*functools.partial"),
        ([misspelt], "'x' of misspelt has no JSON Schema: name 'Lost' is not defined"),
        ([lambda x: x], "a lambda has no name"),
        ([book, "cancel"], r"at \[1\]: 'cancel' is not a function"),
        ([book, book], "two tools are named 'book'"),
        ({"type": "object", "properties": {"x": int}}, "<class 'int'> is not a function"),
        (7, "7 is not a function"),
        ([], "the list of tools is empty"),
    ],
)
def test_a_refusal_names_its_cause(given, message):
    with pytest.raises(MrkitError, match=f"^The schema.*{message}"):
        read_schema(given)
