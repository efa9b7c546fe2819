"""Corrected pairs get exactly a person's links, and teach the other pairs."""

import random

import pytest

import somagent
from somagent.blackboard.topics import ESCALATIONS
from somagent.corpus.formats import gold
from somagent.errors import ConfigError, InputError
from somagent.experiments.metrics import score
from somagent.runs.why import why

PAIR = ("Der Hund schläft heute nicht.", "Hoy el perro no duerme.")
# No aligner would choose these links: Hund–Hoy is sure, and the two full stops are not linked.
ODD = "Der Hund schläft heute nicht .\tHoy el perro no duerme .\t0-1 1-0 2-4 4p3 3p2\n"


def align(pairs, **options):
    return somagent.align(pairs, workers=1, **options)


def fine_links(pair):
    return {(link.source, link.target) for link in pair.links}


def line(pair):
    links = (f"{i}{'-' if (i, j) in pair.sure else 'p'}{j}" for i, j in sorted(pair.possible))
    return "\t".join([*pair.text, " ".join(links)]) + "\n"


@pytest.fixture(scope="module")
def corrected(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrected")
    (folder / "gold.tsv").write_text(ODD, encoding="utf-8")
    align([PAIR, *pairs], corrections=folder / "gold.tsv", out=folder / "run")
    (folder / "gold.tsv").unlink()
    return somagent.load(folder / "run")


def test_sure_links_are_made_and_possible_ones_left_to_the_society(corrected):
    assert fine_links(corrected[0]) == {(0, 1), (1, 0), (2, 4), (4, 3)}
    (odd,) = (link for link in corrected[0].links if link.source == 1)
    assert odd.confidence == 1
    assert "corrections" in odd.agents


@pytest.mark.parametrize(
    "arbiter",
    [{"method": "vote"}, {"method": "intersection"}, {"hearings": 1}, {"threshold": 0.99}],
)
def test_pins_hold_however_the_arbiter_decides(pairs, write, arbiter):
    settings = {"agents": {"arbiter": arbiter}}
    run = align([PAIR, *pairs[:30]], corrections=write("gold.tsv", ODD), settings=settings)
    assert fine_links(run[0]) - {(4, 3), (3, 2)} == {(0, 1), (1, 0), (2, 4)}


def test_explain_says_that_a_person_decided(corrected):
    assert "a person decided: Der–el" in corrected.explain(1)
    assert "a person decided" not in corrected.explain(2)
    assert why(corrected, 1, "Hund-Hoy").startswith("Hund–Hoy is linked: a person decided so")
    assert why(corrected, 1, "Hund-perro").startswith("Hund–perro is not linked: a person decided")
    assert "is linked: its confidence" in why(corrected, 1, "nicht-no")


def test_a_model_keeps_the_pins_and_what_they_taught(corrected, pairs):
    corpus = [PAIR, *pairs]
    chosen = [0, *random.Random(0).sample(range(len(corpus)), 40)][::-1]
    again = align([corpus[n] for n in chosen], model=corrected)
    assert [pair.links for pair in again] == [corrected[n].links for n in chosen]


@pytest.mark.parametrize(
    ("corpus", "tokenized", "correction", "links"),
    [
        (("Hallo, Welt!", "¡Hola, mundo!"), False, "Hallo, Welt!\t¡Hola, mundo!\t0-1", [(0, 1)]),
        (("Hallo , Welt", "Hola , mundo"), True, "hallo, welt\thola, mundo\t0-1", [(0, 2)]),
        (("Hallo, Welt", "Hola, mundo"), True, "Hallo , Welt\tHola , mundo\t0-2", [(0, 1)]),
        (("Tür  zu", "puerta"), False, "Tu\u0308r zu\tpuerta\t1-0", [(1, 0)]),
        (("Hund", "Hund"), False, "Hund\tHund\t", []),
    ],
)
def test_pairs_are_found_by_their_text(pairs, write, corpus, tokenized, correction, links):
    options = {"corrections": write("gold.tsv", correction + "\n"), "tokenized": tokenized}
    found = align([corpus, *pairs[:20], corpus], **options).links()
    assert found[0] == found[-1] == links


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Katze\tgato\t0-0\n", "No pair of .*gold.tsv is in the corpus"),
        ("Katze\tgato\t1-1\n", "line 1: the link 1-1 does not fit.*--one-based"),
        ("0-0 1-1\n", "has links alone"),
        ("\t\t\n", "holds no corrections|links alone"),
        (ODD + "\n" + ODD.replace("1-0", "1-2"), "lines 1 and 3: the same pair has different"),
        (ODD + ODD.replace(" 3p2", ""), "lines 1 and 2: the same pair has different"),
        (ODD.split("0-1")[0] + "1-2 2-3 3-5 4-1 5-4 1p1 2p2 3p4\n", "seems to count from 1"),
    ],
)
def test_corrections_that_cannot_be_meant_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        align([PAIR], corrections=write("gold.tsv", content))


