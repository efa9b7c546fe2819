import random
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import somagent
from somagent.corpus.formats import inline, iob
from somagent.corpus.reading import Reader
from somagent.corpus.segments import Tag
from somagent.jobs.projection import Wanted, project

XLIFF = """<?xml version="1.0"?><!-- kept -->
<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="es"><file id="f">
<unit id="1"><segment><source>{}</source><target state="final">{}</target></segment></unit>
</file></xliff>"""
READS = "Peter lee un libro viejo."


@pytest.mark.parametrize(
    ("source", "target", "placed"),
    [
        (
            '<pc id="1">Peter</pc> liest ein <pc id="2"><pc id="3">altes</pc> Buch</pc>.<ph id="4"/>',
            READS,
            '<pc id="1">Peter</pc> lee un <pc id="2">libro <pc id="3">viejo</pc></pc>.<ph id="4"/>',
        ),
        (
            'Peter <ph id="1"/>liest ein <sc id="2"/>altes<ec startRef="2"/> Buch.',
            READS,
            'Peter <ph id="1"/>lee un libro <sc id="2"/>viejo<ec startRef="2"/>.',
        ),
        (
            '<pc id="1">Peter liest</pc> ein Buch.<cp hex="0002"/>',
            'Peter <mrk id="m" type="comment">lee un</mrk> libro<cp hex="0001"/>.',
            '<pc id="1">Peter <mrk id="m" type="comment">lee</mrk></pc> un libro<cp hex="0001"/>.',
        ),
        (
            'Peter liest<ph id="1"/>ein Buch.',
            "Peter lee un libro.",
            'Peter lee<ph id="1"/> un libro.',
        ),
        ('Peter trinkt H<pc id="1">2</pc>O.', "Peter bebe H2O.", 'Peter bebe H<pc id="1">2</pc>O.'),
        ('<pc id="1">Peter liest.</pc>', "&lt;Peter&gt;", '<pc id="1">&lt;Peter&gt;</pc>'),
        (
            '<pc id="1">Peter</pc> liest.',
            'Peter <pc id="1">lee</pc>.',
            'Peter <pc id="1">lee</pc>.',
        ),
    ],
)
def test_tags_are_placed_in_the_users_xliff(write, demo, source, target, placed):
    done = somagent.project_tags(write("a.xlf", XLIFF.format(source, target)), model=demo)
    assert done.content.decode().endswith(
        XLIFF.format(source, placed).partition("?>")[2].replace("->\n", "->")
    )


def test_no_tag_or_text_is_lost_in_real_memories(data, write):
    for name in ("rmraya_tmxeditor_es.ditamap.tmx", "omegat_ImportTest2A.tmx"):
        path = data / "cat" / name
        done = somagent.project_tags(path, replace_tags=True, society="fast")
        before, after = (list(Reader().pairs(own)) for own in (path, write("a.tmx", done.content)))
        assert before == after
        assert all(
            sorted(t[2:] for t in s.tags) == sorted(t[2:] for t in o.tags)
            for s, o in after
            if s.tags
        )


@given(st.integers(0, 10_000), st.integers(1, 9), st.integers(1, 9))
def test_projected_spans_nest_whatever_the_links(seed, rows, columns):
    chance, spans = np.random.default_rng(seed), []

    def add(start, end, parent):
        cuts = sorted(chance.integers(start, end + 1, 4).tolist())
        for own in (cuts[:2], cuts[2:]) if len(spans) < 8 else ():
            spans.append(Wanted(*own, parent))
            add(*own, len(spans) - 1)

    add(0, rows, -1)
    places = project((chance.random((rows, columns)) ** 3).astype("f"), spans)
    for n, (span, (start, end)) in enumerate(zip(spans, places, strict=True)):
        low, high = places[span.parent] if span.parent >= 0 else (0, columns)
        assert low <= start <= end <= high
        siblings = [places[m] for m in range(n) if spans[m].parent == span.parent]
        assert all(end <= begin or stop <= start for begin, stop in siblings)


