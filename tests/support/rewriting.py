"""Seeded corpora about ships, in several formalisms and styles, for the tests of rewrites."""

import json
import random
import sqlite3

SCHEMA = """
CREATE TABLE land (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE port (id INTEGER PRIMARY KEY, town TEXT, land INT REFERENCES land);
CREATE TABLE firm (id INTEGER PRIMARY KEY, code TEXT);
CREATE TABLE trip (id INTEGER PRIMARY KEY, hour INT, fare INT, origin INT REFERENCES port, goal INT REFERENCES port,
                   firm INT REFERENCES firm(id));
"""
TOWNS, LANDS = ["cork", "vigo", "oban", "new ross"], ["eire", "spain"]
FIRMS, HOURS = {"blue line": "BL", "northern": "NO", "seaway": "SW"}, {"6 pm": 1800, "9 am": 900, "noon": 1200}


def fill_database(path=":memory:"):
    rng, connection = random.Random(0), sqlite3.connect(path)
    connection.executescript(SCHEMA)
    tables = {
        "land": [(name.upper(),) for name in LANDS],
        "port": [(town.upper(), 1 + index % 2) for index, town in enumerate(TOWNS)],
        "firm": [(code,) for code in FIRMS.values()],
        "trip": [(rng.choice([*HOURS.values()]), *(rng.randint(1, n) for n in (9, 4, 4, 3))) for _ in range(150)],
    }
    for name, rows in tables.items():
        connection.executemany(f"INSERT INTO {name} VALUES (NULL{', ?' * len(rows[0])})", rows)
    connection.commit()
    return connection


def _requests(seed, count):
    """Each utterance, with what it asks for in the order in which forms list it."""
    rng = random.Random(seed)
    choices = {"from": TOWNS, "to": TOWNS, "into": LANDS, "with": [*FIRMS], "at": [*HOURS]}
    for _ in range(count):
        asked = {word: rng.choice(values) for word, values in choices.items() if rng.random() < 0.5}
        asked = asked or {"to": rng.choice(TOWNS)}
        said = rng.sample([f"{word} {value}" for word, value in asked.items()], len(asked))
        is_cheapest = rng.random() < 0.2
        yield " ".join([*["cheapest"] * is_cheapest, "trips", *said]), asked, is_cheapest


def _select(asked, item, style, extra=()):
    tables, tests = [("trip", "t", "")], []
    for word, value in asked.items():
        if word == "at":
            tests.append(f"t.hour = {HOURS[value]}")
        elif word == "with":
            tables.append(("firm", "f", "t.firm = f.id"))
            tests.append(f"f.code = '{FIRMS[value]}'")
        elif word == "from":
            tables.append(("port", "a", "t.origin = a.id"))
            tests.append(f"a.town = '{value.upper()}'")
        else:
            tables += [("port", "b", "t.goal = b.id")] * (word == "to" or "to" not in asked)
            tables += [("land", "l", "b.land = l.id")] * (word == "into")
            tests.append(f"{'b.town' if word == 'to' else 'l.name'} = '{value.upper()}'")
    if style == "on":
        listed = " JOIN ".join(f"{name} AS {alias}" + f" ON {join}" * bool(join) for name, alias, join in tables)
    else:
        listed = ", ".join(f"{name} {alias}" for name, alias, _ in tables)
        tests = ["1 = 1"] * (style == "padded") + [join for *_, join in tables[1:]] + tests
    return f"SELECT {item} FROM {listed} WHERE {' AND '.join([*tests, *extra])}"


def sql_rows(seed=0, count=120, style="commas"):
    return [
        (said, _select(asked, "t.id", style, [f"t.fare = ({_select(asked, 'MIN(t.fare)', style)})"] * is_cheapest))
        for said, asked, is_cheapest in _requests(seed, count)
    ]


def _constant(value):
    return str(FIRMS.get(value) or HOURS.get(value) or value).lower().replace(" ", "_")


def rows_in(mr, seed=0, count=120):
    if mr == "sql":
        return sql_rows(seed, count)
    if mr == "sparql":
        return sparql_rows(seed, count)
    rng, rows = random.Random(seed), []
    for said, asked, _ in _requests(seed, count):
        pairs = [(word, _constant(value)) for word, value in asked.items()]
        x, *names = (f"V{number}" for number in rng.sample(range(99), 6))
        goals = ",".join(f"{word}({x},{y}),const({y},{value})" for y, (word, value) in zip(names, pairs, strict=False))
        forms = {
            "prolog": f"answer({x},(trip({x}),{goals}))",
            "lambda": f"(lambda ${x} e (and (trip ${x}) {' '.join(f'({w} ${x} {v}:{w})' for w, v in pairs)}))",
            "funql": f"answer(intersection(trip(all),{','.join(f'{w}({v})' for w, v in pairs)}))",
            "term": f"find(trip, {', '.join(f'{w}_={v!r}' for w, v in pairs)})",
            "json": json.dumps({"name": "find", "arguments": dict(pairs)}),
        }
        rows.append((said, forms[mr]))
    return rows


def sparql_rows(seed=0, count=120):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        verbs = rng.sample(["built", "owned", "sailed", "raced", "sold"], rng.randint(1, 3))
        ships = [f"M{number}" for number in range(rng.randint(1, 3))]
        kind = rng.choice(["firm", "sailor", "navy"])
        parts = [f"?x0 a {kind}", *(f"?x0 ship.{verb} {ship}" for verb in verbs for ship in ships)]
        parts += [f"FILTER ( ?x0 != {ship} )" for ship in ships if "raced" in verbs]
        said = f"which {kind} {' and '.join(verbs)} {' and '.join(ships)}"
        rows.append((said, f"SELECT ?x0 WHERE {{ {' . '.join(sorted(parts))} }}"))
    return rows


def fitted(names, mr, rows, **options):
    from mr_forms.rewrites import fit_rewrites

    return fit_rewrites(names, mr, [form for _, form in rows], [said for said, _ in rows], **options)
