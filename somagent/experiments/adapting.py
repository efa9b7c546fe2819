"""`somagent train-arbiter`: the Arbiter, fitted to a user's gold."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from somagent import output
from somagent.agents.arbiter import SHIPPED_WEIGHTS, read_weights
from somagent.blackboard import topics
from somagent.corpus import columns
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.languages import language_pair
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader
from somagent.errors import InputError
from somagent.experiments.metrics import score
from somagent.experiments.training import ClassifierPlan, TrainingRun, train
from somagent.methods.arbiter.weights import ENCODER, ArbiterWeights
from somagent.methods.kernels.fitting import Hyperparameters
from somagent.runtime.config import load_society, usual_society
from somagent.runtime.workers import Progress, Workers

_HELD_OUT = 5  # One pair in so many is held out to measure the training.
# More gold gets more steps of training, and weights that start from nothing need more still.
_FIRST_STEPS, _ADAPTING_STEPS, _FRESH_STEPS, _MOST_STEPS = 200, 2, 10, 3000
_LEAST_PAIRS = 10
_WEIGHTS = output.Kind(opening=b"PK")  # an .npz is a zip file


@dataclass(frozen=True)
class Report:
    """What the training did for the pairs that were held out."""

    society: str
    held_out: int  # pairs
    before: float  # AER with the society as it was, or with the vote if the training is fresh
    after: float  # AER with weights fitted without the held-out pairs


def train_arbiter(
    gold: str | Path,
    out: str | Path,
    *,
    text: Sequence[str | Path] = (),
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    society: str | Path | None = None,
    fresh: bool = False,
    one_based: bool = False,
    force: bool = False,
    encoding: str = UTF_8,
    progress: Progress | None = None,
) -> Report:
    """Fit the Arbiter's weights to gold links, and write them to `out`.

    `text` is more of the corpus: one file that holds both sides, or two parallel files.
    A society that votes is always trained afresh, since its user may not want the shipped weights.
    """
    pairs = gold_format.read(Path(gold), one_based=one_based, encoding=encoding)
    if (linked := sum(bool(pair.text and pair.sure) for pair in pairs)) < _LEAST_PAIRS:
        raise InputError(
            f"{gold} has {linked} pairs with text and links; training needs {_LEAST_PAIRS}."
        )
    if len(text) > 2:
        raise InputError(
            "Give --text once for a file with both sides, or twice for parallel files."
        )
    languages = language_pair(src_lang, tgt_lang)
    config = load_society(society or usual_society(all(languages)))
    output.check_free(Path(out), _WEIGHTS, force=force, inputs=[gold, *text, *config.inputs()])
    reader = Reader(encoding=encoding, languages=(src_lang, tgt_lang))
    more = reader.pairs(*map(Path, text)) if text else ()
    with (
        Workers(progress=progress) as workers,
        closing(TrainingRun(config, pairs, more, languages, workers=workers)) as run,
    ):
        fresh |= run.settings.method != "learned"
        start = None if fresh else read_weights(run.settings.weights or SHIPPED_WEIGHTS)
        plans = _plans(linked, has_lessons=config.outline.lessons > 0, fresh=fresh)
        held_out = {id(pair) for pair in pairs[::_HELD_OUT]}
        trial = train([run], plans, start, lambda pair: id(pair) not in held_out)
        before, after = _held_out_aer(run, start), _held_out_aer(run, trial)
        weights = train([run], plans, start)
    with output.whole(Path(out), _WEIGHTS, force=force) as path, path.open("wb") as file:
        columns.save(weights, file)
    return Report(config.outline.name, len(held_out), before, after)


def _plans(pairs: int, *, has_lessons: bool, fresh: bool) -> list[ClassifierPlan]:
    """A classifier for the draft and for its disputes, with and without an encoder.

    A society with lessons also gets one for a third hearing, since its agents have more to say.
    """
    steps_a_pair = _FRESH_STEPS if fresh else _ADAPTING_STEPS
    settings = Hyperparameters(
        members=2, steps=min(_MOST_STEPS, _FIRST_STEPS + steps_a_pair * pairs)
    )
    hearings = (1, 2, 3) if has_lessons else (1, 2)
    return [ClassifierPlan(n, requires, settings) for requires in ((), ENCODER) for n in hearings]


def _held_out_aer(run: TrainingRun, weights: ArbiterWeights | None) -> float:
    shards = [view[topics.LINKS].links for view in run.views(weights, run.settings.hearings)]
    links = [cells.links(pair) for cells in shards for pair in range(cells.pairs)]
    return score(run.gold[::_HELD_OUT], links[::_HELD_OUT]).aer.value
