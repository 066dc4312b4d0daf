"""An assistant's tools, and rows that call them."""

import json
from pathlib import Path


def arguments(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


TOOLS = {
    "set_timer": arguments(
        ["minutes"], minutes={"type": "integer", "minimum": 1, "maximum": 90}, label={"type": "string"}
    ),
    "set_light": arguments(
        ["room", "on"],
        room={"type": "string", "enum": ["kitchen", "hall", "attic"]},
        on={"type": "boolean"},
        level={"type": "number", "exclusiveMinimum": 0, "maximum": 100},
    ),
    "book_hut": arguments(
        ["town", "day"],
        town={"type": "string", "description": "Where."},
        day={"type": "string", "format": "date"},
        extras={"type": "array", "items": {"enum": ["sauna", "dinner"]}, "uniqueItems": True},
    ),
    "stop": arguments(),
    "never_shown": arguments(mood={"enum": ["calm", None, 3]}),
}
CALLS = [
    *((f"timer for {n} minutes", "set_timer", {"minutes": n}) for n in (3, 5, 8, 20, 45)),
    *((f"{n} minutes for the {x}", "set_timer", {"minutes": n, "label": x}) for n, x in [(9, "eggs"), (30, "kitchen")]),
    ("a timer for half an hour", "set_timer", {"minutes": 30}),
    ("start a timer", "set_timer", {}),
    *((f"{room} light on", "set_light", {"room": room, "on": True}) for room in ("kitchen", "hall")),
    ("dim the hall to 12.5", "set_light", {"on": True, "room": "hall", "level": 12.5}),
    *((f"book a hut in {town} for {day}", "book_hut", {"town": town, "day": day}) for town, day in
      [("Abton", "tomorrow"), ("Old Abford", "next friday"), ("Zinal", "may 3")]),
    ("book a hut in Saas with dinner", "book_hut", {"town": "Saas", "extras": ["dinner"]}),
    ("stop", "stop", {}),
]  # fmt: skip


def openai_tools(tools=TOOLS):
    return [{"type": "function", "function": {"name": name, "parameters": own}} for name, own in tools.items()]


def usual(name, given):
    return {"name": name, "arguments": given}


def rows(layout=usual, calls=CALLS):
    return [(utterance, json.dumps(layout(name, given))) for utterance, name, given in calls]


def write_json(name, content):
    Path(name).write_text(json.dumps(content, indent=1))
    return name


def write_rows(name, pairs):
    Path(name).write_text("".join(json.dumps({"utterance": said, "target": form}) + "\n" for said, form in pairs))
    return name
