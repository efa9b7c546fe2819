"""What a trained system reads and writes: lines, markup and n-best lists."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somagent.errors import InputError


def test_raw_text_in_and_out_a_line_for_a_line(command, system_folder):
    lines = "Die Kinder spielen Fußball im Park.\n\n  \nXyzzy liest ein Buch, Anna liest.\r\n"
    done = command("translate", "run", system_folder, input=lines)
    assert done.stdout.split("\n") == [
        *("Los niños juegan al fútbol en el parque.", "", ""),
        *("Xyzzy lee un libro, Anna lee.", ""),
    ]


@pytest.mark.parametrize("name", ["system", "samt"])
def test_moses_markup(name, request):
    system = request.getfixturevalue(name)
    line = (
        'Peter liest <np translation="Goethe||Kant &amp; Hegel" prob="1e-30||1e-6">ein Buch</np>.'
    )
    assert system.translate([line], xml="exclusive") == ["Peter lee Kant & Hegel."]
    assert system.translate([line], xml="inclusive") == ["Peter lee un libro."]
    assert "translation" in system.translate([line])[0]
    for broken in (line.replace("||1e-6", ""), line.replace("</np>", "")):
        with pytest.raises(InputError, match="Line 2: <np"):
            system.translate(["", broken], xml="inclusive")


def test_what_is_not_language_comes_through_in_one_piece(system):
    for piece in ("info@firma.de", "config.yaml", "%s", "{0}", "%{name}", "iPhone"):
        assert system.translate([f"{piece} liest."]) == [f"{piece} lee."]
    assert system.translate(['<a href="x">Peter</a> liest.']) == ['<a href="x">Peter</a> lee.']


def test_n_best_lists_are_in_moses_format(command, system_folder):
    done = command(
        "translate", "run", system_folder, "--n-best", 50, input="Peter liest.\nAnna spielt.\n"
    )
    rows = [line.split(" ||| ") for line in done.stdout.splitlines()]
    weights = json.loads((system_folder / "system.json").read_text())["weights"]
    assert {row[0] for row in rows} == {"0", "1"}
    for _, _, values, score in rows:
        names, numbers = values.split()[::2], map(float, values.split()[1::2])
        total = sum(
            weights[name[:-1]] * number for name, number in zip(names, numbers, strict=True)
        )
        assert total == pytest.approx(float(score), abs=0.01)


def test_each_line_is_answered_as_it_comes(system_folder):
    arguments = [sys.executable, "-m", "somagent", "translate", "run", system_folder]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        print("Peter liest.", file=process.stdin, flush=True)
        assert process.stdout.readline() == "Peter lee.\n"


GERMAN = ["Den", "Plan", "lehnt", "die", "Regierung", "ab", ",", ".", "„", "“", "?", "EU-Haus", "7"]
WORDS = st.sampled_from([*GERMAN, "漢字", "|||", "<s>", "\u200b", ""])


@settings(max_examples=25)
@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join), max_size=3))
def test_any_line_gets_one_line(system, samt, with_noun_phrases, lines):
    for translator in (system, samt, with_noun_phrases):
        translations = translator.translate(lines)
        assert [bool(line) for line in translations] == [bool(line.split()) for line in lines]
