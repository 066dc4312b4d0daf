"""A small database of mountain huts, and its predicates."""

import sqlite3
from contextlib import closing
from pathlib import Path

# Pine is a hut in two valleys, and a valley too.
SCRIPT = """
CREATE TABLE hut (id, name, valley, beds);
INSERT INTO hut VALUES (1, 'Pine', 'Saas', 4), (2, 'Pine', 'Zinal', 10), (3, 'Oak', 'Saas', 10),
    (4, 'Old Larch', 'Saas', 6), (5, 'O''Hare', 'Zinal', NULL), (6, 'Fir', 'Arolla', 2);
CREATE TABLE valley (name, area);
INSERT INTO valley VALUES ('Saas', 30), ('Zinal', 20), ('Arolla', 20), ('Pine', 5);
CREATE TABLE room (id, hut, kind, price);
INSERT INTO room VALUES (90, 1, 'dorm', 20), (80, 1, 'double', 90), (70, 3, 'double', 60), (60, 3, 'dorm', 70);
"""

PREDICATES = """
[types]
hut = { marks = ["h", "hutid"], names = "SELECT id, name FROM hut UNION SELECT id, name || ' ' || valley FROM hut" }
valley = { marks = ["v", "valleyid"], names = "SELECT name, name FROM valley" }
room = { amount = "SELECT id, price FROM room" }
number = { marks = ["i"] }

[views]
big = "SELECT * FROM hut WHERE beds > 5"

[predicates]
"hut(hut)" = "SELECT id FROM hut"
"valley(valley)" = "SELECT name FROM valley;"
"major(hut)" = "SELECT id FROM big -- it's 10:30"
"major(valley)" = "SELECT name FROM valley WHERE area > 25"
"loc(hut, valley)" = "SELECT id, valley FROM hut"
"called(hut, text)" = "SELECT id, name FROM hut WHERE name <> ':text'"
"beds(hut, number)" = "SELECT id, beds FROM hut"
"size(hut, number)" = "SELECT id, beds FROM hut"
"size(valley, number)" = "SELECT name, area FROM valley"
"sleeps(hut, :least, :most)" = "SELECT id FROM hut WHERE beds BETWEEN :least AND :most"
"room(hut, room) per room" = "SELECT hut, id, id FROM room"
"double(hut) per room" = "SELECT hut, id FROM room WHERE kind = 'double'"
"facts(hut, text, number)" = "SELECT id, name, beds FROM hut"

[fallbacks]
"room(hut, number) per room" = "SELECT hut, price, id FROM room"

[operators]
largest = "max size"
smallest = "min size"
cheapest = "min room"
all_beds = "sum beds"

[aliases]
is_in = "loc"
commonest = "most"
"""


def write_huts(predicates=PREDICATES):
    """In the current folder. Gives the arguments of `score` that name them."""
    if not Path("huts.sqlite").exists():
        with closing(sqlite3.connect("huts.sqlite")) as connection:
            connection.executescript(SCRIPT)
    Path("huts.toml").write_bytes(predicates if isinstance(predicates, bytes) else predicates.encode())
    return {"database": "huts.sqlite", "predicates": "huts.toml"}
