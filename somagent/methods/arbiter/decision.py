"""How the Arbiter turns a hearing into a verdict: by its trained weights, or by a vote."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from somagent.corpus.columns import Flags, Floats
from somagent.corpus.evidence import DECISIVE, Evidence, Verdict
from somagent.methods.arbiter import symmetrise
from somagent.methods.arbiter.hearing import Hearing, Opinion
from somagent.methods.arbiter.pair_score import pair_scores
from somagent.methods.arbiter.threshold import expected_f_score, thresholds
from somagent.methods.arbiter.vote import Ballot, vote, weighted_mean
from somagent.methods.arbiter.weights import ArbiterWeights, kind_of

Method = Literal["learned", "vote", symmetrise.Heuristic]

# Between these expected F-scores, a pair's draft goes from guesswork to something to build on.
# They were chosen on the XL-WA dev sets and on open gold, as was the step below.
_RELIABLE_ENOUGH_TO_LOWER = (0.4, 0.8)
_RELIABLE_ENOUGH_TO_REHEAR = (0.6, 0.9)
_REHEARING_STEP = 0.5  # A cell that is heard again moves this far, unless it was escalated.


@dataclass(frozen=True)
class DecisionRule:
    """The Arbiter's way to decide. Without `weights`, the confidence is that of the vote."""

    method: Method
    weights: ArbiterWeights | None
    votes: Mapping[
        str, float
    ]  # By agent or kind, in place of the weight that its evidence declares.
    threshold: float | None  # In place of each pair's own.

    def decide(self, hearing: Hearing) -> Verdict:
        """Decide the hearing's open cells. All others stay as the draft has them."""
        cells, draft, is_open = hearing.cells, hearing.draft, hearing.is_open
        confidence = self._learned(hearing, self.weights) if self.weights else self._voted(hearing)
        if draft:
            confidence = np.where(is_open, confidence, draft.at(cells))
        if self.method != "learned" and self.method != "vote":
            accepted = self._symmetrised(hearing, self.method)
            if draft:
                accepted = np.where(is_open, accepted, draft.links.find(cells) >= 0)
            return Verdict(cells, confidence, accepted, hearing.number)
        needed: Floats = np.full(cells.pairs, self.threshold or 0, np.float32)
        if self.threshold is None:
            needed = thresholds(hearing.text, cells, confidence)
        return Verdict(cells, confidence, confidence >= needed[cells.pair], hearing.number, needed)

    def doubting_pairs(self, after: Hearing, draft: Verdict) -> Flags:
        """The pairs whose doubts are worth another hearing.

        Every doubt is heard once. It is heard again only by a classifier that was trained for that
        hearing, and only where the draft is no guesswork.
        """
        if draft.hearing == 1:
            return np.ones(len(after.text), np.bool_)
        sources = {opinion.source for opinion in after.opinions}
        classifier = self.weights and self.weights.classifier_for(draft.hearing + 1, sources)
        if not classifier or classifier.hearing <= draft.hearing:
            return np.zeros(len(after.text), np.bool_)
        return _reliability(after, draft, _RELIABLE_ENOUGH_TO_REHEAR) > 0

    def _learned(self, hearing: Hearing, weights: ArbiterWeights) -> Floats:
        """The classifiers' confidence. An agent that they were not trained with votes against them
        as a whole, and so does a decisive answer, which gold has too rarely to be learned."""
        confidence = np.zeros(len(hearing.cells), np.float32)
        for rows, features, sources in hearing.groups():
            if classifier := weights.classifier_for(hearing.number, sources):
                network = classifier.network
                chunks = [network.probabilities(features.names, c) for c in features.chunks()]
                confidence[rows] = np.concatenate(chunks)
        confidence = _damped(hearing, confidence)
        ballots = []
        for opinion in _latest_of_each_agent(hearing.opinions):
            if kind_of(opinion.source) not in weights.kinds_known:
                ballots.append(self.ballot(opinion))
            elif DECISIVE in opinion.evidence.names:
                ballots.append((opinion.evidence, 0.0))
        if not ballots:
            return confidence
        classifiers = Evidence.on(hearing.cells, {"support": confidence})
        return weighted_mean(hearing.cells, [(classifiers, 1.0), *ballots])

    def ballot(self, opinion: Opinion) -> Ballot:
        """An opinion's evidence, with the weight of its agent's vote."""
        evidence = opinion.evidence
        of_its_kind = self.votes.get(evidence.kind or "", evidence.vote)
        return evidence, self.votes.get(opinion.agent, of_its_kind)

    def _voted(self, hearing: Hearing, row: str | None = None) -> Floats:
        ballots = [self.ballot(opinion) for opinion in _latest_of_each_agent(hearing.opinions)]
        return vote(hearing.text, hearing.cells, ballots, row)

    def _symmetrised(self, hearing: Hearing, heuristic: symmetrise.Heuristic) -> Flags:
        """Each direction is a vote, in which the agents that have directions use that one."""
        backward, forward = (
            symmetrise.choices(hearing.text, hearing.cells, self._voted(hearing, row), side)
            for side, row in enumerate(("chooses@source", "chooses@target"))
        )
        return symmetrise.symmetrise(hearing.cells, forward, backward, heuristic)


def with_pair_scores(verdict: Verdict, hearing: Hearing) -> Verdict:
    """A verdict as the final decision."""
    links, confidence = verdict.above(None)
    scores = pair_scores(hearing.text, links, confidence, hearing.word_support(links))
    return replace(verdict, scores=scores)


def _latest_of_each_agent(opinions: Iterable[Opinion]) -> list[Opinion]:
    """An agent votes with what it has said on the last topic that it spoke on."""
    opinions = list(opinions)
    last_topic = {opinion.agent: opinion.topic for opinion in opinions}
    return [opinion for opinion in opinions if opinion.topic == last_topic[opinion.agent]]


def _reliability(hearing: Hearing, draft: Verdict, between: tuple[float, float]) -> Floats:
    """For each pair, from 0 where the draft is guesswork to 1 where it can be built on."""
    f_score = expected_f_score(hearing.text, draft.cells, draft.confidence)
    return np.interp(f_score, between, (0, 1)).astype(np.float32)


def _damped(hearing: Hearing, confidence: Floats) -> Floats:
    """Move each cell from the draft only as far as its pair's draft is reliable.

    Revised posteriors and repeated hearings feed the Arbiter's own decisions back to it. Where
    those were guesses, as between distant languages, each pass would lower them until true links
    were lost. The answer to an escalation is independent evidence, so it is damped less.
    """
    draft, cells = hearing.draft, hearing.cells
    if draft is None:
        return confidence
    before, is_escalated = draft.at(cells), hearing.escalated_pairs
    if hearing.number > 2:
        step = _reliability(hearing, draft, _RELIABLE_ENOUGH_TO_REHEAR)
        step[~is_escalated] *= _REHEARING_STEP
        moved = before + step[cells.pair] * (confidence - before)
        return np.where(hearing.was_heard, moved, confidence)
    if not any(opinion.is_revised for opinion in hearing.opinions):
        return confidence
    # The first answers may always raise a cell, and the answer to an escalation may lower it.
    step = _reliability(hearing, draft, _RELIABLE_ENOUGH_TO_LOWER)
    step[is_escalated] = 1
    return np.maximum(confidence, before + step[cells.pair] * (confidence - before))
