"""`somagent train-arbiter`: the Arbiter, fitted to a user's gold."""

from collections.abc import Sequence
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

_HELD_OUT = 5  # every so many pairs
_LEAST_PAIRS = 10
_WEIGHTS = output.Kind(opening=b"PK")  # an .npz is a zip file


@dataclass(frozen=True)
class Report:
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
    """`text` is one file that holds both sides, or two parallel files.

    A society that votes is always trained afresh, since its user may not want the shipped weights.
    """
    output.check_free(Path(out), _WEIGHTS, force=force)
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
    reader = Reader(encoding=encoding, languages=(src_lang, tgt_lang))
    with Workers(progress=progress) as workers:
        more = reader.pairs(*map(Path, text)) if text else ()
        training_run = TrainingRun(config, pairs, more, languages, workers=workers)
        fresh |= config.agents[training_run.arbiter].settings.model_dump()["method"] != "learned"
        start = None if fresh else read_weights(training_run.settings.weights or SHIPPED_WEIGHTS)
        hyperparameters = Hyperparameters(
            members=2, steps=min(3000, 200 + (10 if fresh else 2) * linked)
        )
        hearings = range(1, training_run.settings.hearings + 1)
        plans = [
            ClassifierPlan(n, requires, hyperparameters)
            for requires in ((), ENCODER)
            for n in hearings
        ]
        held_out = {id(pair) for pair in pairs[::_HELD_OUT]}

        def error_rate(weights: ArbiterWeights | None) -> float:
            shards = [
                view[topics.LINKS].links for view in training_run.views(weights, hearings[-1])
            ]
            links = [cells.links(pair) for cells in shards for pair in range(cells.pairs)]
            return score(pairs[::_HELD_OUT], links[::_HELD_OUT]).aer.value

        trial = train([training_run], plans, start, lambda pair: id(pair) not in held_out)
        report = Report(config.outline.name, len(held_out), error_rate(start), error_rate(trial))
        weights = train([training_run], plans, start)
    with output.whole(Path(out), _WEIGHTS, force=force) as path, path.open("wb") as file:
        columns.save(weights, file)
    return report
