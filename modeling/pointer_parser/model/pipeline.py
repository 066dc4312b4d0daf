"""`pipeline("semantic-parsing", ...)`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from transformers import Pipeline

from pointer_parser.model.devices import has_default_gpu
from pointer_parser.model.processing import PointerProcessor
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.runtime.decoding.search import StepDecoder
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.lexicon_rows import LexiconRows, lexicon_of
from pointer_parser.runtime.parser import Finding, Parse, Parser, checked_options
from pointer_parser.runtime.text.utterance import Utterance


class TorchEngine:
    takes_batches = True

    def __init__(self, model: Any, processor: PointerProcessor) -> None:
        self.model, self.processor = model, processor
        self.is_from_base = bool(model.config.branch_layers)

    def encode(self, utterances: Sequence[Utterance], task: int) -> StepDecoder:
        batch = self.processor.collate([self.processor.inputs(utterance, task) for utterance in utterances])
        decoder: StepDecoder = self.model.step_decoder(
            **{key: item.to(self.model.device) for key, item in batch.items()}
        )
        return decoder


class SemanticParsingPipeline(Pipeline):
    """Parses a string, a list of strings or, lazily, any other iterable of them.

    Options: `task`, `num_beams`, `batch_size`; `n_best`, which adds that many `alternatives` to each parse; and `now`,
    from which a JSON task's dates and times are counted.

    A `lexicon`, given when the pipeline is made, has rows of a slot, a value and perhaps a synonym.
    """

    _load_tokenizer: Any = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    def __init__(self, model: Any, tokenizer: Any = None, lexicon: LexiconRows | None = None, **kwargs: Any) -> None:
        if tokenizer is None:
            raise InputError("Pass the parser's tokenizer with the model, or give the model as a folder or a Hub id.")
        if kwargs.get("device") is None and not has_default_gpu() and not getattr(model, "hf_device_map", None):
            kwargs["device"] = model.device
        model.drop_stale_calibration()
        super().__init__(model.eval(), tokenizer, **kwargs)
        self.text_processor = processor = PointerProcessor(model.config, tokenizer)
        self.parser = Parser(processor.tasks, processor.reader, TorchEngine(self.model, processor))
        if lexicon is not None:
            self.parser = self.parser.with_lexicon(lexicon_of(lexicon))

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, checked_options(options), {}

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:  # type: ignore[override]
        self._follow_training()
        return self.parser(inputs, **{"batch_size": self._batch_size} | self._forward_params | checked_options(options))

    def _follow_training(self) -> None:
        """The model may have been trained since the pipeline was made."""
        model: Any = self.model
        parser = self.parser
        if model.may_have_learned and any(task.calibration != Calibration() for task in parser.tasks):
            model.drop_stale_calibration()
            if not model.config.is_calibrated:
                tasks = [replace(task, calibration=Calibration()) for task in parser.tasks]
                self.parser = Parser(tasks, parser.reader, parser.engine)

    # The three stages that every pipeline has. `Parser` runs them, since it sorts and batches in its own way.

    def preprocess(self, utterance: str, task: int) -> Utterance:  # type: ignore[override]
        return self.parser.read(utterance, task)

    def _forward(self, batch: list[Utterance], task: int, num_beams: int, n_best: int) -> Any:  # type: ignore[override]
        return self.parser.search(batch, task, num_beams, n_best)

    def postprocess(self, found: Finding, utterance: Utterance, task: int, n_best: int | None) -> Parse:  # type: ignore[override]
        return self.parser.describe(found, utterance, task, n_best)
