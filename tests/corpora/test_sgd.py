"""A user's copy of the Schema-Guided Dialogue corpus, in its published layout."""

import json

from mr_corpora import sgd
from mr_corpora.fetch import Files
from mr_corpora.source import parse_source


def service(name, town):
    slots = [(town, []), ("beds", ["1", "2"]), ("sauna", ["True", "False"]), ("board", ["Half", "Full"])]
    return {
        "service_name": name,
        "slots": [
            {"name": slot, "description": "Its own.", "is_categorical": bool(values), "possible_values": values}
            for slot, values in slots
        ],
        "intents": [{"name": "BookHut", "description": "Book a hut."}],
    }


def turn(utterance, intent=None, spans=(), **informed):
    actions = [{"act": "INFORM_INTENT", "slot": "intent", "values": [intent]}] if intent else []
    actions += [{"act": "INFORM", "slot": slot, "canonical_values": [value]} for slot, value in informed.items()]
    slots = [{"slot": "town", "start": start, "exclusive_end": end} for start, end in spans]
    return {"utterance": utterance, "frames": [{"service": "Huts_1", "actions": actions, "slots": slots}]}


def test_the_turns_that_state_an_intent_become_calls(write):
    booking = turn("Full board in Saas for two", "BookHut", [(14, 18)], beds="2", town="Saas", board="Full")
    turns = [booking, turn("Yes, please."), booking, turn("Any hut", "BookHut", board="dontcare", sauna="False")]
    write("copy/train/dialogues_001.json", json.dumps([{"turns": turns}]))
    for split in ("train", "dev", "test"):
        write(f"copy/{split}/schema.json", json.dumps([service("Huts_1", "town")]))
        write(f"copy/sgd_x/data/v1/{split}/schema.json", json.dumps([service("Huts_11", "village")]))
    assert [list(json.loads(row.target)["arguments"].items()) for row in parse_source("sgd,dir=copy").rows()] == [
        [("board", "Full"), ("town", "Saas"), ("beds", 2)],
        [("sauna", False)],
    ]
    (tool,) = sgd.tools(sgd.services(Files("sgd", "copy"), 1)["Huts_1"])
    kinds = {slot: own.get("type") or own["enum"] for slot, own in tool["parameters"]["properties"].items()}
    assert kinds == {"village": "string", "beds": "integer", "sauna": "boolean", "board": ["Half", "Full"]}
