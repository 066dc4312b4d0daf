"""The parser's configuration."""

from __future__ import annotations

from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

FORMAT_VERSION = 1
ARCHITECTURES = ("single", "1-to-n", "1-to-1")


class InputError(ValueError):
    """A mistake in what the parser was given. The message names the cause and the fix."""


class PointerParserConfig(PreTrainedConfig):
    """Each of `tasks` holds a `name`, a `formalism`, and the actions that were learned from its training rows."""

    model_type = "mrkit-pointer-parser"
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
    max_utterance_tokens: int = 256

    def __post_init__(self, **kwargs: Any) -> None:
        self.format_version = self.format_version or FORMAT_VERSION
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"This parser is stored in format {self.format_version}, but this mrkit reads formats up to "
                f"{FORMAT_VERSION}. Upgrade mrkit."
            )
        if not isinstance(self.encoder_config, PreTrainedConfig):
            self.encoder_config = AutoConfig.for_model(**(self.encoder_config or {"model_type": "bert"}))
        super().__post_init__(**kwargs)  # type: ignore[no-untyped-call]

    @property
    def task_names(self) -> list[str]:
        return [task["name"] for task in self.tasks]

    def task_index(self, name: str | None) -> int:
        if name is None and len(self.tasks) == 1:
            return 0
        if name not in self.task_names:
            problem = "This parser has several tasks" if name is None else f"Unknown task {name!r:.100}"
            raise InputError(f"{problem}. Name one of: {', '.join(self.task_names)}.")
        return self.task_names.index(name)
