"""What `--out` may replace, and what it keeps of it."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from builders import bars
from conftest import ROOT

import somagent
from somagent import output
from somagent.errors import RunError, SomagentError

PAIR = [("a", "b")]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(write):
    """Return why `write(force)` is refused, which must not depend on force nor suggest it."""
    messages = set()
    for force in (False, True):
        with pytest.raises(RunError) as caught:
            write(force)
        messages.add(str(caught.value))
    (message,) = messages
    assert "--force" not in message
    return message


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_a_corpus_is_not_replaced_under_any_of_its_names(link, write, tmp_path):
    out = corpus = write("in.tsv", "a\tb\n")
    if link:
        link(out := tmp_path / "other.tsv", corpus)
    glossary = somagent.glossary(corpus, society="fast")
    assert "is an input" in refusal(lambda force: glossary.write(out, force=force))
    assert corpus.read_text() == "a\tb\n"


def test_a_command_refuses_its_input_and_the_files_of_its_society(command, write, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    corpus = write("in.tsv", "a\tb\n")
    before = snapshot(tmp_path)
    refused = command("glossary", corpus, "--out", corpus, status=1).stderr
    assert "is an input" in refused
    assert "--force" not in refused
    arguments = "filter", "-", "--most-asked=0", "--society", "glossary.yaml", "--force", "--out"
    assert "terms.tsv, which is" in command(*arguments, "terms.tsv", input="", status=1).stderr
    with corpus.open() as file:
        assert "standard input" in command(*arguments, corpus, stdin=file, status=1).stderr
    assert before.items() <= snapshot(tmp_path).items()


def test_a_run_is_not_replaced_by_what_is_made_from_it(tmp_path):
    run = somagent.align(PAIR, out=(folder := tmp_path / "run"))
    before, tokens = snapshot(folder), (folder / "tokens.src", folder / "tokens.tgt")
    other = somagent.glossary(PAIR, society="fast")
    for write, cause in (
        (lambda force: somagent.align(PAIR, model=run, out=folder, force=force), "an input"),
        (lambda force: somagent.align_files(*tokens, out=folder, force=force), "an input"),
        (lambda force: other.write(folder / "links.txt", force=force), "part of the run"),
    ):
        assert cause in refusal(write)
    assert snapshot(folder) == before


def test_a_strangers_files_are_not_taken_for_an_earlier_output(tmp_path, write, demo):
    for folder in ("theirs", "moses"):
        (tmp_path / folder).mkdir()
    write("theirs/run.json", '{"format": 1}')
    write("moses/phrase-table", "a ||| b\n")
    somagent.align(PAIR, out=tmp_path / "run")
    write("run/trace/notes.txt", "mine")
    before = snapshot(tmp_path)
    assert "did not write" in refusal(
        lambda f: somagent.align(PAIR, out=tmp_path / "theirs", force=f)
    )
    assert "trace/notes" in refusal(lambda f: somagent.align(PAIR, out=tmp_path / "run", force=f))
    assert "did not write" in refusal(
        lambda f: somagent.export_catenae(demo, tmp_path / "moses", force=f)
    )
    assert snapshot(tmp_path) == before


def test_modes_are_kept_and_unfinished_work_is_private(tmp_path, write, pairs):
    (folder := tmp_path / "run").mkdir(0o700)
    modes = set()

    def look(step, done, total):
        modes.update(map(mode, tmp_path.iterdir()))

    for _ in range(2):
        somagent.align(pairs, out=folder, force=True, settings={"shard_size": 150}, progress=look)
    assert modes == {mode(folder)} == {0o700}
    (file := write("terms.tsv", "old")).chmod(0o600)
    with output.whole(file, output.Kind(), force=True) as new:
        new.write_text("new")
        assert mode(new.parent) == 0o700
    assert (file.read_text(), mode(file)) == ("new", 0o600)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_a_private_file_to_its_owner(write):
    (file := write("terms.tsv", "old")).chmod(0o600)
    os.chown(file, 1234, 1234)
    output.write_files([file], [[b"new"]], force=True)
    assert (file.read_text(), file.stat().st_uid, mode(file)) == ("new", 1234, 0o600)


def test_what_is_no_plain_file_is_named_and_left_alone(tmp_path, command, write):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "a pipe" in refusal(lambda force: output.write_files([pipe], [[]], force=force))
    assert "a folder" in refusal(lambda force: output.write_files([tmp_path], [[]], force=force))
    arguments = (
        "filter",
        write("a.txt", bars(PAIR)),
        "--most-asked=0",
        "--out",
        "/dev/stdout",
        "--force",
    )
    with (log := write("log", "earlier\n")).open("a") as appended:
        assert "standard output" in command(*arguments, stdout=appended, status=1).stderr
    assert log.read_text() == "earlier\n"


def test_the_current_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    for count in (1, 2):
        somagent.align(PAIR * count, out=".", force=True)
        assert len(Path("links.txt").read_text().splitlines()) == count
    assert list(tmp_path.iterdir()) == [folder]


def test_nothing_is_written_beside_a_mount_point(tmp_path, monkeypatch):
    (volume := tmp_path / "volume").mkdir()
    (volume / "lost+found").mkdir()
    monkeypatch.setattr(os.path, "ismount", lambda path: path == volume)
    seen = set()
    somagent.align(PAIR, out=volume, progress=lambda *_: seen.update(tmp_path.iterdir()))
    assert seen == {volume}
    assert len(somagent.load(volume)) == 1
    assert not list(volume.glob(".*"))


@pytest.mark.parametrize("failing", [0, 2, 3])
def test_a_failure_while_filling_a_folder_puts_everything_back(failing, tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    rename, calls = Path.rename, iter(range(100))

    def unreliable(path, destination):
        if next(calls) == failing:
            raise OSError(5, "Input/output error")
        return rename(path, destination)

    monkeypatch.setattr(Path, "rename", unreliable)
    with (
        pytest.raises(RunError, match="Nothing was changed"),
        output.whole(tmp_path, output.Kind(("a", "b")), force=True) as new,
    ):
        for name in "ab":
            (new / name).write_text("new")
    assert snapshot(tmp_path) == {tmp_path / "a": b"old", tmp_path / "b": b"old"}


def test_a_second_run_to_one_place_is_refused_and_harms_nothing(command, write, tmp_path, pairs):
    options = {"settings": {"shard_size": 100}}
    corpus = write("a.txt", bars(pairs))
    with somagent.convene(pairs, out=tmp_path / "run", **options) as first:
        next(first.rounds())
        refused = command("align", corpus, "--out", "run", "--force", status=1).stderr
        assert "Another command is writing run" in refused
        with pytest.raises(RunError, match="Another command"):
            somagent.align(pairs, out=tmp_path / "run", seed=1)
        first.finish()
    assert somagent.load(tmp_path / "run").links() == somagent.align(pairs, **options).links()
    assert {path.name for path in tmp_path.iterdir()} == {"a.txt", "run"}


def test_a_place_that_cannot_be_written_fails_before_the_work(tmp_path, write):
    (loop := tmp_path / "loop").symlink_to(loop)
    for out in (loop, loop / "run", write("file", "") / "run", tmp_path / ("x" * 300)):
        with pytest.raises(RunError, match="Cannot write"):
            somagent.align(PAIR, out=out, progress=lambda *_: pytest.fail("The work began."))


def test_a_loop_of_links_is_named(tmp_path, write):
    (loop := tmp_path / "loop").symlink_to(loop)
    sweep = write("s.yaml", f"gold: {ROOT}/examples/gold.de-es.tsv")
    for use in (
        somagent.load,
        somagent.load_system,
        somagent.align_files,
        lambda path: somagent.align(PAIR, society=path),
        lambda path: somagent.align(PAIR, settings={"agents": {"arbiter": {"weights": path}}}),
        lambda path: somagent.simulate(sweep, path),
    ):
        with pytest.raises(SomagentError, match="symbolic links"):
            use(loop)
