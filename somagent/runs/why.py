"""Why one cell is a link, or is not. It is read from the recorded messages alone."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message
from somagent.corpus.evidence import Disputes
from somagent.corpus.links import Cells, Link
from somagent.corpus.telling import distinct_word
from somagent.corpus.text import Side, fold
from somagent.errors import InputError
from somagent.runs.opinions import PairOpinion, opinions
from somagent.runs.remarks import NOTICEABLE_EFFECT
from somagent.runs.run import Run

_CONSIDERED = 0.05  # Cells with no more confidence than this are not worth telling of.


class Effect(NamedTuple):
    """What one agent did to a cell's confidence."""

    agent: str
    without: float  # The confidence, had the Arbiter not heard this agent.
    change: float
    reason: str  # The last that the agent gave for this cell, if any.


@dataclass(frozen=True)
class PairAccount:
    """What a shard's messages say about the cells of the pair at `place`."""

    messages: Sequence[Message]
    place: int

    @cached_property
    def _view(self) -> View:
        return View(self.messages)

    @cached_property
    def opinions(self) -> list[PairOpinion]:
        return opinions(self.messages, self.place)

    @cached_property
    def _final(self) -> PairOpinion:
        return next(o for o in self.opinions if o.envelope.topic == topics.LINKS.name)

    @property
    def threshold(self) -> float | None:
        """The confidence that the pair's links needed, unless a heuristic chose them."""
        thresholds = self._view[topics.LINKS].thresholds
        return None if thresholds is None else float(thresholds[self.place])

    def is_linked(self, cell: Link) -> bool:
        return cell in (self._final.accepted or ())

    def name(self, cell: Link) -> str:
        """The cell's two words, each with its position if its sentence has the word twice."""
        sides = zip(self._view.text.sides, cell, strict=True)
        return "–".join(distinct_word(side.sentence(self.place), at) for side, at in sides)

    def effects(self, cell: Link) -> list[Effect]:
        """Each agent's effect on the cell, the largest rise first."""
        measured = self._view.get(topics.EFFECTS)
        if not measured or cell not in (cells := measured.cells.links(self.place)):
            return []
        withouts = measured.without[:, measured.cells.rows(self.place)[cells.index(cell)]]
        confidence = self._final.values.get(cell, 0.0)
        effects = [
            Effect(agent, without, confidence - without, self._reason(agent, cell))
            for agent, without in zip(measured.agents, withouts.tolist(), strict=True)
        ]
        return sorted(effects, key=lambda effect: -effect.change)

    def rivals(self, cell: Link) -> dict[Link, float]:
        """The other cells of the same two words that had a chance, the likeliest first."""
        rivals = {
            other: confidence
            for other, confidence in self._final.values.items()
            if other != cell and (other[0] == cell[0] or other[1] == cell[1])
            if confidence > _CONSIDERED or self.is_linked(other)
        }
        return dict(sorted(rivals.items(), key=lambda rival: -rival[1]))

    def summary(self, cell: Link) -> str:
        """What decided the cell, in plain sentences."""
        if overruled := self._pinned(cell) or self._in_extra_sentence(cell):
            return overruled
        sentences = self._outcome(cell), self._dispute(cell), self._cause(cell), self._rivalry(cell)
        return " ".join(sentence for sentence in sentences if sentence)

    def _pinned(self, cell: Link) -> str:
        """Say who has decided the cell in the Arbiter's place, if anyone has."""
        if not (posted := self._view.all(topics.PINS)):
            return ""
        pairs = len(self._view.text)
        alone, _ = Cells.collect(pairs, *np.array([[self.place], [cell[0]], [cell[1]]]))
        for agent, pins in reversed(posted.items()):
            if pins.decisions(alone)[0].item():
                outcome = "linked" if self.is_linked(cell) else "not linked"
                decider = pins.authority or agent
                told = f"{self.name(cell)} is {outcome}: {decider} decided so ({agent} pinned it)."
                if drafts := self._drafts():
                    told += (
                        f" The Arbiter's last draft gave it {drafts[-1].values.get(cell, 0):.2f}."
                    )
                return told
        return ""

    def _in_extra_sentence(self, cell: Link) -> str:
        """Say so if the final decision has dropped a link because its sentence is untranslated."""
        drafts = self._drafts()
        if self._final.values.get(cell) == 0 and drafts and cell in (drafts[-1].accepted or ()):
            return (
                f"{self.name(cell)} is not linked: the last draft gave it "
                f"{drafts[-1].values[cell]:.2f}, but one of its words is in a sentence that the "
                "other side lacks."
            )
        return ""

    def _outcome(self, cell: Link) -> str:
        is_linked, confidence = self.is_linked(cell), self._final.values.get(cell)
        outcome = f"{self.name(cell)} is {'linked' if is_linked else 'not linked'}"
        if confidence is None:
            drafts = [o.values[cell] for o in self._verdicts() if cell in o.values]
            if drafts:
                return (
                    f"{outcome}: the Arbiter gave it {drafts[-1]:.2f}, and dropped it as hopeless."
                )
            return f"{outcome}: no agent proposed it firmly enough for the Arbiter to weigh it."
        if self.threshold is None:
            return f"{outcome}, with a confidence of {confidence:.2f}."
        relation = "reaches" if is_linked else "is below"
        digits = 3 if round(confidence, 2) == round(self.threshold, 2) else 2
        return (
            f"{outcome}: its confidence of {confidence:.{digits}f} {relation} the pair's "
            f"threshold of {self.threshold:.{digits}f}."
        )

    def _dispute(self, cell: Link) -> str:
        for message in self.messages:
            if message.envelope.topic != topics.DISPUTES.name:
                continue
            disputes = cast(Cells, self._view.payload(message))
            if cell in (cells := disputes.links(self.place)):
                earlier = [o for o in self._verdicts() if o.envelope.id < message.envelope.id]
                drafted = f"The draft gave it {earlier[-1].values.get(cell, 0):.2f}"
                row = disputes.rows(self.place)[cells.index(cell)]
                if isinstance(disputes, Disputes) and (objector := disputes.objector[row]):
                    return f"{drafted}, but {objector} objected, so the Arbiter asked about it."
                return f"{drafted}, so the Arbiter asked about it."
        return "Nobody disputed the draft." if cell in self._final.values else ""

    def _cause(self, cell: Link) -> str:
        """Name the agents without which the decision would have gone the other way."""
        effects, is_linked, threshold = self.effects(cell), self.is_linked(cell), self.threshold
        if not effects or threshold is None:
            return ""
        ranked = effects if is_linked else effects[::-1]
        deciding = [effect for effect in ranked if (effect.without >= threshold) != is_linked]
        if not deciding:
            return "No single agent decided it."
        agents = " or ".join(f"{effect.agent} ({effect.without:.2f})" for effect in deciding)
        return f"Without {agents} it would {'not ' if is_linked else ''}be linked."

    def _rivalry(self, cell: Link) -> str:
        told = [
            f"{self.name(rival)} {confidence:.2f}{', linked' if self.is_linked(rival) else ''}"
            for rival, confidence in self.rivals(cell).items()
        ]
        return f"Its rivals: {'; '.join(told)}." if told else "It has no rival."

    def _verdicts(self) -> list[PairOpinion]:
        return [opinion for opinion in self.opinions if opinion.accepted is not None]

    def _drafts(self) -> list[PairOpinion]:
        return [o for o in self.opinions if o.envelope.topic == topics.DRAFT.name]

    def _reason(self, agent: str, cell: Link) -> str:
        given = [
            opinion.reasons[cell]
            for opinion in self.opinions
            if opinion.envelope.agent == agent and cell in opinion.reasons
        ]
        return given[-1] if given else ""

    def details(self, cell: Link) -> Iterator[str]:
        """Lines for each agent's effect on the cell, and for each message about it."""
        if effects := self.effects(cell):
            yield f"  {'agent':<11} effect  without it"
        for agent, without, change, _ in effects:
            effect = f"{change:+.2f}" if abs(change) >= NOTICEABLE_EFFECT else "none"
            yield f"  {agent:<11} {effect:>6}  {without:.2f}"
        if effects:
            yield ""
        for opinion in self.opinions:
            if (value := opinion.on(cell)) is not None:
                said, reason = opinion.envelope, opinion.reasons.get(cell, "")
                speech = f"  round {said.round:<2} {said.sender:<11} {said.topic:<18} {value:.2f}"
                yield f"{speech}  {reason}".rstrip()


