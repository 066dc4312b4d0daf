"""Other tools' training files give utterances with JSON calls."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.files import Reading
from mr_corpora.formats import content_of
from mr_corpora.source import parse_source
from mr_forms import MrkitError

RENT = {"name": "rent", "arguments": {"dock": "Mill Lane"}}
STOP = {"name": "stop", "arguments": {}}
ROWS = [("a bike at Mill Lane", RENT), ("end my ride", STOP)]
DOCK = {"type": "object", "properties": {"dock": {"type": "string"}}}
TOOLS = [{"name": "rent", "parameters": DOCK}, {"name": "stop"}]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def stringed(call):
    return call | {"arguments": json.dumps(call["arguments"])}


def user(text):
    return {"role": "user", "content": text}


def reply(*calls, **more):
    made = [{"id": "c1", "type": "function", "function": stringed(call)} for call in calls]
    return {"role": "assistant", **({"tool_calls": made} if calls else {"content": "Sorry."}), **more}


def chat(*messages, **more):
    return {"messages": [{"role": "system", "content": "Be brief."}, *messages], **more}


def shared(text, speaker, said):
    turns = [{"from": "human", "value": text}, {"from": speaker, "value": said}]
    return {"conversations": turns, "tools": json.dumps(TOOLS)}


CHATS = [
    chat(user(text), reply(call), tools=[{"type": "function", "function": t} for t in TOOLS]) for text, call in ROWS
]
MARKED = [("rent", "a bike at [dock : Mill Lane]"), ("stop", "end my ride")]
RASA = """version: "3.1"
nlu:
- intent: rent
  examples: |
    - a bike at [Mill Lane](dock)
- intent: stop
  examples:
  - text: |
      end my ride
    metadata: {sentiment: neutral}
