"""The conversation about one pair, as lines. It is read from the recorded messages alone."""

from collections.abc import Iterable

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message
from somagent.runs.remarks import remarks

_INDENT = 10  # The lines that continue a message are indented so far.


def render(messages: list[Message], pair: int, width: int = 100) -> str:
    """A pair's text, the conversation about it in brief, and its score."""
    view = View(messages)
    told = [
        line
        for remark in remarks(messages, pair)
        for line in lines(remark.envelope, remark.items, width)
    ]
    text = " ||| ".join(side.text[pair] for side in view.text.sides)
    return "\n".join([text, *told, f"pair score {view[topics.LINKS].scores[pair]:.2f}"])


def heading(envelope: Envelope) -> str:
    """When a message was sent, by whom, to whom, and on which topic."""
    agent, _, subagent = envelope.sender.partition(".")
    others = [receiver for receiver in envelope.receivers if receiver != agent]
    to = others[0] if len(others) == 1 else "all"
    verb, topic = envelope.performative.partition("-")[0], envelope.topic
    if envelope.performative == topics.OBJECTIONS.performative:
        verb = "raise"  # "Reject objections" would say the opposite of what happens.
    if subagent:
        topic = f"{topic}, from its {subagent.replace('_', ' ')}"
    return f"round {envelope.round:<2} {agent:<10} → {to:<10} {verb:<8}{topic}"


def lines(envelope: Envelope, items: Iterable[str], width: int, prefix: str = "") -> list[str]:
    """A message's heading and items, wrapped between items."""
    wrapped = [f"{prefix}{heading(envelope)}:"]
    for number, item in enumerate(items):
        if number:
            wrapped[-1] += ";"
        if len(wrapped[-1]) + len(f" {item};") > width:
            wrapped.append(" " * (len(prefix) + _INDENT))
        wrapped[-1] += f" {item}"
    return wrapped
