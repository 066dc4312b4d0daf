"""Tools and schemas as other libraries write them: what each then takes, and what it does not."""

from typing import Annotated, Literal, NamedTuple

import pytest
from pydantic import BaseModel, Discriminator, Field, Tag, create_model

from mr_corpora.formats.chat_tools import merged_tools
from mr_forms import MrkitError
from pointer_parser.runtime.schema.calls import tool_names
from pointer_parser.runtime.schema.matching import Match, match
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from support.tools import arguments, openai_tools, usual

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def taken(parameters, candidates, **beside):
    """Those of the values for `x` that the tool takes."""
    schema = schema_for(read_schema([{"name": "a", "parameters": parameters, **beside}]), [usual("a", {})])
    return [x for x in candidates if isinstance(match(schema, usual("a", {"x": x})), Match)]


@pytest.mark.parametrize(
    ("x", "good", "bad"),
    [
        ({"minimum": 0, "exclusiveMinimum": True, "maximum": 5, "exclusiveMaximum": False}, [1, 5], [0, 6]),
        ({"anyOf": [{"not": {}}, TEXT]}, ["a"], [1, None]),
        ({"anyOf": [{"not": {"$ref": "#/definitions/OpenAiAnyType"}}, TEXT]}, ["a"], [{}]),
        ({"not": {}}, [], ["a", None]),
        ({"type": "string", "nullable": True, "enum": [None]}, [None], ["a"]),
        ({"items": [NUMBER, TEXT], "minItems": 2, "maxItems": 2}, [[1, "a"]], [["a", 1], [1], [1, "a", "b"]]),
        ({"items": [TEXT], "additionalItems": NUMBER}, [["a"], ["a", 1, 2]], [[1], ["a", "b"]]),
        ({"items": [TEXT, {"$ref": "#/properties/x/items/0"}], "additionalItems": False}, [["a", "b"]], [["a", 1]]),
        ({"type": "object", "propertyNames": {"minLength": 2}}, [{"ab": 1}], [{"a": 1}]),
        ({"type": "string", "pattern": r"^(?<word>[\p{L}-]+) \k<word>\P{L}$"}, ["é-я é-я!"], ["a b!", "1 1!", "a ab"]),
        ({"type": "ARRAY", "items": {"type": "STRING"}, "maxItems": "1"}, [["a"]], [["a", "b"], [1]]),
        ({"type": "INTEGER", "format": "enum", "enum": ["101", "201"]}, [101], ["101", 5]),
        ({"any_of": [{"type": "STRING", "max_length": 1, "enum": None}, {"type": "NULL"}]}, ["a", None], ["ab", 1]),
        ({"type": "dict", "properties": {"y": {"type": "float"}}}, [{"y": 1.5}], [{"y": "a"}, 1]),
    ],
)
def test_zod_openapi_and_gemini(x, good, bad):
    assert taken(arguments(x=x), good + bad) == good


def test_gemini_s_references():
    parameters = arguments(x={"ref": "#/defs/Count"}) | {"type": "OBJECT", "defs": {"Count": {"type": "INTEGER"}}}
    assert taken(parameters, [1, "a"]) == [1]


class Point(NamedTuple):
    north: float
    east: float = 0


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog", "pup"] = "dog"


class Town(BaseModel):
    town: str


class Code(BaseModel):
    code: int


Place = Annotated[Annotated[Town, Tag("town")] | Annotated[Code, Tag("code")], Discriminator(lambda given: "town")]


@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        (tuple[int, Literal["n", "s"]], [[1, "n"]], [[1], ["n", 1], [1, "n", 1]]),
        (list[Point], [[[1.5], [1, 2]]], [[[]], [[1, 2, 3]]]),
        (Annotated[Cat | Dog, Field(discriminator="kind")], [{"kind": "cat"}, {"kind": "pup"}], [{"kind": "cow"}]),
        (Place, [{"town": "Saas"}, {"code": 1}], [{"town": "Saas", "code": 1}]),
        (dict[Literal["s", "m"], int], [{"s": 1}], [{"l": 1}, {"s": "a"}]),
        (dict[Annotated[str, Field(pattern="^x")], int], [{"x1": 1}], [{"y": 1}, {"x": "a"}]),
    ],
)
def test_pydantic(hint, good, bad):
    assert taken(create_model("a", x=(hint, ...)).model_json_schema(), good + bad) == good


