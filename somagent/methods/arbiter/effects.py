"""Each agent's effect on the decision, measured by holding the hearings again without it.

The other agents' messages stay as they were sent. So this is the effect of the agent's own
evidence, without what the others would have made of its silence.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.evidence import Disputes, Effects, Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.methods.arbiter.decision import DecisionRule
from somagent.methods.arbiter.disputes import open_disputes
from somagent.methods.arbiter.hearing import Hearing, Opinion
from somagent.methods.arbiter.pinning import PostedPins, with_pins

_WORTH_TELLING = 0.05  # Effects are kept for the cells that reach this, with or without an agent.
_RAISED = 0.2  # An agent has raised a cell if it adds this much to its log odds.
_NEARLY_SURE = 1e-6  # Confidences stay this far from 0 and 1, so that their log odds are finite.


class HeldHearing(NamedTuple):
    """A hearing as it took place."""

    hearing: Hearing
    objecting: tuple[Opinion, ...]  # The evidence that could open its disputes.
    verdict: Verdict


def measure(
    rule: DecisionRule, held: Sequence[HeldHearing], pins: Sequence[PostedPins] = ()
) -> Effects:
    """The effect of each agent that has given evidence in one of a conversation's hearings."""
    final = with_pins(held[-1].verdict, pins)
    opinions = [o for hearing, objecting, _ in held for o in (*hearing.opinions, *objecting)]
    said = [*((opinion.agent, opinion.evidence) for opinion in opinions), *pins]
    agents = tuple(dict.fromkeys(agent for agent, _ in said))
    verdicts = [
        with_pins(_decide_without(agent, rule, held), [p for p in pins if p.agent != agent])
        for agent in agents
    ]
    cells = final.links
    for verdict in (final, *verdicts):
        cells |= verdict.cells.select(verdict.confidence > _WORTH_TELLING)
    without = np.array([verdict.at(cells) for verdict in verdicts], np.float32)
    without = without.reshape(len(agents), len(cells))
    gains = _log_odds(final.at(cells)) - _log_odds(without)
    for row, agent in enumerate(agents):
        spoken = [evidence for speaker, evidence in said if speaker == agent]
        gains[row, ~_spoke_of(held[0].hearing, spoken, cells)] = 0
    # Where a link could do without any one agent, those that supported it are credited.
    needs_none = (final.links.find(cells) >= 0) & (gains.max(axis=0, initial=0) <= 0)
    few = cells.select(needs_none)
    supports = np.zeros((len(agents), len(few)), np.float32)
    for agent, evidence in said:
        row = agents.index(agent)
        supports[row] = np.maximum(supports[row], evidence.cells.values_at(evidence.support, few))
    gains[:, needs_none] = supports
    return Effects(cells, agents, without, _raised(gains))


def _raised(gains: Floats) -> Ints:
    """For each cell, a bit for each agent that added enough to its log odds. Where the agents stand
    in for each other so well that none did, the one that added most has its bit set."""
    needed = np.minimum(gains.max(axis=0, initial=0), _RAISED)
    raised = np.zeros(gains.shape[1], np.uint32)
    for bit, gain in enumerate(gains):
        raised[(gain > 0) & (gain >= needed)] |= np.uint32(1 << bit)
    return raised


def _decide_without(agent: str, rule: DecisionRule, held: Sequence[HeldHearing]) -> Verdict:
    """The final verdict, had the Arbiter not heard this agent."""
    first = held[0].hearing.without(lambda opinion: opinion.agent == agent)
    is_unchanged = len(first.opinions) == len(held[0].hearing.opinions)
    hearing, verdict = first, held[0].verdict if is_unchanged else rule.decide(first)
    disputes: Disputes | None = None
    for recorded, objecting, _ in held[1:]:
        others = [opinion for opinion in objecting if opinion.agent != agent]
        disputes = open_disputes(verdict, others, disputes, rule.doubting_pairs(hearing, verdict))
        # Only the cells that were really asked about have answers to be decided by.
        assert recorded.disputes is not None
        hearing = replace(recorded, draft=verdict, disputes=disputes.among(recorded.disputes))
        hearing = hearing.without(lambda opinion: opinion.agent == agent)
        if hearing.disputes:
            verdict = rule.decide(hearing)
        else:
            verdict = replace(verdict, hearing=hearing.number)
    return verdict


def _spoke_of(hearing: Hearing, said: Sequence[Evidence], cells: Cells) -> Flags:
    """The cells about one of whose words an agent has said something.

    An agent's mere presence shifts every confidence a little, and that is no argument for a link.
    """
    text = hearing.text
    mentioned = [np.zeros(side.size, np.bool_) for side in text.sides]
    for evidence in {id(evidence): evidence for evidence in said}.values():
        for side, tokens in enumerate(evidence.cells.tokens(text)):
            mentioned[side][tokens] = True
            if evidence.traits:
                traits = (evidence.traits.source, evidence.traits.target)[side]
                mentioned[side] |= traits.any(axis=0)
    source, target = cells.tokens(text)
    spoke: Flags = mentioned[0][source] | mentioned[1][target]
    return spoke


def _log_odds(confidence: Floats) -> Floats:
    bounded = np.clip(confidence.astype(np.float64), _NEARLY_SURE, 1 - _NEARLY_SURE)
    return np.log(bounded / (1 - bounded))