"""
CONLL = "# intent = rent\na\tO\nbike\tO\nat\tO\nMill\tB-dock\nLane\tI-dock\n\n# intent = stop\nend\tO\nmy\tO\nride\tO\n"
FILES = {
    "openai.jsonl": lines(*CHATS),
    "openai.json": json.dumps(CHATS, indent=1),
    "openai.parquet": pd.DataFrame(CHATS).to_parquet(),
    "legacy.jsonl": lines(*(chat(user(t), {"role": "assistant", "function_call": stringed(c)}) for t, c in ROWS)),
    "parts.jsonl": lines(*(chat(user([{"type": "text", "text": text}]), reply(call)) for text, call in ROWS)),
    "sharegpt.json": json.dumps([shared(text, "function_call", json.dumps(call)) for text, call in ROWS]),
    "hermes.jsonl": lines(*(shared(t, "gpt", f"<tool_call>\n{json.dumps(c)}\n</tool_call>") for t, c in ROWS)),
    "glaive.jsonl": lines(
        *(
            shared(
                t, "gpt", f"""<functioncall> {{"name": "{c["name"]}", "arguments": '{json.dumps(c["arguments"])}'}}"""
            )
            for t, c in ROWS
        )
    ),
    "llama.jsonl": lines(*(shared(text, "gpt", json.dumps(call)) for text, call in ROWS)),
    "thinking.jsonl": lines(
        *(shared(t, "gpt", f"<think>Use <tool_call>.</think><tool_call>{json.dumps(c)}</tool_call>") for t, c in ROWS)
    ),
    "nlu.yml": RASA,
    "nlu": RASA,
    "rows.conll": CONLL,
    "rows.txt": "a O\nbike O\nat O\nMill B-dock\nLane E-dock\nrent\n\nend O\nmy O\nride O\nstop\n",
    "massive.jsonl": lines(*({"intent": intent, "annot_utt": text} for intent, text in MARKED)),
    "massive.csv": "Intent,Example\n" + "".join(f"{intent},{text}\n" for intent, text in MARKED),
}


def calls(text, split="train", mr=None):
    source = parse_source(text, mr)
    assert source.formalism.name == "json"
    return [(row.utterance, json.loads(row.target)) for row in source.rows(split, with_utterances=True)]


@pytest.mark.parametrize("mr", [None, "json"])
@pytest.mark.parametrize("name", FILES)
def test_each_format(write, name, mr):
    assert calls(write(name, FILES[name]), mr=mr) == ROWS


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith("parquet")])
def test_as_windows_saves_it(write, name):
    assert calls(write(name, f"\n{FILES[name]}\n\n".replace("\n", "\r\n").encode("utf-16"))) == ROWS


@pytest.mark.parametrize("name", ["sharegpt.json", "nlu.yml", "rows.conll", "massive.jsonl"])
def test_one_format_is_scored_against_another(write, mrkit, name):
    write("predicted.jsonl", lines(CHATS[0], chat(user("end my ride"), reply())))
    assert mrkit.json("score", "predicted.jsonl", write(name, FILES[name]))["exact_match"] == 50
    assert mrkit.json("score", name, write("gold.jsonl", lines(*CHATS)))["exact_match"] == 100


def test_which_turns_are_rows(write, caplog):
    result = {"role": "tool", "content": "ok"}
    content = lines(
        {"messages": []},
        chat(user([{"type": "text", "text": "a bike here"}, {"type": "image_url", "image_url": {}}]), reply(RENT)),
        chat(user("two things"), reply(RENT, STOP), result, reply(STOP), user("and again"), reply(RENT)),
        chat(user("sing a song"), reply()),
        chat(user("a bike"), reply(), user("Mill Lane"), reply(RENT)),
        chat(user("a bad example"), reply(STOP, weight=0)),
        chat(user("no reply")),
    )
    source = parse_source(write("a.jsonl", content))
    assert calls("a.jsonl") == [("two things", [RENT, STOP])]
    assert source.out_of_scope_examples() == ["sing a song"]


def test_turns_that_are_left_out_are_counted(write, mrkit):
    write("a.jsonl", lines(CHATS[0], chat(user("a bike"), reply(), user("there"), reply(RENT), user("ta"), reply())))
    told = mrkit("iss", "a.jsonl").err
    assert told.count("left out 2 turns that may depend") == told.count("left out 1 first turns") == 1


def test_predictions_may_be_for_every_conversation(write, mrkit):
    write("gold.jsonl", lines(chat(user("sing"), reply()), *CHATS))
    outcome = mrkit("score", write("all.txt", lines(STOP, RENT) + "\n"), "gold.jsonl", "--json")
    assert json.loads(outcome.out)["exact_match"] == 50 and "make one for 1" in outcome.err
    assert mrkit.json("score", write("calls.txt", lines(RENT, STOP)), "gold.jsonl")["exact_match"] == 100
    assert mrkit.json("score", "gold.jsonl", "gold.jsonl")["exact_match"] == 100


@pytest.mark.parametrize("name", ["openai.jsonl", "massive.jsonl"])
def test_predictions_beside_their_references_are_not_passed_over(write, mrkit, name):
    write("a.jsonl", lines(*(json.loads(line) | {"prediction": STOP} for line in FILES[name].splitlines())))
    assert mrkit.json("score", "a.jsonl", "a.jsonl")["exact_match"] == 50


def test_a_column_of_forms_outranks_the_format(write):
    write("a.jsonl", lines({"utterance": "halt", "target": STOP, "intent": "rent", "annot_utt": "[dock : Quay]"}))
    assert calls("a.jsonl", mr="json") == [("halt", STOP)]


def test_a_test_files_turns_are_not_learned_from(write):
    for name in ("train", "test"):
        write(f"{name}.jsonl", lines(*CHATS, chat(user(f"a {name} song"), reply())))
    source = parse_source("train.jsonl,test=test.jsonl")
    assert (source.out_of_scope_examples(), source.out_of_scope("test")) == (["a train song"], ["a test song"])


def test_the_rows_tools_are_the_schema(write):
    other = {"type": "object", "properties": {"count": {"type": "integer"}}}
    assert parse_source(write("a.jsonl", lines(*CHATS))).stated_schema() == TOOLS
    write("a.jsonl", lines(CHATS[0], CHATS[1] | {"tools": [{"name": "rent", "parameters": other}]}))
    assert parse_source("a.jsonl").stated_schema()[0] == {"name": "rent", "parameters": {"anyOf": [DOCK, other]}}
    assert parse_source("a.jsonl,schema=tools.json").stated_schema() == "tools.json"


def test_without_tools_the_replies_are_the_forms(write):
    write("a.jsonl", lines(chat(user("all docks"), {"role": "assistant", "content": "SELECT * FROM dock"})))
    for text in ("a.jsonl", "a.jsonl,column=messages.2.content,utterance=messages.1.content"):
        assert [row[:2] for row in parse_source(text, "sql").rows()] == [("all docks", "SELECT * FROM dock")]


def test_malformed_arguments_are_a_malformed_form(write, mrkit):
    broken = {"role": "assistant", "tool_calls": [{"function": {"name": "rent", "arguments": '{"dock": '}}]}
    write("a.jsonl", lines(CHATS[0], chat(user("a bike"), broken)))
    assert "a.jsonl, line 2: not valid json" in mrkit.refusal("iss", "a.jsonl")
    assert mrkit.json("iss", "a.jsonl", "--skip-invalid")["skipped"] == 1


ENTITIES = """nlu:
- intent: yes
  examples: |
    - from [Quay]{"entity": "dock", "role": "start"} to [the mill](dock)
    - [two]{"entity": "count", "value": 2} for [Ann](rider) and [me](rider:Bo)