def test_a_union_s_tag_is_always_written_though_it_has_a_default():
    schema = read_schema(create_model("a", x=(Cat | Dog, Field(discriminator="kind")))).schema
    assert match(schema, {"x": {"kind": "cat"}}).missing == []
    assert match(schema, {"x": {"lives": 1}}).missing == [("x", "kind")]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("str", ["a"], [1]),
        ("int, optional, default=5", [1], [1.5]),
        ("List[Union[int, float]]", [[1, 1.5]], [["a"], 1]),
        ("List[Tuple[float, str]], optional", [[[1, "a"]]], [[[1]], [[1, "a", 1]]]),
        ("Tuple[int, ...]", [[1, 2, 3]], [["a"]]),
        ("typing.Dict[str, bool]", [{"a": True}], [{"a": 1}]),
        ("Optional[Literal['a']] | int", ["a", None, 1], ["b"]),
        ("Callable[[float], float]", ["lambda x: x"], []),
    ],
)
def test_bare_parameters_with_python_s_types(name, good, bad):
    assert taken({"x": {"type": name, "description": "It."}}, good + bad) == good


@pytest.mark.parametrize(
    "tool",
    [
        {"parameters": {"type": {"type": "str"}, "items": {"type": "int, optional"}}},
        {"parameters": {"type": {"type": "str"}, "items": {"type": "int", "default": 1}}},
        {"parameters": {"type": {"type": "str"}, "items": {"type": "int"}}, "required": ["type"]},
        {"parameters": {"type": {"type": "str"}, "items": {"type": "int"}, "required": ["type"]}},
        {"parameters": {"type": {"type": "str"}, "items": "int, optional"}},
        {"parameter_definitions": {"type": {"type": "str", "required": True}, "items": {"type": "int"}}},
        {"parameters": [{"name": "type", "schema": TEXT, "required": True}, {"name": "items", "type": "integer"}]},
        {"parameters": arguments(type=TEXT | {"required": True}, items={"type": "integer", "required": False})},
    ],
)
def test_what_bare_parameters_require_though_they_are_named_like_keywords(tool):
    schema = schema_for(read_schema([{"name": "a", **tool}]), [usual("a", {})])
    assert match(schema, usual("a", {})).missing == [("type",)]
    assert match(schema, usual("a", {"type": "b", "items": 1})).missing == []
    assert "must be a whole number" in str(match(schema, usual("a", {"items": "b"})))


def test_built_in_tools_are_left_out_by_name(caplog):
    others = [
        {"type": "web_search", "filters": {}},
        {"type": "mcp", "server_label": "a"},
        {"type": "web_search_20250305", "name": "web_search"},
        {"googleSearch": {}},
        {"type": "custom", "custom": {"name": "shell"}},
    ]
    own = {"type": "custom", "name": "own", "input_schema": arguments()}
    assert list(read_schema([*others, openai_tools()[0], own]).tools) == ["set_timer", "own"]
    assert "web_search, mcp, web_search_20250305, googleSearch, shell" in caplog.text


FORMAT = {"type": "json_schema", "name": "order", "strict": True, "schema": arguments(x=TEXT)}


@pytest.mark.parametrize(
    "content",
    [
        {"model": "any", "text": {"format": FORMAT}, "tools": [{"type": "web_search"}]},
        {"format": FORMAT},
        {"response_format": {"type": "json_schema", "json_schema": FORMAT}, "tools": []},
        {"output_config": {"format": FORMAT}},
        {"generationConfig": {"responseSchema": {"type": "OBJECT", "properties": {"x": {"type": "STRING"}}}}},
        arguments(x=TEXT) | {"config": {"type": "null"}, "custom": {}},
    ],
)
def test_a_request_for_structured_output(content):
    assert read_schema(content).schema.rules[0].properties == read_schema(arguments(x=TEXT)).schema.rules[0].properties


def namespace(name, **tools):
    return {"type": "namespace", "name": name, "tools": [{"name": n, "parameters": own} for n, own in tools.items()]}


def test_a_namespace_s_tools_are_named_as_the_rows_name_them():
    given = read_schema([namespace("crm", find=arguments(x=TEXT), add=arguments()), {"name": "stop"}])
    assert tool_names(schema_for(given, [usual("find", {})])) == ["find", "add", "stop"]
    assert tool_names(schema_for(given, [usual("crm.find", {})])) == ["crm.find", "crm.add", "stop"]


def test_a_name_that_two_namespaces_have():
    given = read_schema([namespace("crm", find=arguments(x=TEXT)), namespace("shop", find=arguments(x=NUMBER))])
    calls = [usual("find", {"x": 1}) | {"namespace": name} for name in ("shop", "crm")]
    assert [isinstance(match(schema_for(given, calls), call), Match) for call in calls] == [True, False]
    with pytest.raises(MrkitError, match=r"'find' in several namespaces.* 'shop\.find'"):
        schema_for(given, [usual("find", {})])


def test_bare_arguments_that_rows_define_in_several_ways():
    offers = [[{"name": "a", "parameters": {key: {"type": kind}}}] for key, kind in [("dock", "str"), ("count", "int")]]
    schema = schema_for(read_schema(merged_tools(offers, "rows")), [usual("a", {})])
    given = [{"dock": "Quay"}, {"count": 2}, {"count": "two"}]
    assert [isinstance(match(schema, usual("a", own)), Match) for own in given] == [True, True, False]
