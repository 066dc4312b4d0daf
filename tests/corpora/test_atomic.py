"""A file or a folder is replaced whole, or not at all."""

import errno
import os
import sqlite3
import stat
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from mr_corpora import atomic
from mr_corpora.atomic import contents, replacing, write_text
from mr_forms import MrkitError

resource = pytest.importorskip("resource")
NUMBERS = range(100_000)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def little_room(size=2000):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def tree(root="."):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in Path(root).rglob("*")}


def fill(folder, *names):
    with replacing(folder) as draft:
        draft.mkdir()
        for name in names:
            (draft / name).write_text(name)


def with_torch(path):
    import torch

    torch.save(torch.tensor(NUMBERS), path)


def with_safetensors(path):
    import numpy as np
    from safetensors.numpy import save_file

    save_file({"numbers": np.array(NUMBERS)}, path)


def with_tokenizers(path):
    from tokenizers import Tokenizer, models

    Tokenizer(models.WordLevel({str(number): number for number in NUMBERS}, "0")).save(str(path))


def with_pyarrow(path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"numbers": NUMBERS}), path)


def with_sqlite(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE t AS SELECT zeroblob(2000000)")


WRITERS = [
    *(with_torch, with_safetensors, with_tokenizers, with_pyarrow, with_sqlite),
    lambda path: path.write_bytes(bytes(2_000_000)),
]


@pytest.mark.parametrize("write", WRITERS)
def test_a_full_disk_is_named_and_costs_nothing(write):
    write_text("weights.bin", "earlier")
    with (
        pytest.raises(MrkitError, match=r"^Cannot write weights\.bin: the disk is full"),
        little_room(200_000),
        replacing("weights.bin") as draft,
    ):
        write(draft)
    assert tree() == {"weights.bin": b"earlier"}


def test_a_file_inside_a_draft_blames_the_users_folder():
    with pytest.raises(MrkitError, match=r"^Cannot write out: the disk"), little_room(), replacing("out") as draft:
        write_text(draft / "rows.txt", "x" * 5000)
    assert tree() == {}


def test_other_errors_stay_what_they_are():
    with pytest.raises(KeyError), replacing("out"):
        raise KeyError
    with pytest.raises(KeyboardInterrupt), replacing("out"):
        raise RuntimeError from KeyboardInterrupt()
    fill("out", "a")
    with pytest.raises(IsADirectoryError, match=r": 'out'$"):
        write_text("out", "text")
    assert tree() == {"out": False, "out/a": b"a"}


def test_links_and_permissions_are_kept():
    write_text("private.txt", "earlier")
    fill("private", "a")
    for name, mode in [("private.txt", 0o600), ("private", 0o710)]:
        Path(name).chmod(mode)
        Path(f"to-{name}").symlink_to(name)
    write_text("to-private.txt", "new")
    fill("to-private", "b")
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in ("private.txt", "private")] == [0o600, 0o710]
    assert (Path("private.txt").read_text(), tree("private")) == ("new", {"b": b"b"})


def test_a_stream_is_written_to(capfd):
    write_text("/dev/stdout", "rows")
    assert capfd.readouterr().out == "rows"
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text("pipe", "rows")
        assert reader.read() == "rows"


def test_the_current_folder_stays_where_the_shell_stands():
    fill(".", "a")
    fill(".", "b")
    assert tree() == {"b": b"b"}


def test_a_mount_point_is_filled_from_inside(monkeypatch):
    fill("mounted", "a")
    rename, inside = Path.rename, Path("mounted").resolve()

    def within_one_disk(source, destination):
        if source == inside or source.is_relative_to(inside) != destination.is_relative_to(inside):
            raise OSError(errno.EXDEV, "")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", within_one_disk)
    fill("mounted", "b")
    assert tree() == {"mounted": False, "mounted/b": b"b"}


@pytest.mark.parametrize(("folder", "step"), [("out", 1), ("out", 2), *((".", step) for step in range(1, 5))])
def test_an_interrupt_after_any_rename_is_taken_back(monkeypatch, folder, step):
    fill(folder, "a", "b")
    before, rename, count = tree(), Path.rename, iter(range(100))

    def interrupted(source, destination):
        moved = rename(source, destination)
        if next(count) == step:
            raise KeyboardInterrupt
        return moved

    monkeypatch.setattr(atomic, "_exchange", lambda *folders: False)
    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fill(folder, "b", "c")
    assert tree() == before


def test_the_draft_of_a_killed_process_blocks_nothing(mrkit):
    Path("out/.mrkit-draft-0/new").mkdir(parents=True)
    Path("out/.mrkit-draft-0/new/half").touch()
    assert contents(Path("out")) == []
    assert mrkit.json("data", "export", "example/sql", "--output", "out")["sql"]["train"] == 320


@pytest.mark.parametrize(
    "command",
    [
        "rewrite example/funql --rewrite order --output rows.csv",
        "data export example/funql --output exported",
        "explain example/funql --html page.html",
    ],
)
def test_a_command_on_a_full_disk_leaves_its_earlier_output(mrkit, command):
    mrkit(*command.split())
    before = tree()
    with little_room():
        outcome = mrkit.run(*command.split())
    assert outcome.status == 2 and f"{command.split()[-1]}: the disk is full" in outcome.err
    assert tree() == before
