"""Contrastive rules, on small corpora whose trees and links are written out."""

from collections import Counter
from dataclasses import replace

import pytest
from builders import head_lists, parsed, trees, verdict
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.formats import tdl
from somagent.corpus.graphs import INTRINSIC, LABEL
from somagent.methods.kernels.tables import total
from somagent.methods.transfer import contrasts
from somagent.methods.transfer.dependency_graphs import graphs
from somagent.methods.transfer.rule_application import Translator
from somagent.methods.transfer.run_learning import RunLearner
from somagent.methods.transfer.valency import Valency


def transitive(verb, noun, subject="Kim"):
    return f"{subject}/PROPN/2/nsubj {verb}/VERB/0/root {noun}/NOUN/2/obj"


def oblique(verb, preposition, noun):
    return f"Kim/PROPN/2/nsubj {verb}/VERB/0/root {preposition}/ADP/4/case {noun}/NOUN/2/obl"


def intransitive(verb):
    return f"Kim/PROPN/2/nsubj {verb}/VERB/0/root"


NOUNS = [("Bus", "bus"), ("Zug", "tren"), ("Brief", "carta"), ("Paket", "paquete")]
LITERAL = [
    *(
        (transitive(f"v{n}", f"n{n}"), transitive(f"w{n}", f"m{n}"), "0-0 1-1 2-2")
        for n in range(80)
    ),
    *(
        (oblique(f"v{n}", "auf", f"n{n}"), oblique(f"w{n}", "en", f"m{n}"), "0-0 1-1 2-2 3-3")
        for n in range(30)
    ),
]
WAITING = [
    (oblique("warten", "auf", de), transitive("esperar", es), "0-0 1-1 3-2") for de, es in NOUNS
]


def analysed(rows, passage=1, projected=False):
    text, both = parsed(*(row[:2] for row in rows))
    sides = Valency.of(both[0]), Valency.of(replace(both[1], projected=projected))
    links = verdict(*(row[2] for row in rows)).links.tokens(text)
    counts = total([contrasts.count_candidates(text, sides, links, passage)], discount=1)
    return text, sides, links, counts


def learn(rows, passage=1, partial=False):
    text, sides, links, counts = analysed([*rows, *LITERAL], passage)
    learner = RunLearner(counts, partial=partial)
    learner.learn(text, sides, links, None)
    return learner.rules(1, ())


def listed(rows, passage=1):
    return {rule[:5] for rule in learn(rows, passage)[1]}


def graph_of(sentence):
    text, _ = parsed((sentence, sentence))
    return graphs(text.source, trees(sentence))[0]


def structure(graph):
    named = {node.get(INTRINSIC): node.predicate for node in graph.nodes}
    return Counter(
        (
            node.predicate,
            *((r, named.get(v)) for r, v in node.arguments if r not in (INTRINSIC, LABEL)),
        )
        for node in graph.nodes
    )


def translates(rows, source, target, partial=False):
    result = next(Translator(learn(rows, partial=partial)[0]).translate(graph_of(source)), None)
    return result is not None and structure(result) == structure(graph_of(target))


def test_a_literal_corpus_has_no_contrastive_rule():
    assert listed(LITERAL) == set()


def test_a_verb_loses_its_preposition():
    assert listed(WAITING) == {("preposition", "warten auf X", "esperar X", 4, 4)}
    assert translates(WAITING, oblique("warten", "auf", "n1"), transitive("esperar", "m1"))


def test_a_rule_must_occur_in_two_passages():
    assert listed(WAITING, passage=4) == set()
    assert listed(WAITING, passage=2)


def test_a_preposition_that_its_noun_decides_is_not_the_verbs():
    rows = [
        (oblique(de, "auf", "Weise"), oblique(es, "de", "manera"), "0-0 1-1 2-2 3-3")
        for de, es in [("leben", "vivir")] * 3 + [("reden", "hablar"), ("essen", "comer")]
    ]
    assert listed(rows) == {("preposition", "auf Weise", "de manera", 5, 5)}
    assert translates(rows, oblique("v1", "auf", "Weise"), oblique("w1", "de", "manera"))
    on_projected_trees = contrasts.matches(*analysed([*rows, *WAITING, *LITERAL], projected=True))
    assert on_projected_trees.starts[[len(rows), -1]].tolist() == [0, len(WAITING)]


def test_an_adposition_that_marks_many_objects_is_no_rule_of_one_verb():
    def with_a(verb, nouns):
        return [(transitive(verb, de), oblique(verb, "a", es), "0-0 1-1 2-3") for de, es in nouns]

    assert listed(with_a("verb", NOUNS[:3]))
    others = [row for n in range(8) for row in with_a(f"verb{n}", [(f"p{n}", f"q{n}")])]
    assert listed(with_a("verb", NOUNS[:3]) + others) == set()


def test_an_object_chooses_its_verbs_translation():
    meeting = [
        (transitive("treffen", de), transitive("encontrar", es), "0-0 1-1 2-2") for de, es in NOUNS
    ]
    deciding = transitive("treffen", "Entscheidung"), transitive("tomar", "decisión"), "0-0 1-1 2-2"
    rows = meeting * 2 + [deciding] * 3
    assert listed(rows) == {("argument", "treffen Entscheidung", "tomar decisión", 3, 3)}
    assert translates(rows, *deciding[:2])
    assert translates(rows, transitive("treffen", "n1"), transitive("encontrar", "m1"))


