"""A mistake in naming a file's formalism or columns is told as that, with the fix of whoever asked."""

import json
import pickle

import pytest

from mr_corpora.files import Reading, read_content
from mr_corpora.source import parse_source
from mr_forms import MrkitError, get_formalism
from mr_forms.errors import FIXES, Cause

QUERIES = "question\tform\nboats\tSELECT a FROM boat\nports\tSELECT a FROM port\n"
CALLS = "".join(json.dumps({"name": name, "arguments": {"to": "Cork"}}) + "\n" for name in ("go", "stop"))


def mistake(name, content, mr, **options):
    content = content if isinstance(content, bytes) else content.encode()
    with pytest.raises(MrkitError) as raised:
        read_content(content, name, Reading(formalism=get_formalism(mr), **options))
    return raised.value


@pytest.mark.parametrize(
    ("name", "content", "mr", "better"),
    [
        ("a.tsv", QUERIES, "funql", "sql"),
        ("a.txt", "SELECT a\nFROM boat\n\nSELECT b FROM port\n", "top", "sql"),
        ("a.txt", "# ::snt Boys go.\n(g / go-02\n   :ARG0 (b / boy))\n", "sql", "amr"),
        ("a.jsonl", CALLS, "sql", "json"),
        ("a.jsonl", '{"question": "boats", "target": "answer(boat(all))"}\n', "json", "funql"),
    ],
)
def test_a_wrong_formalism_is_not_blamed_on_a_row(name, content, mr, better):
    error = mistake(name, content, mr)
    assert error.cause == Cause.FORMALISM and better in error.choices
    assert f"{name}: the forms are not valid {mr}. They parse as: " in str(error)


@pytest.mark.parametrize(
    ("content", "options", "cause", "choices"),
    [
        (QUERIES, {"column": "question"}, Cause.FORM_COLUMN, ["form"]),
        ("ask\told\tnew\nboats\tSELECT 1\tSELECT 2\n", {}, Cause.FORM_COLUMN, ["ask", "old", "new"]),
        ("all boats\tSELECT 1\tSELECT 2\n", {}, Cause.FORM_COLUMN, ["1", "2", "3"]),
        ("a\tb\tsql\nc\td\tSELECT 1\n", {"with_utterances": True}, Cause.UTTERANCE_COLUMN, ["a", "b", "sql"]),
        ("SELECT 'où'".encode("cp1252"), {}, Cause.ENCODING, ["cp1252"]),
        ("question,sql\nq,SELECT a, b FROM t\n", {}, Cause.DELIMITER, []),
    ],
)
def test_an_error_carries_its_cause(content, options, cause, choices):
    error = pickle.loads(pickle.dumps(mistake("a.txt", content, "sql", **options)))
    assert (error.cause, error.choices) == (cause, choices)
    assert "=" not in error.problem and "--" not in str(error) and "= after the file" in str(error)


def test_every_cause_has_a_fix():
    assert FIXES.keys() == set(Cause)


@pytest.mark.parametrize(
    ("name", "content", "flags", "fix"),
    [
        ("a.tsv", QUERIES, ["--mr", "funql", "--skip-invalid"], "sql, sql-strict. Name the formalism with --mr NAME"),
        ("a.tsv", QUERIES, [], "sql, sql-strict. Name the formalism with --mr NAME"),
        ("a.csv", "ask,old,new\nboats,SELECT 1,SELECT 2\n", ["--mr", "sql"], "with --column, or"),
        ("a.txt", "SELECT 'où'".encode("cp1252"), ["--mr", "sql"], "such as 'cp1252', with --encoding"),
        ("a.csv", "question,sql\nq,SELECT a, b FROM t\n", ["--mr", "sql"], "with --delimiter"),
    ],
)
def test_the_command_line_names_its_flags(mrkit, write, name, content, flags, fix):
    assert fix in mrkit.refusal("iss", write(name, content), *flags)


@pytest.mark.parametrize("mark", ",;")
def test_an_unknown_header_is_suspected_and_can_be_named(mrkit, write, mark):
    write("a.txt", "What they ask|What it means\nall boats|SELECT a FROM boat\n".replace("|", mark))
    assert "'What they ask', 'What it means'" in mrkit.refusal("iss", "a.txt", "--mr", "sql")
    [row] = parse_source("a.txt", "sql", column="what it means").rows(with_utterances=True)
    assert row[:2] == ("all boats", "SELECT a FROM boat")


def test_a_formalism_that_reads_only_some_forms_is_suspected(mrkit, write):
    write("a.txt", "answer(boat(all))\n" + "answer(A,(boat(A),big(A)))\n" * 3)
    message = mrkit.refusal("iss", "a.txt", "--mr", "funql")
    assert "line 2" in message and "All parse as: prolog" in message and "--mr" in message
    assert mrkit.json("iss", "a.txt", "--mr", "funql", "--skip-invalid")["skipped"] == 3


def test_one_bad_row_is_its_own_fault(mrkit, write):
    message = mrkit.refusal("iss", write("a.txt", "answer(boat(all)\nanswer(port(all))\n"), "--mr", "funql")
    assert "line 1" in message and "--skip-invalid" in message and "header" not in message
