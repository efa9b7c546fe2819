"""`somagent train-adapter`: an encoder's adapter, tuned on a user's gold."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from somagent import output
from somagent.agents.base import Situation
from somagent.agents.contextual import Contextual, ContextualSettings
from somagent.corpus import column_files
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.lines import UTF_8
from somagent.errors import ConfigError
from somagent.experiments.users_gold import (
    ARRAYS,
    HELD_OUT,
    Report,
    held_out_aer,
    read_gold,
    without_held_out,
)
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.backends import EncoderChoice, require_torch
from somagent.runtime.config import SocietyConfig, load_society
from somagent.runtime.workers import Progress
from somagent.society.aligning import align

# Users have little gold, so its batches are smaller and its steps shorter than the shipped ones'.
_BATCH, _RATE = 8, 1e-3


def train_adapter(
    gold: str | Path,
    out: str | Path,
    *,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    society: str | Path | None = None,
    epochs: int = 3,
    fresh: bool = False,
    one_based: bool = False,
    force: bool = False,
    encoding: str = UTF_8,
    progress: Progress | None = None,
) -> Report:
    """Tune the adapter of a society's encoder on gold links, and write it to `out`.

    The society is `contextual` by default. With `fresh`, its own adapter is not the start.
    """
    if epochs < 1:
        raise ConfigError(f"Training needs at least one epoch, not {epochs}.")
    pairs = read_gold(Path(gold), one_based=one_based, encoding=encoding)
    society = society or "contextual"
    config = load_society(society)
    output.check_free(Path(out), ARRAYS, force=force, inputs=[gold, *config.inputs()])
    require_torch("Training an adapter")
    from somagent.methods.contextual.tuning import Tuning, tune

    agent, choice = _encoder_of(config)
    if fresh:
        choice = replace(choice, adapter=None, adapter_digest=None)
    tuning = Tuning(epochs=epochs, batch=_BATCH, rate=_RATE, seed=config.outline.seed)

    def tuned(step: str, taught: Iterable[GoldPair | None]) -> Adapter:
        report = partial(progress or (lambda *_: None), step)
        return tune(choice, list(filter(None, taught)), tuning, report)

    def error_rate(settings: dict[str, Any]) -> float:
        run = align(
            [pair.text or ("", "") for pair in pairs],
            src_lang=src_lang,
            tgt_lang=tgt_lang,
            society=society,
            settings=settings,
            tokenized=True,
            links_only=True,
            progress=progress,
            notify=lambda notice: None,
        )
        return held_out_aer(pairs, run.links())

    before = error_rate({})
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, "trial.npz")
        column_files.save(tuned("tuning a trial", without_held_out(pairs)), trial)
        after = error_rate({"agents": {agent: {"adapter": trial}}})
    adapter = tuned("tuning", pairs)
    with output.whole(Path(out), ARRAYS, force=force) as path, path.open("wb") as file:
        column_files.save(adapter, file)
    return Report(config.outline.name, len(pairs[::HELD_OUT]), before, after)


def _encoder_of(config: SocietyConfig) -> tuple[str, EncoderChoice]:
    """Return the name of the society's Contextual agent, and the encoder that it would run."""
    for name, agent in config.agents.items():
        if isinstance(agent.settings, ContextualSettings):
            no_corpus = Situation((None, None), (False, False), 0, 0, 1, 1, frozen=False)
            return name, Contextual(agent.settings, no_corpus).choice
    raise ConfigError(
        f"The society '{config.outline.name}' has no encoder. Give --society contextual or best."
    )
