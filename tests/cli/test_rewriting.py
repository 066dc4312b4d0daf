import json
import subprocess
import sys
from pathlib import Path

import pytest

from mr_corpora.source import parse_source
from support.rewriting import fill_database, rows_in, sparql_rows, sql_rows


def as_lines(rows):
    return "".join(json.dumps({"question": said, "query": form, "db_id": "ships"}) + "\n" for said, form in rows)


def read_lines(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def ships(write):
    write("test.jsonl", as_lines(sql_rows(seed=1, count=5)))
    write("ships.jsonl", as_lines(sql_rows(count=40)))
    return "ships.jsonl,mr=sql,test=test.jsonl"


def test_advise_shows_each_example_once(mrkit):
    after = [line for line in mrkit("advise", "example/sql").out.splitlines() if "after:" in line]
    assert len(set(after)) == len(after) > 1


def test_advise_ends_with_the_command_to_run(mrkit, ships):
    found = mrkit.json("advise", ships, "--html", "page.html")
    assert "joins" in found["advice"] and found["iss_after"] < found["iss_before"] and found["candidates"]
    printed = mrkit("advise", ships).out
    assert "is a prediction" in printed and "before: SELECT" in printed
    assert printed.splitlines()[-1].split()[:6] == [
        "mrkit",
        "train",
        "--task",
        ships,
        "--rewrite",
        ",".join(found["advice"]),
    ]
    assert found["command"] in Path("page.html").read_text(encoding="utf-8")


def test_advise_needs_no_torch():
    program = "import sys; sys.modules['torch'] = None; from mrkit.cli import main; main(['advise', 'example/funql'])"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.splitlines()[-1].startswith("No rewrite applies"), run.stderr


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "txt"])
@pytest.mark.parametrize(
    ("mr", "names", "rows"),
    [
        ("sql", "values, JOINS", sql_rows(count=30)),
        ("sparql", "factor,implied,order", sparql_rows(count=30)),
        ("json", "order", rows_in("json", count=30)),
    ],
    ids=["sql", "sparql", "json"],
)
def test_what_is_written_can_be_restored(mrkit, write, suffix, mr, names, rows):
    command = "rewrite", write("rows.jsonl", as_lines(rows)), "--mr", mr, "--rewrite", names
    assert mrkit.json(*command, "--output", f"new.{suffix}")["rewritten"] > 10
    assert mrkit.json(*command, "--undo", f"new.{suffix}", "--output", f"old.{suffix}")["restored"] == 30
    assert mrkit.json("score", f"old.{suffix}", "rows.jsonl", "--mr", mr)["equivalent_match"] == 100


def test_another_split_keeps_its_columns(mrkit, ships):
    mrkit("rewrite", ships, "--rewrite", "joins", "--split", "test", "--output", "new.jsonl")
    written = read_lines("new.jsonl")
    assert [row["utterance"] for row in written] == [said for said, _ in sql_rows(seed=1, count=5)]
    assert all(list(row) == ["utterance", "target", "db_id"] and "FROM" not in row["target"] for row in written)


def test_a_prediction_without_a_way_back_keeps_its_row(mrkit, write, ships):
    lines = ["SELECT trip.id WHERE whale.id = 1", "", "SELECT firm.code", "sorry, no idea", "SELECT (trip.id"]
    command = (
        "rewrite",
        ships,
        "--rewrite",
        "joins",
        "--undo",
        write("said.txt", "\n".join(lines)),
        "--output",
        "o.jsonl",
    )
    assert "1 restored, and 4 that could not be" in mrkit(*command, "--split", "test").out
    assert [row["target"] for row in read_lines("o.jsonl")] == [*lines[:2], "SELECT f.code FROM firm f", *lines[3:]]
    assert "5 predictions for 40 rows" in mrkit(*command).err
    assert len(read_lines("o.jsonl")) == 5


def test_a_database_gives_its_joins(mrkit, write):
    fill_database("ships.db").close()
    write("said.txt", "SELECT trip.id WHERE firm.code = 'BL'")
    command = (
        "rewrite",
        write("rows.txt", "SELECT id FROM trip"),
        "--mr",
        "sql",
        "--rewrite",
        "joins",
        "--undo",
        "said.txt",
    )
    assert mrkit.json(*command, "--output", "o.txt")["restored"] == 0
    assert mrkit.json(*command, "--output", "o.txt", "--database", "ships.db")["restored"] == 1


def test_a_table_holds_no_formula(mrkit, write):
    write("rows.jsonl", as_lines([("=1+1", "SELECT a FROM t")]))
    mrkit("rewrite", "rows.jsonl,mr=sql", "--rewrite", "order", "--output", "o.csv")
    assert Path("o.csv").read_text().splitlines()[1].startswith("'=1+1,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rewrite example/sql --rewrite jions --output o.tsv", "Choose from: joins, implied"),
        ("rewrite example/funql --rewrite joins --output o.tsv", "Choose from: implied, values, order"),
        ("rewrite example/sql --rewrite joins --output o.xlsx", "in which format"),
        ("rewrite example/sql --rewrite joins --output o.tsv --database none.db", "Cannot open"),
        ("rewrite example/sql --rewrite joins --output bad.txt --undo bad.txt", "would replace the input"),
        ("rewrite bad.txt --mr sql --rewrite joins --output bad.txt", "would replace the input"),
        ("rewrite bad.txt --mr sql --rewrite joins --output o.tsv", "line 2: not valid sql"),
        ("advise bad.txt --mr sql", "line 2: not valid sql"),
        ("advise bad.txt --mr sql --html bad.txt", "would replace the input"),
        ("advise example/funql --database bad.txt", "Only SQL"),
    ],
)
def test_mistakes(mrkit, write, arguments, message):
    write("bad.txt", "SELECT a FROM t\nSELECT FROM WHERE\n")
    assert message in mrkit.refusal(*arguments.split())
    assert not Path("o.tsv").exists()


@pytest.mark.parametrize("output", ["new.csv", "new.jsonl"])
def test_no_column_is_lost_whatever_its_name(mrkit, write, output):
    said, form = "-5 degrees in a hut", "SELECT h.name FROM hut AS h"
    others = ["to hikers", "@ines", "'=kept", said, "SELECT 1", "SELECT 2", "first", "second"]
    header = "question,sql,Target,utterance,original_target,normalised,gold,query,note,note"
    write("rows.csv", f"{header}\n{said},{form},{','.join(others)}\n")
    mrkit("rewrite", "rows.csv,column=sql,utterance=question,mr=sql", "--rewrite", "variables", "--output", output)
    [row] = parse_source(output, "sql").rows(with_utterances=True)
    assert (row.utterance, row.target) == (said, "SELECT hut.name FROM hut")
    assert list(row.columns.values()) == [row.utterance, row.target, *others]
