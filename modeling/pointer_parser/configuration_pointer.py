"""The parser's configuration."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .task import CHECKPOINT_TYPE, FORMAT_VERSION, InputError, Task, read_tasks, task_index

__all__ = ["ARCHITECTURES", "FORMAT_VERSION", "InputError", "PointerParserConfig"]

ARCHITECTURES = ("single", "1-to-n", "1-to-1")


class PointerParserConfig(PreTrainedConfig):
    """`tasks` are plain data, which `read_tasks` makes objects of.

    An earlier format stays as it is until the model is saved, since the folder's own pipeline may be what reads it.
    """

    model_type = CHECKPOINT_TYPE
    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}

    format_version: int | None = None
    encoder_config: Any = None
    architecture: str = "1-to-1"
    tasks: list[dict[str, Any]] = field(default_factory=list)
    decoder_layers: int = 2
    decoder_size: int = 256
    decoder_heads: int = 4
    decoder_feedforward: int = 1024
    dropout: float = 0.1
    label_smoothing: float = 0.0
    tagging: float = 0.0
    max_utterance_tokens: int = 256
    # Whether "7pm" is two words. It is one for the parsers from before this setting.
    parts_units: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        self.format_version = self.format_version or FORMAT_VERSION
        self.read_tasks()
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)  # type: ignore[no-untyped-call]

    @property
    def task_names(self) -> list[str]:
        return [task["name"] for task in self.tasks]

    def task_index(self, name: str | None) -> int:
        return task_index(self.task_names, name)

    def read_tasks(self) -> list[Task]:
        return read_tasks(self.tasks, self.format_version or FORMAT_VERSION)

    def store_tasks(self, tasks: Iterable[Task]) -> None:
        self.tasks, self.format_version = [task.to_data() for task in tasks], FORMAT_VERSION