def test_iob_spans_are_carried_whole(command, write, demo_folder):
    rows = "-DOCSTART- O\n\nPeter NE S-PER\nliest V O\nein D I-OBJ\naltes A I-OBJ\nBuch N I-OBJ\n. $ O\n"
    files = write("a.conll", rows), write("b.txt", READS + "\n")
    done = command("project", *files, "--model", demo_folder)
    assert done.stdout == "Peter\tB-PER\nlee\tO\nun\tB-OBJ\nlibro\tI-OBJ\nviejo\tI-OBJ\n.\tO\n\n"
    assert next(iob.parse(done.stdout.split("\n"), "")).spans == [(0, 1, "PER"), (2, 5, "OBJ")]
    failed = command("project", files[0], write("c.txt", "a\nb\n"), status=1)
    assert "has 1 sentences but" in failed.stderr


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


@settings(max_examples=500)
@given(st.integers(0, 10_000))
def test_a_translations_own_tags_fit_among_the_placed_ones(seed):
    chance, holder = (
        random.Random(seed),
        etree.fromstring('<t>a<g id="1"><g id="2">bc</g><x/>d</g><g id="3">e</g>f</t>'),
    )
    text, codes = inline.take_apart(holder, "")
    for n in range(3):
        start, end = sorted(chance.choices(range(7), k=2))
        own = inline.Code(Tag(start, end, f"mrk {n}", "pair"), (etree.Element("mrk", id=str(n)),))
        codes = inline.fitted(own, codes)
    inline.put_together(holder, text, codes)
    again, found = inline.take_apart(holder, "")
    assert (again, sorted(code.tag for code in found)) == (text, sorted(code.tag for code in codes))


def test_a_filtered_memory_keeps_its_markup(command, write, tmp_path, fast_folder):
    unit = '<tu tuid="{}"><tuv lang="de"><seg>Peter <ph/>liest.</seg></tuv><tuv lang="es"><seg>{}</seg></tuv></tu>'
    units = unit.format(1, "Peter liest."), unit.format(2, "Peter lee.")
    write("a.tmx", f"<tmx><body>{''.join(units)}</body></tmx>")
    command("filter", "a.tmx", "--model", fast_folder, "--out", "b.tmx")
    assert (tmp_path / "b.tmx").read_text().endswith(f"<tmx><body>{units[1]}</body></tmx>")


def test_the_glossary_has_multiword_terms_senses_and_flags(demo):
    terms = {term.text.lower(): term for term in somagent.glossary(demo).terms}
    assert [own.text for own in terms["gitarre"].translations] == ["guitarra"]
    plays = next(term for text, term in terms.items() if text in ("spielt", "spielen"))
    assert plays.inconsistent
    assert {own.sense.split()[0] for own in plays.translations} == {"jugar", "tocar"}
    assert all(own.text in own.example[1] for term in terms.values() for own in term.translations)
    assert not {"der", "und", "im"} & terms.keys()


def test_a_glossary_flags_a_term_and_keeps_formulas_as_text(pairs, tmp_path):
    nouns = ["Hund ||| perro", "Katze ||| gato", "Buch ||| libro", "Park ||| parque"] * 2
    memory = [
        (f"=Peter und die blaue Lampe, {de}", f"=Peter y la {lamp} azul, {es}")
        for (de, es), lamp in zip(
            (n.split(" ||| ") for n in nouns), ["lámpara"] * 5 + ["bombilla"] * 3, strict=True
        )
    ]
    found = somagent.glossary(pairs + memory, src_lang="de", tgt_lang="es", society="fast")
    term = next(term for term in found.terms if term.text == "blaue Lampe")
    assert [own[:2] for own in term.translations] == [("lámpara azul", 5), ("bombilla azul", 3)]
    for suffix in ("tsv", "xlsx", "tbx"):
        found.write(tmp_path / f"terms.{suffix}")
    assert "\t'=Peter und" in (text := (tmp_path / "terms.tsv").read_text())
    assert "\t=" not in text
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "terms.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    path = (
        "/martif/text/body/termEntry[.//term='blaue Lampe']/langSet[@xml:lang='es']/tig/term/text()"
    )
    assert etree.parse(tmp_path / "terms.tbx").xpath(path) == ["lámpara azul", "bombilla azul"]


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
