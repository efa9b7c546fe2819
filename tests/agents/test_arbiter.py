import random
from itertools import combinations

import numpy as np
import pytest
from conftest import ROOT, SAMPLE

import somagent
from somagent.corpus.formats import gold
from somagent.corpus.reading import Reader
from somagent.experiments.metrics import score


def arbiter(**settings):
    return {"agents": {"arbiter": settings}}


def link_set(run):
    return {(number, *link) for number, links in enumerate(run.links()) for link in links}


def agreement(first, second):
    return 2 * len(first & second) / (len(first) + len(second))


def test_the_heuristics_nest(pairs):
    methods = ("intersection", "grow-diag", "grow-diag-final-and", "grow-diag-final", "union")
    found = [link_set(somagent.align(pairs, settings=arbiter(method=m))) for m in methods]
    assert found[0] < found[1] <= found[2] < found[4]
    assert found[1] < found[3] <= found[4]


def test_the_vote_needs_no_trained_weights(pairs, monkeypatch, tmp_path):
    monkeypatch.setattr("somagent.agents.arbiter.SHIPPED_WEIGHTS", tmp_path / "gone.npz")
    run = somagent.align_files(*SAMPLE, society=ROOT / "config" / "vote.yaml")
    assert {("spielt", "toca"), ("Gitarre", "guitarra"), ("Gitarre", "la")} <= set(run[0].words)


@pytest.mark.parametrize("absent", list(combinations(["cognate", "semantic", "catena"], 2)))
def test_it_works_with_a_subset_of_the_agents(demo, absent):
    run = somagent.align_files(*SAMPLE, settings={"agents": dict.fromkeys(absent, False)})
    assert agreement(link_set(run), link_set(demo)) > 0.93


def test_it_works_without_lexical():
    run = somagent.align(
        [("Peter kauft Tomaten", "Peter compra tomates")], settings={"agents": {"lexical": False}}
    )
    assert {("Peter", "Peter"), ("Tomaten", "tomates")} <= set(run[0].words)


def test_swapping_the_sides_mirrors_the_links(pairs):
    mirrored = {(n, j, i) for n, i, j in link_set(somagent.align([pair[::-1] for pair in pairs]))}
    assert agreement(mirrored, link_set(somagent.align(pairs))) > 0.98


def test_function_words_without_a_counterpart_can_be_left_alone(demo):
    alone = somagent.align_files(*SAMPLE, settings=arbiter(function_words="alone"))

    def articles_on_nouns(run):
        return sum(
            s.istitle() and s[1:3] not in ("er", "ie", "as") and t in ("el", "la")
            for p in run
            for s, t in p.words
        )

    assert ("Gitarre", "la") in demo[0].words
    assert ("Gitarre", "guitarra") in alone[0].words
    assert articles_on_nouns(alone) < articles_on_nouns(demo) / 3
    assert agreement(link_set(alone), link_set(demo)) > 0.9


def test_the_vote_says_that_it_knows_no_conventions(pairs):
    with pytest.warns(match="has no effect here"):
        somagent.align(pairs[:5], settings=arbiter(method="vote", function_words="alone"))


def test_training_learns_a_users_convention_and_a_users_agent(command, write, tmp_path):
    """An invented language pair in which only the user's agent knows the true links."""
    generator, lines, terms = random.Random(0), [], []
    for number in range(80):
        words = [f"{number}x{n}" for n in range(6)]
        order = generator.sample(range(6), 6)
        target = ["".join(generator.choices("αβγδεζηθ", k=8)) for _ in words]
        terms += [f"{words[i]}\t{target[j]}" for j, i in enumerate(order)]
        links = " ".join(f"{i}-{j}" for j, i in enumerate(order))
        lines.append(f"{' '.join(words)}\t{' '.join(target)}\t{links}\n")
    write("terms.tsv", "\n".join(terms))
    agent = f"{{class: '{ROOT}/examples/glossary_agent.py:Glossary', terms: terms.tsv}}"
    society = f"extends: fast\nagents:\n  glossary: {agent}\n  lexical: false\n"
    write("gold.tsv", "".join(lines[:60]))
    write("before.yaml", society + "  arbiter: {votes: {glossary: 0}}")
    done = command("train-arbiter", "gold.tsv", "--society", "before.yaml", "--out", "own.npz")
    assert "12 held-out pairs" in done.stderr
    write("after.yaml", society + "  arbiter: {votes: {glossary: 0}, weights: own.npz}")
    unseen, errors = write("unseen.tsv", "".join(lines[60:])), []
    for name in ("before.yaml", "after.yaml"):
        run = somagent.align_files(unseen, society=tmp_path / name, tokenized=True)
        errors.append(somagent.evaluate(unseen, run).scores.aer.value)
    assert errors[1] < 2 < 8 < errors[0]
    assert (
        "is an input"
        in command("train-arbiter", "gold.tsv", "--out", "gold.tsv", "--force", status=1).stderr
    )
    assert "--force" in command("train-arbiter", "gold.tsv", "--out", "own.npz", status=1).stderr


def test_accuracy_and_calibration_on_gold_that_it_was_not_trained_on(data):
    folder = data / "gold"
    pairs = gold.read(folder / "en-es.tsv")
    text = list(Reader().pairs(folder / "en-es.text.en.gz", folder / "en-es.text.es.gz"))
    run = somagent.align([pair.text for pair in pairs] + text, tokenized=True)
    assert score(pairs, run.links()[: len(pairs)]).aer.value < 26
    rows = [
        (k.confidence, (k.source, k.target) in g.possible)
        for g, p in zip(pairs, run, strict=False)
        for k in p.links
    ]
    confidence, right = np.array(rows).T
    assert right[confidence > 0.9].mean() > 0.9 > right[confidence < 0.7].mean()
