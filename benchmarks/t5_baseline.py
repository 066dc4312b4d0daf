"""t5-small as a measure of speed. It is not fine-tuned, but is made to write as many tokens as the right forms have."""

from __future__ import annotations

import torch
from measuring import timed
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from mr_corpora.rows import Row
from pointer_parser.training.sampling import Batches

T5 = "google-t5/t5-small"
BATCH, BEAMS = 32, 4
_STEPS = 20


class Baseline:
    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self.model = AutoModelForSeq2SeqLM.from_pretrained(T5).to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(T5)

    def _batch(self, rows: list[Row]) -> dict[str, torch.Tensor]:
        utterances, forms = [row.utterance for row in rows], [row.target for row in rows]
        return dict(self.tokenizer(utterances, text_target=forms, padding=True, return_tensors="pt").to(self.device))

    def rows_a_second(self, rows: list[Row], dtype: torch.dtype | None = None) -> float:
        """Of training. Its batches are sorted by length as ours are."""
        order = Batches([len(row.target) for row in rows], BATCH, "t5")
        batches = [self._batch([rows[index] for index in order[step]]) for step in range(_STEPS + 1)]
        optimizer = torch.optim.AdamW(self.model.train().parameters(), 1e-4, fused=True)

        def learn(batches: list[dict[str, torch.Tensor]]) -> None:
            for batch in batches:
                with torch.autocast(self.device, dtype, enabled=dtype is not None):
                    loss = self.model(**batch).loss
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
                # This waits for a GPU to finish.
                loss.item()

        learn(batches[:1])
        return _STEPS * BATCH / timed(lambda: learn(batches[1:]))[0]

    def parse(self, rows: list[Row]) -> None:
        ordered = sorted(rows, key=lambda row: len(row.utterance))
        for start in range(0, len(rows), BATCH):
            batch = self._batch(ordered[start : start + BATCH])
            length = batch.pop("labels").shape[1]
            self.model.eval().generate(**batch, num_beams=BEAMS, min_new_tokens=length, max_new_tokens=length)
