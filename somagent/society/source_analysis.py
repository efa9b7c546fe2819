"""The agents of a society that analyse source text, at work on text that has no translation."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Indel

from somagent.agents.base import Situation
from somagent.agents.contextual import Contextual
from somagent.agents.semantic import Semantic, SemanticMemory
from somagent.agents.syntactic import Syntactic
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.text import Side, fold
from somagent.corpus.tokenise import tokenise
from somagent.errors import ConfigError
from somagent.methods.senses.contexts import Reading, content_words
from somagent.runtime.config import SocietyConfig


class Readers:
    def __init__(
        self,
        config: SocietyConfig,
        lang: str | None,
        saved: Mapping[str, str] | None,
        memory: SemanticMemory | None = None,
        *,
        senses: bool = True,
    ) -> None:
        """`saved` are a run's resources. Without `senses`, it only parses."""
        resources = saved and {key: value for key, value in saved.items() if key != "target parser"}
        situation = Situation(
            (lang, None),
            (False, True),
            0,
            config.outline.seed,
            1,
            config.outline.shard_size,
            saved is not None,
            resources,
        )
        wanted = (Syntactic, Contextual, Semantic) if senses else (Syntactic,)
        agents = {
            k: s for s in config.agents.values() for k in wanted if issubclass(s.agent_class, k)
        }
        if senses and Semantic not in agents:
            raise ConfigError(
                f"The society '{config.outline.name}' has no Semantic agent. Use `default`."
            )
        self.agents = [
            agent_config.agent_class(agent_config.settings, situation)
            for agent_config in agents.values()
        ]
        self._syntactic = next((a for a in self.agents if isinstance(a, Syntactic)), None)
        self.contextual = next((a for a in self.agents if isinstance(a, Contextual)), None)
        if memory:
            self.semantic.memory = memory

    @property
    def semantic(self) -> Semantic:
        return next(agent for agent in self.agents if isinstance(agent, Semantic))

    def read(self, side: Side, words: Sequence[str] = ()) -> tuple[Reading, Ints]:
        """Also finds, in each sentence, its one of the `words`."""
        trees, vectors = self._syntactic.parse(side, 0) if self._syntactic else (None, None)
        reading = Reading(side, trees, vectors)
        tokens = np.array([_find(reading, n, fold(word)) for n, word in enumerate(words)], np.intp)
        if not self.contextual:
            return reading, tokens
        wanted = content_words(side, trees)
        wanted[tokens] = True
        return Reading(side, trees, vectors, self.contextual.embed(side, wanted)), tokens

    def name_vectors(self, names: Sequence[str]) -> Floats:
        assert self.contextual is not None
        side = tokenise(names)
        vectors = self.contextual.embed(side, np.ones(side.size, np.bool_))
        return (
            np.add.reduceat(vectors.rows.astype(np.float32), side.starts[:-1])
            / side.lengths[:, None]
        )


def _find(reading: Reading, sentence: int, word: str) -> int:
    """The token with that lemma, or else the one that looks most like it."""

    def likeness(token: int) -> float:
        forms = reading.lemmas[token], fold(reading.side.words[token])
        return max(Indel.normalized_similarity(word, form) for form in forms)

    return max(reading.side.tokens(sentence), key=likeness)
