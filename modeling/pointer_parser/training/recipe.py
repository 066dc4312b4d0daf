"""How a parser is built and trained."""

from __future__ import annotations

import math
import os
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from mr_corpora.files.text import read_text
from mr_forms import MrkitError
from mr_forms.errors import unknown
from mr_forms.rewrites.rewrite import all_rewrites
from pointer_parser.model.configuration import ARCHITECTURES
from pointer_parser.training.sampling import SAMPLERS

AUTO, NONE, ADVISED = "auto", "none", "advised"

_CHOICES = {
    "architecture": ARCHITECTURES,
    "sampling": tuple(SAMPLERS),
    "decoder_optimizer": ("muon", "adamw"),
    "schedule": ("linear", "noam"),
    "keep": ("dev-exact-match", "dev-loss"),
    "mixed_precision": ("auto", "no", "fp16", "bf16"),
}
_SHARES = (
    "dropout",
    "label_smoothing",
    "warmup_share",
    "average_share",
    "word_dropout",
    "rehearsal_share",
    "recombined_share",
    "last_pass_share",
)
_MAY_BE_ZERO = (
    "encoder_layers",
    "encoder_learning_rate",
    "weight_decay",
    "steps",
    "epochs",
    "minutes",
    "patience",
    "seed",
    "rehearsal_rows",
    "recombine",
    "tagging",
    "scant_rows",
)
_LANGUAGE_CODE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")
_BUDGETS = ("steps", "epochs", "minutes")
# Without a budget, a task of n rows is shown this many times the square root of n.
_ROWS_PER_ROOT = 1300
# From the base it is this many times that root, and this many times n.
_BASE_ROWS_PER_ROOT, _BASE_PASSES = 200, 4
# What takes the place of a default there.
_FOR_THE_BASE: dict[str, Any] = {"tagging": 1.0, "batch_size": 16, "evaluations": 2}
# From the base, a task with fewer rows than this is scant.
SCANT_FROM_BASE = 300
# Muon moves the decoder further from the base. That pays only where the rows have much to teach.
_FOR_SCANT_ROWS: dict[str, Any] = {"decoder_optimizer": "adamw", "learning_rate": 6e-4, "encoder_learning_rate": 4e-4}


@dataclass(frozen=True)
class Recipe:
    """The defaults suit a laptop's CPU. The manual describes each field."""

    base: str = AUTO
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_layers: int = 3
    language: str = AUTO
    freeze_word_embeddings: bool = True
    architecture: str = "1-to-1"
    decoder_layers: int = 2
    decoder_size: int = 256
    decoder_heads: int = 4
    decoder_feedforward: int = 1024
    dropout: float = 0.1
    word_dropout: float = 0.05
    label_smoothing: float = 0.02

    sampling: str = "square-root"
    batch_size: int = 32
    accumulation: int = 1
    mixed_precision: str = "auto"
    decoder_optimizer: str = "muon"
    schedule: str = "linear"
    learning_rate: float = 1e-3
    encoder_learning_rate: float = 2e-4
    weight_decay: float = 0.01
    warmup_share: float = 0.06
    average_share: float = 0.05

    rewrite: str = NONE
    recombine: int = 12000
    recombined_share: float = 0.6
    tagging: float = 0.5
    last_pass_share: float = 0.3

    rehearsal_rows: int = 2000
    rehearsal_share: float = 0.5

    steps: int = 0
    epochs: float = 0.0
    minutes: float = 0.0
    evaluations: int = 8
    dev_rows: int = 500
    keep: str = "dev-exact-match"
    patience: int = 0
    checkpoint_seconds: float = 120.0
    seed: int = 0
    scant_rows: int = 300
    calibrate: bool = True

    def __post_init__(self) -> None:
        for field in fields(self):
            _check(field.name, getattr(self, field.name), type(field.default))
        named_rewrites(self.rewrite)
        if self.language != AUTO and not _LANGUAGE_CODE.fullmatch(self.language):
            raise MrkitError(f"language must be {AUTO}, or a code such as de or pt-BR, not {self.language!r:.40}.")
        if self.decoder_size % self.decoder_heads:
            raise MrkitError(f"decoder_size ({self.decoder_size}) must be a multiple of decoder_heads.")
        if sum(bool(getattr(self, name)) for name in _BUDGETS) > 1:
            raise MrkitError("Give only one of steps, epochs and minutes.")

    def for_rows(self, count: int) -> Recipe:
        """With very few rows, what the encoder knew before counts most, and there is time for all of its layers."""
        own = self.encoder, self.encoder_layers, self.encoder_learning_rate
        if count >= self.scant_rows or own != (Recipe.encoder, Recipe.encoder_layers, Recipe.encoder_learning_rate):
            return self
        return self.with_whole_encoder(self.encoder)

    def for_base(self, name: str, asked: Collection[str], row_count: int) -> Recipe:
        """Settings that were `asked` for by name stay as they are."""
        changes = _FOR_THE_BASE | (_FOR_SCANT_ROWS if row_count < SCANT_FROM_BASE else {})
        unset = [key for key in changes if key not in asked and getattr(self, key) == getattr(Recipe, key)]
        return replace(self, base=name, **{key: changes[key] for key in unset})

    def with_whole_encoder(self, name: str) -> Recipe:
        """A deeper encoder needs a lower rate."""
        rate = min(self.encoder_learning_rate, Recipe.encoder_learning_rate / 2)
        return replace(self, encoder=name, encoder_layers=0, encoder_learning_rate=rate)

    def planned_steps(self, sizes: Sequence[int], rows_per_step: int) -> int:
        """The number of steps, unless `minutes` decides it."""
        roots = sum(map(math.sqrt, sizes))
        is_from_base = self.base not in (AUTO, NONE)
        usual = _BASE_ROWS_PER_ROOT * roots + _BASE_PASSES * sum(sizes) if is_from_base else _ROWS_PER_ROOT * roots
        return self.steps or math.ceil((self.epochs * sum(sizes) or usual) / rows_per_step)

    def rate_factor(self, step: int, steps: int) -> float:
        """What the learning rates are multiplied by in a step, counted from 0."""
        warmup = max(self.warmup_share * steps, 1)
        if self.schedule == "noam":
            return float(self.decoder_size**-0.5 * min((step + 1) ** -0.5, (step + 1) * min(warmup, 4000) ** -1.5))
        return min((step + 1) / warmup, (steps - step) / max(steps - warmup, 1), 1)


