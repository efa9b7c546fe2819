"""Taking out of an exported pair the words that agents have brought in from other pairs.

Of the shipped agents, Semantic and Transfer do that: they name the typical contexts of a map's
unit, and translations that they have met elsewhere. An agent of the user's may quote anything.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import regex

from somagent.blackboard.board import View
from somagent.corpus.columns import Ints
from somagent.corpus.findings import Senses
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.word_questions import Candidates, SelectedRules
from somagent.runs.run import Run
from somagent.runs.why import PairAccount
from somagent.viewer.query import Answer

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_HIDDEN = "…"
_SIDES = ("source", "target")


class Redaction:
    """It rewrites the answers about a run's pairs."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._users_agents = {name for name, agent in run.config.agents.items() if agent.is_users}

    @cached_property
    def _words_of_corpus(self) -> set[str]:
        sides = (side for view in self._run.views() for side in view.text.sides)
        return {word for side in sides for word in _words(*side.text)}

    def of_pair(self, pair: Answer, account: PairAccount) -> Answer:
        """Return the answer about a pair with an ellipsis for each word of the other pairs."""
        contexts, translations = _learned_elsewhere(account)
        in_pair = _words(
            *(
                text
                for side in _SIDES
                for text in (pair[side]["text"], *pair[side].get("lemma", ()))
            )
        )

        def redacted(text: str, agent: str) -> str:
            for near in sorted(contexts, key=len, reverse=True):
                text = text.replace(f", near {near}", "")
            suspects = self._words_of_corpus if agent in self._users_agents else translations
            return _hide(text, lambda word: word in suspects and word not in in_pair)

        agent_of = {message.envelope.id: message.envelope.agent for message in account.messages}
        for message in pair["messages"]:
            message["items"] = [
                redacted(item, agent_of[message["id"]]) for item in message["items"]
            ]
        for opinion in pair["opinions"]:
            agent = agent_of[opinion["id"]]
            opinion["cells"] = [(*cell, redacted(why, agent)) for *cell, why in opinion["cells"]]
        self._redact_labels(pair, translations, in_pair)
        return pair

    def _redact_labels(self, pair: Answer, translations: set[str], in_pair: set[str]) -> None:
        """Hide foreign words in the names of senses, and in the annotations of users' agents."""

        def sense(name: str) -> str:
            return _hide(name, lambda word: word in translations and word not in in_pair)

        def annotation(label: str) -> str:
            return _hide(label, lambda word: word not in in_pair and word in self._words_of_corpus)

        for side in (pair[name] for name in _SIDES):
            if "sense" in side:
                side["sense"] = list(map(sense, side["sense"]))
            for field, labels in side.get("annotations", {}).items():
                side["annotations"][field] = list(map(annotation, labels))
        for span in pair.get("spans", ()):
            span["label"] = annotation(span["label"])


def _words(*texts: str) -> set[str]:
    return {word for text in texts for word in _WORD.findall(fold(text))}


def _hide(text: str, is_foreign: Callable[[str], bool]) -> str:
    return _WORD.sub(lambda word: _HIDDEN if is_foreign(fold(word[0])) else word[0], text)


def _learned_elsewhere(account: PairAccount) -> tuple[set[str], set[str]]:
    """Return the typical contexts and the translations' words that a pair's messages name."""
    sides, contexts, translations = View(account.messages).text.sides, set[str](), set[str]()

    def in_pair(side: Side, tokens: Ints, labels: Labels) -> Iterator[str]:
        """Yield the labels of those `tokens` that belong to the pair."""
        rows = np.flatnonzero(side.sentence_of[tokens] == account.place)
        return filter(None, (labels[row] for row in rows.tolist()))

    for message in account.messages:
        payload = message.handle.get()
        if isinstance(payload, Candidates | SelectedRules):
            translations.update(in_pair(sides[0], payload.tokens, payload.translation))
        if isinstance(payload, Senses):
            for side, senses in zip(sides, payload.sides, strict=True):
                if senses:
                    contexts.update(in_pair(side, senses.tokens, senses.near))
                    translations.update(
                        senses.labels[token] for token in side.tokens(account.place)
                    )
    return contexts, _words(*translations)
