import itertools
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from mr_forms import MrkitError
from mr_forms.scoring import score
from mr_forms.scoring.database import file_uri
from mr_forms.scoring.results import are_among

BOATS = """
CREATE TABLE boat (name TEXT, port TEXT COLLATE NOCASE, crew INT, tons REAL, built TEXT);
INSERT INTO boat VALUES
    ('Tern', 'Oban', 2, 0.1, '1999-05-17'), ('Auk', 'oban', 2, 0.2, '2004-11-02'),
    ('Skua', 'Wick', 5, 0.3, '2011-01-30'), ('Élan', 'Wick', 5, 2.6, NULL), ('Gull_2', 'Ayr', NULL, 7.5, NULL);
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"


def build(path, script):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return Path(path)


def listing(*values):
    """A query that gives these values, in this order."""
    return " UNION ALL ".join(f"SELECT {value!r}" for value in values).replace("None", "NULL")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def matches(prediction, reference, database, mr="sql"):
    return score([prediction], [reference], mr, database=database).verdicts[0]["execution_match"]


@pytest.fixture
def boats():
    return build("boats #1?.sqlite", BOATS)


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("SELECT name FROM boat ORDER BY name DESC;;", "SELECT name FROM boat", True),
        ("SELECT name FROM boat", "SELECT name FROM (SELECT name FROM boat ORDER BY name)", True),
        ("SELECT name FROM boat ORDER BY name", "SELECT name FROM boat WHERE name <> 'order by' -- order by 1", True),
        ("SELECT DISTINCT crew FROM boat", "SELECT crew FROM boat", False),
        ("SELECT name, crew FROM boat", "SELECT name FROM boat", False),
        ("SELECT missing FROM boat", "SELECT name FROM boat", False),
        ("", "SELECT name FROM boat WHERE crew > 9", False),
        ("-- nothing", "SELECT name FROM boat WHERE crew > 9", False),
        (None, "SELECT 1", False),
        ("SELECT '2'", "SELECT 2", False),
        ("SELECT x'61'", "SELECT 'a'", False),
        ("SELECT CAST(x'ff' AS TEXT)", "SELECT CAST(x'fe' AS TEXT)", False),
        ("VALUES (5)", "SELECT max(crew) FROM boat", True),
        ("SELECT 1", "SELECT name FROM missing", None),
        # Floats.
        ("SELECT sum(tons) FROM boat WHERE crew = 2", "SELECT 0.3", True),
        ("SELECT 0.1 + 0.2 - 0.3", "SELECT 0", True),
        ("SELECT 2.0", "SELECT 2", True),
        ("SELECT 0.3333", "SELECT 1.0 / 3", False),
        ("SELECT 1e-7", "SELECT 2e-7", False),
        ("SELECT 1700000000001.0", "SELECT 1700000000000", False),
        ("SELECT 0.3, 'b' UNION SELECT 0.1 + 0.2, 'a'", "SELECT 0.3, 'a' UNION SELECT 0.1 + 0.2, 'b'", True),
        ("SELECT tons * 3 / 3 FROM boat ORDER BY crew, name", "SELECT tons FROM boat ORDER BY crew", True),
    ],
)
def test_execution_match(boats, prediction, reference, expected):
    assert matches(prediction, reference, boats) is expected


def test_floats_match_when_some_pairing_of_rows_does():
    rng, outcomes = random.Random(0), set()
    for _ in range(500):
        # Neighbours are within the tolerance, and the next but one is not.
        one, other = ([(rng.choice([None, "a"]), 1.5 + rng.randrange(4) * 1e-9) for _ in range(3)] for _ in range(2))
        expected = any(
            all(a[0] == b[0] and abs(a[1] - b[1]) < 1.5e-9 for a, b in zip(one, order, strict=True))
            for order in itertools.permutations(other)
        )
        assert are_among(one, other) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}


@pytest.mark.parametrize("mr", ["sql", "sql:sqlite", "sql-strict:sqlite"])
def test_sqlite_is_not_translated(boats, mr):
    summary = score(["SELECT 1999"], ["SELECT CAST(min(built) AS DATE) FROM boat"], mr, database=boats).summary
    assert (summary["execution_match"], summary["translated_from"]) == (100, None)


def test_failing_references_are_counted_apart(boats):
    references = ["SELECT 1", "SELECT 2", "SELECT name FROM ship", ENDLESS]
    scores = score(["SELECT 1", ENDLESS, "SELECT 1", "SELECT 1"], references, "sql", database=boats, timeout=0.2)
    assert (scores.summary["execution_match"], scores.summary["failed_references"]) == (50, 2)
    assert "no such table: ship" in scores.verdicts[2]["reference_error"]
    assert "time limit" in scores.verdicts[3]["reference_error"]


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        (
            "SELECT name FROM boat WHERE crew ORDER BY crew DESC; -- largest first",
            ["Élan", "Skua", "Auk", "Tern"],
            ["Skua", "Tern", "Élan", "Auk"],
        ),
        (
            "SELECT name AS crew FROM boat WHERE tons < 1 order\nby crew /* the alias */",
            ["Auk", "Skua", "Tern"],
            ["Tern", "Auk", "Skua"],
        ),
        ("SELECT name FROM boat WHERE tons < 1 ORDER BY port", ["Auk", "Tern", "Skua"], ["Skua", "Auk", "Tern"]),
        ("SELECT port FROM boat WHERE tons < 1 ORDER BY 1", ["oban", "Oban", "Wick"], ["oban", "oban", "Wick"]),
        ("SELECT DISTINCT crew FROM boat ORDER BY crew IS NULL", [5, 2, None], [5, None, 2]),
        ("SELECT crew FROM boat GROUP BY crew ORDER BY count(*)", [None, 5, 2], [2, 5, None]),
        (
            "SELECT b.port FROM boat b WHERE tons < 1 UNION ALL SELECT 'Ayr' ORDER BY b.port",
            ["Ayr", "Oban", "oban", "Wick"],
            ["Oban", "Ayr", "oban", "Wick"],
        ),
        ("SELECT 'a' UNION SELECT 'A' UNION SELECT 'B' ORDER BY 1 COLLATE NOCASE", ["a", "A", "B"], ["A", "B", "a"]),
        ("SELECT name FROM boat ORDER BY crew DESC LIMIT 1", ["Élan"], ["Auk"]),
        ("SELECT name FROM boat ORDER BY crew DESC LIMIT 1", ["Skua"], ["Skua", "Élan"]),
        ("SELECT name FROM boat ORDER BY crew DESC LIMIT 2", ["Élan", "Skua"], ["Skua", "Skua"]),
        ("SELECT name FROM boat ORDER BY crew LIMIT 2 OFFSET 1 + 1", ["Tern", "Élan"], ["Tern", "Auk"]),
        ("SELECT name FROM boat ORDER BY crew NULLS LAST LIMIT 1, 2", ["Tern", "Élan"], ["Élan", "Tern"]),
    ],
)
def test_only_ties_may_change_places(boats, reference, right, wrong):
    assert matches(listing(*right), reference, boats) is True
    assert matches(listing(*wrong), reference, boats) is False


def test_an_order_is_right_if_some_way_of_breaking_ties_gives_it():
    rng, outcomes = random.Random(0), set()
    for index in range(40):
        rows = [(rng.choice("abcd"), rng.randrange(3)) for _ in range(5)]
        path = build(f"{index}.sqlite", f"CREATE TABLE t (a, k); INSERT INTO t VALUES {str(rows)[1:-1]}")
        start, count = rng.randrange(3), rng.randint(1, 3)
        orders = (sorted(order, key=lambda row: row[1]) for order in itertools.permutations(rows))
        allowed = {tuple(name for name, _ in order[start : start + count]) for order in orders}
        answers = list(itertools.product("abcd", repeat=count))
        references = [f"SELECT a FROM t ORDER BY k LIMIT {count} OFFSET {start}"] * len(answers)
        verdicts = score([listing(*answer) for answer in answers], references, "sql", database=path).verdicts
        assert [verdict["execution_match"] for verdict in verdicts] == [answer in allowed for answer in answers]
        outcomes.add(len(allowed) > 1)
    assert outcomes == {True, False}


def test_a_long_tie_that_is_cut():
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT i FROM n"
    path = build("long.sqlite", f"CREATE TABLE t AS {numbers}")
    reference = "SELECT i FROM t ORDER BY i > 4000 LIMIT 1"
    assert [matches(f"SELECT {number}", reference, path) for number in (2000, 4001)] == [True, False]


@pytest.mark.parametrize(
    ("dialect", "query", "values"),
    [
        ("postgres", "SELECT count(*) FROM boat WHERE name LIKE 't%'", [0]),
        ("postgres", "SELECT count(*) FROM boat WHERE name NOT LIKE 'T_rn'", [4]),
        ("postgres", "SELECT name FROM boat WHERE name ILIKE 'é%'", ["Élan"]),
        ("postgres", r"SELECT name FROM boat WHERE name LIKE '%\_%'", ["Gull_2"]),
        ("postgres", "SELECT count(*) FROM boat WHERE name NOT LIKE '%!_%' ESCAPE '!'", [4]),
        ("postgres", "SELECT count(*) FROM boat WHERE name LIKE '*' OR name LIKE '[A]uk'", [0]),
        ("postgres", "SELECT count(*) FROM boat WHERE built NOT LIKE '19%'", [2]),
        ("postgres", "SELECT count(*) FROM boat WHERE name = 'tern'", [0]),
        ("postgres", "SELECT max(crew) / 2 FROM boat", [2]),
        ("postgres", "SELECT max(crew)::numeric / 2 FROM boat", [2.5]),
        ("postgres", "SELECT tons::int FROM boat WHERE tons > 1", [3, 8]),
        ("postgres", "SELECT 2.675::numeric(4, 2)", [2.68]),
        ("postgres", "SELECT 7.5 % 2 UNION ALL SELECT -7 % 4 / 2", [1.5, -1]),
        ("postgres", "SELECT lower(name) FROM boat WHERE tons = 2.6", ["élan"]),
        ("postgres", "SELECT concat(name, crew) FROM boat WHERE tons > 1", ["Élan5", "Gull_2"]),
        ("postgres", "SELECT extract(year FROM min(built)) / 10 FROM boat", [199.9]),
        ("postgres", "(SELECT DISTINCT crew FROM boat ORDER BY crew)", [2, 5, None]),
        ("postgres", "(SELECT tons FROM boat ORDER BY tons LIMIT 1) UNION (SELECT 9) ORDER BY 1 DESC", [9, 0.1]),
        ("postgres", "SELECT DISTINCT ON (crew) name FROM boat ORDER BY crew DESC, 1 LIMIT 2", ["Gull_2", "Skua"]),
        ("postgres", 'SELECT "Name" FROM "boat" AS "a`b" WHERE "a`b".tons = 0.1', ["Tern"]),
        ("mysql", "SELECT count(*) FROM boat WHERE name LIKE 't%'", [1]),
        ("mysql", "SELECT count(*) FROM boat WHERE name LIKE BINARY 't%'", [0]),
        ("mysql", "SELECT count(*) FROM boat WHERE name = 'tern' OR name IN ('AUK')", [2]),
        ("mysql", "SELECT count(*) FROM boat WHERE crew = '2'", [2]),
        ("mysql", "SELECT max(crew) / 2 FROM boat UNION ALL SELECT 7 DIV 2", [2.5, 3]),
        ("mysql", "SELECT DISTINCT crew FROM boat ORDER BY crew", [None, 2, 5]),
        ("mysql", "SELECT name FROM boat WHERE year(built) = 2004", ["Auk"]),
        ("mysql", "SELECT length('é') UNION ALL SELECT char_length('é')", [2, 1]),
        (
            "tsql",
            "SELECT TOP 1 name + N' of ' + port FROM boat WHERE name LIKE '[s-t]%' ORDER BY tons",
            ["Tern of Oban"],
        ),
        ("duckdb", "SELECT count(*) FROM boat WHERE name LIKE 'auk'", [0]),
    ],
)
def test_translation_keeps_the_meaning(boats, dialect, query, values):
    assert matches(listing(*values), query, boats, f"sql:{dialect}") is True
    assert matches(query, listing(*values), boats, f"sql:{dialect}") is True


@pytest.mark.parametrize("query", ['SELECT "colour" FROM boat', "SELECT DISTINCT ON (crew) * FROM boat"])
def test_what_cannot_keep_its_meaning_fails(boats, query):
    assert matches(query, query, boats, "sql:postgres") is None


def test_a_translated_score_says_so(mrkit, write, boats):
    forms = write("forms.txt", "SELECT name FROM boat\n")
    outcome = mrkit("score", forms, forms, "--mr", "sql", "--dialect", "postgres", "--database", boats, "--json")
    summary = json.loads(outcome.out)
    assert summary["translated_from"] == "postgres" and "|translated:postgres|" in summary["signature"]
    assert "translated from postgres" in outcome.err


@pytest.mark.parametrize(
    ("query", "values"),
    [
        ("SELECT value FROM json_each('[3, 4]')", [3, 4]),
        ("""SELECT atom FROM json_tree('{"a": [7]}') WHERE atom""", [7]),
        ("SELECT name FROM pragma_table_info('boat') WHERE cid < 2", ["name", "port"]),
        ("SELECT user_version FROM pragma_user_version", [0]),
        ("SELECT name FROM heavy", ["Gull_2"]),
        ("SELECT entry FROM log WHERE log MATCH 'fog' ORDER BY rank", ["thick fog"]),
        ("SELECT entry FROM old_log WHERE entry MATCH 'calm'", ["calm sea"]),
        ("SELECT id FROM berth WHERE west < 2", [1]),
    ],
)
def test_whatever_reads_is_allowed(boats, query, values):
    build(
        boats,
        """
        CREATE VIEW heavy AS SELECT name FROM boat WHERE tons > 5;
        CREATE VIRTUAL TABLE log USING fts5(entry); INSERT INTO log VALUES ('thick fog'), ('calm sea');
        CREATE VIRTUAL TABLE old_log USING fts4(entry); INSERT INTO old_log SELECT entry FROM log;
        CREATE VIRTUAL TABLE berth USING rtree(id, west, east); INSERT INTO berth VALUES (1, 0, 1), (2, 5, 6);
        """,
    )
    assert matches(query, listing(*values), boats) is True


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM boat",
        "DELETE FROM boat WHERE crew > 9 RETURNING name",
        "DROP TABLE boat",
        "CREATE TEMP TABLE boat (name)",
        "ATTACH 'other.sqlite' AS other",
        "VACUUM INTO 'copy.sqlite'",
        "PRAGMA case_sensitive_like = ON",
        "PRAGMA journal_mode = WAL",
        "BEGIN",
        "ANALYZE",
        "SELECT name FROM boat WHERE 0; DELETE FROM boat",
    ],
)
def test_a_prediction_changes_nothing(boats, journal, statement):
    build(boats, f"PRAGMA journal_mode = {journal}")
    before = files()
    predictions = [statement, "SELECT count(*) FROM boat WHERE name LIKE 'tern'"]
    verdicts = score(predictions, ["SELECT name FROM boat WHERE crew > 9", "SELECT 1"], "sql", database=boats).verdicts
    assert [verdict["execution_match"] for verdict in verdicts] == [False, True]
    assert files() == before


@pytest.mark.parametrize("suffixes", [["", "-wal"], ["", "-wal", "-shm"]])
def test_rows_in_a_write_ahead_log_are_seen(suffixes):
    with closing(sqlite3.connect("live.sqlite")) as writer:
        writer.executescript("PRAGMA journal_mode = WAL;" + BOATS)
        assert matches("SELECT 5", "SELECT count(*) FROM boat", "live.sqlite") is True
        for suffix in suffixes:
            shutil.copy(f"live.sqlite{suffix}", f"copy.sqlite{suffix}")
    before = files()
    assert matches("SELECT 5", "SELECT count(*) FROM boat", "copy.sqlite") is True
    assert files() == before


def test_what_is_no_database_is_refused_and_not_created(write):
    write("notes.sqlite", "These are notes, not tables. " * 9)
    for name in ("none.sqlite", "notes.sqlite"):
        with pytest.raises(MrkitError, match=f"Cannot open {name}"):
            matches("SELECT 1", "SELECT 1", name)
    assert list(files()) == [Path("notes.sqlite")]


@pytest.fixture
def harbours():
    build("harbours/oban/oban.sqlite", "CREATE TABLE boat AS SELECT 'Tern' AS name")
    build("harbours/wick.db", "CREATE TABLE boat AS SELECT 'Skua' AS name")
    return "harbours"


def test_each_row_runs_on_its_own_database(harbours, mrkit, write):
    db_ids = ["oban", "wick", "oban"]
    scores = score(["SELECT 'Tern'"] * 3, ["SELECT name FROM boat"] * 3, "sql", database=harbours, db_ids=db_ids)
    assert [verdict["execution_match"] for verdict in scores.verdicts] == [True, False, True]

    gold = write("dev.json", json.dumps([{"db_id": name, "query": "SELECT name FROM boat"} for name in db_ids]))
    predicted = write("predicted.txt", "SELECT 'Tern'\nSELECT 'Skua'\nSELECT 'Tern'\n")
    assert mrkit.json("score", predicted, gold, "--mr", "sql", "--database", harbours)["execution_match"] == 100


@pytest.mark.parametrize(
    ("db_ids", "message"),
    [
        (None, "Row 1 has no db_id"),
        (["oban", ""], "Row 2 has no db_id"),
        (["oban", "ayr"], "Row 2 has the db_id 'ayr', but there is no .*ayr.sqlite"),
        (["oban", "x" * 500], "Row 2 has the db_id"),
        (["oban", "oban/oban"], "Row 2 .* not a path"),
        (["oban", "../harbours/wick"], "Row 2 .* not a path"),
        (["oban"], "1 db_ids for 2 references"),
        ("oban", "must be a list"),
    ],
)
def test_a_db_id_that_finds_no_database(harbours, db_ids, message):
    with pytest.raises(MrkitError, match=message):
        score(["SELECT 1"] * 2, ["SELECT 1"] * 2, "sql", database=harbours, db_ids=db_ids)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\my huts.db", "file:////server/share/my%20huts.db"),
        (r"\\?\UNC\server\share\huts.db", "file:////server/share/huts.db"),
        (r"C:\data\#1 100%.db", "file:///C:/data/%231%20100%25.db"),
        (r"\\?\C:\data\huts.db", "file:///C:/data/huts.db"),
    ],
)
def test_a_windows_path_gives_sqlite_no_host(path, uri):
    assert file_uri(PureWindowsPath(path)) == uri


def test_any_name_of_a_file_opens(tmp_path):
    path = tmp_path / "huts?mode=rwc #1 100%41 é.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE hut AS SELECT 4 AS beds")
    assert score(["SELECT 4"], ["SELECT beds FROM hut"], "sql", database=path).summary["execution_match"] == 100
    # A share's path starts with two slashes, which Linux takes for one.
    with closing(sqlite3.connect(file_uri(PurePosixPath(f"/{path}")), uri=True)) as connection:
        assert connection.execute("SELECT beds FROM hut").fetchall() == [(4,)]