def test_links_may_count_from_one(write):
    file = write(
        "gold.tsv", ODD.split("0-1")[0] + "1-2 2-1 6-6\n" + ODD.split("0-1")[0] + "6-6 2-1 1-2\n"
    )
    assert fine_links(align([PAIR], corrections=file, one_based=True)[0]) == {
        (0, 1),
        (1, 0),
        (5, 5),
    }


def test_the_user_hears_which_corrections_match_no_pair(write):
    file = write("gold.tsv", f"source\ttarget\tlinks\n{ODD}Katze\tgato\t0-0\n")
    with pytest.warns(UserWarning, match=r"1 of the 2 corrections .* no pair .*\(line 3\)"):
        align([PAIR], corrections=file)


def test_a_model_takes_more_corrections_when_it_learns(corrected, write):
    other = ("Die Katze trinkt.", "El gato bebe.")
    file = write("more.tsv", "Die Katze trinkt .\tEl gato bebe .\t0-2\n")
    with pytest.raises(ConfigError, match="Give --learn too"):
        align([other], model=corrected, corrections=file)
    learned = align([other], model=corrected, corrections=file, learn=True)
    assert learned.summary.configuration != corrected.summary.configuration
    file.unlink()
    later = align([("Ja.", "Sí.")], model=learned, learn=True)
    assert list(map(fine_links, align([other, PAIR], model=later))) == [
        {(0, 2)},
        fine_links(corrected[0]),
    ]


def test_a_convention_carries_over_to_other_pairs(pairs, write):
    """The person never links punctuation, which the society by itself always does."""
    plain = align(pairs)

    def marks_linked(run):
        return sum(not source.isalnum() for pair in run[40:] for source, _ in pair.words)

    lines = []
    for pair in plain[:40]:
        source, target = ([t.text for t in side.tokens] for side in (pair.source, pair.target))
        links = {(i, j) for i, j in fine_links(pair) if source[i].isalnum()}
        lines.append(line(gold.GoldPair(links, links, (" ".join(source), " ".join(target)))))
    taught = align(pairs, corrections=write("gold.tsv", "".join(lines)))
    assert marks_linked(taught) < 0.1 * marks_linked(plain)
    assert taught.summary.links > 0.7 * plain.summary.links
    told = "".join(why(taught, n, "0-0") for n in range(41, 60))
    assert "a person linked these words in" in told


def test_a_hundred_corrections_lower_the_error_of_other_pairs(data, write):
    pairs = gold.read(data / "gold" / "ja-en.tsv")
    text = [pair.text for pair in pairs]
    file = write("gold.tsv", "".join(map(line, pairs[:100])))
    plain = align(text, tokenized=True, settings={"lessons": 1}).links()
    taught = align(text, tokenized=True, corrections=file).links()
    assert score(pairs[:100], taught[:100]).aer.value == 0
    assert (
        score(pairs[100:], taught[100:]).aer.value < score(pairs[100:], plain[100:]).aer.value - 5
    )


def test_any_agent_may_pin_cells_and_a_users_agent_keeps_its_vote(pairs, write):
    write(
        "agents.py",
        """
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import PINS, PRIORS
from somagent.blackboard.message import Post
from somagent.corpus.evidence import Evidence
from somagent.corpus.pins import Pins

class Pinning(Agent):
    def behaviours(self):
        yield Behaviour(self.pin, posts=(PINS,))

    def pin(self, view):
        yield Post(PINS, Pins.of([{(0, 0): 0.0, (0, 1): 1.0}] * len(view.text)))

class Voting(Agent):
    def behaviours(self):
        yield Behaviour(self.propose, posts=(PRIORS,))

    def propose(self, view):
        yield Post(PRIORS, Evidence.of([{(2, 0): 1.0}] * len(view.text)))
""",
    )
    society = write(
        "society.yaml",
        "extends: fast\nlessons: 1\nagents:\n  first: {class: 'agents.py:Pinning'}\n"
        "  third: {class: 'agents.py:Voting'}\n  arbiter: {votes: {third: 5}}\n",
    )
    run = align([pair for pair in pairs[:60] if pair[0].count(" ") > 2], society=society)
    for links in map(fine_links, run):
        assert {(0, 1), (2, 0)} <= links
        assert (0, 0) not in links
        assert len(links) > 2
    assert "first decided so" in why(run, 1, "0-1")


def test_a_model_escalates_the_pairs_that_its_training_run_did(pairs, write):
    """Pins change the draft's classifier, by which pairs are chosen for an expensive agent."""
    write(
        "expert.py",
        """
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import ESCALATIONS, EVIDENCE

class Expert(Agent):
    def behaviours(self):
        yield Behaviour(self.listen, posts=(EVIDENCE,), answers=(ESCALATIONS,))

    def listen(self, view):
        return []
""",
    )
    society = write(
        "society.yaml",
        "extends: fast\nagents:\n  expert: {class: 'expert.py:Expert'}\n  arbiter: {budget: 0.5}\n",
    )
    corpus = [PAIR, *pairs[:60]]
    run = align(corpus, society=society, corrections=write("gold.tsv", ODD))
    trained, again = (next(r.views())[ESCALATIONS] for r in (run, align(corpus, model=run)))
    assert trained.doubt.tolist() == again.doubt.tolist()
