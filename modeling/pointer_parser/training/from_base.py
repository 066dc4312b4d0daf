"""Whether a new parser starts from the base, and what it takes from there."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence
from typing import Any

from mr_corpora.splits import TRAIN
from mr_forms import MrkitError
from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.storage.base import BASE, REMEDY, base_folder
from pointer_parser.storage.loading import load_parts
from pointer_parser.training.building import Weights
from pointer_parser.training.language import foreign_rows
from pointer_parser.training.recipe import AUTO, NONE, SCANT_FROM_BASE, Recipe
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

# The settings that the base has settled.
_SHAPE: tuple[str, ...] = ("encoder", "encoder_layers", "freeze_word_embeddings")
_SHAPE += ("decoder_layers", "decoder_size", "decoder_heads", "decoder_feedforward")


def chosen_base(tasks: Sequence[TaskRows], recipe: Recipe, asked: Collection[str]) -> str | None:
    """The base has learned English calls, so by default it is for those."""
    others = [name for name in _SHAPE if name in asked or getattr(recipe, name) != getattr(Recipe, name)]
    if recipe.base == NONE:
        return None
    if recipe.base != AUTO:
        if others:
            raise MrkitError(f"The base has its own {others[0]}. Leave that setting out, or add --base none.")
        return recipe.base
    if others or not all(task.has_frames for task in tasks) or foreign_rows(tasks, recipe.language):
        return None
    logger.info("Starting from mrkit's base. --base none starts from the encoder alone.")
    return BASE


def load_base(name: str) -> tuple[PointerParserConfig, Any, Weights]:
    """As `load_encoder` gives an encoder. The base's own tasks stay behind."""
    folder = base_folder() if name == BASE else name
    try:
        model, tokenizer = load_parts(folder)
    except MrkitError as error:
        if name != BASE:
            raise
        raise MrkitError(f"mrkit's base is damaged. {error} {REMEDY}") from None
    if not model.config.branch_layers:
        raise MrkitError(f"{name} is no base. To fine-tune it, use --from.")
    model.config.store_tasks([])
    weights = {key: own for key, own in model.state_dict().items() if not key.startswith(("symbols.", "task_tokens."))}
    return model.config, tokenizer, weights


def is_scant(task: TaskRows) -> bool:
    """Whether it has calls or intents, and so few that the base brings most of what its parser knows."""
    return task.has_frames and len(task.splits[TRAIN]) < SCANT_FROM_BASE
