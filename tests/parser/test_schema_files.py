import gzip
import json

import pytest

from mr_forms import MrkitError
from pointer_parser.runtime.schema.matching import match
from pointer_parser.runtime.schema.rules import Schema
from pointer_parser.training.schemas import reading
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from support.tools import CALLS, TOOLS, arguments, openai_tools, usual, write_json


def read(content):
    return read_schema(write_json("tools.json", content))


def rules(content):
    given = read(content)
    return given.schema, {name: tool.arguments for name, tool in given.tools.items()}


def listed(key):
    return [{"name": name, "description": "Does it.", key: own} for name, own in TOOLS.items()]


def called(layout=usual, more=()):
    return schema_for(read(openai_tools()), [*(layout(name, given) for _, name, given in CALLS), *more])


@pytest.mark.parametrize(
    "content",
    [
        {"model": "any", "tools": openai_tools()},
        [{"type": "function", "strict": True, **tool} for tool in listed("parameters")],
        {"functions": listed("parameters")},
        listed("input_schema"),
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": listed("inputSchema")}},
        [{"tools": listed("inputSchema")[:2], "nextCursor": "2"}, {"tools": listed("inputSchema")[2:]}],
        {"tools": [tool | {"execution": {}, "_meta": {}} for tool in listed("inputSchema")], "nextCursor": None},
        {"tools": [{"functionDeclarations": listed("parameters")}], "toolConfig": {"functionCallingConfig": {}}},
        {"config": {"tools": [{"function_declarations": listed("parameters_json_schema"), "google_search": None}]}},
        {"toolConfig": {"tools": [{"toolSpec": {"name": n, "inputSchema": {"json": s}}} for n, s in TOOLS.items()]}},
        [{"title": name, **own} for name, own in TOOLS.items()],
    ],
)
def test_every_maker_s_tools_read_alike(content):
    assert rules(content) == rules(openai_tools())


def test_a_file_reads_alike_however_it_is_saved(write):
    clean, text = read(openai_tools()), json.dumps(openai_tools(), indent=1)
    lines = "\n".join(map(json.dumps, openai_tools()))
    for content in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(lines.encode()),
    ):
        assert read_schema(write("tools.json", content)) == clean


def test_one_tool_needs_no_list_and_no_parameters():
    assert list(read(openai_tools()[0]).tools) == ["set_timer"]
    schema = schema_for(read([{"name": "stop"}]), [usual("stop", {})])
    assert "takes: no keys" in str(match(schema, usual("stop", {"now": True})))


def test_a_schema_is_stored_as_plain_data():
    schema = called()
    assert Schema.from_data(json.loads(json.dumps(schema.to_data()))) == schema


def tool(**properties):
    return [{"name": "a", "parameters": arguments(**properties)}]