def why(run: Run, pair: int, link: str, width: int = 100) -> str:
    """Explain a cell. `link` is `i-j` as in the Pharaoh output, or two words, as `spielt-toca`."""
    account = PairAccount(*run.messages_about(pair))
    cells = _named_cells(link, View(account.messages).text.sides, account.place)
    # Of the fine tokens inside the user's own, only those that anyone thought of are told.
    considered = [
        cell
        for cell in cells
        if any(opinion.values.get(cell, 0) > _CONSIDERED for opinion in account.opinions)
    ]
    return "\n\n".join(
        "\n".join(
            [*textwrap.wrap(account.summary(cell), width), "", *account.details(cell)]
        ).rstrip()
        for cell in considered or cells[:1]
    )


def _named_cells(link: str, sides: tuple[Side, Side], pair: int) -> list[Link]:
    by_index = re.fullmatch(r"[0-9]{1,9}[-–][0-9]{1,9}", link)

    def positions(side: Side, name: str) -> list[int]:
        if by_index:
            return np.flatnonzero(side.user_index[side.tokens(pair)] == int(name)).tolist()
        return [n for n, word in enumerate(side.sentence(pair)) if fold(word) == fold(name)]

    for dash in re.finditer("[-–]", link):  # A word may hold a hyphen itself.
        source, target = link[: dash.start()], link[dash.end() :]
        if cells := list(product(positions(sides[0], source), positions(sides[1], target))):
            return cells
    raise InputError(
        f"'{link}' is no cell of this pair. Give i-j, counted from 0, or two of its words, "
        "as in Hund-perro."
    )
