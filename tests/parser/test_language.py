import json
import logging
from datetime import date

import pytest

import mrkit
from mr_corpora.rows import Row
from mr_forms import MrkitError, get_formalism
from pointer_parser.runtime.migrations import FORMAT_VERSION
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.task import read_tasks
from pointer_parser.runtime.text.numbers.spans import number_spans
from pointer_parser.runtime.text.words import Words
from pointer_parser.storage.loading import read_config
from pointer_parser.training import language
from pointer_parser.training.language import MULTILINGUAL_ENCODER, language_of, set_languages, with_encoder_for
from pointer_parser.training.recipe import load_recipe
from pointer_parser.training.tasks import TaskRows

ROOMS = ["Bad", "Flur", "Keller", "Büro", "Wohnzimmer"]
DEGREES = {"19,5": 19.5, "21": 21, "acht": 8, "zwölf": 12, "sechzehn": 16}
GERMAN = [f"stell bitte die Heizung im {room} auf {degrees} Grad" for room in ROOMS for degrees in DEGREES]
ENGLISH = [f"please set the heating in the {room} to {n} degrees" for room in ("hall", "attic") for n in range(15)]
SCHEMA = {
    "type": "object",
    "properties": {"degrees": {"type": "number"}, "day": {"type": "string", "format": "date"}},
}


def german_rows():
    return [{"utterance": text, "target": json.dumps({"degrees": DEGREES[text.split()[-2]]})} for text in GERMAN]


def encoder_for(utterances, recipe="laptop", **settings):
    task = TaskRows("mine", get_formalism("json"), {"train": [Row(text, "{}") for text in utterances]}, source=object())
    chosen = load_recipe(recipe, **settings)
    set_languages([task], {}, chosen.language)
    return with_encoder_for([task], chosen)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (" ".join(GERMAN[:3]), "de"),
        ("przypomnij mi jutro o wizycie u dentysty i kup mleko", "pl"),
        ("내일 아침 일곱 시에 알람을 맞춰 줘", "ko"),
        ("tolong nyalakan lampu di ruang tamu dan matikan kipas angin", "id"),
        ("play Despacito by Luis Fonsi, then call Søren and book a table at Chez Léon", "en"),
        ("lights off. vol up. next track", "en"),
        ("a1 b2 c3 17 42", "en"),
    ],
)
def test_a_language_is_english_unless_it_is_plainly_another(text, code):
    assert language_of(text) == code


def test_the_encoder_follows_the_rows_and_one_line_says_so(caplog):
    caplog.set_level(logging.INFO, "mrkit")
    assert encoder_for(ENGLISH) == load_recipe()
    assert not caplog.messages
    recipe = encoder_for(GERMAN)
    assert (recipe.encoder, recipe.encoder_layers) == (MULTILINGUAL_ENCODER, 0)
    [line] = caplog.messages
    assert "'de'" in line and MULTILINGUAL_ENCODER in line


def test_a_minority_in_another_language_needs_that_encoder_too():
    assert encoder_for(ENGLISH + GERMAN[:10]).encoder == MULTILINGUAL_ENCODER


def test_a_named_language_or_encoder_overrules_the_rows():
    assert encoder_for(GERMAN, language="en-GB").encoder == load_recipe().encoder
    assert encoder_for(ENGLISH, language="sw").encoder == MULTILINGUAL_ENCODER
    assert encoder_for(GERMAN, "paper-1-to-1").encoder == "FacebookAI/roberta-base"
    assert encoder_for(GERMAN, "best").encoder == MULTILINGUAL_ENCODER


def test_a_language_is_named_by_its_code():
    with pytest.raises(MrkitError, match="a code such as de"):
        load_recipe(language="German")


@pytest.fixture(scope="module")
def german(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("german")
    mrkit.train({"heating": german_rows()}, folder, recipe, schema=SCHEMA, steps=120)
    return folder


@pytest.mark.slow
def test_a_task_stores_its_language_which_governs_its_numbers(german, tmp_path):
    from pointer_parser.exporting import export

    assert read_config(german)["tasks"][0]["language"] == "de"
    assert 'language: ["de"]' in (german / "README.md").read_text()
    export(german, tmp_path / "export", int8=False)
    for folder in (german, tmp_path / "export"):
        parser = mrkit.load_parser(folder)
        said = [f"stell bitte die Heizung im Bad auf {number} Grad" for number in ("1.200", "17,25", "neunzehn")]
        assert [parse["value"] for parse in parser(said)] == [{"degrees": 1200}, {"degrees": 17.25}, {"degrees": 19}]


def test_generate_reads_the_tasks_language_too(german):
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(german), AutoProcessor.from_pretrained(german)
    inputs = processor(["stell bitte die Heizung im Bad auf 17,25 Grad"], return_tensors="pt")
    assert json.loads(processor.batch_decode(model.generate(**inputs), inputs)[0]) == {"degrees": 17.25}


def test_english_words_are_no_date_in_another_language(german):
    [task] = read_tasks(read_config(german)["tasks"], FORMAT_VERSION)
    for code, unresolved in [("en", []), ("de", ["day"])]:
        words = Words("tomorrow", language=code)
        assert read_form('{"day": "tomorrow"}', task.schema, date(2025, 3, 1), words, [0]).unresolved == unresolved


def test_fine_tuning_keeps_a_tasks_language(german, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(language, "language_of", lambda text: "nl")
    record = mrkit.train({"heating": german_rows()}, tmp_path / "tuned", recipe, start=german, schema=SCHEMA, steps=1)
    assert record["tasks"]["heating"]["language"] == "de"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("भेजो 5 लाख", "hi"),
        ("โอน 5พันบาท", "th"),
        ("tuma elfu 5", "sw"),
        ("영하 5도", "ko"),
        ("kirim 5 ribu", "id"),
        ("5 ஆயிரம்", "ta"),
        ("pošalji 5 tisuća", "hr"),
    ],
)
def test_digits_beside_an_unread_scale_or_sign_have_no_value(text, code):
    assert [span.digits for span in number_spans(text, code)] == [None]
    assert [span.digits for span in number_spans("5", code)] == ["5"]


def test_words_that_share_a_token_are_told_apart(recipe, tmp_path):
    """To the tiny encoder, each Thai word is one unknown token."""
    names = ["สมชาย", "วิภา", "อรุณ", "มาลี", "ประยุทธ", "กมล", "นภา", "ธนา"]
    said = [(f"call {name} {end}", name) for name in names for end in ("now", "at 5", "soon", "again")]
    rows = [{"utterance": text, "target": json.dumps({"who": name})} for text, name in said]
    mrkit.train({"calls": rows}, tmp_path / "run", recipe, mr="json", steps=100)
    parse = mrkit.load_parser(tmp_path / "run")("call สุดา now")
    assert parse["value"] == {"who": "สุดา"} and parse["score"] > 0.6


@pytest.mark.parametrize("value", ["Büro", "สุดา", "a/b 😀", 'say "hi"', "C:\\u00fc", "\ud83d", "two\nlines"])
def test_needless_escapes_of_json_make_no_other_form(value):
    notation, plain = get_formalism("json").notation, json.dumps({"to": value}, ensure_ascii=value == "\ud83d")
    escaped = json.dumps({"to": value}).replace("/", "\\/")
    assert notation.plain(escaped) == plain and notation.same(escaped, plain)
