"""Small tasks whose every right answer is known, so that a made row can be checked."""

import itertools
import json
import random

TOWNS = ["Abton", "Corford", "New Delby", "Fowick", "Galham", "Hinmouth"]
DAYS = ["monday", "friday", "sunday"]
# Each argument's words, and its values.
ARGUMENTS = {"town": ("in {}", TOWNS), "day": ("on {}", DAYS), "beds": ("with {} beds", [2, 3, 5, 8])}
TOOLS = {"find_hut": ("find a hut", ["town", "day", "beds"]), "get_weather": ("check the weather", ["town", "day"])}

WRITERS = {
    "json": lambda tool, given: json.dumps({"name": tool, "arguments": given}),
    "term": lambda tool, given: f"{tool}({', '.join(f'{key}={value!r}' for key, value in given.items())})",
    "sexpr": lambda tool, given: f"({tool}{''.join(f' ({key} {json.dumps(v)})' for key, v in given.items())})",
    "sql": lambda tool, given: f"SELECT id FROM {tool} WHERE {' AND '.join(f'{k} = {v!r}' for k, v in given.items())}",
    "lambda": lambda tool, given: "(lambda $0 e (and ({} $0){}))".format(
        tool, "".join(f" ({key} $0 {str(value).lower().replace(' ', '_')}:_{key})" for key, value in given.items())
    ),
}


def every_row(mr, most_arguments=3):
    """Each utterance that the tools have, with its form."""
    rows = {}
    for tool, (words, keys) in TOOLS.items():
        for count in range(most_arguments + 1):
            for chosen in itertools.permutations(keys, count):
                for values in itertools.product(*(ARGUMENTS[key][1] for key in chosen)):
                    given = dict(zip(chosen, values, strict=True))
                    said = [ARGUMENTS[key][0].format(value) for key, value in given.items()]
                    rows[" ".join([words, *said])] = WRITERS[mr](tool, given)
    return rows


def some_rows(mr, count=90):
    """With one argument or two."""
    bare = every_row(mr, 0)
    return random.Random(0).sample([row for row in every_row(mr, 2).items() if row[0] not in bare], count)