def named_rewrites(setting: str) -> list[str]:
    """Those that a recipe's `rewrite` gives by name."""
    if setting in (AUTO, NONE, ADVISED):
        return []
    names = [name.strip().lower() for name in setting.split(",")]
    if strays := [name for name in names if name not in all_rewrites()]:
        raise unknown("rewrite", strays[0], all_rewrites(), f", or give only {AUTO}, {NONE} or {ADVISED}")
    return names


def _check(name: str, value: Any, kind: type) -> None:
    if type(value) not in ([float, int] if kind is float else [kind]):
        raise MrkitError(f"{name} must be of type {kind.__name__}, not {value!r:.40}.")
    if name in _CHOICES and value not in _CHOICES[name]:
        raise unknown(name, value, _CHOICES[name])
    if name in _SHARES:
        if not 0 <= value < 1:
            raise MrkitError(f"{name} must be at least 0 and below 1, not {value}.")
    elif kind in (int, float) and not (0 < value < math.inf or (value == 0 and name in _MAY_BE_ZERO)):
        raise MrkitError(f"{name} must be above 0, not {value}.")


def _overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the old, and another encoder keeps all its layers unless told otherwise."""
    merged = dict(base)
    if changes.keys() & _BUDGETS:
        merged |= dict.fromkeys(_BUDGETS, 0)
    if changes.get("encoder") not in (None, base.get("encoder", Recipe.encoder)):
        merged["encoder_layers"] = 0
    # Settings that someone chose for the encoder hold for any number of rows.
    if any(name.startswith("encoder") for name in changes):
        merged["scant_rows"] = 0
    return merged | dict(changes)


def _read_file(name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(Path(name)))
    except tomllib.TOMLDecodeError as error:
        raise MrkitError(f"{name} is not valid TOML: {error}.") from None


def settings_in_file(name: str | os.PathLike[str] | Recipe) -> set[str]:
    """Those that a user's TOML file names, even at their defaults."""
    is_file = not isinstance(name, Recipe) and os.fspath(name).lower().endswith(".toml")
    return set(_read_file(str(name))) if is_file else set()


def _settings(name: str, allow_file: bool = True) -> dict[str, Any]:
    built_in = tomllib.loads(read_text(Path(__file__).with_name("recipes.toml")))
    if name in built_in:
        settings = built_in[name]
    elif allow_file and name.lower().endswith(".toml"):
        settings = _read_file(name)
    else:
        raise unknown("recipe", name, built_in, ", or give a .toml file" if allow_file else "")
    base = settings.pop("extends", None)
    return _overlay(_settings(str(base), allow_file=False) if base else {}, settings)


def load_recipe(name: str | os.PathLike[str] | Recipe = "laptop", **changes: Any) -> Recipe:
    """A built-in recipe, a TOML file or a `Recipe`, with those `changes` that are not None."""
    base = asdict(name) if isinstance(name, Recipe) else _settings(os.fspath(name))
    settings = _overlay(base, {key: value for key, value in changes.items() if value is not None})
    known = [field.name for field in fields(Recipe)]
    if strays := [key for key in settings if key not in known]:
        raise unknown("setting", strays[0], known)
    return Recipe(**settings)
