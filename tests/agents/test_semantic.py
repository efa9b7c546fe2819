"""Semantic in a society: its questions, its inventory, and the senses that follow the links."""

import tracemalloc
from itertools import product

import numpy as np
import pytest

import somagent
from somagent.agents.semantic import source_links
from somagent.blackboard import topics
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Senses
from somagent.corpus.links import Cells
from somagent.corpus.text import MAX_TOKENS, Bitext, Labels
from somagent.corpus.tokenise import tokenise
from somagent.methods.senses import sense_links
from somagent.methods.senses.contexts import Reading

NAMES = ("Anna", "Peter", "Laura", "Paul", "Eva", "Hans")
GOODS = (("Milch", "la leche"), ("Butter", "la mantequilla"), ("Kohle", "el carbón"))
FAULTS = (("den Fehler", "el error"), ("den Betrug", "el fraude"), ("die Lüge", "la mentira"))
GIFTS = (("Apfel", "una manzana"), ("Schlüssel", "una llave"), ("Ball", "una pelota"))
AMBIGUOUS = [
    *(
        (f"{name} gibt {de} zu.", f"{name} admite {es}.")
        for name, (de, es) in product(NAMES, FAULTS)
    ),
    *(
        (f"{name} gibt dem Kind einen {de}.", f"{name} da {es} al niño.")
        for name, (de, es) in product(NAMES, GIFTS)
    ),
    *(
        (f"Der Preis für {de} {verb}.", f"El precio de {es} {verbo}.".replace("de el", "del"))
        for (de, es), (verb, verbo) in product(GOODS, (("steigt", "sube"), ("sinkt", "baja")) * 2)
    ),
    *(
        (f"{name} {verb} einen Preis für den Film.", f"{name} {verbo} un premio por la película.")
        for name, (verb, verbo) in product(NAMES, (("gewinnt", "gana"), ("bekommt", "recibe")))
    ),
    *((f"{name} ist die Hauptstadt.", f"{name} es la capital.") for name in NAMES * 2),
    *(
        (f"Die Firma braucht Kapital von {name}.", f"La empresa necesita capital de {name}.")
        for name in NAMES * 2
    ),
]


def align(pairs, **agents):
    settings = {"agents": agents}
    return somagent.align([*pairs, *AMBIGUOUS], src_lang="de", tgt_lang="es", settings=settings)


@pytest.fixture(scope="module")
def run(pairs):
    return align(pairs)


@pytest.fixture(scope="module")
def alone(pairs):
    """Nobody answers Semantic's questions in this run."""
    return align(pairs, catena=False, transfer=False)


def senses_of(run, word, target=False):
    rows = somagent.SenseTagger(run).inventory(target=target)
    return {sense for known, sense, _ in rows if known == word}


def number_of(run, source):
    return next(number for number, pair in enumerate(run, 1) if pair.source.text == source)


def token_of(side, word):
    return next(token for token in side.tokens if token.text == word)


def test_catena_keeps_a_particle_verb_out_of_the_bare_verbs_senses(run, alone):
    assert "admitir" in senses_of(alone, "geben")
    assert "admitir" not in senses_of(run, "geben")
    told = str(run.explain(number_of(run, "Anna gibt den Fehler zu.")))
    assert "part of an expression?" in told
    assert "gibt is part of zugeben" in told


def test_catena_is_also_asked_about_new_text(pairs, write):
    inventory = write(
        "i.tsv", "word\tsense\ttranslation\nzugeben\tADMIT\tadmitir\ngeben\tGIVE\tdar\n"
    )
    tagger = somagent.SenseTagger(align(pairs, semantic={"inventory": inventory}))
    assert list(tagger.export(["Er gab den Irrtum zu.", "Er gab ihr das Brot."])) == [
        "Er gab#ADMIT den Irrtum zu .",
        "Er gab#GIVE ihr das Brot .",
    ]


def test_transfers_rule_outweighs_a_misleading_context(run, alone):
    new = "Die Sängerin spielt mit Klavier, Geige und Flöte Karten."
    for model, sense in ((run, "jugar"), (alone, "tocar")):
        assert f"spielt#{sense}" in next(somagent.SenseTagger(model).export([new]))
    pair = new, "La cantante juega a las cartas con piano, violín y flauta."
    told = str(somagent.align([pair], model=run).explain(1))
    assert "spielt: jugar or tocar?" in told or "spielt: tocar or jugar?" in told
    assert "spielt with Karten is jugar" in told
    assert "spielt is jugar" in told.partition("with Karten, a rule selects it")[0]


def test_translations_that_are_spelled_alike_can_be_two_senses(run):
    assert senses_of(run, "preis") == {"precio", "premio"}


def test_the_target_has_senses_too(run):
    assert senses_of(run, "capital", target=True) == {"hauptstadt", "kapital"}
    token = token_of(run[-1].target, "capital")
    assert token.sense == "kapital"
    assert 0.9 < token.sense_confidence <= 1


def test_a_tokens_sense_goes_by_its_link_and_its_context(run):
    source = "Der Preis für Milch steigt."
    targets = [f"El {word} de la leche sube." for word in ("precio", "premio", "tema")]
    new = somagent.align([(source, target) for target in targets], model=run)
    agreeing, opposed, unknown = (token_of(pair.source, "Preis") for pair in new)
    assert ("Preis", "tema") in new[2].words
    assert [agreeing.sense, opposed.sense, unknown.sense] == ["precio", "premio", ""]
    assert agreeing.sense_confidence > opposed.sense_confidence
    # A translation system is trained on the senses that its input will have.
    assert all("Preis#precio" in line for line in somagent.SenseTagger(new).export())


def test_no_sense_contradicts_its_own_link(run):
    memory, checked = run.learned["semantic"].learned, 0
    for view in run.views():
        labels = view[topics.SENSES].labels
        for token, _, (word, translation) in zip(*source_links(view).translated(), strict=True):
            if labels[token]:
                number, checked = memory.index[word], checked + 1
                assert labels[token] == memory.name_of(
                    number, memory.sense_numbers[number][translation]
                )
    assert checked > 40


def test_the_exported_inventory_is_what_the_setting_reads(command, demo_folder, pairs, write):
    table = command("senses", "export", demo_folder, "--inventory").stdout
    assert table.startswith("word\tsense\ttranslation\n")
    edited = write("i.tsv", table.replace("\ttocar\t", "\tMUSIC\t"))
    assert senses_of(align(pairs, semantic={"inventory": edited}), "spielen") == {"jugar", "MUSIC"}
    refused = command("senses", "export", demo_folder, edited, "--inventory", status=1)
    assert "tags no text" in refused.stderr


def test_a_long_line_of_one_ambiguous_word_takes_little_memory(demo):
    text = Bitext(tokenise(["spielen " * MAX_TOKENS]), tokenise(["jugar " * MAX_TOKENS]))
    tokens, ones = np.arange(MAX_TOKENS), np.ones(MAX_TOKENS, np.float32)
    labels, units = Labels.of(["tocar"] * MAX_TOKENS), np.zeros((MAX_TOKENS, 2), np.int16)
    draft = Verdict(Cells.between(text, tokens, tokens)[0], ones, ones > 0, hearing=1)
    senses, memory = Senses(labels, tokens, ones, units, labels), demo.learned["semantic"].learned
    tracemalloc.start()
    evidence = sense_links.weigh(text, tuple(map(Reading, text.sides)), senses, memory, draft)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert evidence.support.tolist() == [0] * MAX_TOKENS
    assert peak < MAX_TOKENS**2 / 4  # This is less than a byte for each cell.
