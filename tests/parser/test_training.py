import json
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from pointer_parser import PointerProcessor
from pointer_parser.evaluation import evaluate
from pointer_parser.storage.loading import load_parts, load_pipeline
from pointer_parser.training import train
from pointer_parser.training.learner import Learner
from pointer_parser.training.muon import even_out
from pointer_parser.training.recipe import Recipe, load_recipe

TWO = ["example/funql", "example/sql"]


@pytest.fixture
def own_file(write):
    cities = [a + b for a in ("Ab", "Cor", "Del", "Fo", "Gal") for b in ("ton", "ford", "by", "wick", "ham", "mouth")]
    calls = [(verb, city) for verb in ("find", "count") for city in cities]
    rows = [
        {"text": f"{verb} hikes in {city}", "target": {"name": verb, "args": {"city": city}}} for verb, city in calls
    ]
    return write("calls.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("architecture", ["single", "1-to-n", "1-to-1"])
@pytest.mark.slow
def test_each_architecture_trains_and_loads(recipe, architecture):
    tasks = TWO[: 1 if architecture == "single" else 2]
    record = train(tasks, "run", recipe, architecture=architecture)
    parser = load_pipeline("run")
    assert len(parser.model.decoders) == (2 if architecture == "1-to-n" else 1)
    assert (parser.model.task_tokens is not None) == (architecture == "1-to-1")
    assert parser("show trails", task=None if architecture == "single" else TWO[0])["form"].startswith("answer(")
    first, last = (point["tasks"][TWO[0]]["dev_loss"] for point in record["history"])
    assert last < first


@pytest.mark.slow
def test_in_1_to_n_a_step_changes_only_the_encoder_and_its_own_decoder(recipe):
    train(TWO, "run", recipe, architecture="1-to-n", steps=1)
    model, tokenizer = load_parts("run")
    processor = PointerProcessor(model.config, tokenizer)
    learner = Learner(model, processor, load_recipe(recipe), Accelerator())
    for step, task in enumerate(TWO):
        before = {name: weight.clone() for name, weight in model.state_dict().items()}
        learner.step([processor.encode(*row[:2], task) for row in parse_source(task).rows()[:8]], step, 10)
        changed = [name.split(".") for name, weight in model.state_dict().items() if not weight.equal(before[name])]
        assert {name[0] for name in changed} == {"encoder", "word_shapes", "decoders", "symbols"}
        assert {name[1] for name in changed if name[0] in ("decoders", "symbols")} == {str(step)}


@pytest.mark.slow
def test_a_roberta_style_encoder_and_the_papers_settings(recipe):
    letters = "abcdefghijklmnopqrstuvwxyz0123456789Ġ"
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *letters]
    RobertaTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, merges=[]).save_pretrained("roberta")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    RobertaModel(RobertaConfig(vocab_size=len(pieces), max_position_embeddings=66, **sizes)).save_pretrained("roberta")
    settings = {"decoder_size": 16, "decoder_feedforward": 16, "dev_rows": 4, "learning_rate": 0.0001}
    record = train(TWO, "run", "paper-1-to-n", encoder="roberta", steps=3, **settings)
    assert record["recipe"]["keep"] == "dev-loss" and record["steps"] == 3
    assert load_pipeline("run")("show trails " * 50, task=TWO[1])["truncated"]


def test_training_stops_when_the_dev_loss_does_not_fall(recipe):
    record = train(TWO[:1], "run", recipe, keep="dev-loss", patience=1, learning_rate=3.0, steps=60, evaluations=30)
    losses = [point["tasks"][TWO[0]]["dev_loss"] for point in record["history"]]
    assert record["steps"] < 60 and losses[-1] > losses[-2] == min(losses)
    assert record["kept_step"] == record["history"][-2]["step"]


@pytest.mark.slow
def test_own_rows_are_held_out_and_saved_with_the_run(mrkit, recipe, own_file):
    mrkit("train", "--task", f"mine={own_file},mr=json", "--recipe", recipe, "--steps", 80, "--output", "run")
    Path(own_file).unlink()
    [summary] = mrkit.json("eval", "run", "--predictions", "all.jsonl", "--update-card").values()
    assert (summary["rows"], summary["exact_match"]) == (6, 100)
    assert len(Path("all.jsonl").read_text().splitlines()) == 6
    assert "| `mine` | 6 | 100.0" in Path("run/README.md").read_text(encoding="utf-8")
    assert json.loads(mrkit("parse", "run", "count hikes in Éire").out) == {"name": "count", "args": {"city": "Éire"}}


