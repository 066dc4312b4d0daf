"""Forms that a parser with random weights might write."""

import random

from pointer_parser.constraints import Constraints
from pointer_parser.copy_rules import Sources
from pointer_parser.vocabulary import END, Vocabulary


def random_forms(task, utterances, most_actions):
    """For each utterance's words: a form, and whether it ended by itself."""
    vocabulary, constraints, rng = Vocabulary(task), Constraints(task), random.Random(0)
    for words in utterances:
        progress, sources, ids = constraints.start, Sources(words, task), []
        for _ in range(rng.randint(1, most_actions)):
            choices = constraints.allowed(progress, sources).nonzero()[0].tolist()
            # By what they do to brackets first, or a task with many names would never close one.
            kinds = {}
            for action in choices:
                [found] = vocabulary.from_ids([action]) or [None]
                kinds.setdefault(found[1:] if isinstance(found, tuple) else type(found), []).append(action)
            if not kinds:
                break
            ids.append(rng.choice(rng.choice(list(kinds.values()))))
            if ids[-1] == END:
                break
            progress = constraints.advance(progress, ids[-1], sources)
        yield vocabulary.to_form(vocabulary.from_ids(ids), words), ids[-1:] == [END]


def is_allowed(task, words, form):
    vocabulary, constraints = Vocabulary(task), Constraints(task)
    progress, sources = constraints.start, Sources(words, task)
    for action in vocabulary.to_ids(vocabulary.to_actions(form, words)):
        if not constraints.allowed(progress, sources)[action]:
            return False
        progress = constraints.advance(progress, action, sources)
    return True
