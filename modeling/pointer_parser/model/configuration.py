"""The parser's configuration."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable
from dataclasses import field
from pathlib import Path
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from pointer_parser.remote_code import checkpoint_code
from pointer_parser.runtime.actions.vocabulary import END
from pointer_parser.runtime.migrations import FORMAT_VERSION, stored_segmenter
from pointer_parser.runtime.task import CHECKPOINT_TYPE, REMOTE_CLASSES, Task, read_tasks, task_index

ARCHITECTURES = ("single", "1-to-n", "1-to-1")


class _InstalledPipelines(dict[str, Any]):
    """`custom_pipelines` where mrkit is imported: `pipeline()` learns the task from it, and takes the installed class.

    For a model, transformers prefers the installed class by itself. The folder's pipeline would not fit that model.
    """

    def __contains__(self, task: object) -> bool:
        return False


class PointerParserConfig(PreTrainedConfig):
    """`tasks` are plain data in today's format, which `read_tasks` makes objects of."""

    model_type = CHECKPOINT_TYPE
    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}
    # What Seq2SeqTrainer pads actions with.
    pad_token_id: ClassVar[int] = END

    format_version: int | None = None
    encoder_config: Any = None
    architecture: str = "1-to-1"
    tasks: list[dict[str, Any]] = field(default_factory=list)
    # The base and the parsers from it have a branch of this many layers, which learns in the encoder's place.
    branch_layers: int = 0
    decoder_layers: int = 2
    decoder_size: int = 256
    decoder_heads: int = 4
    decoder_feedforward: int = 1024
    dropout: float = 0.1
    label_smoothing: float = 0.0
    tagging: float = 0.0
    max_utterance_tokens: int = 256
    # The pattern of a word that can be pointed at.
    segmenter: str = ""
    # Whether words that share a token, as Thai syllables do, are told apart. Before format 3 they were not.
    splits_tokens: bool = False
    # Of the files that were saved with it.
    weights_checksum: str | None = None
    tokenizer_checksum: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        self.store_tasks(read_tasks(self.tasks, self.format_version or FORMAT_VERSION))
        self.segmenter = stored_segmenter(
            {"segmenter": self.segmenter, "parts_units": kwargs.pop("parts_units", False)}
        )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)  # type: ignore[no-untyped-call]
        self._name_classes()

    def _name_classes(self) -> None:
        self.update(copy.deepcopy(REMOTE_CLASSES))
        if not self.is_remote_code():
            self.custom_pipelines: dict[str, Any] = _InstalledPipelines(self.custom_pipelines)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Also writes the remote code, so that the folder runs where mrkit is not installed."""
        # `pipeline()` has put classes in the place of their names.
        self._name_classes()
        shared = copy.copy(self)
        shared.store_tasks(task.shareable() for task in self.read_tasks())
        super(PointerParserConfig, shared).save_pretrained(save_directory, *args, **kwargs)
        for name, code in checkpoint_code().items():
            Path(save_directory, name).write_text(code, encoding="utf-8")

    @property
    def task_names(self) -> list[str]:
        return [task["name"] for task in self.tasks]

    @property
    def layer_count(self) -> int:
        """Of the encoder as it was published."""
        return int(self.encoder_config.num_hidden_layers + self.branch_layers)

    @property
    def is_calibrated(self) -> bool:
        return any(task["calibration"] for task in self.tasks)

    def task_index(self, name: str | None) -> int:
        return task_index({task["name"]: task["is_default"] for task in self.tasks}, name)

    def read_tasks(self) -> list[Task]:
        return read_tasks(self.tasks, FORMAT_VERSION)

    def store_tasks(self, tasks: Iterable[Task]) -> None:
        self.tasks, self.format_version = [task.to_data() for task in tasks], FORMAT_VERSION