def test_a_run_leaves_its_card_and_curves(trained):
    card = (trained / "README.md").read_text(encoding="utf-8")
    assert "license: mit" in card and "| `example/sql` | `sql` | example/sql | 320 / 40 / 60 | MIT |" in card
    assert (trained / "learning_curves.png").read_bytes().startswith(b"\x89PNG")
    assert not (trained / "unfinished").exists()


@pytest.mark.slow
def test_leaks_between_tasks_are_dropped_and_counted(mrkit, recipe, write):
    rows = parse_source("example/sql").rows("test")[:5] + parse_source("example/sql").rows()[:40]
    write("mine.tsv", "".join(f"{row.utterance.upper()}?\t{row.target}\n" for row in rows))
    write("held.tsv", "other words\tSELECT 1\n")
    tasks = ["--task", "mine.tsv,mr=sql,dev=held.tsv,test=held.tsv", "--task", "example/funql"]
    assert "mine: dropped 5 training rows" in mrkit("train", *tasks, "--recipe", recipe, "--output", "run").err


@pytest.mark.slow
def test_fine_tuning_adds_tasks_and_symbols_and_keeps_the_old(trained, recipe, own_file, write):
    write("more.tsv", "".join(f"shortest trail {n}\tanswer(shortest(trail(all)))\n" for n in range(20)))
    tasks = [f"{own_file},mr=json", "example/funql=more.tsv,mr=funql"]
    train(tasks, "run", recipe, start=trained, steps=1, learning_rate=1e-6, encoder_learning_rate=0.0)
    old, new = (load_parts(folder)[0].config for folder in (trained, "run"))
    assert new.task_names == [*TWO, "calls"]
    symbols = old.tasks[0]["symbols"]
    assert new.tasks[0]["symbols"][: len(symbols)] == symbols and "shortest" in "".join(new.tasks[0]["symbols"])
    assert evaluate("run", [TWO[1]])[TWO[1]].scores.summary["exact_match"] >= 70


def test_half_weights_load_as_float32(recipe):
    train(TWO[:1], "run", recipe, half=True)
    assert load_file("run/model.safetensors")["word_shapes.weight"].dtype == torch.float16
    assert load_parts("run")[0].dtype == torch.float32


def test_a_recipe_file_extends_another(write):
    recipe = load_recipe(write("MINE.TOML", '\ufeffextends = "paper-top"\r\nsteps = 5\r\n'), seed=3)
    assert (recipe.batch_size, recipe.steps, recipe.epochs, recipe.seed) == (200, 5, 0, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [("step = 5", "Did you mean 'steps'"), ("steps = '5'", "type int"), ("dropout = 1", "below 1"), ("steps", "TOML")],
)
def test_faulty_recipes(write, content, message):
    with pytest.raises(MrkitError, match=message):
        load_recipe(write("mine.toml", content))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task example/sql --output used", "already holds something"),
        ("--task example/sql --task example/funql --architecture single --output run", "takes one task"),
        ("--task example/sql --sampling odd --output run", "Unknown sampling"),
        ("--task example/sql --steps 1 --minutes 1 --output run", "only one of"),
        ("--task example/sql --encoder ./used --output run", "Cannot load the encoder"),
        ("--task bad.tsv,mr=funql --output run", "bad.tsv, row 2"),
        ("--output run", "--task"),
    ],
)
def test_refusals_leave_nothing_behind(mrkit, recipe, write, arguments, message):
    write("used/notes.txt", "mine")
    write("bad.tsv", "one\ta(x)\ntwo\ta(\n")
    assert message in mrkit.refusal("train", "--recipe", recipe, *arguments.split())
    assert sorted(path.name for path in Path().rglob("*")) == ["bad.tsv", "notes.txt", "used"]


def test_muon_evens_out_singular_values_and_keeps_their_vectors():
    generator = torch.Generator().manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(size, 8, generator=generator))[0] for size in (8, 20))
    evened = left.T @ even_out(left * torch.linspace(1, 10, 8) @ right.T) @ right
    values = evened.diagonal()
    assert values.max() / values.min() < 2
    torch.testing.assert_close(evened, values.diag(), atol=1e-2, rtol=0)


@pytest.mark.network
def test_a_short_run_with_the_pretrained_encoder(mrkit):
    mrkit("train", "--task", "example/funql", "--steps", 120, "--output", "run")
    assert mrkit.json("eval", "run")["example/funql"]["exact_match"] >= 80


def test_scant_rows_keep_the_whole_encoder_unless_it_was_set():
    assert load_recipe().for_rows(300) == load_recipe()
    scant = load_recipe().for_rows(299)
    assert (scant.encoder_layers, scant.encoder_learning_rate) == (0, 1e-4)
    for recipe in (load_recipe(encoder_layers=3), load_recipe("plain"), Recipe(encoder_layers=2)):
        assert recipe.for_rows(10) == recipe
