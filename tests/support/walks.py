"""Forms that a parser with random weights might write."""

import random

import numpy as np

from pointer_parser.runtime.actions.vocabulary import END, Vocabulary, table_size
from pointer_parser.runtime.decoding.constraints import Constraints


def choices(task, constraints, progress):
    """The ids of the actions that may come next."""
    scores = np.zeros(table_size(task) + len(progress.prefix.words), np.float32)
    constraints.apply(scores, progress)
    return np.flatnonzero(np.isfinite(scores)).tolist()


def random_forms(task, utterances, most_actions):
    """For each utterance's words: a form, and whether it ended by itself."""
    vocabulary, constraints, rng = Vocabulary(task), Constraints(task), random.Random(0)
    starts = {words: constraints.start(words) for words in set(utterances)}
    for words in utterances:
        progress, ids = starts[words], []
        for _ in range(rng.randint(1, most_actions)):
            # By what they do to brackets first, or a task with many names would never close one.
            kinds = {}
            for action in choices(task, constraints, progress):
                [found] = vocabulary.from_ids([action]) or [None]
                kinds.setdefault(found[1:] if isinstance(found, tuple) else type(found), []).append(action)
            if not kinds:
                break
            ids.append(rng.choice(rng.choice(list(kinds.values()))))
            if ids[-1] == END:
                break
            progress = constraints.advance(progress, ids[-1])
        yield vocabulary.to_form(vocabulary.from_ids(ids), words), ids[-1:] == [END]


def are_allowed(task, words, actions, constraints=None):
    constraints = constraints or Constraints(task)
    progress = constraints.start(words)
    for action in Vocabulary(task).to_ids(actions):
        if action not in choices(task, constraints, progress):
            return False
        if action != END:
            progress = constraints.advance(progress, action)
    return True


def is_allowed(task, words, form):
    return are_allowed(task, words, Vocabulary(task).to_actions(form, words))
