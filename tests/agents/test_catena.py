from collections import Counter

import pytest

from somagent.society import catena_table


def test_the_demo_links_a_separable_verb_and_pairs_it_across_the_gap(demo):
    pair = next(p for p in demo if p.source.text == "Die Kommission lehnt den Vorschlag ab.")
    assert {("lehnt", "rechaza"), ("ab", "rechaza")} <= set(pair.words)
    assert ((2, 5), (2,)) in [(group.source, group.target) for group in pair.catenae]


def conllu(heads):
    rows = (f"{n}\tw{n}\t_\tX\t_\t_\t{head}\tdobj\t_\t_\n" for n, head in enumerate(heads, 1))
    return "".join(rows) + "\n"


def test_the_papers_tree_has_15_and_a_wide_one_does_not_hang(command, write):
    path = write("t.conllu", conllu([0, 1, 1, 5, 3]) + conllu([0] + [1] * 60))
    assert command("catenae", path, "--count").stdout.split() == ["15", str(2**60 + 60)]
    assert command("catenae", path, "--count", "--max-size", 2).stdout.split() == ["9", "121"]
    done = command("catenae", path)
    rows = done.stdout.splitlines()
    assert Counter(row.split("\t")[0] for row in rows) == {"1": 15, "2": 10_000}
    assert "1\t1 3 5\tw1 w3 w5" in rows
    assert "cut at 10,000" in done.stderr


def test_non_literal_pairs_are_found_and_named(demo):
    found = {
        (pair.source, pair.target): pair for pair in catena_table.non_literal(demo, least_count=1)
    }
    assert found["lehnt … ab", "rechaza"].kind == "separable verb"
    assert "one to many" in found["lehnt … ab", "rechaza"].shifts
    assert found["Fischsuppe", "sopa de pescado"].kind == "compound"
    assert found["älter", "más viejo"].kind == "phrase"
    assert not any("Buch" in source for source, _ in list(found)[:10])


def test_a_run_lists_and_exports_its_pairs(command, demo_folder, fast_folder, tmp_path):
    rows = [row.split("\t") for row in command("catenae", demo_folder).stdout.splitlines()]
    assert next(int(row[2]) for row in rows if row[:2] == ["Die Kinder", "Los niños"]) >= 8
    command("catenae", demo_folder, "--export", "sets")
    source, target, table = (
        (tmp_path / "sets" / n).read_text().splitlines()
        for n in ("train.src", "train.tgt", "phrase-table")
    )
    assert ("lehnt ab", "rechaza") in zip(source, target, strict=True)
    fields = [row.split(" ||| ") for row in table]
    assert not any(row[0] == "lehnt ab" or len(row[0].split()) > 7 for row in fields)
    spielt = [
        (list(map(float, row[2].split())), list(map(int, row[4].split())))
        for row in fields
        if row[0] == "spielt"
    ]
    assert sum(scores[2] for scores, _ in spielt) == pytest.approx(1, abs=1e-4)
    assert all(
        scores[0] == pytest.approx(both / targets, rel=1e-4) and 0 < scores[1] <= 1
        for scores, (targets, _, both) in spielt
    )
    assert "has no catenae" in command("catenae", fast_folder, status=1).stderr
