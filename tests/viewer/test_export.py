"""An exported page holds its pairs and nothing of the others."""

import re
from xml.etree import ElementTree

import orjson
import pytest
from viewing import MARKUP

import somagent
from somagent.corpus import column_files
from somagent.errors import RunError
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.export import export
from somagent.viewer.query import Query

QUOTER = """
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import ANNOTATIONS
from somagent.corpus.annotations import Annotations, Span

class Quoter(Agent):
    def behaviours(self):
        yield Behaviour(self.quote, ANNOTATIONS)
    def quote(self, view):
        quotes = [[Span("compare " + view.text.source.text[-1], source=[0])]] * len(view.text)
        yield ANNOTATIONS, Annotations.of(view.text, fields={"f": quotes}, spans={"s": quotes})
"""


def exported_answers(run, numbers, path):
    export(Catalogue(run), numbers, path)
    return orjson.loads(re.search(r'id="answers"[^>]*>(.*?)</script>', path.read_text())[1])


def words_in(value):
    """Return the words of all the texts in a JSON value."""
    if isinstance(value, str):
        return set(re.findall(r"[^\W\d_]+", value.lower()))
    parts = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list | tuple)
        else ()
    )
    return set().union(*map(words_in, parts))


def vocabulary(pairs):
    tokens = (
        token for pair in pairs for side in (pair.source, pair.target) for token in side.tokens
    )
    return words_in([[token.text, token.lemma] for token in tokens])


def test_an_export_has_no_word_of_other_pairs(demo, tmp_path):
    not_from_the_corpus = {"a", "an", "in", "no", "so", "was", "de", "es"}  # English, and the codes
    foreign = vocabulary(demo) - vocabulary([demo[0]]) - not_from_the_corpus
    assert "jugar" in words_in(Catalogue(demo).pairs.pair(Query(q=1))) & foreign
    found = words_in(exported_answers(demo, [1], tmp_path / "pairs.html"))
    assert found & foreign == set()
    assert {"gitarre", "tocar"} <= found


def test_what_a_users_agent_quotes_is_hidden_too_and_markup_stays_text(write, tmp_path):
    write("quoter.py", QUOTER)
    society = write("s.yaml", "extends: fast\nagents:\n  quoter: {class: quoter.py:Quoter}")
    run = somagent.align([(MARKUP, MARKUP), ("geheim", "secreto")], society=society)
    pair = exported_answers(run, [1], tmp_path / "pairs.html")["pair?q=1"]
    assert pair["source"]["text"] == MARKUP and pair["spans"][0]["label"] == "compare …"
    assert "geheim" not in (tmp_path / "pairs.html").read_text()


def test_an_export_replaces_only_an_export_and_keeps_its_mode(fast_folder, pairs, write, tmp_path):
    gold = write("gold.tsv", "\t".join([*pairs[0], "0-0\n"]))
    catalogue, path = Catalogue(somagent.load(fast_folder), gold), tmp_path / "pairs.html"
    export(catalogue, [1], path)
    path.chmod(0o600)
    export(catalogue, [2], path, force=True)
    assert path.stat().st_mode & 0o777 == 0o600
    for kept in (gold, fast_folder / "links.txt", write("other.html", "<!doctype html>")):
        before = kept.read_bytes()
        with pytest.raises(RunError):
            export(catalogue, [1], kept, force=True)
        assert kept.read_bytes() == before


def test_an_export_reads_a_shard_once(fast_folder, tmp_path, monkeypatch):
    load, reads = column_files.load, []
    monkeypatch.setattr(column_files, "load", lambda path: reads.append(path) or load(path))
    catalogue = Catalogue(somagent.load(fast_folder))
    export(catalogue, [1], tmp_path / "first.html")
    of_one_pair = len(reads)
    export(catalogue, range(1, 11), tmp_path / "ten.html")
    assert len(reads) - of_one_pair < of_one_pair


def test_a_pair_draws_itself_in_jupyter():
    pair = somagent.align([(MARKUP, MARKUP)], tokenized=True)[0]
    drawing = ElementTree.fromstring(pair._repr_html_())
    assert MARKUP.split()[0] in drawing.itertext()
    assert 0 < len(drawing.findall(".//{*}line")) == len(pair.links)