LOOP = {"$ref": "#/$defs/a", "$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}]}}}
WIDE = {"anyOf": [{"minLength": n} for n in range(40)]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tool(x={"type": "strng"}), r"at \[0\].parameters.properties.x.type: not valid JSON Schema: 'strng'"),
        (tool(x={"pattern": "("}), r"properties.x.pattern: not valid JSON Schema"),
        (tool(x={"required": "x"}), r"properties.x.required: not valid JSON Schema"),
        (tool(x={"exclusiveMinimum": True}), r"x.exclusiveMinimum: not valid JSON Schema"),
        (tool(x={"pattern": r"\p{Lost}"}), r"x.pattern: not valid JSON Schema"),
        (tool(x=arguments(["a"]) | {"propertyNames": {"const": "b"}}), "it forbids the required key 'a'"),
        (tool(x={"not": {"const": 1}}), r"properties.x.not: not cannot be enforced"),
        (tool(x={"items": {"patternProperties": {}}}), r"x.items.patternProperties: patternProperties cannot"),
        (tool(x={"maximun": 3}), r"x.maximun: there is no such keyword. Did you mean 'maximum'"),
        (tool(x={"$ref": "other.json#/a"}), r"x.\$ref: 'other.json#/a' is not followed"),
        (tool(x={"$ref": "#/$defs/lost"}), r"x.\$ref: there is no '#/\$defs/lost'"),
        (tool(x={"$ref": "#/required"}), r"parameters.required: not valid JSON Schema"),
        (tool(x={"oneOf": [{"type": "number"}, {"type": "integer"}]}), r"x.oneOf: a value could meet both \[0\] and"),
        (tool(x={"items": {"type": "object"}, "uniqueItems": True}), r"x.uniqueItems: .* may be objects"),
        (tool(x={"items": {"enum": [1]}, "uniqueItems": True, "minItems": 2}), "cannot make 2 different"),
        (tool(x={"const": [1]}), r"x.const: an object or a list cannot be enforced"),
        (tool(x={"type": "integer", "enum": ["1"]}), r"properties.x: none of its values has its type"),
        (tool(x={"minimum": 3, "maximum": 2}), r"x.minimum: it is above maximum"),
        (tool(x={"maximum": float("nan")}), r"x.maximum: nan is not a JSON number"),
        (tool(x={"allOf": [WIDE, WIDE]}), "more alternatives than the limit of 1,000"),
        (LOOP, r"at \$defs.a: its \$ref leads back to itself"),
        ([*tool(), *tool()], r"at \[1\].parameters: two tools are named 'a'"),
        ({"tools": [{"type": "function"}]}, r'at tools\[0\]: a tool must be an object with a "name"'),
        ({"tools": [{"type": "web_search"}]}, r"has only built-in tools \(web_search\)"),
        ({"result": {"tools": tool(), "nextCursor": "a"}}, "at result.nextCursor: this is one page of a longer list"),
        ([{"name": "a", "parameters": {"type": "object", "x": {"type": "string"}}}], "x: .* put it under properties"),
        ([{"name": "a", "arguments": [{"name": "x"}]}], r"at \[0\].arguments: a tool's arguments must be under"),
        ([{"name": "a", "args": arguments()}], r"at \[0\].args: a tool's arguments must be under one of"),
        ([{"name": "a", "parameters": {"type": "string"}}], "must have the type object"),
        ([{"name": "a", "parameters": [1]}], r"at \[0\].parameters: not valid JSON Schema"),
        ({"$schema": "http://json-schema.org/draft-03/schema#", "type": "object"}, "draft 3 is not read"),
        ({"type": "string"}, "allows neither"),
        ({"set_timer": arguments()}, "neither JSON Schema"),
        ([], "the list of tools is empty"),
        (json.loads('{"items": ' * 70 + "{}" + "}" * 70), "limit of 64 levels"),
    ],
)
def test_a_schema_is_refused_with_its_place_named(content, message):
    with pytest.raises(MrkitError, match=f"(?s)^tools.json.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"type": "object",\n}', "line 3: not valid JSON: a comma"),
        ('{"properties": {"a": {}, "a": {}}}', "at properties: the key 'a' is repeated"),
        (" \n", "is empty"),
        (" " * 2_000_001, "larger than the limit of 2 MB"),
    ],
    ids=["comma", "repeated", "empty", "large"],
)
def test_text_that_is_no_schema(write, text, message):
    with pytest.raises(MrkitError, match=message):
        read_schema(write("tools.json", text))


def test_too_many_symbols(monkeypatch):
    monkeypatch.setattr(reading, "MAX_SYMBOLS", 50)
    with pytest.raises(MrkitError, match="past the limit of 50"):
        read(tool(x={"enum": list(range(50))}))


@pytest.mark.parametrize(
    ("form", "fault"),
    [
        (usual("set_time", {}), 'name is "set_time", but must be "set_timer" or "set_light" or'),
        (usual("search", {"name": "stop"}), 'name is "search", but must be'),
        ({"arguments": {}}, 'the form lacks the key "name"'),
        (usual("stop", {"room": "hall"}), "arguments.room is an unknown key"),
        ({**usual("set_timer", {}), "minutes": 5}, "minutes is an unknown key. That object takes: name, arguments"),
        (usual("set_timer", {"minutes": "5"}), 'arguments.minutes is "5", but must be a whole number'),
        (usual("set_timer", {"minutes": True}), "arguments.minutes is true, but must be a whole number"),
        (usual("set_timer", {"minutes": 91}), "arguments.minutes is 91, which breaks maximum: 90"),
        (usual("set_light", {"room": "barn"}), 'arguments.room is "barn", but must be "kitchen" or "hall" or "attic"'),
        (usual("book_hut", {"extras": ["sauna", 1]}), 'arguments.extras[1] is 1, but must be "sauna" or "dinner"'),
        (usual("book_hut", {"extras": ["sauna"] * 2}), "arguments.extras has an item twice"),
        (usual("stop", "{}"), 'arguments is "{}", but must be an object'),
        ([usual("stop", {}), usual("go", {})], '[1].name is "go"'),
    ],
)
def test_a_faulty_row_teaches_no_layout_and_its_place_is_named(form, fault):
    assert str(match(called(more=[form]), form)).startswith(fault)


def test_rows_that_call_no_tool():
    with pytest.raises(MrkitError, match=r"tools\.json has no tool that a row calls\. Its tools are: set_timer, "):
        schema_for(read(openai_tools()), [usual("go", {})])