def test_switched_arguments_keep_their_meaning():
    rows = [
        (
            transitive("like", f"n{n}", f"P{n}"),
            f"P{n}/PROPN/2/obj gustar/VERB/0/root m{n}/NOUN/2/nsubj",
            "0-0 1-1 2-2",
        )
        for n in range(5)
    ]
    assert listed(rows) == {
        ("switch", "like X (subject)", "gustar X (object)", 5, 5),
        ("switch", "like X (object)", "gustar X (subject)", 5, 5),
    }
    assert contrasts.matches(*analysed([*rows, *LITERAL])).members(0) == ([0, 1], [0, 1])
    target = "P1/PROPN/2/obj gustar/VERB/0/root m9/NOUN/2/nsubj"
    assert translates(rows, transitive("like", "n9", "P1"), target)


def test_a_passive_is_no_switch():
    rows = [
        (
            transitive("bauen", f"n{n}"),
            f"m{n}/NOUN/3/nsubj se/PRON/3/expl:pv construir/VERB/0/root",
            "1-2 2-0",
        )
        for n in range(6)
    ]
    assert listed(rows) == set()


@pytest.mark.parametrize("links", ["0-0 1-1 1-2", "0-0 1-2"])
def test_a_light_verb_is_found_even_if_only_its_noun_is_linked(links):
    having = [
        (transitive("haben", f"n{n}"), transitive("tener", f"m{n}"), "0-0 1-1 2-2")
        for n in range(15)
    ]
    happening = intransitive("stattfinden"), transitive("tener", "lugar"), links
    rows = having + [happening] * 3
    assert listed(rows) == {("light verb", "stattfinden", "tener lugar", 3, 3)}
    assert translates(rows, *happening[:2])


def test_the_enriched_rules_have_the_words_that_they_spell_out():
    found = contrasts.matches(*analysed([*LITERAL[:1], *WAITING, *LITERAL]))
    assert found.starts[:7].tolist() == [0, 0, 1, 2, 3, 4, 4]
    assert (found.members(0), found.kind[0]) == (([1, 2], [1]), "preposition")


def test_contrastive_rules_come_first_in_the_file_and_their_examples_stay_text(write):
    odd = oblique("warten", "auf", 'A"""\\'), transitive("esperar", "b"), "0-0 1-1 3-2"
    rules, _ = learn([odd, *WAITING])
    text = "".join(tdl.write(rules))
    assert "seen 5; preposition: warten auf X → esperar X, 5 of 5; 1: " in text.split("\n\n")[1]
    assert tdl.read(write("rules.tdl", text)) == rules


def test_a_compound_becomes_a_phrase_and_a_pronoun_is_left_out():
    source = "er/PRON/2/nsubj sehen/VERB/0/root Klimawandel/NOUN/2/obj"
    target = "ver/VERB/0/root cambio/NOUN/1/obj climático/ADJ/2/amod"
    rules, _ = learn([(source, target, "1-0 2-1 2-2")])
    assert structure(next(Translator(rules).translate(graph_of(source)))) == {
        ("_ver_v", ("ARG1", None), ("ARG2", "_cambio_n")): 1,
        ("_cambio_n",): 1,
        ("_climático_a", ("ARG1", "_cambio_n")): 1,
    }


def test_an_adjective_becomes_a_noun_with_a_preposition():
    source = "städtisch/ADJ/2/amod Park/NOUN/0/root"
    target = "parque/NOUN/0/root de/ADP/3/case ciudad/NOUN/1/nmod"
    assert translates([(source, target, "0-2 1-0")], source, target)
    assert translates([(target, source, "2-0 0-1")], target, source)


def test_a_tangled_part_of_a_pair_costs_only_its_own_rules():
    rows = [(transitive("a", "b", "Sam"), transitive("c", "d", "Sam"), "0-0 1-1 1-2 2-1 2-2")]

    def inputs(partial):
        return {rule.input.nodes[0].predicate for rule in learn(rows, partial=partial)[0].counts}

    assert "_sam_n" in inputs(partial=False)
    assert inputs(partial=True) - inputs(partial=False) == {"_a_v", "_b_n"}


@st.composite
def random_sentences(draw):
    tags = st.sampled_from(["NOUN", "VERB", "ADJ", "ADP", "PRON", "PUNCT"])
    relations = st.sampled_from(
        ["nsubj", "obj", "obl", "nmod", "amod", "case", "fixed", "compound:prt", "expl:pv"]
    )
    return " ".join(
        f"{draw(st.sampled_from('ab'))}/{draw(tags)}/{head + 1}/{draw(relations)}"
        for head in draw(head_lists(most=5))
    )


@given(random_sentences(), random_sentences(), st.data())
def test_any_trees_and_links_give_rules_that_can_be_written_and_applied(source, target, data):
    positions = (st.integers(0, len(sentence.split()) - 1) for sentence in (source, target))
    links = data.draw(st.sets(st.tuples(*positions)))
    text, sides, linked, counts = analysed([(source, target, links)] * 3)
    assert contrasts.matches(text, sides, linked, counts).starts[0] == 0
    learner = RunLearner(counts, partial=True)
    learner.learn(text, sides, linked, None)
    rules, _ = learner.rules(1, ())
    assert "".join(tdl.write(rules)).count(":= monotonic_omtr") == len(rules)
    applied = {match.rule for match in Translator(rules).matches(graph_of(source))}
    assert applied == set(rules.counts)
