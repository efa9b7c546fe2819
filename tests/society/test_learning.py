"""`--learn` adds text to a model whose corpus is gone."""

import hashlib

import pytest
from conftest import SAMPLE

import somagent
from somagent.corpus.formats import gold
from somagent.errors import ConfigError, SomagentError
from somagent.experiments.metrics import score

NEW = [
    ("Der Zwirbel schläft.", "La pirueta duerme."),
    ("Ich sehe heute einen Zwirbel.", "Una pirueta veo hoy."),
    ("Zwirbel sind alt.", "Es vieja la pirueta."),
    ("Peter kauft den Zwirbel.", "Peter compra la pirueta."),
]
PROBE = ("Zwirbel Hund Gitarre", "tul guitarra perro gatuño pirueta")


def align(pairs, **options):
    return somagent.align(pairs, workers=1, **options)


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path, hashlib.sha256(path.read_bytes()).digest()) for path in files]


def agreement(first, second):
    ours, theirs = (
        {(n, link) for n, ls in enumerate(run) for link in ls} for run in (first, second)
    )
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def test_the_model_knows_the_new_words_and_the_old_and_is_never_changed(fast_folder, tmp_path):
    before = contents(fast_folder)
    learned = align(NEW, model=fast_folder, learn=True, out=tmp_path / "learned")
    assert contents(fast_folder) == before
    assert ("Zwirbel", "pirueta") not in align([PROBE], model=fast_folder)[0].words
    assert set(align([PROBE], model=tmp_path / "learned")[0].words) >= {
        ("Zwirbel", "pirueta"),
        ("Hund", "perro"),
        ("Gitarre", "guitarra"),
    }
    assert align(NEW[::-1], model=tmp_path / "learned").links() == learned.links()[::-1]
    assert learned.summary.identified == somagent.load(fast_folder).summary.identified
    with pytest.raises(SomagentError, match="input"):
        align(NEW, model=fast_folder, learn=True, out=fast_folder, force=True)


def test_many_small_steps_do_not_wear_the_model_down(fast_folder, pairs):
    model = somagent.load(fast_folder)
    for batch in [[], [("", "")], *([pair] for pair in NEW * 3)]:
        model = align(batch, model=model, learn=True)
    assert agreement(align(pairs, model=model).links(), somagent.load(fast_folder).links()) > 0.98


def test_every_agent_of_a_parsed_run_carries_on(demo, tmp_path):
    for path in SAMPLE:
        sentences = path.read_text("utf-8").split("\n\n")
        (tmp_path / path.name).write_text("\n\n".join(sentences[:5]) + "\n\n", "utf-8")
    learned = somagent.align_files(*(tmp_path / p.name for p in SAMPLE), model=demo, learn=True)
    assert set(learned.learned) == set(demo.learned)
    again = somagent.align_files(*SAMPLE, model=learned)
    assert agreement(again.links(), demo.links()) > 0.98
    for count in (
        lambda pair: len(pair.rules),
        lambda pair: sum(bool(token.sense) for token in pair.source.tokens),
    ):
        assert sum(map(count, again)) > 0.9 * sum(map(count, demo)) > 0


def test_a_users_agent_keeps_its_memory_unless_it_is_incremental(write):
    write(
        "counting.py",
        """
from dataclasses import dataclass
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.topics import PRIORS
from somagent.corpus.columns import Columns

@dataclass(frozen=True, eq=False)
class PairCount(Columns):
    pairs: int

class Keeping(Agent):
    def behaviours(self):
        yield Behaviour(self.idle, posts=(PRIORS,), studies=True)

    def idle(self, view):
        return []

    def study(self, corpus):
        before = self.earlier.pairs if self.earlier else 0
        return PairCount(before + sum(corpus.map(lambda view: len(view.text))))

class Adding(Keeping):
    incremental = True
""",
    )
    for name, expected in (("Keeping", 4), ("Adding", 5)):
        society = write(
            "mine.yaml", f"extends: fast\nagents:\n  mine: {{class: 'counting.py:{name}'}}"
        )
        learned = align([PROBE], model=align(NEW, society=society), learn=True)
        assert learned.learned["mine"].pairs == expected


def test_learning_needs_a_model_and_an_end(fast_folder):
    with pytest.raises(ConfigError, match="Name that with --model"):
        align(NEW, learn=True)
    with pytest.raises(ConfigError, match="A stream learns nothing"):
        next(somagent.stream(NEW, fast_folder, learn=True))


def test_four_steps_come_close_to_training_on_everything(data):
    pairs = gold.read(next((data / "open-gold").glob("ges-dev*")))
    text = [pair.text for pair in pairs]
    model = align(text[::4], tokenized=True)
    for start in (1, 2, 3):
        model = align(text[start::4], model=model, learn=True)
    at_once = score(pairs, align(text, tokenized=True).links()).aer.value
    assert score(pairs, align(text, model=model).links()).aer.value < at_once + 0.5
