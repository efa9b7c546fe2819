"""Which society a run has: a new one or a saved model's, with the agents that its options add."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from somagent.corpus.languages import Languages
from somagent.corpus.reading import Segment
from somagent.errors import ConfigError, RunError
from somagent.runs.run import Run
from somagent.runtime import yaml_file
from somagent.runtime.config import DIGEST_LENGTH, SocietyConfig, load_society, usual_society
from somagent.runtime.stored_society import hash_of_settings
from somagent.society.options import PEOPLES_AGENTS, Options

SMALL_CORPUS_VARIABLE = "SOMAGENT_SMALL_CORPUS"
# Up to so many characters on both sides, or some 2,000 sentence pairs, the errors of statistics
# fall steeply with more text, and the encoder takes only seconds. See docs/benchmarks.md.
_SMALL_CORPUS = 500_000

Pair = tuple[Segment, Segment]


def read_opening(pairs: Iterator[Pair], options: Options) -> list[Pair]:
    """Read the first pair, and as many more as it takes to choose a society."""
    is_chosen = options.society or options.model is not None
    limit = 0 if is_chosen else _small_corpus_limit()
    opening, characters = [], 0
    for pair in pairs:
        opening.append(pair)
        characters += sum(map(len, pair))
        if characters >= limit:
            break
    return opening


def _small_corpus_limit() -> int:
    given = os.environ.get(SMALL_CORPUS_VARIABLE) or str(_SMALL_CORPUS)
    if not given.isdecimal():
        raise ConfigError(f"{SMALL_CORPUS_VARIABLE} must be a number of characters, not '{given}'.")
    return int(given)


def new_society(
    options: Options, languages: Languages, opening: Sequence[Pair], *, parsed: bool
) -> SocietyConfig:
    """Return the society that the options name, or else the best that suits the corpus.

    `opening` is what `read_opening` gave.
    """
    if options.learn:
        raise ConfigError("--learn adds the text to a model. Name that with --model RUN.")
    overrides = yaml_file.from_values(options.settings or {}, "the options")
    if agents := options.peoples_agents():
        overrides = yaml_file.from_values({"agents": agents}, "the options").over(overrides)
    seed = {} if options.seed is None else {"seed": options.seed}
    name = options.society or usual_society(parsed or _can_parse(languages))
    if not options.society and _is_small(opening):
        name = _with_encoder_or(str(name), options.notify)
    return load_society(name, overrides.values | seed)


def _is_small(opening: Sequence[Pair]) -> bool:
    """Tell whether a corpus has text, but too little for statistics to learn from."""
    return 0 < sum(len(side) for pair in opening for side in pair) < _small_corpus_limit()


def _with_encoder_or(fallback: str, notify: Callable[[str], None]) -> str:
    """Name the society `contextual` if its encoder can be had, and otherwise the `fallback`."""
    from somagent.methods.contextual.bert import fetch
    from somagent.methods.contextual.loading import MINILM, EncoderError

    try:
        fetch(MINILM)
    except EncoderError as error:
        notify(
            "The corpus is too small to learn from, but the encoder of `contextual` is not here, "
            f"so `{fallback}` runs instead. On so little text, expect up to four times as many "
            f"errors. With --society {fallback}, the encoder is not looked for.\n{error}"
        )
        return fallback
    return "contextual"


def _can_parse(languages: Languages) -> bool:
    """Two named languages ask for a parse. One is enough if its pipeline is installed."""
    if all(languages) or not any(languages):
        return all(languages)
    from somagent.methods.syntax import pipelines

    return any(pipelines.installed(language) for language in languages if language)


def society_of(model: Run, options: Options) -> SocietyConfig:
    """Return the society of a saved model, ready to work."""
    if options.society or options.settings or options.seed is not None:
        raise ConfigError("A model brings its own society and seed. Leave them out, or the model.")
    learners = model.memories.keys() - {model.config.name_of("contextual")}
    if len(learners) == 1 and not model.trace:
        raise ConfigError("That model holds senses only. Give a run from `somagent align --out`.")
    if lost := model.memories.keys() - model.config.agents.keys():
        raise RunError(f"{model.society.path} is damaged: it lacks the agent '{min(lost)}'.")
    xmpp = model.config.outline.xmpp
    if options.runtime == "spade" and xmpp and xmpp.domain:
        model.society.require_trust(f"the XMPP server {xmpp.domain}")
    if options.learn:
        return _learning_society(model, options)
    if added := options.peoples_agents():
        raise ConfigError(f"A model takes --{min(added)} only if it may learn. Give --learn too.")
    return model.society.loaded(model.config.agents)


def _learning_society(model: Run, options: Options) -> SocietyConfig:
    """Return the model's society with the corrections and terms that are given now.

    Those that it was given before are in its memory, so their files are not read again.
    """
    stored = yaml_file.parse(model.society_yaml, model.society.path).values
    added = options.peoples_agents()
    for name, agent in model.config.agents.items():
        if agent.kind in PEOPLES_AGENTS and not agent.is_users:
            stored["agents"][name] = {"class": agent.reference} if agent.reference else {}
    for kind, settings in added.items():
        name = model.config.name_of(kind) or kind
        if name in model.config.agents and model.config.agents[name].is_users:
            raise ConfigError(f"The model's agent '{name}' is a user's own. Leave out --{kind}.")
        file = str(Path(settings["file"]).expanduser().absolute())
        stored["agents"][name] = stored["agents"].get(name, {}) | settings | {"file": file}
    rewritten = yaml.safe_dump(stored, sort_keys=False)
    society = replace(model.society, yaml=rewritten, _loaded={})
    if society.settings_hash == hash_of_settings(model.society_yaml):  # This is no user's edit.
        society = replace(society, settings_hash=hash_of_settings(rewritten))
    config = society.loaded(stored["agents"])
    if not added:
        return config
    signed = config.digest, load_society("fast", {"agents": added}).digest
    digest = hashlib.sha256(repr(signed).encode()).hexdigest()[:DIGEST_LENGTH]
    return replace(config, stored_digest=digest)
