"""Downloads, from a loopback server, and users' own copies of corpora."""

import hashlib
import json
import shutil
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from mr_corpora import fetch
from mr_corpora.source import parse_source
from mr_forms import MrkitError
from support.servers import serving

CONTENT = b"all jobs\tanswer(job(all))\n" * 140


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Its list of faults to commit, one a request, and the paths that were asked for."""
    faults, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = faults.pop() if faults else None
            asked.append(self.path)
            self.send_response(404 if fault == "missing" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"cut": CONTENT[:100], "altered": CONTENT.upper()}.get(fault, CONTENT))

    key = ("jobs", "job_funql_test_fixed.tsv")
    monkeypatch.setitem(fetch._pins(), key, (fetch._pins()[key][0], hashlib.sha256(CONTENT).hexdigest()))
    monkeypatch.setenv("MRKIT_CACHE", str(tmp_path / "cache"))
    with serving(Handler) as address:
        monkeypatch.setenv("MRKIT_MIRROR", address)
        yield faults, asked


def rows():
    return parse_source("jobs/funql").rows("test")


def test_a_file_is_downloaded_once(server):
    assert len(rows()) == len(rows()) == 140
    [path] = server[1]
    assert path.endswith("/job_funql_test_fixed.tsv")


@pytest.mark.parametrize(
    ("fault", "message"), [("altered", "wrong checksum"), ("cut", "Could not download"), ("missing", "MRKIT_DATA_DIR")]
)
def test_a_faulty_download_leaves_nothing(server, fault, message):
    server[0].append(fault)
    with pytest.raises(MrkitError, match=message):
        rows()
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]
    assert len(rows()) == 140


def test_a_damaged_cache_is_downloaded_again(server):
    Path(rows()[0].path).write_text("damaged")
    assert len(rows()) == 140


def test_the_data_folder_replaces_downloads(server, write, monkeypatch):
    monkeypatch.setenv("MRKIT_DATA_DIR", "data")
    with pytest.raises(MrkitError, match=r"job_funql_test_fixed\.tsv is missing\. Get it from https"):
        rows()
    write("data/jobs/job_funql_test_fixed.tsv", CONTENT)
    assert len(rows()) == 140
    assert not server[1]


def test_a_file_of_a_subfolder_is_downloaded_into_it(server, monkeypatch):
    key = ("geoquery", "splits/csl/length.json")
    monkeypatch.setitem(fetch._pins(), key, (fetch._pins()[key][0], hashlib.sha256(CONTENT).hexdigest()))
    assert fetch.Files("geoquery").pinned(key[1]) == Path("cache", *key).resolve()
    assert server[1][0].endswith("/csl/tasks/geoquery/splits/length.json")


def test_clinc_keeps_what_is_out_of_scope_apart(write):
    lists = {"val": [["hire a boat", "boat_hire"]], "oos_val": [["bake me a cake", "oos"]]}
    write("mine/data_full.json", json.dumps(lists))
    source = parse_source("clinc,dir=mine")
    assert [row[:2] for row in source.rows("dev")] == [("hire a boat", "[IN:BOAT_HIRE ]")]
    assert source.out_of_scope("dev") == ["bake me a cake"]
    assert parse_source("example/sql").out_of_scope() == []


def test_a_corpus_without_training_rows_is_trained_on_its_dev_rows(write):
    for split, name in [("dev", "Ada"), ("test", "Bo")]:
        forms = {"de": f"[IN:CALL [SL:CONTACT {name} ] ]", "en": "[IN:CALL ]"}
        record = {"question": {"de": f"ruf {name} an", "en": "call"}, "mr": {"slot_intent": forms}}
        write(f"mine/{split}.json", json.dumps([record]))
    published = parse_source("mtop/de,dir=mine")
    assert published.splits == ["validation", "test"]
    source = published.for_training()
    assert source.splits == ["train", "test"]
    assert [row[:2] for row in source.rows()] == [("ruf Ada an", "[IN:CALL [SL:CONTACT Ada ] ]")]
    assert parse_source("example/sql").for_training().splits == ["train", "validation", "test"]


def test_massive_gives_json_calls(write):
    request = {"id": "1", "scenario": "boat", "intent": "boat_hire", "utt": "miete ein kanu"}
    write("mine/de-DE_dev.jsonl", json.dumps(request | {"annot_utt": "miete ein [kind : kanu]"}))
    [row] = parse_source("massive/de,dir=mine").rows("dev")
    assert row[:2] == ("miete ein kanu", '{"name": "boat_hire", "arguments": {"kind": "kanu"}}')


def test_a_published_split_joins_other_formalisms_by_utterance(write):
    write("mine/splits/nqg/standard.json", '{"train": [7, 3], "test": [5]}')
    write("mine/splits/csl/tmcd_1.json", '{"train": [5, 3, 7]}')
    write("mine/geo_funql_train.tsv", "lakes ?\tlake(all)\nhills\thill(all)\n")
    write("mine/geo_funql_test.tsv", "towns\ttown(all)\n")
    write("mine/geo_sql_question_based_train.tsv", "towns\tSELECT * FROM town\n")
    write("mine/geo_sql_question_based_test.tsv", "Lakes\tSELECT * FROM lake\n")
    assert [row.utterance for row in parse_source("geoquery/funql-tmcd,dir=mine").rows()] == [
        "towns",
        "hills",
        "lakes ?",
    ]
    assert [row.utterance for row in parse_source("geoquery/sql-tmcd,dir=mine").rows()] == ["towns", "Lakes"]


CFQ_RECORDS = [
    {
        "questionPatternModEntities": f"Did M{n}'s crew, or M9, sail",
        "sparqlPatternModEntities": f"SELECT count(*) WHERE {{\nM{n} ns:boat.of/ns:a.b ns:m.0x\n}}",
    }
    for n in range(3)
]
OWN_COPIES = {
    "amr/ldc2017t10": (
        {"data/amrs/split/training/amr-release-2.0-amrs-training-bolt.txt": "# AMR\n\n# ::snt Go\n(g / go-02)\n"},
        ("Go", "(g / go-02)"),
    ),
    "nlmaps/official": (
        {"split/nlmaps.v2.train.en": "cafes\n", "split/nlmaps.v2.train.mrl": "query(qtype(count))\n"},
        ("cafes", "query(qtype(count))"),
    ),
    "top/official": (
        {"top/train.tsv": "Go!\tGo !\t[IN:GO Go ! ]\nHm\tHm\t[IN:UNSUPPORTED Hm ]\n"},
        ("Go !", "[IN:GO Go ! ]"),
    ),
    "cfq/random": (
        {"cfq/dataset.json": json.dumps(CFQ_RECORDS), "cfq/splits/random_split.json": '{"trainIdxs": [2]}'},
        ("Did M2 ' s crew , or M9 , sail", "SELECT count ( * ) WHERE { M2 boat.of/ns:a.b m_0x }"),
    ),
}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize("corpus", OWN_COPIES)
def test_own_copies(write, corpus, packing):
    files, expected = OWN_COPIES[corpus]
    for name, content in files.items():
        write(f"mine/{name}", content)
    folder = shutil.make_archive("archive", packing, "mine") if packing else "mine"
    source = parse_source(f"{corpus},dir={folder}")
    assert [(row.utterance, row.target) for row in source.rows()] == [expected]
    assert source.formalism.reads(expected[1])


@pytest.mark.parametrize("corpus", OWN_COPIES)
def test_missing_files_are_named_with_their_origin(corpus):
    with pytest.raises(MrkitError, match=r"No file \S+ was found .* Get .*dir=FOLDER"):
        parse_source(corpus).rows()


@pytest.mark.parametrize(
    ("corpus", "files"),
    [
        ("clinc", {"data_full.json": '{"train": ['}),
        ("clinc", {"data_full.json": "{}"}),
        ("clinc", {"data_full.json": '{"train": 5}'}),
        ("cfq", {"cfq_data.zip": "PK"}),
        ("cfq/mcd2", {"mcd2.json": '{"trainIdxs": [0]}', "dataset.json": ""}),
    ],
)
def test_a_damaged_copy_is_refused(write, corpus, files):
    for name, content in files.items():
        write(f"mine/{name}", content)
    with pytest.raises(MrkitError, match="in mine is cut off"):
        parse_source(f"{corpus},dir=mine").rows()
