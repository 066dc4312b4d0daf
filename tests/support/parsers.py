"""A tiny encoder and parsers trained from it, none of which needs the network."""

import string
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CHECKPOINT = ROOT / "modeling" / "checkpoint"
BASE = ROOT / "modeling" / "base"

RECIPE = """
encoder = "{encoder}"
freeze_word_embeddings = false
encoder_learning_rate = 3e-3
learning_rate = 5e-3
decoder_layers = 1
decoder_size = 64
decoder_feedforward = 128
dropout = 0.0
word_dropout = 0
batch_size = 16
steps = 12
evaluations = 2
dev_rows = 16
rewrite = "none"
recombine = 0
"""


def fingerprints(*folders):
    """It is here because another process cannot import a test's module."""
    from datasets.fingerprint import Hasher

    from mrkit import load_parser

    return [Hasher.hash(load_parser(folder)) for folder in folders]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from mr_corpora.source import parse_source

    words = {word for row in parse_source("example/funql").rows("train") for word in row.utterance.lower().split()}
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys([*pieces, *sorted(words)]))}
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 96}
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=80, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def recipe(encoder):
    path = encoder.parent / "tiny.toml"
    path.write_text(RECIPE.format(encoder=encoder.as_posix()))
    return path


@pytest.fixture(scope="session")
def trained(recipe, tmp_path_factory):
    """A 1-to-1 parser that has learned most of the example corpus in FunQL and SQL. Do not change it."""
    from pointer_parser.training import train

    folder = tmp_path_factory.mktemp("trained")
    train(["example/funql", "example/sql"], folder, recipe, steps=500)
    return folder


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    from pointer_parser.exporting import export

    return Path(export(trained, tmp_path_factory.mktemp("exported"))["folder"])


@pytest.fixture(scope="session")
def assistant(recipe, tmp_path_factory):
    """A parser that knows its few rows of tool calls by heart. Do not change it."""
    from pointer_parser.training import train
    from support.tools import openai_tools, rows, write_json, write_rows

    folder = tmp_path_factory.mktemp("assistant")
    calls, tools = write_rows(folder / "rows.jsonl", rows()), write_json(folder / "tools.json", openai_tools())
    train(
        f"calls={calls},mr=json,schema={tools},dev={calls},test={calls}",
        folder / "run",
        recipe,
        steps=150,
        recombine=100,
    )
    return folder / "run"
