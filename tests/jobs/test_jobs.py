import random
import re

import pytest

import somagent
from somagent.corpus.reading import Reader


def test_filter_names_each_fault(pairs):
    source, target = pairs[0]
    bad = {
        "misaligned": (source, pairs[100][1]),
        "untranslated": (source, source),
        "truncated": (source, " ".join(target.split()[:4])),
        "empty": (source, ""),
    }
    judged = list(somagent.filter_pairs([*bad.values(), *pairs]))
    assert [pair.fault for pair in judged[:4]] == list(bad)
    assert sum(bool(pair.fault) for pair in judged[4:]) < 0.03 * len(pairs)


@pytest.mark.parametrize("names", ["b.tmx", "b.xlsx", "b.csv", "b.tsv.gz", "b.txt", "b.de b.es"])
def test_filter_writes_what_align_reads(command, pairs, tmp_path, write, names):
    lines = "".join(f"{s}\t{t}\n" for s, t in [(pairs[0][0], pairs[0][0]), *pairs[:60]])
    outs = [part for name in names.split() for part in ("--out", name)]
    command(
        "filter", write("a.tsv", lines), "--src-lang=de", "--tgt-lang=es", "--threshold=.2", *outs
    )
    assert list(Reader().pairs(*(tmp_path / name for name in names.split()))) == pairs[:60]


def test_filter_keeps_ids_regions_and_text(command, write, tmp_path, fast_folder):
    write("a.csv", "key,de_at,es-mx\nk1,=Peter liest.,=Peter lee.\n")
    for name in ("b.csv", "b.xlsx", "b.tmx"):
        command("filter", "a.csv", "--model", fast_folder, "--out", name)
        [(source, target)] = (reader := Reader()).pairs(tmp_path / name)
        assert (source.id, source, target) == ("k1", "=Peter liest.", "=Peter lee.")
        assert reader.languages == ("de-at", "es-mx")
    for mistake, cause in (
        (("--columns", 2, 9), "no column '9'"),
        (("--out", "c") * 2, "two parallel files"),
    ):
        assert cause in command("filter", "a.csv", *mistake, status=1).stderr


def test_a_filtered_memory_keeps_its_markup(command, write, tmp_path, fast_folder):
    unit = '<tu tuid="{}"><tuv lang="de"><seg>Peter <ph/>liest.</seg></tuv><tuv lang="es"><seg>{}</seg></tuv></tu>'
    units = unit.format(1, "Peter liest."), unit.format(2, "Peter lee.")
    write("a.tmx", f"<tmx><body>{''.join(units)}</body></tmx>")
    command("filter", "a.tmx", "--model", fast_folder, "--out", "b.tmx")
    assert (tmp_path / "b.tmx").read_text().endswith(f"<tmx><body>{units[1]}</body></tmx>")


def test_align_names_the_line_where_two_files_slip(command, pairs, write):
    shuffled = random.Random(0).sample(pairs, len(pairs))
    source, target = ([pair[side] + "\n" for pair in shuffled] for side in (0, 1))
    files = write("a", "".join(source[:-1])), write("b", "".join(target[:179] + target[180:]))
    named = re.search(r"slip apart at line (\d+):", command("align", *files).stderr)
    assert abs(int(named[1]) - 180) <= 2
    assert (
        "do not look parallel" in command("align", files[0], write("d", "".join(target[1:]))).stderr
    )
    assert "slip" not in command("align", files[0], write("c", "".join(target[:-1]))).stderr
