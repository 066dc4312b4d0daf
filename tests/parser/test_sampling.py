import math
from collections import Counter

import pytest

from pointer_parser.training.sampling import SAMPLERS, Batches, TaskState, draw_task, epoch_of, probabilities

TASKS = [TaskState(16, 3.0, epoch=3, epochs=5), TaskState(256, 1.0, epoch=3, epochs=5)]
WEIGHTS = {
    "uniform": (1, 1),
    "proportional": (16, 256),
    "log-proportional": (1, 2),
    "square-root": (4, 16),
    "power": (8, 64),
    "annealed": (16**0.6, 256**0.6),
    "inverse": (16, 1),
    "loss": (3, 1),
}


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_probabilities_and_frequencies(sampler):
    expected = [weight / sum(WEIGHTS[sampler]) for weight in WEIGHTS[sampler]]
    assert probabilities(sampler, TASKS) == pytest.approx(expected)
    drawn = Counter(draw_task(sampler, TASKS, 0, step) for step in range(5000))
    assert drawn[0] / 5000 == pytest.approx(expected[0], abs=4 * math.sqrt(math.prod(expected) / 5000))


@pytest.mark.parametrize(("epoch", "epochs", "exponent"), [(1, 9, 1), (9, 9, 0.2), (1, 1, 1)])
def test_annealing_runs_from_proportional_to_nearly_uniform(epoch, epochs, exponent):
    assert SAMPLERS["annealed"](TaskState(100, epoch=epoch, epochs=epochs)) == pytest.approx(100**exponent)


@pytest.mark.parametrize(
    ("steps", "exponents"),
    [(3, [1, 0.6, 0.2]), (5, [1, 0.8, 0.6, 0.4, 0.2]), (7, [1] * 5 + [0.2] * 2), (15, [1] * 5 + [0.6] * 5 + [0.2] * 5)],
)
def test_annealing_goes_by_epoch_or_within_a_single_epoch_by_step(steps, exponents):
    states = [TaskState(100, 1.0, *epoch_of(step, steps, per_epoch=5)) for step in range(steps)]
    assert [math.log(SAMPLERS["annealed"](state), 100) for state in states] == pytest.approx(exponents)


def test_each_pass_shows_every_row_once_and_can_be_resumed():
    lengths = [row % 7 for row in range(103)]
    batches = Batches(lengths, 10, "seed")
    passes = [[row for number in range(start, start + 11) for row in batches[number]] for start in (0, 11)]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(103)) and passes[0] != passes[1]
    assert Batches(lengths, 10, "seed")[15] == batches[15]
