"""A run or a system that has lost a file, or the end of one, is called damaged."""

import json
import shutil

import pytest

import somagent
from somagent.errors import RunError


def harms(path):
    """Leave the file missing, empty, cut in half and a line short, in turn, and then restore it."""
    content = path.read_bytes()
    path.unlink()
    yield
    cuts = [0, len(content) // 2]
    if path.name != "timings.csv":  # Its length differs from run to run, so it is not recorded.
        cuts.append(content.rfind(b"\n", 0, -1) + 1)
    for size in cuts:
        if path.name != "timings.csv" or not content[:size].endswith(b"\n"):
            path.write_bytes(content[:size])
            yield
    path.write_bytes(content)


def test_every_file_of_a_run(fast_folder, tmp_path):
    folder = shutil.copytree(fast_folder, tmp_path / "run")
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        for _ in harms(path):
            with pytest.raises(RunError, match="damaged") as caught:
                somagent.load(folder).explain(1)
            assert path.name in str(caught.value)
    assert len(somagent.load(folder)) == 265


def test_every_file_of_a_system(fast_folder, pairs, tmp_path):
    folder = tmp_path / "system"
    somagent.train_system(fast_folder, pairs[:5], settings={"rounds": 1}, out=folder)
    for path in list(folder.iterdir()):
        for _ in harms(path):
            with pytest.raises(RunError, match="damaged"):
                somagent.load_system(folder)
    assert somagent.load_system(folder).translate(["Hund"]) == ["Perro"]


@pytest.mark.parametrize("name", ["society.yaml", "memory/arbiter.npz"])
def test_an_emptied_file_shows_even_without_pairs_or_recorded_lengths(name, tmp_path):
    somagent.align([], out=(folder := tmp_path / "run"))
    manifest = json.loads((folder / "run.json").read_text())
    del manifest["extents"]
    (folder / "run.json").write_text(json.dumps(manifest))
    assert len(somagent.load(folder)) == 0
    (folder / name).write_bytes(b"")
    with pytest.raises(RunError, match=f"damaged: {name} is cut short"):
        somagent.load(folder)


def test_a_trace_cut_at_any_line_shows_even_without_recorded_lengths(demo_folder, tmp_path):
    folder = shutil.copytree(demo_folder, tmp_path / "run")
    manifest = json.loads((folder / "run.json").read_text())
    del manifest["extents"]
    (folder / "run.json").write_text(json.dumps(manifest))
    envelopes = folder / "trace" / "messages.jsonl"
    lines = envelopes.read_bytes().splitlines(keepends=True)
    for kept in range(len(lines)):
        envelopes.write_bytes(b"".join(lines[:kept]))
        with pytest.raises(RunError, match="damaged: trace/messages.jsonl is cut short"):
            somagent.load(folder)
