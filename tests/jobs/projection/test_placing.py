import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import somagent
from somagent.cli.main import app
from somagent.corpus.formats import iob
from somagent.errors import InputError
from somagent.jobs.projection.brackets import bracket_pairs
from somagent.jobs.projection.linked_pairs import USAGE, LinkedPair, Sentence
from somagent.jobs.projection.placing import Wanted, project


def sentence(words, determiners=()):
    usage = np.zeros((len(words), len(USAGE)), np.float32)
    for position, word in enumerate(words if determiners else ()):
        usage[position, USAGE.index("determiner" if word in determiners else "content word")] = 1
    return Sentence(words, [False] * len(words), usage)


def linked(source, target, links, determiners=()):
    sides = [sentence(text.split(), determiners) for text in (source, target)]
    confidence = np.zeros([len(side.words) for side in sides], np.float32)
    for cell, value in links.items():
        confidence[cell] = value
    return LinkedPair(*sides, confidence, np.zeros_like(confidence))


@given(st.integers(0, 10_000), st.integers(1, 9), st.integers(1, 9))
def test_spans_nest_and_keep_their_order_whatever_the_links(seed, rows, columns):
    chance, spans = np.random.default_rng(seed), []

    def add(start, end, parent):
        cuts = sorted(chance.integers(start, end + 1, 4).tolist())
        for edges in (cuts[:2], cuts[2:]) if len(spans) < 8 else ():
            spans.append(Wanted(*edges, parent, keeps_order=chance.random() < 0.3))
            add(*edges, len(spans) - 1)

    add(0, rows, -1)
    sides = [sentence(chance.choice(list('ab.()"'), size).tolist()) for size in (rows, columns)]
    confidence = (chance.random((rows, columns)) ** 3).astype("f")
    places = project(LinkedPair(*sides, confidence, confidence), spans, as_tags=True)
    for n, (span, (start, end)) in enumerate(zip(spans, places, strict=True)):
        low, high = places[span.parent] if span.parent >= 0 else (0, columns)
        assert low <= start <= end <= high
        for earlier, (begin, stop) in zip(spans[:n], places, strict=False):
            if earlier.parent == span.parent:
                may_pass = not (span.keeps_order or earlier.keeps_order)
                assert stop <= start or (may_pass and end <= begin)


def test_an_attached_article_is_left_out_unless_the_span_has_one():
    links = {(0, 0): 0.99, (1, 1): 0.7, (1, 2): 0.99, (2, 3): 0.99}
    pair = linked("today Parliament votes", "hoy el Parlamento vota", links, ("el", "the"))
    assert project(pair, [Wanted(1, 2)]) == [(2, 3)]
    links = {(n, n): 0.99 for n in range(4)}
    pair = linked("today the Parliament votes", "hoy el Parlamento vota", links, ("el", "the"))
    assert project(pair, [Wanted(1, 3)]) == [(1, 3)]


def test_only_a_tag_takes_in_added_quotes():
    pair = linked("press Save now", "pulse « Guardar » ya", {(0, 0): 1, (1, 2): 1, (2, 4): 1})
    assert project(pair, [Wanted(1, 2)]) == [(2, 3)]
    assert project(pair, [Wanted(1, 2)], as_tags=True) == [(1, 4)]


def test_a_span_does_not_divide_brackets():
    pair = linked("red car here", "coche ( rojo aquí )", {(0, 2): 1, (1, 0): 1, (2, 3): 1})
    assert project(pair, [Wanted(0, 2)])[0] in [(0, 1), (2, 3), (0, 5), (2, 4)]


def test_a_span_without_links_has_no_counterpart():
    [(start, end)] = project(
        linked("well he left", "se fue", {(1, 0): 1, (2, 1): 1}), [Wanted(0, 1)]
    )
    assert start == end


@pytest.mark.parametrize(
    ("text", "pairs"),
    [("„ a “ “ b ”", {0: 2, 3: 5}), ("» a ( b ) «", {0: 5, 2: 4}), ("1 ) [ a ( ]", {2: 5})],
)
def test_brackets_pair(text, pairs):
    assert bracket_pairs(text.split(), [False] * len(text)) == pairs


def test_a_possessive_opens_no_quotation():
    assert bracket_pairs(["cats", "'", "and", "dogs", "'"], [False, True, False, False, True]) == {}


def test_iob_spans_are_carried_whole(write, demo_folder):
    rows = "-DOCSTART- O\n\nPeter NE S-PER\nliest V O\nein D I-OBJ\naltes A I-OBJ\nBuch N I-OBJ\n. $ O\n"
    files = write("a.conll", rows), write("b.txt", "Peter lee un libro viejo.\n")
    done = CliRunner().invoke(app, list(map(str, ["project", *files, "--model", demo_folder])))
    assert done.stdout == "Peter\tB-PER\nlee\tO\nun\tB-OBJ\nlibro\tI-OBJ\nviejo\tI-OBJ\n.\tO\n\n"
    assert next(iob.parse(done.stdout.split("\n"), "")).spans == [(0, 1, "PER"), (2, 5, "OBJ")]
    with pytest.raises(InputError, match="has 1 sentences but"):
        somagent.project_conll(files[0], write("c.txt", "a\nb\n"))