- synonym: Mill Lane
  examples: |
    - The Mill
- synonym: Nowhere
  examples: |
    - no place
- lookup: dock
  examples: |
    - Old Bridge
"""


def test_rasas_entities_and_lexicon(write):
    source = parse_source(write("nlu.yml", ENTITIES))
    assert calls("nlu.yml") == [
        ("from Quay to the mill", {"name": "yes", "arguments": {"dock_start": "Quay", "dock": "Mill Lane"}}),
        ("two for Ann and me", {"name": "yes", "arguments": {"count": 2, "rider": ["Ann", "Bo"]}}),
    ]
    docks = {
        (slot, *entry) for slot in ("dock", "dock_start") for entry in [("Old Bridge", ""), ("Mill Lane", "The Mill")]
    }
    docks.add(("dock", "Mill Lane", "the mill"))
    assert {entry[:3] for entry in source.lexicon(source.rows())} == docks | {
        ("count", "2", "two"),
        ("rider", "Bo", "me"),
    }
    assert {entry[:3] for entry in source.lexicon(source.rows()[:1])} == docks


def test_a_folder_of_rasas_files(write):
    write("data/nlu.yml", RASA)
    write("data/stories.yml", "stories: []\n")
    assert calls("data") == ROWS


def test_a_rasa_projects_data_is_read_whole_and_its_tests_are_not(write):
    rent, stop = RASA.split("- intent: stop")
    write("bot/data/nlu.yml", rent)
    write("bot/data/rides/stop.yaml", f"nlu:\n- intent: stop{stop}")
    write("bot/config.yml", "language: en\n")
    write("bot/tests/nlu.yml", RASA)
    assert calls("bot") == calls("bot/data") == ROWS


def test_folders_that_are_no_split_are_named(write, mrkit):
    for split in ("train", "test_de"):
        write(f"snips/{split}/seq.in", "halt\n")
        write(f"snips/{split}/seq.out", "O\n")
    assert "left out the folders 'test_de'" in mrkit("inspect", "snips").err


def test_a_folder_of_tagged_words(write):
    for split in ("train", "valid", "test"):
        write(f"snips/{split}/seq.in", "a bike at Mill Lane \nend my ride\n")
        write(f"snips/{split}/seq.out", "O O O B-dock I-dock \nO O O\n")
        write(f"snips/{split}/label", "rent\nstop\n")
    assert parse_source("snips").splits == ["train", "validation", "test"]
    assert calls("snips", "dev") == calls("snips/test") == calls("snips/train/seq.in") == ROWS
    assert calls("mine=snips/train,test=snips/test", "test") == ROWS
    write("snips/test/seq.out", "O O O B-dock I-dock\nO O\n")
    with pytest.raises(MrkitError, match=r"seq\.out, line 2: there are 2 tags for 3 words"):
        calls("snips/test")


@pytest.mark.parametrize(
    ("content", "utterance", "arguments"),
    [
        ("-DOCSTART- -X- O\n\nAnn NNP I-PER\nBo NNP B-PER\n# SYM O\n", "Ann Bo #", {"PER": ["Ann", "Bo"]}),
        ("# text: At 8:15!\n1\tAt\tx\tO\n2\t8\tx\tB-t\n3\t:\tx\tI-t\n4\t15\tx\tI-t\n", "At 8:15!", {"t": "8:15"}),
        ("10\u00a0000 B-sum\neuros O\n", "10\u00a0000 euros", {"sum": "10\u00a0000"}),
        ("去 O\n北 B-city\n京 I-city\n", "去北京", {"city": "北京"}),
    ],
)
def test_conll_columns(write, content, utterance, arguments):
    assert calls(write("a.txt", content)) == [(utterance, {"name": "extract", "arguments": arguments})]


def test_a_first_word_that_is_a_number_is_kept(write):
    assert [text for text, _ in calls(write("a.conll", "1 CD O\n\nAnn NNP B-PER\n"))] == ["1", "Ann"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", lines(CHATS[0], {"messages": "hi"}), "line 2: a conversation must be a list"),
        ("a.jsonl", lines(chat(user("sing"), reply(), tools=TOOLS)), "holds no forms"),
        ("a.yml", RASA.replace("    - a bike", "    a bike"), "line 5: an example must start with"),
        ("a.yml", RASA.replace("(dock)", '{"role": "a"}'), "line 5: .* must be JSON with"),
        ("a.yml", RASA.replace("(dock)", "(dock"), "line 5: an entity is malformed"),
        ("a.yml", RASA.replace("- intent: stop", "- intnet: stop"), "line 6: an item under 'nlu' needs"),
        ("a.yml", "nlu:\n- intent: a\n examples: b\n", "line 3: not valid YAML"),
        ("a.yml", "nlu:\n- &a {intent: a, examples: [b]}\n- *a\n", "each example once"),
        ("a.jsonl", lines(CHATS[0]).replace('"user"', '"usr"'), "line 1: the role 'usr'"),
        ("domain.yml", "intents: [a]\n", "no list under 'nlu'"),
        ("a.conll", CONLL.replace("B-dock", "dock"), "line 5: expected a word and a tag"),
        ("a.conll", CONLL.replace("# intent = stop\n", ""), "line 8: this utterance has no intent"),
        ("a.jsonl", lines({"intent": "rent", "annot_utt": "at [dock : Quay"}), "line 1: a slot is malformed"),
        ("a.jsonl", lines({"intent": "rent", "annot_utt": "at [the dock : Quay]"}), "line 1: a slot is malformed"),
        ("a.jsonl", lines({"intent": "rent", "annot_utt": "at dock : Quay]"}), "line 1: a slot is malformed"),
        ("a.conll", "a O\nbike O\nMill Lane B-dock\n", "line 3: it has 3 columns where other lines have 2"),
        ("a.csv", "a bike at Quay,O O O B-dock\nend my ride,O O O\n", "line 2: .* Write one word a line"),
        ("a.yml", RASA.replace("examples: |", "examples: >"), "line 4: '>' runs the examples into one"),
    ],
)
def test_refusals_name_the_place(write, name, content, message):
    with pytest.raises(MrkitError, match=f"{name}.*{message}"):
        calls(write(name, content))


@given(st.lists(st.tuples(st.sampled_from(["", "a", "b"]), st.integers(1, 3)), min_size=1), st.booleans())
def test_spans_come_back_from_their_tags(spans, marks_ends):
    text, slots = "", {}
    for place, (slot, length) in enumerate(spans):
        words = [f"w{place}x{index}" for index in range(length)]
        letters = "B" + "I" * (length - 1) if not marks_ends else "S" if length == 1 else "B" + "I" * (length - 2) + "E"
        text += "".join(
            f"{word} {f'{mark}-{slot}' if slot else 'O'}\n" for word, mark in zip(words, letters, strict=True)
        )
        slots.setdefault(slot, []).append(" ".join(words))
    [row] = content_of(text.encode(), "a.conll", Reading()).rows
    expected = {slot: found if len(found) > 1 else found[0] for slot, found in slots.items() if slot}
    assert json.loads(row.target)["arguments"] == expected


KEYS = ["role", "content", "from", "value", "tool_calls", "function", "name", "arguments", "parameters", "$defs"]
VALUES = st.recursive(
    st.sampled_from([None, 0, "", "user", "assistant", "function_call", "<tool_call>[1]", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
)
PIECES = [*"\n\n\t []{}():|#&*", "nlu:", "\n- intent: a", "\n  examples: |", "\n    - ", "O", "B-a", '"entity"', "x"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=15).map("".join)


@given(
    st.tuples(st.sampled_from(["a.yml", "a.conll"]), st.builds(str.__add__, st.sampled_from(["", RASA, CONLL]), TEXTS))
    | st.builds(
        lambda odd, tool: ("a.jsonl", lines(CHATS[0], chat(user("a"), reply() | odd, tools=[{"name": "rent"} | tool]))),
        *[st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3)] * 2,
    )
)
def test_no_content_raises_another_error(file):
    name, content = file
    try:
        assert all(isinstance(row.target, str) for row in content_of(content.encode(), name, Reading()).rows)
    except MrkitError as error:
        assert name in str(error)
