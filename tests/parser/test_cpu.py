"""Precision and padding on a CPU."""

import pytest
import torch

from mr_corpora.source import parse_source
from pointer_parser import PointerParser, PointerProcessor
from pointer_parser.training.cpu import padded_to_multiples
from pointer_parser.training.processes import processes


@pytest.mark.skipif(torch.accelerator.is_available(), reason="It would train on the accelerator.")
@pytest.mark.parametrize(
    ("instructions", "setting", "launched", "precision"),
    [
        ("avx512_bf16", "auto", None, "bf16"),
        ("amx_bf16", "auto", None, "bf16"),
        ("avx512_f", "auto", None, "no"),
        ("amx_bf16", "no", None, "no"),
        ("amx_bf16", "auto", "no", "no"),
    ],
)
def test_auto_takes_bf16_where_the_cpu_has_it(instructions, setting, launched, precision, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {instructions: True})
    monkeypatch.delenv("ACCELERATE_MIXED_PRECISION")
    if launched:
        monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", launched)
    with processes() as group:
        assert group.accelerator(setting, [], tmp_path).mixed_precision == precision


def test_padding_leaves_the_loss_as_it_is(trained):
    model, processor = PointerParser.from_pretrained(trained).train(), PointerProcessor.from_pretrained(trained)
    model.config.tagging = 0.5
    for module in model.children():
        module.eval()
    task = processor.tasks[0]
    for row in parse_source(f"example/{task.formalism}").rows()[:8]:
        batch = processor.collate([processor.encode(row.utterance, row.target, task.name)])
        padded = padded_to_multiples(batch, processor)
        assert {padded[key].shape[1] % 4 for key in ("input_ids", "word_positions", "labels")} == {0}
        assert model(**padded).loss.item() == pytest.approx(model(**batch).loss.item(), rel=1e-4)
