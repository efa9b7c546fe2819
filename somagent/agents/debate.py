"""The debate about a shard's links, read from the board as the Arbiter's methods take it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from somagent.blackboard import topics
from somagent.blackboard.board import View, latest
from somagent.blackboard.message import Envelope, Message
from somagent.corpus.evidence import Disputes, Evidence, Verdict
from somagent.corpus.pins import Pins
from somagent.methods.arbiter.effects import HeldHearing
from somagent.methods.arbiter.hearing import Hearing, Opinion
from somagent.methods.arbiter.pinning import PostedPins

_OPINIONS = {topic.name for topic in topics.OPINIONS}
_VERDICTS = {topics.DRAFT.name, topics.LINKS.name}
_FIRST_OPINIONS = {topic.name for topic in topics.FIRST_OPINIONS}


class Debate:
    """The first `length` messages of a view's history, or all of them."""

    def __init__(self, view: View, length: int | None = None) -> None:
        self._view, self._history = view, view.history[:length]

    def _newest(self, topic: str) -> Message | None:
        return next((m for m in reversed(self._history) if m.envelope.topic == topic), None)

    @property
    def draft(self) -> Verdict | None:
        message = self._newest(topics.DRAFT.name)
        return cast(Verdict, self._view.payload(message)) if message else None

    @property
    def disputes(self) -> Disputes | None:
        """The newest disputes, whether or not they have been heard."""
        message = self._newest(topics.DISPUTES.name)
        return cast(Disputes, self._view.payload(message)) if message else None

    @property
    def awaits_a_hearing(self) -> bool:
        """Whether there is no draft yet, or disputes have been opened since the last one."""
        draft, disputes = self._newest(topics.DRAFT.name), self._newest(topics.DISPUTES.name)
        return draft is None or (disputes is not None and disputes.envelope.id > draft.envelope.id)

    def hearing(self) -> Hearing:
        """The hearing of the newest disputes, or the first hearing if there are none."""
        opinions = list(self._opinions())
        # An agent's objections stand in for its answer if it gives none.
        answered = {o.source for o in opinions if o.topic != topics.OBJECTIONS.name}
        heard = (
            o for o in opinions if o.topic != topics.OBJECTIONS.name or o.source not in answered
        )
        disputes = self.disputes
        return Hearing(
            self._view.text, tuple(heard), None if disputes is None else self.draft, disputes
        )

    def objecting(self) -> tuple[Opinion, ...]:
        """The opinions that can open a dispute: all that the draft has not weighed in full."""
        first_draft = next(m for m in self._history if m.envelope.topic == topics.DRAFT.name)
        disputes = self._newest(topics.DISPUTES.name)
        since = (disputes or first_draft).envelope.id
        return tuple(
            opinion
            for message, opinion in zip(self._said(), self._opinions(), strict=True)
            if message.envelope.id > since or (opinion.is_revised and not disputes)
        )

    def held_hearings(self) -> list[HeldHearing]:
        """Every hearing so far, with its verdict."""
        held: list[HeldHearing] = []
        objecting: tuple[Opinion, ...] = ()
        rounds = [message.envelope.round for message in self._history]
        for message in self._history:
            # The Arbiter had not seen what was posted in the same round as its own message.
            before = Debate(self._view, rounds.index(message.envelope.round))
            if message.envelope.topic == topics.DISPUTES.name:
                objecting = before.objecting()
            elif message.envelope.topic in _VERDICTS and before.awaits_a_hearing:
                verdict = cast(Verdict, self._view.payload(message))
                held.append(HeldHearing(before.hearing(), objecting, verdict))
        return held

    def pins(self) -> list[PostedPins]:
        """The newest pins of each behaviour that has posted any: those by rule, then by age."""
        posted = latest(m for m in self._history if m.envelope.topic == topics.PINS.name)
        pins = [PostedPins(m.envelope.agent, cast(Pins, self._view.payload(m))) for m in posted]
        return sorted(pins, key=lambda each: not each.pins.by_rule)

    def _said(self) -> list[Message]:
        return latest(message for message in self._history if message.envelope.topic in _OPINIONS)

    def _opinions(self) -> Iterator[Opinion]:
        taken: set[tuple[str, bool]] = set()
        for message in self._said():
            envelope, evidence = message.envelope, self._with_traits(message)
            agent = envelope.agent
            # After the first opinions, whatever an agent says is its `evidence` to the weights.
            topic = envelope.topic if envelope.topic in _FIRST_OPINIONS else topics.EVIDENCE.name
            source = f"{evidence.kind or envelope.sender}.{topic}"
            is_objection = envelope.topic == topics.OBJECTIONS.name
            if (source, is_objection) in taken:  # The weights know one source of each kind.
                source = f"{agent}-{envelope.behaviour}.{topic}"
            taken.add((source, is_objection))
            yield Opinion(
                agent,
                envelope.topic,
                source,
                evidence,
                is_revised=envelope.topic == topics.REVISED_POSTERIORS.name,
                is_escalated=envelope.topic == topics.EVIDENCE.name
                and evidence.complete is not None,
            )

    def _with_traits(self, message: Message) -> Evidence:
        """The traits of the tokens in an agent's first answer also hold for its later ones."""
        evidence = cast(Evidence, self._view.payload(message))
        first = next(m for m in self._history if _speaker(m.envelope) == _speaker(message.envelope))
        if first is message or evidence.traits:
            return evidence
        return replace(evidence, traits=cast(Evidence, self._view.payload(first)).traits)


def _speaker(envelope: Envelope) -> tuple[str, str, str]:
    return envelope.sender, envelope.behaviour, envelope.topic
