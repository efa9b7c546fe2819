"""`somagent train-arbiter`: the Arbiter, fitted to a user's gold."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from somagent import output
from somagent.agents.arbiter import SHIPPED_WEIGHTS, read_weights
from somagent.corpus import column_files
from somagent.corpus.languages import language_pair
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader
from somagent.errors import InputError
from somagent.experiments.training import ClassifierPlan, Labelling, TrainingRun, train
from somagent.experiments.users_gold import (
    ARRAYS,
    HELD_OUT,
    Report,
    held_out_aer,
    read_gold,
    without_held_out,
)
from somagent.methods.arbiter.weights import ENCODER
from somagent.methods.kernels.fitting import Hyperparameters
from somagent.runtime.config import load_society, usual_society
from somagent.runtime.workers import Progress, Workers

# More gold gets more steps of training, and weights that start from nothing need more still.
_FIRST_STEPS, _ADAPTING_STEPS, _FRESH_STEPS, _MOST_STEPS = 200, 2, 10, 3000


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
    A society that votes has no weights, so it is always trained afresh.
    """
    pairs = read_gold(Path(gold), one_based=one_based, encoding=encoding)
    if len(text) > 2:
        raise InputError(
            "Give --text once for a file with both sides, or twice for parallel files."
        )
    languages = language_pair(src_lang, tgt_lang)
    config = load_society(society or usual_society(all(languages)))
    output.check_free(Path(out), ARRAYS, force=force, inputs=[gold, *text, *config.inputs()])
    reader = Reader(encoding=encoding, languages=(src_lang, tgt_lang))
    more = reader.pairs(*map(Path, text)) if text else ()
    with (
        Workers(progress=progress) as workers,
        closing(TrainingRun(config, pairs, more, languages, workers=workers)) as run,
    ):
        fresh |= run.settings.method != "learned"
        start = None if fresh else read_weights(run.settings.weights or SHIPPED_WEIGHTS)
        linked = sum(bool(pair.sure or pair.possible) for pair in pairs)
        plans = _plans(linked, has_lessons=config.outline.lessons > 0, fresh=fresh)
        conditions = run.settings.conditions
        trial = train(
            partial(run.examples, Labelling(without_held_out(pairs), conditions)), plans, start
        )
        before, after = (
            held_out_aer(pairs, run.links(tried.given(conditions) if tried else None))
            for tried in (start, trial)
        )
        weights = train(partial(run.examples, Labelling(pairs, conditions)), plans, start)
    with output.whole(Path(out), ARRAYS, force=force) as path, path.open("wb") as file:
        column_files.save(weights, file)
    return Report(config.outline.name, len(pairs[::HELD_OUT]), before, after)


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
