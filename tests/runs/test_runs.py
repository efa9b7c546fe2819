"""Run folders, and the commands that read them."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest
from builders import bars

import somagent
from somagent.errors import InputError, RunError
from somagent.runs import run_folder


def test_the_folder_agrees_with_itself_and_with_python(fast_folder, pairs):
    run = somagent.load(fast_folder)
    assert list(run) == list(somagent.align(pairs)) == run[:]
    names = ("links.txt", "tokens.src", "alignments.jsonl")
    columns = ((fast_folder / name).read_text().splitlines() for name in names)
    for (source, _), links, tokens, line in zip(pairs, *columns, strict=True):
        record = json.loads(line)
        own, other = record["source"], record["target"]
        assert own["text"] == source
        assert own["tokens"] == tokens.split(" ")
        assert own["tokens"] == [source[a:b] for a, b in zip(own["start"], own["end"], strict=True)]
        mapped = {(own["index"][k["source"]], other["index"][k["target"]]) for k in record["links"]}
        assert links == " ".join(f"{i}-{j}" for i, j in sorted(mapped))
        assert all(link["confidence"] >= 0.3 and link["agents"] for link in record["links"])


def test_nothing_is_overwritten_without_force_and_never_a_strangers_folder(tmp_path, write):
    somagent.align([("a", "b")], out=tmp_path / "run")
    with pytest.raises(RunError, match="--force"):
        somagent.align([("a", "b")] * 2, out=tmp_path / "run")
    somagent.align([("a", "b")] * 3, out=tmp_path / "run", force=True)
    assert len(somagent.load(tmp_path / "run")) == 3
    notes = write("run/notes.txt", "mine")
    with pytest.raises(RunError, match=r"also holds notes.txt"):
        somagent.align([("a", "b")], out=tmp_path / "run", force=True)
    assert notes.exists()
    thesis = write("thesis.txt", "years of work")
    for goal in (tmp_path, thesis):
        with pytest.raises(RunError, match="did not write it"):
            somagent.align([("a", "b")], out=goal, force=True)
    assert thesis.read_text() == "years of work"


def test_an_interruption_while_saving_leaves_only_the_checkpoint(tmp_path, pairs):
    def interrupt(step, done, total):
        if step == "saving" and done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        somagent.align(pairs, out=tmp_path / "run", settings={"shard_size": 20}, progress=interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["run.checkpoint"]


def test_ctrl_c_ends_the_command_quietly(tmp_path, pairs):
    arguments = [sys.executable, "-m", "somagent", "align", "-", "--out", "run"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    with subprocess.Popen(arguments, cwd=tmp_path, **pipes) as process:
        process.stdin.write(bars(pairs).encode() * 20)  # more than a pipe holds, so it is reading
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, output) == (130, b"")
    assert b"Traceback" not in errors
    assert not any(tmp_path.iterdir())


def test_damaged_and_future_runs_are_refused(fast_folder, tmp_path):
    folder = shutil.copytree(fast_folder, tmp_path / "run")
    (folder / "memory" / "lexical.npz").write_bytes(b"cut short")
    with pytest.raises(RunError, match=r"damaged: memory/lexical.npz is cut short"):
        somagent.align([("a", "b")], model=folder)
    (folder / "run.json").write_text(json.dumps({"format": run_folder.FORMAT + 1}))
    with pytest.raises(RunError, match="Upgrade"):
        somagent.load(folder)
    with pytest.raises(RunError, match="not a run"):
        somagent.load(tmp_path)


def test_explain_counts_from_one_and_tells_the_conversation(command, demo_folder, demo):
    told = command("explain", demo_folder, 2).stdout
    assert told.startswith("Die Kinder spielen Fußball im Park. ||| Los niños")
    for said in ("spielen VERB spielen", "subject Die Kinder", "spielen is jugar", "accept"):
        assert said in told
    assert "1 to 265" in command("explain", demo_folder, 0, status=1).stderr
    for pair in demo[:40]:  # every link can be explained
        words = demo.explain(pair.pair, width=10_000).split("accept")[1]
        assert words.splitlines()[0].count("–") == len(pair.links)


def test_precision_is_traded_for_recall_without_realigning(command, fast_folder):
    run = somagent.load(fast_folder)
    strict, own, loose = (
        {(n, k) for n, links in enumerate(run.links(t)) for k in links} for t in (0.9, None, 0.1)
    )
    assert strict < own < loose
    assert len(command("links", fast_folder, "--threshold", 0.9).stdout.split()) == len(strict)


def test_python_input_that_is_no_pair_of_strings():
    for bad in ("ab", ("a", {"b": 1}), ("a", "b", "c"), ("a", "\ud800")):
        with pytest.raises(InputError, match="Pair 2"):
            somagent.align([("a", "b"), bad])
